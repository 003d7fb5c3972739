package engine

import (
	"cmp"
	"context"
	"slices"

	"example.com/installer/internal/desired"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/observe"
	"example.com/installer/internal/outcome"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/preflight"
	"example.com/installer/internal/record"
	"example.com/installer/kubeclient"
	"example.com/installer/manifests"
	"example.com/installer/phases"
)

// install is one init, or the rehearsal of one.
type install struct {
	*session
	InitOptions
	input *input
	// looking is set if the user only wants to see the plan, and so needs no permission to carry it out.
	looking bool
	// rehearsal is set if nothing is going to be written.
	rehearsal bool

	desired *desired.Installation
	catalog *kubeclient.Catalog
	live    *plan.Live
	plan    *plan.Plan
	ledger  *record.Ledger
}

// newInstall reads the input and reaches the cluster.
func (e *Engine) newInstall(ctx context.Context, options InitOptions) (*install, error) {
	if err := options.Phases.Validate(); err != nil {
		return nil, outcome.Refuse(err)
	}
	in, err := e.Source.open()
	if err == nil {
		err = in.check(ctx)
	}
	if err != nil {
		return nil, err
	}
	s, err := e.connect(ctx, in.file.Name())
	return &install{session: s, InitOptions: options, input: in}, err
}

// prepare makes the plan and checks it. It writes nothing, and reports all reasons to refuse at once.
func (i *install) prepare(ctx context.Context) error {
	if err := i.load(ctx); err != nil {
		return err
	}
	if err := i.makePlan(ctx); err != nil {
		return err
	}
	// A phase that is run alone is checked too, since what it needs may not be there yet.
	if err := (phases.Selection{Skip: i.Phases.Skip}).Check(ctx, i); err != nil {
		return err
	}
	return outcome.Refuse(append(i.plan.Refusals, i.denied...)...)
}

func (i *install) makePlan(ctx context.Context) (err error) {
	if i.desired, i.catalog, err = i.build(ctx, i.input, false); err != nil {
		return err
	}
	known := i.desired.Graph().Names
	if i.Phases.Only == manifests.PhasePrune {
		known = slices.Compact(append(known, recordedNeeds(i.past).Names...))
	}
	if err := i.Source.checkComponents(known); err != nil {
		return err
	}
	var prunable []record.Entry
	if i.prunes() {
		prunable = i.past.Objects
	}
	if i.live, err = observe.New(i.client, i.catalog, i.name).Input(ctx, i.desired, prunable...); err != nil {
		return err
	}
	labelled := false
	for _, object := range i.live.Objects {
		i.maskValuesOf(object)
		labelled = labelled || marks.Owner(object) == i.name
	}
	if labelled && i.past.State == "" {
		if err := i.recordedElsewhere(ctx); err != nil {
			return err
		}
	}
	i.plan = plan.Init(i.desired, i.past, i.live, plan.Options{
		Adopt: i.Adopt, Reapply: i.Reapply, AllowDowngrade: i.AllowDowngrade, Selected: i.checked,
	})
	for _, warning := range i.plan.Warnings {
		i.Journal.Warnf("%s", warning)
	}
	if i.prunes() {
		next := *i.past
		next.Version = cmp.Or(i.desired.Version, next.Version)
		i.plan.Remove, err = i.planRemoval(ctx, &next, i.leaving(&next), plan.Pruning)
	}
	return err
}

// selected reports whether the run carries out an action for an object of the input.
func (i *install) selected(action *plan.Action) bool {
	return i.Phases.Includes(action.Phase) && !i.Phases.Skips(action.Object.Phase) && i.Source.covers(i.desired, action.Object)
}

// checked reports whether an action can be a reason to refuse. Preflight alone checks a whole run.
func (i *install) checked(action *plan.Action) bool {
	return i.selected(action) || i.Phases.Only == manifests.PhasePreflight && i.Source.covers(i.desired, action.Object)
}

func (i *install) whole() bool { return i.Phases.Whole() && len(i.Source.Components) == 0 }

func (i *install) prunes() bool {
	return !i.NoPrune && i.Phases.Includes(manifests.PhasePrune) && (i.whole() || i.Phases.Only == manifests.PhasePrune)
}

func (i *install) leaving(past *record.Record) []record.Entry {
	return slices.DeleteFunc(plan.Leaving(past, i.plan.Apply), func(entry record.Entry) bool { return !i.Source.includes(entry.Component) })
}

// actions returns those that pass a filter, followed by the removals.
func (i *install) actions(filter func(*plan.Action) bool) []*plan.Action {
	chosen := slices.DeleteFunc(slices.Clone(i.plan.Apply), func(action *plan.Action) bool { return !filter(action) })
	return append(chosen, i.plan.Remove...)
}

// Preflight adds what it finds to the plan's refusals. It fails only if it cannot look.
func (i *install) Preflight(ctx context.Context) error {
	check := &preflight.Check{
		Client: i.client, Catalog: i.catalog, Input: i.desired, Live: i.live, Actions: i.actions(i.checked),
		RecordNamespace: i.Cluster.RecordNamespace, Thorough: i.rehearsal,
	}
	problems, err := check.Objects(ctx)
	i.plan.Refusals = append(i.plan.Refusals, problems...)
	// A run with nothing to write asks for no permission, so that its lock is its only trace.
	if err != nil || i.looking || !plan.Writes(check.Actions) && len(i.denied) == 0 && i.Phases.Only != manifests.PhasePreflight {
		return err
	}
	problems, err = i.permissions(ctx, check, !i.NoWait)
	i.plan.Refusals = append(i.plan.Refusals, problems...)
	return err
}

// permissions returns the missing ones, which say all that the denied reads do.
func (s *session) permissions(ctx context.Context, check *preflight.Check, waits bool) ([]error, error) {
	missing, err := check.Permissions(ctx, waits)
	if len(missing) > 0 {
		s.denied = nil
	}
	return missing, err
}
