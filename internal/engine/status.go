package engine

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/observe"
	"example.com/installer/internal/outcome"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/record"
	"example.com/installer/manifests"
	"example.com/installer/phases"
	"example.com/installer/waiter"
)

// Status returns the health of an installation as it was applied. Given an input, it adds what Init would change.
func (e *Engine) Status(ctx context.Context) (*outcome.Health, error) {
	in, name, err := e.Source.openOrName()
	if err != nil {
		return nil, err
	}
	s, err := e.connect(ctx, name)
	if err == nil {
		err = s.load(ctx)
	}
	switch {
	case err != nil:
		return nil, err
	case len(s.denied) > 0:
		return nil, outcome.Refuse(s.denied...)
	case s.past.State == "":
		return nil, s.notInstalled(ctx)
	}
	if err := e.Source.checkComponents(recordedNeeds(s.past).Names); err != nil {
		return nil, err
	}
	health := &outcome.Health{Listed: listed(s.past, e.Cluster.RecordNamespace)}
	if health.LockedBy, err = s.lock("").Holder(ctx); err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	findings, err := s.examine(ctx)
	if err != nil {
		return nil, err
	}
	health.Clusters = []outcome.ClusterHealth{s.arrange(findings)}
	health.Healthy = len(findings) == 0 && (s.past.State == record.Installed || s.past.State == record.Partial)
	if in != nil {
		health.Pending, err = s.pending(ctx, in)
	}
	return health, err
}

func (s *session) examine(ctx context.Context) (map[manifests.ID]outcome.Finding, error) {
	catalog, err := s.client.Discover(ctx)
	if err != nil {
		return nil, err
	}
	entries := slices.DeleteFunc(slices.Clone(s.past.Objects), func(entry record.Entry) bool {
		return entry.Kept || !s.Source.includes(entry.Component)
	})
	// A pod may log the value of any Secret, whichever component has that.
	secrets := slices.DeleteFunc(slices.Clone(s.past.Objects), func(entry record.Entry) bool { return entry.GroupKind() != kinds.Secret })
	live, err := observe.New(s.client, catalog, s.name).Recorded(ctx, slices.Concat(entries, secrets))
	if err != nil {
		return nil, err
	}
	for _, object := range live.Objects {
		s.maskValuesOf(object)
	}
	findings := map[manifests.ID]outcome.Finding{}
	var targets []waiter.Target
	for _, entry := range entries {
		if condition, message := s.condition(entry, live); condition != "" {
			findings[entry.ID] = outcome.Finding{ID: entry.ID, Condition: condition, Message: message}
		}
		if object := live.Objects[entry.ID]; object != nil {
			target := waiter.Target{Object: object}
			if entry.Ready != "" {
				target.Ready, _ = waiter.CompileRule(entry.Ready) // it compiled when it was recorded
			}
			targets = append(targets, target)
		}
	}
	pending, err := waiter.New(s.client, nil).Check(ctx, targets...)
	for _, p := range pending {
		finding := outcome.Finding{ID: p.Object, Condition: outcome.NotReady, Message: p.Summary, Causes: p.Causes, Log: p.Log}
		if findings[p.Object].Condition == outcome.Drifted {
			finding.Causes = append(finding.Causes, "it has also drifted from what was applied")
		}
		findings[p.Object] = finding
	}
	return findings, err
}

// condition judges an entry by the rules that the plan uses.
func (s *session) condition(entry record.Entry, live *plan.Live) (outcome.Condition, string) {
	switch object := live.Objects[entry.ID]; {
	case live.Unreadable[entry.ID] != nil:
		return outcome.Unknown, live.Unreadable[entry.ID].Error()
	case object == nil && entry.Finished:
		return "", ""
	case entry.Input == "":
		return outcome.NotApplied, ""
	case object == nil:
		return outcome.Missing, ""
	case object.GetDeletionTimestamp() != nil:
		return outcome.Missing, "it is being deleted"
	case !entry.Shared && !plan.Ours(s.name, entry, object):
		return outcome.Foreign, "another object has taken its place"
	case plan.Drifted(s.name, entry, object):
		return outcome.Drifted, ""
	}
	return "", ""
}

func (s *session) arrange(findings map[manifests.ID]outcome.Finding) outcome.ClusterHealth {
	cluster := outcome.ClusterHealth{Name: outcome.DefaultCluster, Components: []outcome.ComponentHealth{}, Kept: []manifests.ID{}}
	steps := map[outcome.Step][]manifests.ID{}
	for _, entry := range s.past.Objects {
		step := outcome.Step{Component: entry.Component, Phase: entry.Phase}
		switch {
		case !s.Source.includes(entry.Component):
		case entry.Kept:
			cluster.Kept = append(cluster.Kept, entry.ID)
		default:
			steps[step] = append(steps[step], entry.ID)
		}
	}
	for _, name := range recordedNeeds(s.past).Names {
		component := outcome.ComponentHealth{Name: name, Healthy: true}
		for _, phase := range phases.WithObjects() {
			ids := steps[outcome.Step{Component: name, Phase: phase}]
			health := outcome.PhaseHealth{Name: phase, Objects: len(ids), Findings: []outcome.Finding{}}
			for _, id := range ids {
				if finding, found := findings[id]; found {
					health.Findings, component.Healthy = append(health.Findings, finding), false
				}
			}
			if health.Healthy = len(ids) - len(health.Findings); len(ids) > 0 {
				component.Phases = append(component.Phases, health)
			}
		}
		if len(component.Phases) > 0 {
			cluster.Components = append(cluster.Components, component)
		}
	}
	return cluster
}

// pending returns the writes of the plan that Init would make, with the remembered values unless others are given.
func (s *session) pending(ctx context.Context, in *input) ([]outcome.Change, error) {
	in.ReuseValues = in.ReuseValues || !in.Values.Given() && !in.ResetValues
	i := &install{session: s, input: in}
	if err := i.makePlan(ctx); err != nil {
		return nil, err
	}
	return changesOf(slices.DeleteFunc(i.actions(i.selected), func(action *plan.Action) bool { return !action.Verb.Writes() })), nil
}
