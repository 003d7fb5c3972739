package plan

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/desired"
	"example.com/installer/internal/kinds"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/record"
	"example.com/installer/manifests"
)

// Options are the user's choices for a run.
type Options struct {
	Adopt          bool
	Reapply        bool
	AllowDowngrade bool
	// Selected reports whether the run carries out an action. Only those can be a reason to refuse it.
	Selected func(*Action) bool
}

// Init plans what brings the cluster to the input: an action for each of its objects, selected or not.
// Remove is left empty; see Leaving and Removal.
func Init(input *desired.Installation, past *record.Record, live *Live, options Options) *Plan {
	p := &planner{
		Plan: &Plan{}, Options: options, input: input, past: past, live: live,
		entries: past.Entries(), actions: map[manifests.ID]*Action{}, refusals: map[*Action]error{},
		autoscaled: map[manifests.ID]bool{},
	}
	for _, object := range input.Objects {
		if target, ok := ScaleTarget(object.Unstructured); ok {
			p.autoscaled[target] = true
		}
	}
	for _, object := range input.Objects {
		action := p.decide(object)
		p.Apply, p.actions[object.ID] = append(p.Apply, action), action
	}
	for _, action := range p.Apply {
		if provider := input.Provider(action.GroupKind()); provider != nil {
			action.NewSchema = p.actions[provider.ID].Live != nil && p.actions[provider.ID].Verb.Writes()
		}
	}
	p.planWebhooks()
	p.checkVersions()
	for _, action := range p.Apply {
		if options.Selected(action) {
			p.refuse(p.refusals[action], p.checkStoredVersions(action), p.checkQuotes(action))
		}
	}
	return p.Plan
}

type planner struct {
	*Plan
	Options
	input *desired.Installation
	past  *record.Record
	live  *Live

	entries    map[manifests.ID]record.Entry
	actions    map[manifests.ID]*Action
	refusals   map[*Action]error
	autoscaled map[manifests.ID]bool // by the input's autoscalers
}

func (p *planner) refuse(reasons ...error) {
	for _, reason := range reasons {
		if reason != nil {
			p.Refusals = append(p.Refusals, reason)
		}
	}
}

func (p *planner) decide(object *desired.Object) *Action {
	past, recorded := p.entries[object.ID]
	action := &Action{Object: object}
	p.observe(action)
	ours := action.Live != nil && Ours(p.input.Name, past, action.Live)

	if object.ID.GroupKind() == kinds.Namespace && !ours && (action.Live != nil || action.Unseen) {
		// An existing namespace is used, and never owned.
		if object.Implied || !object.Shared && isBare(object) {
			action.Entry, action.Verb, action.Unlisted = entryOf(object), Unchanged, true
			return action
		}
		action.Object = object.AsShared()
	}
	action.Entry = entryOf(action.Object)
	action.Yielded = p.yielded(object)
	action.Claims, action.Carried = p.claimsOf(object, past), past.Carried
	if object.ID.GroupKind() == kinds.CRD {
		if action.Since = past.Since; past.Input != action.Input && p.input.Version != "" {
			action.Since = p.input.Version
		}
	}

	switch {
	case action.Live == nil:
		p.decideAbsent(action, past, recorded)
	case ours || action.Shared:
		action.UID, action.Adopted = action.Live.GetUID(), past.Adopted && past.UID == action.Live.GetUID()
		action.Adopted = action.Adopted || marks.Annotation(action.Live, marks.Adopted) != ""
		p.decidePresent(action, past)
	default:
		action.Verb, action.UID, action.Adopted = Adopt, action.Live.GetUID(), true
		if !p.Adopt {
			p.refusals[action] = object.Source.Errorf("%w", NotOurs(action.Live))
		}
	}
	// A field that is newly ignored and not there yet gets its first value from the input.
	action.Yield = slices.DeleteFunc(slices.Clone(action.Yielded), func(pointer string) bool {
		return !slices.Contains(past.Yielded, pointer) && !has(action.Live, pointer)
	})
	return action
}

// observe fills in what is known of an action's object.
func (p *planner) observe(action *Action) {
	id := action.Object.ID
	live := p.live.Objects[id]
	var crd manifests.ID
	provider := p.input.Provider(id.GroupKind())
	defined := provider != nil && provider.ID.GroupKind() == kinds.CRD
	if defined {
		crd = provider.ID
	}
	switch {
	case terminating(p.live.Objects[manifests.NewID(kinds.Namespace, "", id.Namespace)]):
	case defined && terminating(p.live.Objects[crd]):
	case terminating(live):
		action.Predecessor = live
	default:
		action.Live = live
		// The objects of a kind that is not served may come back with it, unless its CRD is new.
		action.Unseen = p.live.Unreadable[id] != nil || p.live.Unserved[id.GroupKind()] && (!defined || p.live.Objects[crd] != nil)
	}
}

func (p *planner) decideAbsent(action *Action, past record.Entry, recorded bool) {
	action.Verb = Create
	switch {
	case past.Finished && past.Input == action.Input && !p.Reapply:
		action.Verb, action.Reason = Unchanged, "finished"
		action.UID, action.Applied, action.Finished = past.UID, past.Applied, true
	case action.Unseen:
		action.UID, action.Adopted = past.UID, past.Adopted
	case recorded && past.Input != "" && !past.Kept && !past.Finished:
		action.Reason = "missing"
	}
}

func (p *planner) decidePresent(action *Action, past record.Entry) {
	action.Verb = Update
	switch kind := action.GroupKind(); {
	case kind == kinds.CRD && past.Input != action.Input && p.holds(past):
		action.Verb, action.Reason = Unchanged, "left as a higher version has it"
		action.Input, action.Applied, action.Yielded, action.Since = past.Input, past.Applied, past.Yielded, past.Since
		p.Warnings = append(p.Warnings, fmt.Sprintf("%s differs from the input, and is %s; a later `init --reapply` writes it", action.ID, action.Reason))
	case kind == kinds.Job && !action.Shared && p.runsAgain(action):
		action.Verb = Replace
	case past.Input != action.Input || !slices.Equal(past.Yielded, action.Yielded):
	case Drifted(p.input.Name, past, action.Live):
		action.Reason = "drifted"
	case p.Reapply:
	default:
		action.Verb, action.Applied = Unchanged, past.Applied
	}
	action.Finished = action.Verb != Replace && action.GroupKind() == kinds.Job && HasCondition(action.Live, "Complete")
}

// runsAgain reports whether a Job failed or changed. The Job itself says what it was made from,
// so that a record which lags after a kill does not restart one that is running.
func (p *planner) runsAgain(action *Action) bool {
	madeFrom := marks.Annotation(action.Live, marks.Input)
	switch {
	case HasCondition(action.Live, "Failed"):
		action.Reason = "it failed"
	case madeFrom != "" && madeFrom != action.Input && action.Object.Replace:
		action.Reason = "it changed"
	}
	return action.Reason != ""
}

func (p *planner) yielded(object *desired.Object) []string {
	pointers := slices.Clone(object.Ignore)
	if p.autoscaled[object.ID] || p.live.Autoscaled[object.ID] {
		pointers = append(pointers, ReplicasPointer)
	}
	slices.Sort(pointers)
	return slices.Compact(pointers)
}

// checkQuotes refuses to hand out a generated value that this run would not store: the next run would make another.
func (p *planner) checkQuotes(action *Action) error {
	var problems []error
	for _, id := range action.Object.Quotes {
		if quoted := p.actions[id]; quoted != nil && quoted.Verb == Create && !p.Selected(quoted) {
			problems = append(problems, fmt.Errorf("%s uses the %s, which does not exist yet: run the secrets phase of %s first",
				action.ID, id, quoted.Component))
		}
	}
	return errors.Join(problems...)
}

func entryOf(object *desired.Object) record.Entry {
	return record.Entry{
		ID: object.ID, Version: object.GroupVersionKind().Version, Component: object.Component, Phase: object.Phase,
		Input: object.Hash, Ready: object.Ready,
		Keep: object.Keep, Shared: object.Shared, Generated: object.Generated, CA: object.CA,
	}
}

// isBare reports whether a namespace has nothing to set but its name and our label.
func isBare(namespace *desired.Object) bool {
	shared := namespace.AsShared()
	labels := shared.GetLabels()
	delete(labels, "kubernetes.io/metadata.name")
	return len(labels) == 0 && len(shared.GetAnnotations()) == 0
}

func terminating(object *unstructured.Unstructured) bool {
	return object != nil && object.GetDeletionTimestamp() != nil
}
