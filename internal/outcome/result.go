// Package outcome holds what a run has to tell: events while it works, and a result at its end. It prints nothing.
// The JSON names here are read by scripts, and never change.
package outcome

import (
	"example.com/installer/internal/changes"
	"example.com/installer/internal/plan"
	"example.com/installer/kubeclient"
	"example.com/installer/manifests"
)

// DefaultCluster names the cluster of the current context.
const DefaultCluster = "default"

// Status is how a run, or a part of it, ended.
type Status string

// The statuses.
const (
	Succeeded   Status = "succeeded"
	Failed      Status = "failed"
	Refused     Status = "refused" // nothing was changed
	Interrupted Status = "interrupted"
	Skipped     Status = "skipped"
)

// Result is the account of an init, a deinit or a diff.
type Result struct {
	Command   string  `json:"command"`
	Name      string  `json:"name"`
	Version   string  `json:"version,omitempty"`
	Namespace string  `json:"namespace,omitempty"`
	DryRun    bool    `json:"dryRun"`
	Status    Status  `json:"status"`
	Seconds   float64 `json:"seconds"`

	// Differs is set by diff alone.
	Differs *bool `json:"differs,omitempty"`

	Summary    map[plan.Verb]int `json:"summary"`
	Components []Component       `json:"components"`
	Objects    []Change          `json:"objects"`
	Warnings   []string          `json:"warnings"`
	Errors     []Problem         `json:"errors"`
	// Resume is the command that goes on after a failure.
	Resume string `json:"resume,omitempty"`
}

// Component is the account of one component in one cluster.
type Component struct {
	Name    string `json:"name"`
	Cluster string `json:"cluster"`
	Status  Status `json:"status"`
	// BlockedBy is, for a skipped component, the one that it was waiting for.
	BlockedBy string  `json:"blockedBy,omitempty"`
	Phases    []Phase `json:"phases"`
}

// Phase is a phase that had something to do.
type Phase struct {
	Name    manifests.Phase `json:"name"`
	Status  Status          `json:"status"`
	Seconds float64         `json:"seconds"`
}

// Step is one phase of one component; Component is empty for a phase that runs once.
type Step struct {
	Component string          `json:"component,omitempty"`
	Phase     manifests.Phase `json:"phase,omitempty"`
}

func (s Step) String() string {
	if s.Component == "" || s.Phase == "" {
		return s.Component + string(s.Phase)
	}
	return s.Component + "/" + string(s.Phase)
}

// Change is what happened to an object, or would happen in a dry run.
type Change struct {
	manifests.ID
	Step
	Cluster string    `json:"cluster"`
	Action  plan.Verb `json:"action"`
	Reason  string    `json:"reason,omitempty"`
	// Overridden are the fields that were taken from other managers.
	Overridden []kubeclient.Conflict `json:"overridden,omitempty"`
	// Fields is filled in by diff.
	Fields []changes.Field `json:"fields,omitempty"`
}

// ChangeOf returns the change that an action makes if it goes as planned.
func ChangeOf(action *plan.Action) Change {
	return Change{
		ID: action.ID, Step: Step{Component: action.Component, Phase: action.Phase}, Cluster: DefaultCluster,
		Action: action.Verb, Reason: action.Reason,
	}
}

// Differs reports whether a change that diff has looked into makes a difference to its object.
func (c Change) Differs() bool {
	return c.Action.Writes() && (c.Action != plan.Update || len(c.Fields) > 0)
}
