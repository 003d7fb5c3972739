package engine

import (
	"cmp"
	"slices"

	"example.com/installer/internal/graph"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/record"
)

// recordIntent lists every object before it is written, so that a later run knows of it whenever this one dies.
// The entry of one that is to be written vouches for nothing until the write is done.
func (i *install) recordIntent(writes bool) {
	past := i.past.Entries()
	for _, action := range i.plan.Apply {
		if action.Unlisted || !i.selected(action) {
			continue
		}
		entry := action.Recorded()
		if action.Verb.Writes() {
			entry.Input, entry.Applied, entry.Yielded = "", "", past[entry.ID].Yielded
		}
		i.ledger.Put(entry)
		for _, claim := range plan.Resumed(i.past, action) {
			if i.desired.Object(claim) == nil {
				i.ledger.Forget(claim)
			}
		}
	}
	i.ledger.Edit(func(r *record.Record) {
		if writes {
			r.State, r.Error = record.Installing, ""
		}
		r.Version = cmp.Or(i.desired.Version, r.Version) // leaving it out must not open the way to a downgrade
		r.Namespace, r.NamespaceChosen = i.desired.Namespace, i.input.chosenNamespace(i.past) != ""
		r.Values = i.input.userValues(i.past)
		r.Components = nil
		for _, component := range i.desired.Components {
			r.Components = append(r.Components, record.Component{Name: component.Name, Needs: component.Needs})
		}
		for _, component := range i.past.Components {
			if !slices.Contains(i.desired.Graph().Names, component.Name) {
				r.Components = append(r.Components, component)
			}
		}
	})
}

func (i *install) recordOutcome(err error, wrote bool) {
	forgetEmptyComponents(i.ledger, i.desired.Graph().Names)
	i.ledger.Edit(func(r *record.Record) {
		switch {
		case err != nil:
			r.State, r.Error = record.Failed, i.summarize(err)
		case i.whole():
			r.State, r.Error, r.Completed = record.Installed, "", r.Version
		case wrote:
			r.State = record.Partial
		}
	})
}

// forgetEmptyComponents drops the components that have no objects left, but for the given ones.
func forgetEmptyComponents(ledger *record.Ledger, except []string) {
	used := map[string]bool{}
	for _, entry := range ledger.Snapshot().Objects {
		used[entry.Component] = true
	}
	ledger.Edit(func(r *record.Record) {
		r.Components = slices.DeleteFunc(slices.Clone(r.Components), func(component record.Component) bool {
			return !used[component.Name] && !slices.Contains(except, component.Name)
		})
	})
}

// recordedNeeds returns the graph of a record's components, with every one that an entry names.
func recordedNeeds(past *record.Record) graph.Graph {
	needs := graph.Graph{Needs: map[string][]string{}}
	for _, component := range past.Components {
		needs.Names, needs.Needs[component.Name] = append(needs.Names, component.Name), component.Needs
	}
	for _, entry := range past.Objects {
		if !slices.Contains(needs.Names, entry.Component) {
			needs.Names = append(needs.Names, entry.Component)
		}
	}
	return needs
}
