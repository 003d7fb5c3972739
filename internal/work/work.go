// Package work is what package phases asks of the engine. It is internal, so that it can grow with the phases.
package work

import (
	"context"

	"example.com/installer/manifests"
)

// Installation does the work of the phases that run once.
type Installation interface {
	Preflight(context.Context) error
	Prune(context.Context) error
}

// Component does the work of the phases that each component passes through.
type Component interface {
	// Enter calls work with the phase as the current one.
	Enter(phase manifests.Phase, work func() error) error
	// Apply writes the objects of the current phase, and Await is their gate.
	Apply(context.Context) error
	Await(context.Context) error
	// Admit waits for the backends of webhooks, and closes those that were registered open.
	Admit(context.Context) error
	// Finish waits for all that was left for the end.
	Finish(context.Context) error
}
