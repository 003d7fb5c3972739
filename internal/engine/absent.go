package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/installer/internal/marks"
	"example.com/installer/internal/observe"
	"example.com/installer/internal/outcome"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/record"
	"example.com/installer/internal/source"
)

// recognise fills an empty record with the input's objects that carry our label.
func (u *uninstall) recognise(ctx context.Context) error {
	built, catalog, err := u.build(ctx, u.input, true)
	if err != nil {
		return err
	}
	live, err := observe.New(u.client, catalog, u.name).Input(ctx, built)
	if err != nil {
		return err
	}
	for _, action := range plan.Init(built, u.past, live, plan.Options{Selected: func(*plan.Action) bool { return false }}).Apply {
		if object := live.Objects[action.ID]; object != nil && marks.Owner(object) == u.name {
			entry := action.Recorded()
			entry.Input = ""
			u.past.Objects = append(u.past.Objects, entry)
		}
	}
	for _, component := range built.Components {
		u.past.Components = append(u.past.Components, record.Component{Name: component.Name, Needs: component.Needs})
	}
	if len(u.past.Objects) == 0 {
		return nil
	}
	return u.recordedElsewhere(ctx)
}

// heedInput adds the input's keep marks to the record's: marking something just before a purge must save it.
func (u *uninstall) heedInput(ctx context.Context) error {
	u.input.ReuseValues = u.input.file.CheckValues(u.past.Values, nil) == nil
	u.input.ResetValues = !u.input.ReuseValues
	built, _, err := u.build(ctx, u.input, true)
	if err != nil {
		return &outcome.Context{Err: err, Hint: "--name " + u.name + ", with no -f, removes it as it is recorded"}
	}
	for n, entry := range u.past.Objects {
		if object := built.Object(entry.ID); object != nil && object.Keep {
			u.past.Objects[n].Keep = true
		}
	}
	return nil
}

// recordedElsewhere refuses to go on without a record if the user has only named the wrong --record-namespace.
func (s *session) recordedElsewhere(ctx context.Context) error {
	all, err := record.Find(ctx, s.client, "")
	if err != nil { // not everyone may look everywhere
		all, _ = record.Find(ctx, s.client, record.DefaultNamespace)
	}
	for _, found := range all {
		if found.Name == s.name && found.Namespace != s.Cluster.RecordNamespace {
			return outcome.Refuse(fmt.Errorf("the record of %s is in the namespace %s, not in %s: use --record-namespace %[2]s",
				s.name, found.Namespace, s.Cluster.RecordNamespace))
		}
	}
	return nil
}

// notInstalled says that there is no record, and what the user may have meant.
func (s *session) notInstalled(ctx context.Context) error {
	if err := s.recordedElsewhere(ctx); err != nil {
		return err
	}
	var names []string
	all, _ := record.Find(ctx, s.client, s.Cluster.RecordNamespace)
	for _, found := range all {
		names = append(names, found.Name)
	}
	if nearest := source.Nearest(s.name, names); nearest != "" && !slices.Contains(names, s.name) {
		return fmt.Errorf("%s is not installed; did you mean %s?", s.name, nearest)
	}
	return fmt.Errorf("%s is not installed", s.name)
}

// explainAbsence refuses only if the flag was forgotten: the record that a tenant does not name may be another tenant's.
func (u *uninstall) explainAbsence(ctx context.Context) error {
	err := u.notInstalled(ctx)
	if _, refused := errors.AsType[*outcome.Refusal](err); refused && u.Cluster.RecordNamespace == record.DefaultNamespace {
		return err
	}
	u.Journal.Warnf("%v", err)
	return nil
}
