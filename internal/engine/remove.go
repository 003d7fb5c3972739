package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"example.com/installer/internal/graph"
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
	needs := recordedNeeds(ledger.Snapshot())
	if within == "" {
		s.Journal.Add(outcome.Planned{Components: slices.DeleteFunc(slices.Clone(needs.Names), func(name string) bool { return !s.Source.includes(name) })})
	}

	// What others made of our CRDs goes first: we cannot tell whose controller its finalizers need.
	if err := step("", manifests.PhaseResources, func(action *plan.Action) bool { return action.Unlisted }); err != nil {
		return err
	}
	tally := &tally{journal: s.Journal, quiet: within != ""}
	removalOrder(needs, actions).Run(func(node string) bool {
		component, first := strings.CutSuffix(node, resourcesNode)
		if !s.Source.includes(component) {
			return true
		}
		err := phases.UndoComponent(func(phase manifests.Phase) error {
			return step(component, phase, func(action *plan.Action) bool {
				return action.Component == component && action.Phase == phase && !action.Unlisted && first == (phase == manifests.PhaseResources)
			})
		})
		return first && err == nil || tally.end(component, err)
	}, func(node, blocker string) {
		component, blocker := strings.TrimSuffix(node, resourcesNode), strings.TrimSuffix(blocker, resourcesNode)
		if component != blocker && s.Source.includes(component) {
			tally.skip(component, blocker)
		}
	})
	if err := tally.err(); err != nil {
		return err
	}
	return phases.UndoShared(func(phase manifests.Phase) error {
		return step("", phase, func(action *plan.Action) bool { return action.Phase == phase })
	})
}

// resourcesNode names, in the order of a removal, the first step of a component: its custom resources.
const resourcesNode = "/resources"

// removalOrder reverses the needs. Beyond that, a component keeps its workloads until the custom resources of all
// others are gone, where that makes no cycle: one of them may be the controller that their finalizers wait for.
func removalOrder(needs graph.Graph, actions []*plan.Action) graph.Graph {
	order := graph.Graph{Needs: map[string][]string{}}
	for name, dependants := range needs.Reversed().Needs {
		order.Needs[name+resourcesNode] = dependants
	}
	for _, name := range needs.Names {
		order.Names, order.Needs[name] = append(order.Names, name+resourcesNode, name), []string{name + resourcesNode}
	}
	for _, other := range needs.Names {
		if !slices.ContainsFunc(actions, func(a *plan.Action) bool { return a.Component == other && a.Phase == manifests.PhaseResources }) {
			continue
		}
		for _, name := range needs.Names {
			if name != other && !order.Reaches(other+resourcesNode, name) {
				order.Needs[name] = append(order.Needs[name], other+resourcesNode)
			}
		}
	}
	return order
}
