package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/fields"
	"example.com/installer/internal/kinds"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/objects"
	"example.com/installer/internal/outcome"
	"example.com/installer/internal/parallel"
	"example.com/installer/internal/plan"
	"example.com/installer/manifests"
	"example.com/installer/waiter"
)

// opened returns an action's object as it is first applied: with the webhooks that the plan opens set to fail open,
// and a marker by which a later run knows to close them.
func opened(action *plan.Action) *unstructured.Unstructured {
	if len(action.Open) == 0 {
		return action.Object.Unstructured
	}
	object := action.Object.DeepCopy()
	for _, webhook := range action.Open {
		fields.Set(object.Object, "/webhooks/"+webhook+"/failurePolicy", string(admissionv1.Ignore))
	}
	marks.Annotate(object, marks.OpenWebhooks, strings.Join(action.Open, ","))
	return object
}

func isOpen(live *unstructured.Unstructured) bool {
	return live != nil && marks.Annotation(live, marks.OpenWebhooks) != ""
}

// hooks returns the objects in the cluster through which the API server calls a Service, APIServices aside.
func (c *Component) hooks() []*plan.Action {
	return filter(c.actions, func(action *plan.Action) bool {
		if live, _ := c.live(action); live == nil || action.GroupKind() == kinds.APIService {
			return false
		}
		return slices.ContainsFunc(objects.Backends(action.Object.Unstructured), func(backend objects.Backend) bool {
			// A conversion webhook in another component is not this one's to wait for: it may well need this CRD.
			service := c.run.Input.Object(backend.Service)
			elsewhere := action.GroupKind() == kinds.CRD && service != nil && service.Component != c.spec.Name
			return backend.URL == "" && !elsewhere
		})
	})
}

// isAfterAdmission reports whether the user has put a webhook in so late a phase that its gate is at the end.
func (c *Component) isAfterAdmission(hook *plan.Action) bool {
	return c.run.Input.Rank(hook.Phase) >= c.run.Input.Rank(manifests.PhaseAdmission)
}

// awaitsWebhook reports whether an object of the last phase would slip past a webhook that was left for the end.
// The others go ahead, since one of them may bring about what that webhook's backend is waiting for.
func (c *Component) awaitsWebhook(action *plan.Action) bool {
	return action.Phase == manifests.PhaseResources && !action.Object.Pinned && slices.ContainsFunc(c.postponed, func(hook *plan.Action) bool {
		return objects.Concerns(hook.Object.Unstructured, c.run.Input.Resource(action.GroupKind()), false)
	})
}

// Admit waits for the backends of the component's webhooks, closes those that were registered open, and applies
// the workloads that waited for that. A webhook whose backend still lacks a Secret is left for the end.
func (c *Component) Admit(ctx context.Context) error {
	var ready, backends []*plan.Action
	for _, hook := range c.hooks() {
		if c.isAfterAdmission(hook) {
			continue
		}
		blocked := false
		for _, backend := range c.movedBehind(hook) {
			missing, err := c.missingFor(ctx, backend)
			if err != nil {
				return err
			}
			blocked = blocked || missing != nil
		}
		if blocked {
			c.run.Journal.Notef(c.step, "%s and what it checks wait with its backend, until the end of %s", hook.ID, c.spec.Name)
			c.postponed = append(c.postponed, hook)
		} else {
			ready, backends = append(ready, hook), append(backends, c.movedBehind(hook)...)
		}
	}
	c.moved = filter(c.moved, func(action *plan.Action) bool { return !slices.Contains(backends, action) })
	if err := c.gate(ctx, backends); err != nil {
		return err
	}
	return c.admit(ctx, ready)
}

func (c *Component) admit(ctx context.Context, hooks []*plan.Action) error {
	if err := parallel.Each(ctx, hooks, func(hook *plan.Action) error { return c.admitOne(ctx, hook) }); err != nil {
		return err
	}
	c.admitted = append(c.admitted, hooks...)
	released := filter(c.actions, func(action *plan.Action) bool {
		_, written := c.live(action)
		waiting := slices.ContainsFunc(action.HeldBy, func(hook *plan.Action) bool { return !slices.Contains(c.admitted, hook) })
		return action.Phase == manifests.PhaseAdmission && len(action.HeldBy) > 0 && c.run.Selected(action) && !written && !waiting
	})
	return c.applyInOrder(ctx, released)
}

func (c *Component) admitOne(ctx context.Context, hook *plan.Action) error {
	live, _ := c.live(hook)
	w := c.waiter()
	w.SetTimeout(cmp.Or(hook.Object.Timeout, c.spec.Timeout, c.run.Timeout))
	if !c.run.NoWait && hook.Ready != "true" {
		if err := w.WaitForWebhooks(ctx, live); err != nil {
			return err
		}
	} else if isOpen(live) {
		if err := c.awaitPods(ctx, hook.Blocks); err != nil {
			return &outcome.Context{Err: err, Hint: fmt.Sprintf("%s stays open: closed, it would keep that pod out for ever", hook.ID)}
		}
	}
	return c.close(ctx, hook)
}

// hasPod holds once a workload's controller has got a pod past admission, ready or not.
const hasPod = `self.kind == "Pod" || has(self.status.replicas) && self.status.replicas > 0 ||
	has(self.status.currentNumberScheduled) && self.status.currentNumberScheduled > 0`

// awaitPods is the least that even a run without gates waits for, before it closes a webhook on its own backend.
func (c *Component) awaitPods(ctx context.Context, workloads []*plan.Action) error {
	var targets []waiter.Target
	for _, workload := range workloads {
		rule, err := waiter.CompileRule(hasPod)
		if err != nil {
			return err
		}
		if live, _ := c.live(workload); live != nil {
			targets = append(targets, waiter.Target{Object: live, Ready: rule})
		}
	}
	return c.waiter().WaitForObjects(ctx, targets...)
}

func (c *Component) close(ctx context.Context, hook *plan.Action) error {
	live, _ := c.live(hook)
	if !isOpen(live) {
		return nil
	}
	closing := *hook
	closing.Verb, closing.Live, closing.Open, closing.Predecessor, closing.Unseen = plan.Update, live, nil, nil, false
	closing.UID = live.GetUID()
	result, err := c.write(ctx, &closing, hook.Object.Unstructured)
	if err != nil {
		return err
	}
	c.run.latest.Store(hook, result.Live)
	c.run.Journal.Notef(c.step, "%s now fails closed", hook.ID)
	return nil
}

// applyInOrder applies workloads that were held back, with a gate between those of different phases.
func (c *Component) applyInOrder(ctx context.Context, workloads []*plan.Action) error {
	for _, phase := range c.run.Input.Phases {
		batch := filter(workloads, func(action *plan.Action) bool { return action.Object.Phase == phase })
		if len(batch) == 0 {
			continue
		}
		if err := c.apply(ctx, batch); err != nil {
			return err
		}
		if err := c.await(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}
