// Package rollout takes one component through its phases: it writes the objects of each, and waits at its gate.
package rollout

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/config"
	"example.com/installer/internal/desired"
	"example.com/installer/internal/kinds"
	"example.com/installer/internal/outcome"
	"example.com/installer/internal/parallel"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/record"
	"example.com/installer/internal/write"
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

// Apply writes the objects of the current phase in parallel. It tries them all, and returns all errors.
func (c *Component) Apply(ctx context.Context) error {
	now := filter(c.unheld(), func(action *plan.Action) bool {
		if c.awaitsWebhook(action) {
			c.unadmitted = append(c.unadmitted, action)
			return false
		}
		return true
	})
	// The server checks a binding against its role, unless the user may bind anything.
	isBinding := func(action *plan.Action) bool { return kinds.IsBinding(action.GroupKind()) }
	err := c.apply(ctx, slices.DeleteFunc(slices.Clone(now), isBinding))
	if err != nil {
		return err
	}
	return c.apply(ctx, filter(now, isBinding))
}

func (c *Component) apply(ctx context.Context, actions []*plan.Action) error {
	return parallel.Each(ctx, actions, func(action *plan.Action) error {
		if action.GroupKind() != kinds.Namespace {
			return c.applyOne(ctx, action)
		}
		once, _ := c.run.namespaces.LoadOrStore(action, sync.OnceValue(func() error { return c.applyOne(ctx, action) }))
		return once.(func() error)()
	})
}

func (c *Component) applyOne(ctx context.Context, action *plan.Action) error {
	change := outcome.ChangeOf(action)
	if action.Verb.Writes() {
		result, err := c.write(ctx, action, opened(action))
		if err != nil {
			return err
		}
		change = result.Change
		change.Reason = cmp.Or(action.Object.Note, change.Reason)
	}
	if len(action.Open) > 0 {
		c.run.Journal.Notef(c.step, "%s lets requests pass until its backend is up", action.ID)
		for _, held := range filter(c.actions, func(other *plan.Action) bool { return slices.Contains(other.HeldBy, action) }) {
			c.run.Journal.Notef(c.step, "%s waits until that is closed", held.ID)
		}
	}
	change.Step = c.step
	c.run.Journal.Add(change)
	return nil
}

func (c *Component) write(ctx context.Context, action *plan.Action, object *unstructured.Unstructured) (write.Result, error) {
	writer := write.Writer{Client: c.run.Client, Waiter: c.waiter(), Ledger: c.run.Ledger, Installation: c.run.Input.Name, Adopt: c.run.Adopt}
	result, err := writer.Write(ctx, action, object)
	if err != nil {
		return result, err
	}
	if len(action.Open) > 0 { // not yet what the input says
		result.Entry.Input, result.Entry.Applied = "", ""
	}
	c.run.Ledger.Put(result.Entry)
	c.run.latest.Store(action, result.Live)
	return result, nil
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

// Finish waits for what was left for the component's end, then for the objects of the current phase,
// which may depend on that, and last for the `wait` list.
func (c *Component) Finish(ctx context.Context) error {
	last := filter(c.unheld(), c.isGated)
	c.postponed = append(c.postponed, filter(c.hooks(), c.isAfterAdmission)...)
	for len(c.moved)+len(c.postponed) > 0 {
		moved, postponed := c.moved, c.postponed
		c.moved, c.postponed = nil, nil
		if err := c.gate(ctx, moved); err != nil {
			return err
		}
		if err := c.admit(ctx, postponed); err != nil {
			return err
		}
	}
	if err := c.apply(ctx, c.unadmitted); err != nil {
		return err
	}
	if err := c.gate(ctx, append(last, c.late()...)); err != nil || c.run.NoWait {
		return err
	}
	return parallel.Each(ctx, c.spec.Wait, func(wait config.Wait) error { return c.awaitOther(ctx, wait) })
}

// WarnOfLooseEnds tells what a run that failed, or had only some phases, has left undone.
func (c *Component) WarnOfLooseEnds(succeeded bool) {
	for _, action := range c.actions {
		live, written := c.live(action)
		if isOpen(live) {
			c.run.Journal.Warnf("%s lets all requests pass until the admission phase has run", action.ID)
		}
		if !written && slices.ContainsFunc(action.HeldBy, func(hook *plan.Action) bool { live, _ := c.live(hook); return isOpen(live) }) {
			c.run.Journal.Warnf("%s is not applied until %s is closed, unless you give it a `phase`", action.ID, action.HeldBy[0].ID)
		}
	}
	for _, action := range c.moved {
		if succeeded {
			c.run.Journal.Warnf("%s was not waited for: its gate moved to the resources phase", action.ID)
		}
	}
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
