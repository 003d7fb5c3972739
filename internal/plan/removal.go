package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/record"
	"example.com/installer/manifests"
)

// Mode is how far a removal goes.
type Mode int

// The modes.
const (
	Sparing   Mode = iota // whatever may hold data is kept
	Purging               // that goes too, if this installation made it
	Orphaning             // nothing is deleted
	Pruning               // as Sparing, and the CRDs of a higher version than the record's are kept too
)

const (
	markedToKeep = "it is marked to keep"
	isAuthority  = "a certificate authority"
)

// Removal decides the fate of the entries that leave a record, and of the claims that their StatefulSets made.
// Each action's Phase is the one whose undoing carries it out.
func Removal(past *record.Record, leaving []record.Entry, live *Live, mode Mode) []*Action {
	r := &remover{
		name: past.Name, version: past.Version, entries: past.Entries(), live: live, mode: mode, going: map[types.UID]bool{}, kept: map[types.UID]bool{},
	}
	for _, entry := range leaving {
		r.add(entry, live.Objects[entry.ID])
	}
	for _, action := range slices.Clone(r.actions) {
		r.decide(action)
		r.addClaims(action)
	}
	// Each of these rules depends on what the ones before it let go.
	for _, rule := range []func(*Action) string{r.spareVolume, r.spareSecret, r.spareCRD, r.spareNamespace} {
		for _, action := range slices.Clone(r.actions) {
			if (action.Verb == Delete || action.Verb == Withdraw && action.Generated) && !terminating(action.Live) {
				r.spare(action, rule(action))
			}
		}
	}
	return r.actions
}

type remover struct {
	name    string
	version string
	entries map[manifests.ID]record.Entry
	live    *Live
	mode    Mode
	actions []*Action
	going   map[types.UID]bool
	kept    map[types.UID]bool
}

func (r *remover) add(entry record.Entry, live *unstructured.Unstructured) *Action {
	entry.Phase = removalPhase(entry)
	entry.Adopted = entry.Adopted || live != nil && marks.Annotation(live, marks.Adopted) != ""
	fault := r.live.Unreadable[entry.ID]
	action := &Action{Entry: entry, Live: live, Unseen: fault != nil, Fault: fault}
	r.actions = append(r.actions, action)
	return action
}

// addClaims lists the claims that a StatefulSet leaves behind. They get our label before the record forgets it.
func (r *remover) addClaims(set *Action) {
	if set.Claims == nil || r.mode == Orphaning || set.Verb == Keep || set.Verb != Delete && set.Live != nil {
		return
	}
	for _, claim := range r.live.Claims[set.Namespace].Objects {
		id := manifests.IDOf(claim)
		if _, listed := r.entries[id]; !listed && madeBy(set.Entry, r.name, claim) {
			entry := record.Entry{ID: id, Version: "v1", Component: set.Component, UID: claim.GetUID(), Keep: set.Keep}
			action := r.add(entry, claim)
			action.Inherited = true
			r.decide(action)
		}
	}
}

func (r *remover) decide(action *Action) {
	switch {
	case action.Unseen:
		r.spare(action, "it could not be read: "+action.Fault.Error())
	case action.Live == nil:
		action.Verb = Forget
	case action.Keep && r.mode != Orphaning && !terminating(action.Live) && (action.Shared || Ours(r.name, action.Entry, action.Live)):
		r.spare(action, markedToKeep)
	case action.Shared && r.mode == Orphaning:
		action.Verb = Forget
	case action.Shared && action.CA && r.mode != Purging:
		r.spare(action, isAuthority)
	case action.Shared && marks.Owner(action.Live) != r.name:
		action.Verb = Withdraw
	case !action.Inherited && marks.Owner(action.Live) != r.name:
		action.Verb, action.Reason = Forget, "it does not carry this installation's label"
	case r.mode == Orphaning:
		action.Verb = Orphan
	default:
		action.Verb, r.going[action.Live.GetUID()] = Delete, true
		if !terminating(action.Live) {
			r.spare(action, r.reasonToKeep(action))
		}
	}
}

// removalPhase is not always the phase that applied a kind: custom resources go while any controller still runs,
// webhooks before their backends, claims only after the pods of all components, and the keys to them after that.
func removalPhase(entry record.Entry) manifests.Phase {
	kind := entry.GroupKind()
	phase := manifests.Classify(kind, true)
	switch {
	case kind == kinds.Claim, kind == kinds.Volume, entry.Generated:
		return manifests.PhaseNamespaces
	case phase == manifests.PhaseWebhooks:
		return manifests.PhaseAdmission
	}
	return phase
}
