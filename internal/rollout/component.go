// Package rollout takes one component through its phases: it writes the objects of each, and waits at its gate.
package rollout

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/desired"
	"example.com/installer/internal/outcome"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/record"
	"example.com/installer/kubeclient"
	"example.com/installer/manifests"
	"example.com/installer/waiter"
)

// Run is what the components of one run in one cluster share.
type Run struct {
	Client  *kubeclient.Client
	Ledger  *record.Ledger
	Journal *outcome.Journal
	Input   *desired.Installation
	// Actions are those of the whole plan, and Selected tells which of them this run carries out.
	Actions  []*plan.Action
	Selected func(*plan.Action) bool

	Timeout time.Duration
	NoWait  bool
	Adopt   bool

	latest     sync.Map // *plan.Action to the object as this run wrote it
	namespaces sync.Map // *plan.Action to the function that writes it once
}

// Component is one component under way. Its methods are called one at a time.
type Component struct {
	run     *Run
	spec    *desired.Component
	actions []*plan.Action
	step    outcome.Step
	// afterNamespaces is called when the namespaces phase is done.
	afterNamespaces func() error

	// moved are the workloads and APIServices whose gates have moved to the end.
	moved []*plan.Action
	// admitted are the webhook configurations and CRDs that the admission phase is done with.
	admitted []*plan.Action
	// postponed are those that it had to leave for the end.
	postponed []*plan.Action
	// unadmitted are the objects that wait for a postponed webhook.
	unadmitted []*plan.Action
}

// Component returns the rollout of a component. It calls afterNamespaces, in which components wait for each other's.
func (r *Run) Component(spec *desired.Component, afterNamespaces func() error) *Component {
	c := &Component{run: r, spec: spec, afterNamespaces: afterNamespaces}
	for _, action := range r.Actions {
		if action.Component == spec.Name || slices.Contains(spec.Common, r.Input.Object(action.ID)) {
			c.actions = append(c.actions, action)
		}
	}
	return c
}

// Enter does the work of a phase. A phase with nothing in it is passed in silence.
func (c *Component) Enter(phase manifests.Phase, work func() error) (err error) {
	c.step = outcome.Step{Component: c.spec.Name, Phase: phase}
	count := len(c.current())
	switch {
	case count > 0,
		phase == manifests.PhaseAdmission && len(c.hooks()) > 0,
		phase == manifests.PhaseResources && !c.run.NoWait && len(c.late())+len(c.moved)+len(c.spec.Wait) > 0,
		phase == manifests.PhaseResources && len(c.postponed) > 0:
		err = c.run.Journal.During(c.step, count, work)
	}
	if phase == manifests.PhaseNamespaces && err == nil {
		return c.afterNamespaces()
	}
	return err
}

// live returns the latest known state of an action's object, or nil, and whether this run wrote it.
func (c *Component) live(action *plan.Action) (object *unstructured.Unstructured, written bool) {
	if stored, ok := c.run.latest.Load(action); ok {
		return stored.(*unstructured.Unstructured), true
	}
	return action.Live, false
}

// current returns the actions that this run carries out in the current phase.
func (c *Component) current() []*plan.Action {
	return filter(c.actions, func(action *plan.Action) bool { return action.Phase == c.step.Phase && c.run.Selected(action) })
}

func (c *Component) unheld() []*plan.Action {
	return filter(c.current(), func(action *plan.Action) bool { return len(action.HeldBy) == 0 })
}

func (c *Component) waiter() *waiter.Waiter {
	w := waiter.New(c.run.Client, c.run.Journal.Progress(c.step))
	w.SetTimeout(cmp.Or(c.spec.Timeout, c.run.Timeout))
	return w
}

func filter(actions []*plan.Action, keep func(*plan.Action) bool) []*plan.Action {
	var kept []*plan.Action
	for _, action := range actions {
		if keep(action) {
			kept = append(kept, action)
		}
	}
	return kept
}
