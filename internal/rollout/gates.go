package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/installer/internal/config"
	"example.com/installer/internal/fields"
	"example.com/installer/internal/kinds"
	"example.com/installer/internal/objects"
	"example.com/installer/internal/outcome"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/record"
	"example.com/installer/manifests"
	"example.com/installer/waiter"
)

const phaseHint = "if it needs something that a later phase makes, move one of the two with a `phase` override"

// Await waits until the objects of the current phase are ready, but for those whose gate comes at the end.
func (c *Component) Await(ctx context.Context) error { return c.await(ctx, c.unheld()) }

func (c *Component) await(ctx context.Context, actions []*plan.Action) error {
	var now []*plan.Action
	for _, action := range actions {
		if isLate(action) || !c.isGated(action) {
			continue
		}
		missing, err := c.missingFor(ctx, action)
		switch {
		case err != nil:
			return err
		case missing != nil:
			c.run.Journal.Notef(c.step, "%s needs the %s, which does not exist yet: its gate moves to the end of %s", action.ID, missing, c.spec.Name)
			c.moved = append(c.moved, action)
		case action.GroupKind() == kinds.APIService && len(c.movedBehind(action)) > 0:
			c.run.Journal.Notef(c.step, "the gate of %s moves to the end of %s with that of its backend", action.ID, c.spec.Name)
			c.moved = append(c.moved, action)
		default:
			now = append(now, action)
		}
	}
	return c.gate(ctx, now)
}

// isGated reports whether the run waits for an object. Even with --no-wait, nothing can go on without these two kinds.
func (c *Component) isGated(action *plan.Action) bool {
	kind := action.GroupKind()
	return action.Ready != "true" && (!c.run.NoWait || kind == kinds.Namespace || kind == kinds.CRD)
}

// isLate reports whether an object may only become ready through workloads that come after it.
func isLate(action *plan.Action) bool {
	_, builtIn := manifests.BuiltIn(action.GroupKind())
	awaitsOthers := !builtIn || action.GroupKind() == kinds.Claim || action.Phase == manifests.PhaseConfig && action.Ready != ""
	return awaitsOthers && !action.Object.Pinned && action.Phase != manifests.PhaseResources
}

func (c *Component) late() []*plan.Action {
	return filter(c.actions, func(action *plan.Action) bool { return isLate(action) && c.isGated(action) })
}

func (c *Component) movedBehind(action *plan.Action) []*plan.Action {
	return filter(action.Backends, func(backend *plan.Action) bool { return slices.Contains(c.moved, backend) })
}

// missingFor returns a Secret or ConfigMap without which a workload's pods cannot start, and that is not there yet.
func (c *Component) missingFor(ctx context.Context, action *plan.Action) (*manifests.ID, error) {
	if action.GroupKind() == kinds.CronJob || action.Finished {
		return nil, nil
	}
	for _, use := range objects.Uses(action.Object.Unstructured) {
		provided := c.run.Input.Object(use.ID)
		if use.Optional || provided != nil && provided.Component == c.spec.Name && c.run.Input.Rank(provided.Phase) <= c.run.Input.Rank(c.step.Phase) {
			continue
		}
		// The phase that the user chose is an order to keep, unless the input itself makes that impossible.
		if action.Object.Pinned && (provided == nil || provided.Component != c.spec.Name) {
			continue
		}
		resource, err := c.run.Client.Resource(ctx, use.GroupKind().WithVersion("v1"))
		if err != nil {
			return nil, err
		}
		found, err := c.run.Client.Get(ctx, resource, use.Namespace, use.Name)
		switch {
		case apierrors.IsForbidden(err): // the gate itself will tell
		case err != nil:
			return nil, err
		case found == nil:
			return &use.ID, nil
		}
	}
	return nil, nil
}

func (c *Component) gate(ctx context.Context, actions []*plan.Action) error {
	var targets []waiter.Target
	for _, action := range actions {
		live, written := c.live(action)
		if live == nil {
			continue // a Job that finished and went, or an object of a phase that is not run
		}
		rule, err := compile(action.Ready)
		if err != nil {
			return err
		}
		target := waiter.Target{Object: live, Ready: rule, Timeout: action.Object.Timeout, Changed: written}
		if action.GroupKind() == kinds.Job {
			target.Done = func() { c.noteFinished(ctx, action) }
		}
		targets = append(targets, target)
	}
	err := c.waiter().WaitForObjects(ctx, targets...)
	if failure, ok := errors.AsType[*waiter.Error](err); ok && failure.After > 0 {
		return &outcome.Context{Err: err, Hint: c.hint(failure)}
	}
	return err
}

func (c *Component) hint(failure *waiter.Error) string {
	for _, hook := range c.hooks() {
		live, _ := c.live(hook)
		if !isOpen(live) && slices.ContainsFunc(failure.Pending, func(pending waiter.Pending) bool {
			return slices.ContainsFunc(hook.Blocks, func(backend *plan.Action) bool { return backend.ID == pending.Object })
		}) {
			return fmt.Sprintf("if %s keeps its own backend's pods out, delete it: the next run registers it open", hook.ID)
		}
	}
	if c.hasLaterObjects() {
		return phaseHint
	}
	return ""
}

// hasLaterObjects reports whether a later phase makes anything that the current one might be waiting for.
func (c *Component) hasLaterObjects() bool {
	return slices.ContainsFunc(c.actions, func(action *plan.Action) bool {
		return c.run.Input.Rank(action.Phase) > c.run.Input.Rank(c.step.Phase)
	})
}

// noteFinished records a Job at once if it is going to delete itself, and with that the only other trace of its run.
func (c *Component) noteFinished(ctx context.Context, job *plan.Action) {
	if suspended, _ := fields.Get(job.Object.Unstructured.Object, "/spec/suspend"); suspended == true || job.Ready != "" {
		return // its gate says nothing about completion
	}
	c.run.Ledger.Amend(job.ID, func(entry *record.Entry) { entry.Finished = true })
	if _, expires := fields.Get(job.Object.Unstructured.Object, "/spec/ttlSecondsAfterFinished"); expires {
		_ = c.run.Ledger.Save(ctx) // the save at the end of the run tries again, and reports
	}
}

func (c *Component) awaitOther(ctx context.Context, wait config.Wait) error {
	w := c.waiter()
	w.SetTimeout(cmp.Or(wait.Timeout, c.spec.Timeout, c.run.Timeout))
	switch {
	case wait.Object != "":
		rule, err := compile(wait.Ready)
		if err != nil {
			return err
		}
		return w.WaitForNamed(ctx, wait.Namespace, wait.Object, rule)
	case wait.Count > 0:
		return w.WaitForSomePods(ctx, wait.Namespace, wait.Pods, wait.Count)
	}
	return w.WaitForPods(ctx, wait.Namespace, wait.Pods)
}

func compile(expression string) (*waiter.Rule, error) {
	if expression == "" {
		return nil, nil
	}
	return waiter.CompileRule(expression)
}
