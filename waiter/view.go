package waiter

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/objects"
)

// view is how one gate reads the cluster. Whatever it reads is watched from then on.
type view struct {
	sources *sources
	gate    *gate
	changed chan struct{}
	alarm   time.Time // zero unless the judge asked to be called again by then
}

func newView(shared *sources, g *gate) *view {
	return &view{sources: shared, gate: g, changed: make(chan struct{}, 1)}
}

// latest returns what has become of an object within the scope.
func (v *view) latest(ctx context.Context, s scope, given *unstructured.Unstructured) (sighting, error) {
	m, err := v.open(ctx, s, given.GetName())
	if err != nil {
		return sighting{}, err
	}
	return m.latest(given), nil
}

// all returns the objects of a scope that starts from a list, by name.
func (v *view) all(ctx context.Context, s scope) ([]*unstructured.Unstructured, error) {
	m, err := v.open(ctx, s, anyName)
	if err != nil {
		return nil, err
	}
	return m.all(), nil
}

// allAs is all for a kind that has a type.
func allAs[T any](ctx context.Context, v *view, s scope) ([]*T, error) {
	all, err := v.all(ctx, s)
	typed := make([]*T, len(all))
	for i := 0; err == nil && i < len(all); i++ {
		typed[i], err = objects.As[T](all[i])
	}
	return typed, err
}

// peek is all without waiting for the list. It returns nothing where all would block or fail.
func (v *view) peek(s scope) []*unstructured.Unstructured {
	return v.subscribe(s, anyName).all()
}

func (v *view) open(ctx context.Context, s scope, name string) (*mirror, error) {
	m := v.subscribe(s, name)
	select {
	case <-m.started:
		return m, m.refused()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (v *view) subscribe(s scope, name string) *mirror {
	m := v.sources.mirror(s)
	m.subscribe(v, name)
	v.gate.reads(m)
	return m
}

// againIn has the gate judged again after a while, even if nothing that it read changes.
func (v *view) againIn(delay time.Duration) {
	if at := time.Now().Add(delay); v.alarm.IsZero() || at.Before(v.alarm) {
		v.alarm = at
	}
}

func (v *view) wake() {
	select {
	case v.changed <- struct{}{}:
	default:
	}
}

func (v *view) awaitChange(ctx context.Context) error {
	var alarm <-chan time.Time
	if !v.alarm.IsZero() {
		alarm, v.alarm = time.After(time.Until(v.alarm)), time.Time{}
	}
	select {
	case <-v.changed:
	case <-alarm:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
