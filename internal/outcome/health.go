package outcome

import (
	"time"

	"example.com/installer/internal/record"
	"example.com/installer/manifests"
)

// Listed is an installation as `list` shows it.
type Listed struct {
	Name            string       `json:"name"`
	Version         string       `json:"version,omitempty"`
	Namespace       string       `json:"namespace"`
	RecordNamespace string       `json:"recordNamespace"`
	State           record.State `json:"state"`
	// Error is why the last run failed, or why the record cannot be read.
	Error   string    `json:"error,omitempty"`
	Updated time.Time `json:"updated"`
	Objects int       `json:"objectCount"`
	Kept    int       `json:"keptCount"`
}

// Unreadable is the state of an installation whose record cannot be read.
const Unreadable record.State = "unreadable"

// Health is the state of one installation, as `status` shows it.
type Health struct {
	Listed
	// Healthy is set if the last run succeeded and every object is there, ready and as applied.
	Healthy bool `json:"healthy"`
	// LockedBy names the run that holds the lock, or that died with it.
	LockedBy string          `json:"lockedBy,omitempty"`
	Clusters []ClusterHealth `json:"clusters"`
	// Pending is what init would do with the input, if one was given.
	Pending []Change `json:"pending,omitempty"`
}

// ClusterHealth is the state of an installation in one cluster.
type ClusterHealth struct {
	Name       string            `json:"name"`
	Components []ComponentHealth `json:"components"`
	Kept       []manifests.ID    `json:"kept"`
}

// ComponentHealth is the state of a component.
type ComponentHealth struct {
	Name    string        `json:"name"`
	Healthy bool          `json:"healthy"`
	Phases  []PhaseHealth `json:"phases"`
}

// PhaseHealth is the state of the objects of one phase.
type PhaseHealth struct {
	Name     manifests.Phase `json:"name"`
	Objects  int             `json:"objectCount"`
	Healthy  int             `json:"healthyCount"`
	Findings []Finding       `json:"findings"`
}

// Finding is an object that is not as it should be.
type Finding struct {
	manifests.ID
	Condition Condition `json:"condition"`
	Message   string    `json:"message,omitempty"`
	Causes    []string  `json:"causes,omitempty"`
	Log       []string  `json:"log,omitempty"`
}

// Condition is what is wrong with an object.
type Condition string

// The conditions.
const (
	Missing    Condition = "missing"
	NotApplied Condition = "not-applied" // a run meant to write it, and did not say that it had
	Drifted    Condition = "drifted"
	NotReady   Condition = "not-ready"
	Foreign    Condition = "foreign"
	Unknown    Condition = "unknown"
)

// Build describes the program, as `version` shows it.
type Build struct {
	Version      string `json:"version"`
	Go           string `json:"go"`
	Platform     string `json:"platform"`
	RecordFormat int    `json:"recordFormat"`
}
