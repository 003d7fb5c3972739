package engine

import (
	"context"
	"errors"
	"slices"
	"sync"

	"example.com/installer/internal/desired"
	"example.com/installer/internal/graph"
	"example.com/installer/internal/linger"
	"example.com/installer/internal/outcome"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/record"
	"example.com/installer/internal/rollout"
	"example.com/installer/manifests"
)

// Init installs or upgrades.
func (e *Engine) Init(ctx context.Context, options InitOptions) error {
	i, err := e.newInstall(ctx, options)
	if err != nil {
		return err
	}
	if options.Phases.Only == manifests.PhasePreflight {
		i.rehearsal = true
		return i.prepare(ctx)
	}
	return i.exclusively(ctx, "init", i.prepare, i.run)
}

func (i *install) run(ctx context.Context) error {
	i.ledger = record.NewLedger(i.store, i.past)
	writes := plan.Writes(i.actions(i.selected))
	if !writes && i.past.State == "" && !i.whole() {
		return i.install(ctx) // nothing to record
	}
	i.recordIntent(writes)
	var err error
	if writes {
		err = i.ledger.Save(ctx)
	}
	if err == nil {
		err = i.install(ctx)
	}
	i.recordOutcome(err, writes)
	ctx, cancel := linger.After(ctx)
	defer cancel()
	saveErr := i.ledger.Save(ctx)
	i.remembered = saveErr == nil
	return errors.Join(err, saveErr)
}

func (i *install) install(ctx context.Context) error {
	if err := i.Phases.Begin(ctx, i); err != nil {
		return err
	}
	if err := i.rollOut(ctx); err != nil {
		return err
	}
	return i.Phases.End(ctx, i)
}

// rollOut runs each component as soon as what it waits for is done. One that fails stops only those that need it.
func (i *install) rollOut(ctx context.Context) error {
	if i.Phases.Only == manifests.PhasePrune {
		return nil
	}
	run := &rollout.Run{
		Client: i.client, Ledger: i.ledger, Journal: i.Journal, Input: i.desired, Actions: i.plan.Apply, Selected: i.selected,
		Timeout: i.Cluster.Timeout, NoWait: i.NoWait, Adopt: i.Adopt,
	}
	needs := i.desired.Graph()
	needs.Names = slices.DeleteFunc(needs.Names, func(name string) bool { return !i.Source.includes(name) })
	specs, namespaces := map[string]*desired.Component{}, map[string]*graph.Latch{}
	for _, spec := range i.desired.Components {
		specs[spec.Name], namespaces[spec.Name] = spec, graph.NewLatch()
		if !i.Source.includes(spec.Name) || !i.Phases.Includes(manifests.PhaseNamespaces) {
			namespaces[spec.Name].Open(true)
		}
	}
	i.Journal.Add(outcome.Planned{Components: needs.Names})

	tally := &tally{journal: i.Journal}
	skip := func(name, need string) {
		namespaces[name].Open(false)
		tally.skip(name, need)
	}
	needs.Run(func(name string) bool {
		defer namespaces[name].Open(false)
		lacking := ""
		component := run.Component(specs[name], func() error {
			namespaces[name].Open(true)
			for _, provider := range specs[name].NamespacesFrom {
				if !namespaces[provider].Wait() {
					lacking = provider
					return errors.New("a namespace is missing")
				}
			}
			return nil
		})
		err := i.Phases.Install(ctx, component)
		if lacking != "" {
			skip(name, lacking)
			return false
		}
		component.WarnOfLooseEnds(err == nil)
		return tally.end(name, err)
	}, skip)
	return tally.err()
}

// Prune plans afresh, since the run may have changed what the keep rules look at.
func (i *install) Prune(ctx context.Context) error {
	if len(i.plan.Remove) == 0 {
		return nil
	}
	now := i.ledger.Snapshot()
	if plan.Writes(i.plan.Apply) {
		if _, err := i.client.Rediscover(ctx); err != nil {
			return err
		}
	}
	actions, err := i.planRemoval(ctx, now, i.leaving(now), plan.Pruning)
	if err != nil {
		return err
	}
	return i.remove(ctx, i.ledger, actions, plan.Pruning, manifests.PhasePrune)
}

// tally gathers how the components of a run end.
type tally struct {
	journal *outcome.Journal
	// quiet leaves the components out of the journal.
	quiet bool

	mu       sync.Mutex
	failures []error
}

func (t *tally) end(component string, err error) (ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.failures = append(t.failures, err)
	if !t.quiet {
		t.journal.Add(outcome.Component{Name: component, Status: outcome.StatusOf(err)})
	}
	return err == nil
}

func (t *tally) skip(component, need string) {
	if !t.quiet {
		t.journal.Add(outcome.Component{Name: component, Status: outcome.Skipped, BlockedBy: need})
	}
}

func (t *tally) err() error { return errors.Join(t.failures...) }
