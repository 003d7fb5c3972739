package engine

import (
	"context"
	"strings"
	"sync"

	"example.com/installer/internal/changes"
	"example.com/installer/internal/desired"
	"example.com/installer/internal/outcome"
	"example.com/installer/internal/parallel"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/write"
	"example.com/installer/manifests"
)

// DryRun reports the actions of Init, as the server says they would turn out. It takes no lock and stores nothing.
func (e *Engine) DryRun(ctx context.Context, options InitOptions) error {
	return e.preview(ctx, options, false)
}

// Diff is DryRun with the fields of each change, and for a user who may only read too.
func (e *Engine) Diff(ctx context.Context, options InitOptions) error {
	return e.preview(ctx, options, true)
}

func (e *Engine) preview(ctx context.Context, options InitOptions, detailed bool) error {
	e.Journal.Describe(func(result *outcome.Result) { result.DryRun = true })
	i, err := e.newInstall(ctx, options)
	if err != nil {
		return err
	}
	i.looking, i.rehearsal = detailed, true
	if err := i.prepare(ctx); err != nil {
		return err
	}
	actions := i.actions(i.selected)
	var previews sync.Map
	err = parallel.Each(ctx, actions, func(action *plan.Action) error {
		change, err := i.previewOne(ctx, action, detailed)
		if err != nil {
			return &outcome.Context{Err: err, Step: change.Step}
		}
		previews.Store(action, change)
		return nil
	})
	for _, action := range actions {
		if change, ok := previews.Load(action); ok {
			e.Journal.Add(change.(outcome.Change))
		}
	}
	return err
}

func (i *install) previewOne(ctx context.Context, action *plan.Action, detailed bool) (outcome.Change, error) {
	change := outcome.ChangeOf(action)
	if action.Object == nil {
		change.Phase = manifests.PhasePrune
		return change, nil
	}
	if reason := i.live.Unreadable[action.ID]; reason != nil && action.Verb.Writes() {
		i.Journal.Warnf("%s may exist already: %v", action.ID, reason)
	}
	if !action.Verb.Writes() {
		return change, nil
	}
	writer := write.Writer{Client: i.client, Installation: i.name}
	result, err := writer.Preview(ctx, action)
	if err != nil || !detailed {
		if err == nil {
			change = result.Change
		}
		return change, err
	}
	result.Fields = changes.Between(action.Live, result.Live)
	settle := provisional(i.desired)
	for n, field := range result.Fields {
		result.Fields[n].After = changes.MapStrings(field.After, settle)
	}
	return result.Change, nil
}

// provisional returns a function that marks the strings which another run would generate differently.
func provisional(input *desired.Installation) func(string) string {
	var pairs []string
	for _, text := range input.Provisional {
		pairs = append(pairs, text, "(known after apply)")
	}
	return strings.NewReplacer(pairs...).Replace
}
