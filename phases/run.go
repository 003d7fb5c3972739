package phases

import (
	"context"
	"slices"

	"k8s.io/kubernetes/cmd/kubeadm/app/cmd/phases/workflow"

	"example.com/installer/internal/work"
	"example.com/installer/manifests"
)

// Check runs the phases that come before any write.
func (s Selection) Check(ctx context.Context, installation work.Installation) error {
	return s.runOnce(ctx, check, installation)
}

// Begin runs the phases that come before the components.
func (s Selection) Begin(ctx context.Context, installation work.Installation) error {
	return s.runOnce(ctx, before, installation)
}

// Install takes a component through its phases, and stops at the first that fails.
func (s Selection) Install(ctx context.Context, component work.Component) error {
	return s.run(table, func(p phase) bool { return p.each != nil }, func(p phase) error {
		return component.Enter(p.name, func() error { return p.each(ctx, component) })
	})
}

// End runs the phases that come after all components have succeeded.
func (s Selection) End(ctx context.Context, installation work.Installation) error {
	return s.runOnce(ctx, after, installation)
}

func (s Selection) runOnce(ctx context.Context, when scope, installation work.Installation) error {
	return s.run(table, func(p phase) bool { return p.scope == when && p.once != nil }, func(p phase) error {
		return p.once(installation, ctx)
	})
}

// UndoComponent calls undo for the phases of a component, last first.
func UndoComponent(undo func(manifests.Phase) error) error { return runBackwards(each, undo) }

// UndoShared calls undo for the phases that can only be undone after all components, last first.
func UndoShared(undo func(manifests.Phase) error) error { return runBackwards(after, undo) }

func runBackwards(when scope, undo func(manifests.Phase) error) error {
	backwards := slices.Clone(table)
	slices.Reverse(backwards)
	return Selection{}.run(backwards, func(p phase) bool { return p.undo == when }, func(p phase) error { return undo(p.name) })
}

// run builds a Runner of its own each time, since one keeps state and cannot be shared.
// It returns a phase's error as it is, without the Runner's wrapping.
func (s Selection) run(list []phase, applies func(phase) bool, do func(phase) error) error {
	var failure error
	runner := workflow.NewRunner()
	runner.Options.SkipPhases = s.Skip
	if s.Only != "" {
		runner.Options.FilterPhases = []string{string(s.Only)}
	}
	for _, p := range list {
		step := p.declaration()
		step.RunIf = func(workflow.RunData) (bool, error) { return applies(p), nil }
		step.Run = func(workflow.RunData) error {
			failure = do(p)
			return failure
		}
		runner.AppendPhase(step)
	}
	if err := runner.Run(nil); failure == nil {
		return err
	}
	return failure
}

func (p phase) declaration() workflow.Phase {
	return workflow.Phase{Name: string(p.name), Short: p.short, Long: p.long}
}
