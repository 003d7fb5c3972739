// Package phases declares the phases of an installation, and runs them with kubeadm's workflow package.
package phases

import (
	"context"

	"example.com/installer/internal/work"
	"example.com/installer/manifests"
)

// table is the order of an install. A removal goes through it backwards.
var table = []phase{
	preflight,
	images,
	terraform,
	namespaces,
	crds,
	rbac,
	secrets,
	config,
	webhooks,
	statefulSets,
	deployments,
	admission,
	apiServices,
	charts,
	resources,
	prune,
}

type phase struct {
	name  manifests.Phase
	short string
	long  string
	scope scope
	// Of these two, the one that fits the scope is set. With neither, no input gives the phase anything to do.
	once func(work.Installation, context.Context) error
	each func(context.Context, work.Component) error
	// objects is set if objects can be put in the phase.
	objects bool
	// undo is when the phase's objects are removed.
	undo scope
}

// scope says when, and how often, a phase runs.
type scope int

const (
	never  scope = iota
	check        // once, before anything is written
	before       // once, before the components
	each         // for each component
	after        // once, after all components
)

func applyAndAwait(ctx context.Context, component work.Component) error {
	if err := component.Apply(ctx); err != nil {
		return err
	}
	return component.Await(ctx)
}

// WithObjects returns the phases that objects can be put in, in order.
func WithObjects() []manifests.Phase {
	var names []manifests.Phase
	for _, phase := range table {
		if phase.objects {
			names = append(names, phase.name)
		}
	}
	return names
}
