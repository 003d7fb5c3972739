package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/linger"
	"example.com/installer/internal/outcome"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/preflight"
	"example.com/installer/internal/record"
	"example.com/installer/manifests"
)

// DeinitOptions tune a removal.
type DeinitOptions struct {
	Mode   plan.Mode
	DryRun bool
	// Confirm, if set, is shown all that would happen. An error from it is a refusal.
	Confirm func(ctx context.Context, name string, changes []outcome.Change) error
}

// errNothingInstalled ends a deinit that has no need of the lock.
var errNothingInstalled = errors.New("nothing is installed")

type uninstall struct {
	*session
	DeinitOptions
	input   *input // nil if only a name was given
	actions []*plan.Action
	// confirmed is what the user last said yes to.
	confirmed map[manifests.ID]plan.Verb
}

// Deinit removes an installation. It is no error if there is none, so that it can always be run again.
func (e *Engine) Deinit(ctx context.Context, options DeinitOptions) error {
	in, name, err := e.Source.openOrName()
	if err != nil {
		return err
	}
	s, err := e.connect(ctx, name)
	if err != nil {
		return err
	}
	u := &uninstall{session: s, DeinitOptions: options, input: in}
	if options.DryRun {
		e.Journal.Describe(func(result *outcome.Result) { result.DryRun = true })
		if err = u.makePlan(ctx); err == nil {
			for _, change := range changesOf(u.actions) {
				e.Journal.Add(change)
			}
		}
	} else {
		err = u.exclusively(ctx, "deinit", u.prepare, u.run)
	}
	if errors.Is(err, errNothingInstalled) {
		return u.explainAbsence(ctx)
	}
	return err
}

// prepare plans again after the answer, which may have taken long, and asks again if more would now be deleted.
func (u *uninstall) prepare(ctx context.Context) error {
	for {
		if err := u.makePlan(ctx); err != nil || len(u.past.Objects) == 0 || u.Confirm == nil || u.isConfirmed() {
			return err
		}
		if err := u.Confirm(ctx, u.name, changesOf(u.actions)); err != nil {
			return outcome.Refuse(err)
		}
		u.confirmed = map[manifests.ID]plan.Verb{}
		for _, action := range u.actions {
			u.confirmed[action.ID] = action.Verb
		}
		if _, err := u.client.Rediscover(ctx); err != nil {
			return err
		}
	}
}

func (u *uninstall) isConfirmed() bool {
	return u.confirmed != nil && !slices.ContainsFunc(u.actions, func(action *plan.Action) bool {
		return action.Verb == plan.Delete && u.confirmed[action.ID] != plan.Delete
	})
}

func (u *uninstall) makePlan(ctx context.Context) (err error) {
	if err := u.load(ctx); err != nil {
		return err
	}
	if u.past.State == "" && len(u.denied) == 0 {
		if err := u.withoutRecord(ctx); err != nil || len(u.past.Objects) == 0 {
			return err
		}
	} else if u.input != nil && u.Mode != plan.Orphaning {
		if err := u.heedInput(ctx); err != nil {
			return err
		}
	}
	if err := u.checkComponents(); err != nil {
		return err
	}
	leaving := slices.DeleteFunc(slices.Clone(u.past.Objects), func(entry record.Entry) bool { return !u.Source.includes(entry.Component) })
	if u.actions, err = u.planRemoval(ctx, u.past, leaving, u.Mode); err != nil {
		return err
	}
	catalog, err := u.client.Discover(ctx)
	if err != nil {
		return err
	}
	check := &preflight.Check{Client: u.client, Catalog: catalog, Actions: u.actions, RecordNamespace: u.Cluster.RecordNamespace}
	missing, err := u.permissions(ctx, check, true)
	if err != nil {
		return err
	}
	return outcome.Refuse(append(missing, u.denied...)...)
}

// withoutRecord makes up a record from the input's objects that carry our label.
// If there are none, the lock is only needed to clear away what a killed run left of its own.
func (u *uninstall) withoutRecord(ctx context.Context) error {
	if u.input != nil {
		if err := u.recognise(ctx); err != nil || len(u.past.Objects) > 0 {
			return err
		}
	}
	holder, err := u.lock("").Holder(ctx)
	if err != nil {
		return err
	}
	spare, err := u.store.HasSpareParts(ctx)
	if err == nil && !spare && holder == "" {
		return errNothingInstalled
	}
	return err
}

func (u *uninstall) checkComponents() error {
	needs := recordedNeeds(u.past)
	if err := u.Source.checkComponents(needs.Names); err != nil {
		return err
	}
	for _, entry := range u.past.Objects {
		for _, leaving := range u.Source.Components {
			if !entry.Kept && !u.Source.includes(entry.Component) && needs.Reaches(entry.Component, leaving) {
				return outcome.Refuse(fmt.Errorf("%s needs %s: name it with --component too, or remove it first", entry.Component, leaving))
			}
		}
	}
	return nil
}

func (u *uninstall) run(ctx context.Context) error {
	ledger := record.NewLedger(u.store, u.past)
	var err error
	if plan.Writes(u.actions) {
		ledger.Edit(func(r *record.Record) { r.State, r.Error = record.Removing, "" })
		err = ledger.Save(ctx)
	}
	if err == nil {
		err = u.remove(ctx, ledger, u.actions, u.Mode, "")
	}
	if err == nil {
		err = unreadable(u.actions)
	}
	ctx, cancel := linger.After(ctx)
	defer cancel()
	if len(ledger.Snapshot().Objects) == 0 {
		return errors.Join(err, ledger.Delete(ctx))
	}
	u.recordOutcome(ledger, err)
	return errors.Join(err, ledger.Save(ctx))
}

func (u *uninstall) recordOutcome(ledger *record.Ledger, err error) {
	forgetEmptyComponents(ledger, nil)
	left := ledger.Snapshot().Objects
	ledger.Edit(func(r *record.Record) {
		switch {
		case err != nil:
			r.State, r.Error = record.Failed, u.summarize(err)
		case slices.ContainsFunc(left, func(entry record.Entry) bool { return !entry.Kept }):
			r.State, r.Error = record.Partial, ""
		default:
			r.State, r.Error, r.Values = record.Removed, "", nil
			// The version matters for as long as anything that it wrote is there.
			if !slices.ContainsFunc(left, func(entry record.Entry) bool { return entry.GroupKind() != kinds.Namespace }) {
				r.Version, r.Completed = "", ""
			}
		}
	})
}

// unreadable fails a removal that had to leave objects only because it could not see them.
func unreadable(actions []*plan.Action) error {
	var problems []error
	for _, action := range actions {
		if action.Unseen {
			problems = append(problems, &outcome.Context{Object: &action.ID, Err: fmt.Errorf("%s was not removed: %s", action.ID, action.Reason)})
		}
	}
	return errors.Join(problems...)
}

func changesOf(actions []*plan.Action) []outcome.Change {
	changes := make([]outcome.Change, len(actions))
	for i, action := range actions {
		changes[i] = outcome.ChangeOf(action)
	}
	return changes
}
