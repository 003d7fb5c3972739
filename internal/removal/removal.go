// Package removal carries out the plan's actions for objects that leave, one step at a time.
package removal

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/objects"
	"example.com/installer/internal/observe"
	"example.com/installer/internal/outcome"
	"example.com/installer/internal/parallel"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/record"
	"example.com/installer/kubeclient"
	"example.com/installer/waiter"
)

// Run is one prune or deinit in one cluster.
type Run struct {
	Client       *kubeclient.Client
	Ledger       *record.Ledger
	Journal      *outcome.Journal
	Installation string
	Mode         plan.Mode
	Timeout      time.Duration
	// Actions gains the claims that StatefulSets made after the plan was.
	Actions []*plan.Action

	mu sync.Mutex // guards Actions and spared
	// spared are the objects that the plan let go, and that turned out to have to stay.
	spared []types.UID
}

// Step carries out the actions that are chosen, and waits until what it deleted is gone.
// An entry leaves the record only then, so that a later run takes up what a killed one began.
func (r *Run) Step(ctx context.Context, step outcome.Step, chosen func(*plan.Action) bool) error {
	actions := r.actions(chosen)
	if len(actions) == 0 {
		return nil
	}
	return r.Journal.During(step, len(actions), func() error {
		// A volume cannot go before its claim, and a namespace is looked into once more when all else is gone.
		for _, last := range []schema.GroupKind{{}, kinds.Volume, kinds.Namespace} {
			batch := slices.DeleteFunc(slices.Clone(actions), func(action *plan.Action) bool {
				kind := action.GroupKind()
				return kind != last && (!last.Empty() || kind == kinds.Volume || kind == kinds.Namespace)
			})
			if err := r.batch(ctx, step, batch); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *Run) actions(chosen func(*plan.Action) bool) []*plan.Action {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.Actions), func(action *plan.Action) bool { return !chosen(action) })
}

func (r *Run) batch(ctx context.Context, step outcome.Step, actions []*plan.Action) error {
	w := waiter.New(r.Client, r.Journal.Progress(step))
	w.SetTimeout(r.Timeout)
	var mu sync.Mutex
	var going []*plan.Action
	var objects []*unstructured.Unstructured
	err := parallel.Each(ctx, actions, func(action *plan.Action) error {
		done, err := r.start(ctx, w, action)
		switch {
		case err != nil:
			return &outcome.Context{Object: &action.ID, Err: fmt.Errorf("removing %s: %w", action.ID, err)}
		case done:
			return r.finish(ctx, w, step, action)
		}
		mu.Lock()
		defer mu.Unlock()
		going, objects = append(going, action), append(objects, action.Live)
		return nil
	})
	if err != nil || len(going) == 0 {
		return err
	}
	if err := w.WaitForDeletion(ctx, objects...); err != nil {
		return err
	}
	return parallel.Each(ctx, going, func(action *plan.Action) error { return r.finish(ctx, w, step, action) })
}

// start makes an action's request, and reports whether that was all. It may turn the action into a milder one.
func (r *Run) start(ctx context.Context, w *waiter.Waiter, action *plan.Action) (done bool, err error) {
	switch action.Verb {
	case plan.Withdraw:
		return true, r.withdraw(ctx, action)
	case plan.Orphan:
		return true, r.label(ctx, action.Live, nil)
	case plan.Delete:
		if err := r.lookInto(ctx, action); err != nil || action.Verb != plan.Delete {
			return true, err
		}
		if err := r.protectClaims(ctx, w, action); err != nil {
			return false, err
		}
		return r.delete(ctx, action)
	}
	return true, nil
}

func (r *Run) finish(ctx context.Context, w *waiter.Waiter, step outcome.Step, action *plan.Action) error {
	if action.Verb == plan.Keep {
		r.keep(action)
	} else {
		if err := r.settleStatefulSet(ctx, w, action); err != nil {
			return fmt.Errorf("looking after what %s leaves behind: %w", action.ID, err)
		}
		r.Ledger.Forget(action.ID)
	}
	change := outcome.ChangeOf(action)
	change.Phase = step.Phase
	r.Journal.Add(change)
	return nil
}

func (r *Run) keep(action *plan.Action) {
	r.Ledger.Amend(action.ID, func(entry *record.Entry) { entry.Kept = true })
}

// lookInto spares a namespace or CRD in which someone has put an object since the plan was made.
func (r *Run) lookInto(ctx context.Context, action *plan.Action) error {
	kind := action.GroupKind()
	if kind != kinds.Namespace && kind != kinds.CRD || action.Live.GetDeletionTimestamp() != nil {
		return nil
	}
	discover := r.Client.Discover
	if kind == kinds.Namespace {
		discover = r.Client.Rediscover
	}
	catalog, err := discover(ctx)
	if err != nil {
		return err
	}
	contents := observe.New(r.Client, catalog, r.Installation).Contents(ctx, action.Live, r.ownGroups())
	r.mu.Lock()
	reason := plan.Arrivals(action, contents, r.spared...)
	r.mu.Unlock()
	if reason != "" {
		r.spare(action, plan.Keep, reason)
	}
	return ctx.Err()
}

// spare turns a deletion into a milder action.
func (r *Run) spare(action *plan.Action, verb plan.Verb, reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	action.Verb, action.Reason = verb, reason
	r.spared = append(r.spared, action.Live.GetUID())
}

// ownGroups returns the API groups of the APIServices that this run removes.
func (r *Run) ownGroups() []string {
	var groups []string
	for _, action := range r.actions(func(action *plan.Action) bool { return action.GroupKind() == kinds.APIService && action.Live != nil }) {
		if version, ok := objects.Serves(action.Live); ok {
			groups = append(groups, version.Group)
		}
	}
	return groups
}
