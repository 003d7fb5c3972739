// Package removal carries out the plan's actions for objects that leave, one step at a time.
package removal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"example.com/installer/internal/kinds"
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
		for turn := range turns {
			batch := slices.DeleteFunc(slices.Clone(actions), func(action *plan.Action) bool { return turnOf(action) != turn })
			if err := r.batch(ctx, step, batch); err != nil {
				return err
			}
		}
		return nil
	})
}

const turns = 3

// turnOf orders the actions of one step. A volume cannot go before its claim, nor may the password to its data,
// and a namespace is looked into once more when all else is gone.
func turnOf(action *plan.Action) int {
	switch {
	case action.GroupKind() == kinds.Namespace:
		return 2
	case action.GroupKind() == kinds.Volume, action.Generated:
		return 1
	}
	return 0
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
		if err != nil && r.unblock(ctx, err) {
			done, err = r.start(ctx, w, action)
		}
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
	case plan.Keep:
		// Going on would delete the controller or conversion webhook without which it can never be removed.
		// An API that is not served at all may be one that only this removal clears away.
		if _, unserved := errors.AsType[*kubeclient.NotServedError](action.Fault); action.Fault != nil && !unserved && r.Mode != plan.Pruning {
			return false, action.Fault
		}
	case plan.Withdraw:
		return true, r.withdraw(ctx, action)
	case plan.Orphan:
		return true, r.label(ctx, action.Live, nil)
	case plan.Delete:
		if reason, err := r.lastLook(ctx, action); err != nil || reason != "" {
			if err == nil {
				r.spare(action, plan.Keep, reason)
			}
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

// spare turns a deletion into a milder action.
func (r *Run) spare(action *plan.Action, verb plan.Verb, reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	action.Verb, action.Reason = verb, reason
	r.spared = append(r.spared, action.Live.GetUID())
}
