package engine

import (
	"cmp"
	"context"
	"slices"

	"example.com/installer/internal/observe"
	"example.com/installer/internal/outcome"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/record"
	"example.com/installer/internal/removal"
	"example.com/installer/manifests"
	"example.com/installer/phases"
)

func (s *session) planRemoval(ctx context.Context, past *record.Record, leaving []record.Entry, mode plan.Mode) ([]*plan.Action, error) {
	if len(leaving) == 0 {
		return nil, nil
	}
	catalog, err := s.client.Discover(ctx)
	if err != nil {
		return nil, err
	}
	live, err := observe.New(s.client, catalog, s.name).Leaving(ctx, leaving, mode)
	if err != nil {
		return nil, err
	}
	for _, object := range live.Objects {
		s.maskValuesOf(object)
	}
	return plan.Removal(past, leaving, live, mode), nil
}

// remove carries out a removal: the components in reverse order of need, each through its phases backwards,
// and last what they may all have used. If within is set, all of it is reported as that one phase.
func (s *session) remove(ctx context.Context, ledger *record.Ledger, actions []*plan.Action, mode plan.Mode, within manifests.Phase) error {
	for _, action := range actions {
		ledger.Amend(action.ID, func(entry *record.Entry) { entry.Guards = action.Guards })
	}
	run := &removal.Run{
		Client: s.client, Ledger: ledger, Journal: s.Journal, Installation: s.name, Mode: mode, Timeout: s.Cluster.Timeout, Actions: actions,
	}
	step := func(component string, phase manifests.Phase, chosen func(*plan.Action) bool) error {
		return run.Step(ctx, outcome.Step{Component: component, Phase: cmp.Or(within, phase)}, chosen)
	}
	order := recordedNeeds(ledger.Snapshot()).Reversed()
	if within == "" {
		s.Journal.Add(outcome.Planned{Components: slices.DeleteFunc(slices.Clone(order.Names), func(name string) bool { return !s.Source.includes(name) })})
	}

	// What others made of our CRDs goes first: we cannot tell whose controller its finalizers need.
	if err := step("", manifests.PhaseResources, func(action *plan.Action) bool { return action.Unlisted }); err != nil {
		return err
	}
	tally := &tally{journal: s.Journal, quiet: within != ""}
	order.Run(func(component string) bool {
		return !s.Source.includes(component) || tally.end(component, phases.UndoComponent(func(phase manifests.Phase) error {
			return step(component, phase, func(action *plan.Action) bool {
				return action.Component == component && action.Phase == phase && !action.Unlisted
			})
		}))
	}, tally.skip)
	if err := tally.err(); err != nil {
		return err
	}
	return phases.UndoShared(func(phase manifests.Phase) error {
		return step("", phase, func(action *plan.Action) bool { return action.Phase == phase })
	})
}
