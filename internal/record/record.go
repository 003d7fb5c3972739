// Package record keeps, in the cluster, the list of what an installation put there. docs/record.md gives the format.
package record

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"example.com/installer/manifests"
)

// State is how the last run that changed something ended.
type State string

// The states. A record stays in Installing or Removing if its run was killed.
const (
	Installing State = "installing"
	Installed  State = "installed"
	Partial    State = "partial" // only some phases or components were run
	Failed     State = "failed"
	Removing   State = "removing"
	Removed    State = "removed" // all that is left is kept
)

// Record is an installation as one cluster knows it.
type Record struct {
	Name    string    `json:"name"`
	State   State     `json:"state"`
	Error   string    `json:"error,omitempty"`
	Updated time.Time `json:"updated"`

	// Version is the one last begun, and Completed the one last installed in full.
	Version   string `json:"version,omitempty"`
	Completed string `json:"completed,omitempty"`

	Namespace string `json:"namespace,omitempty"`
	// NamespaceChosen is set if Namespace came from -n, and so goes on beating the file's.
	NamespaceChosen bool `json:"namespaceChosen,omitempty"`
	// Values are those that the user gave on the command line.
	Values map[string]any `json:"values,omitempty"`

	Components []Component `json:"components,omitempty"`
	Objects    []Entry     `json:"objects,omitempty"` // ordered by ID
}

// Component is what removal has to know of a component.
type Component struct {
	Name  string   `json:"name"`
	Needs []string `json:"needs,omitempty"`
}

// Entry is an object that the installation wrote, or was about to write.
type Entry struct {
	manifests.ID `json:",inline"`
	Version      string          `json:"version"`
	Component    string          `json:"component"`
	Phase        manifests.Phase `json:"phase"`
	UID          types.UID       `json:"uid,omitempty"`

	// Input is the hash of what was applied, and Applied the fingerprint of the result.
	// Both are empty from before a write until after it.
	Input   string `json:"input,omitempty"`
	Applied string `json:"applied,omitempty"`
	// Yielded points to the fields that Applied leaves out.
	Yielded []string `json:"yielded,omitempty"`
	// Carried has, by pointer, the values that a replacement under way takes over from the old object.
	Carried map[string]any `json:"carried,omitempty"`
	// Since is, for a CRD, the version of the installation that last changed it.
	Since string `json:"since,omitempty"`
	// Ready is the CEL rule of the object's gate.
	Ready string `json:"ready,omitempty"`

	Keep      bool `json:"keep,omitempty"`      // never to be deleted
	Shared    bool `json:"shared,omitempty"`    // only some of its fields are ours
	Adopted   bool `json:"adopted,omitempty"`   // someone else made it
	Generated bool `json:"generated,omitempty"` // a Secret from `secrets` or `certificates`
	CA        bool `json:"ca,omitempty"`
	Finished  bool `json:"finished,omitempty"` // a Job that completed with this Input
	Kept      bool `json:"kept,omitempty"`     // it left the input, and a keep rule spared it

	Claims *Claims `json:"claims,omitempty"`
	// Guards are the claims that a kept generated Secret may be the key to. They outlast the entries that told so.
	Guards []string `json:"guards,omitempty"`
}

// Claims tells which claims a StatefulSet made. They carry no label of ours while it runs,
// since a label in its templates could never be taken out again.
type Claims struct {
	// Prefixes are the names of the claims, less the ordinal.
	Prefixes []string `json:"prefixes"`
	// Labels are on each claim that the StatefulSet's controller made.
	Labels map[string]string `json:"labels,omitempty"`
	// Foreign are the claims with such names that were there before.
	Foreign []string `json:"foreign,omitempty"`
}

// Entries returns the record's objects by identity.
func (r *Record) Entries() map[manifests.ID]Entry {
	entries := make(map[manifests.ID]Entry, len(r.Objects))
	for _, entry := range r.Objects {
		entries[entry.ID] = entry
	}
	return entries
}

// SetEntries replaces the record's objects.
func (r *Record) SetEntries(entries map[manifests.ID]Entry) {
	r.Objects = nil
	for _, entry := range entries {
		r.Objects = append(r.Objects, entry)
	}
	slices.SortFunc(r.Objects, func(a, b Entry) int { return a.Compare(b.ID) })
}
