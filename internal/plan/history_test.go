package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"example.com/installer/internal/desired"
	"example.com/installer/internal/fields"
	"example.com/installer/internal/kinds"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/record"
	"example.com/installer/manifests"
)

// initStep is a plan for an input, and the world before it is carried out.
type initStep struct {
	*world
	input   *desired.Installation
	options plan.Options
	plan    *plan.Plan
}

// removalStep is a prune or deinit, and the world before it is carried out.
type removalStep struct {
	*world
	leaving []record.Entry
	mode    plan.Mode
	actions []*plan.Action
}

// property is checked at each step of random histories: installs, upgrades and removals, with others meddling in between.
type property struct {
	init    func(*rapid.T, initStep)
	removal func(*rapid.T, removalStep)
	// installed is called after a whole run, its prune included, and removed after a deinit.
	installed func(*rapid.T, initStep)
	removed   func(*rapid.T, removalStep)
}

func (p property) check(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld()
		for range pick(t, "runs", 1, 2, 3) {
			if len(w.entries) > 0 || chance(t, 3, "used cluster") {
				w.meddle(t)
			}
			p.runInit(t, w, drawInput(t, dir))
			if chance(t, 5, "deinit in between") {
				p.runDeinit(t, w)
			}
		}
		p.runDeinit(t, w)
		p.runDeinit(t, w)
	})
}

func everything(*plan.Action) bool { return true }

func (p property) runInit(t *rapid.T, w *world, input *desired.Installation) {
	step := initStep{world: w, input: input, options: plan.Options{
		Adopt: !chance(t, 3, "no --adopt"), Reapply: chance(t, 8, "--reapply"), Selected: everything,
	}}
	// What could not be read is left for the write to settle, so only the plan that saw everything is carried out.
	for range 2 {
		step.plan = plan.Init(input, w.record(), w.observe(), step.options)
		if p.init != nil {
			p.init(t, step)
		}
		clear(w.unreadable)
	}
	if len(step.plan.Refusals) > 0 {
		return
	}
	w.install(step.plan.Apply)
	if job := w.objects[jobID]; job != nil && w.entries[jobID].Adopted && plan.HasCondition(job, "Failed") && input.Object(jobID) != nil {
		return // a Job that was adopted as failed fails the run at its gate
	}
	p.runRemoval(t, w, plan.Leaving(w.record(), step.plan.Apply), plan.Sparing)
	if p.installed != nil {
		p.installed(t, step)
	}
}

func (p property) runDeinit(t *rapid.T, w *world) {
	w.meddle(t)
	mode := pick(t, "mode", plan.Sparing, plan.Sparing, plan.Purging, plan.Purging, plan.Purging, plan.Purging, plan.Orphaning)
	step := p.runRemoval(t, w, w.record().Objects, mode)
	if p.removed != nil {
		p.removed(t, step)
	}
}

func (p property) runRemoval(t *rapid.T, w *world, leaving []record.Entry, mode plan.Mode) removalStep {
	step := removalStep{world: w, leaving: leaving, mode: mode, actions: plan.Removal(w.record(), leaving, w.observe(), mode)}
	if p.removal != nil {
		p.removal(t, step)
	}
	w.remove(step.actions)
	return step
}

// meddle does what other people and controllers do between two runs.
func (w *world) meddle(t *rapid.T) {
	clear(w.unreadable)
	for range pick(t, "arrivals", 0, 0, 1, 2, 4) {
		w.arrive(t)
	}
	for range pick(t, "changes", 0, 1, 2, 4) {
		if ids := w.ids(); len(ids) > 0 {
			w.change(t, pick(t, "changed object", ids...))
		}
	}
	if set := w.objects[setID]; set != nil && chance(t, 2, "whenDeleted: Delete") {
		for id, object := range w.objects {
			if id.GroupKind() == kinds.Claim && id != claimID {
				ownedBy(object, set)
			}
		}
	}
	if volume, claim := w.objects[volumeID], w.objects[claimID]; volume != nil && claim != nil {
		fields.Set(volume.Object, "/status/phase", "Bound")
		fields.Set(volume.Object, "/spec/claimRef/uid", string(claim.GetUID()))
	}
	if job := w.objects[jobID]; job != nil {
		fields.Set(job.Object, "/status/conditions", []any{map[string]any{"type": pick(t, "job", "Complete", "Complete", "Failed"), "status": "True"}})
		if chance(t, 4, "the Job deletes itself") {
			w.destroy(jobID)
		}
	}
}

// arrive makes an object that is not ours.
func (w *world) arrive(t *rapid.T) {
	stray := manifests.NewID(kinds.ConfigMap, home, "stray")
	theirWidget := manifests.NewID(widgetKind, home, "theirs")
	lookalike := manifests.NewID(kinds.Claim, home, "data-db-1")
	ids := []manifests.ID{stray, theirWidget, theirWidget, theirWidget, lookalike, lookalike, lookalike}
	for _, p := range parts {
		ids = append(ids, p.id)
	}
	id := pick(t, "foreign object", ids...)
	if w.objects[id] != nil {
		return
	}
	for _, holder := range []manifests.ID{homeID, crdID} {
		if holds(holder, id) && w.objects[holder] == nil {
			w.create(holder, false)
		}
	}
	object := w.create(id, false)
	switch {
	case id == lookalike && w.entries[setID].Claims == nil: // an earlier StatefulSet of the same name left it
		object.SetLabels(map[string]string{"app": "db"})
	case id == stray && chance(t, 2, "copied with our label"):
		marks.Own(object, us)
	case id == theirWidget && w.objects[widgetID] != nil && chance(t, 3, "made by a controller"):
		ownedBy(object, w.objects[widgetID])
	case chance(t, 4, "of another installation"):
		marks.Own(object, "theirs")
	}
}

func (w *world) change(t *rapid.T, id manifests.ID) {
	object := w.objects[id]
	switch pick(t, "change", "edit", "unlabel", "relabel", "keep", "delete", "terminate", "hide") {
	case "edit":
		marks.Annotate(object, "content", "edited")
	case "unlabel":
		marks.Disown(object)
	case "relabel":
		marks.Own(object, "theirs")
	case "keep":
		marks.Annotate(object, marks.Keep, "true")
	case "delete":
		w.destroy(id)
	case "terminate":
		object.SetDeletionTimestamp(new(metav1.Unix(1, 0)))
	case "hide":
		w.unreadable[id] = true
	}
}

func ownedBy(object, owner *unstructured.Unstructured) {
	object.SetOwnerReferences([]metav1.OwnerReference{{
		APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: owner.GetName(), UID: owner.GetUID(),
	}})
}

func isTerminating(object *unstructured.Unstructured) bool {
	return object != nil && object.GetDeletionTimestamp() != nil
}

// A property proves nothing of a decision that no history leads to.
func TestTheHistoriesReachEveryDecision(t *testing.T) {
	t.Parallel()
	reached := map[string]bool{}
	note := func(name string, met bool) { reached[name] = reached[name] || met }
	noteAll := func(actions []*plan.Action) {
		for _, action := range actions {
			note(string(action.Verb)+": "+action.Reason, true)
			note(string(action.Verb)+" "+action.Kind, !isTerminating(action.Live))
			note("keep: it holds", strings.HasPrefix(action.Reason, "it holds "))
			note(string(action.Verb)+" inherited", action.Inherited)
			note(string(action.Verb)+" unlisted", action.Unlisted)
			note(string(action.Verb)+" unseen", action.Unseen)
			note(string(action.Verb)+" CA", action.CA)
			note(string(action.Verb)+" terminating", action.Predecessor != nil || isTerminating(action.Live))
			note("foreign claims", action.Claims != nil && len(action.Claims.Foreign) > 0)
		}
	}
	property{
		init: func(_ *rapid.T, s initStep) {
			noteAll(s.plan.Apply)
			note("refusal", len(s.plan.Refusals) > 0)
		},
		removal: func(_ *rapid.T, s removalStep) { noteAll(s.actions) },
	}.check(t)

	for _, decision := range []string{
		"refusal", "foreign claims", "create: ", "create: missing", "create unseen", "create terminating", "adopt: ",
		"update: ", "update: drifted", "replace: it failed", "replace: it changed",
		"unchanged: ", "unchanged: finished", "unchanged unlisted",
		"withdraw: ", "orphan: ", "forget: ", "forget: it does not carry this installation's label",
		"delete Namespace", "delete CustomResourceDefinition", "delete PersistentVolume", "delete PersistentVolumeClaim",
		"delete CA", "delete inherited", "delete unlisted", "delete terminating", "keep inherited",
		"keep: it is marked to keep", "keep: a namespace", "keep: it may hold data", "keep: a certificate authority",
		"keep: it was adopted, not made by this installation", "keep: it is bound to a claim that stays",
		"keep: it could not be read: denied", "keep: its claims could not be read: denied",
		"keep: its objects could not be read: denied", "keep: its content could not be read: denied",
		"keep: its namespace may have a claim: denied", "keep: its namespace has the claim data-db-0",
		"keep: it still has Widget home/theirs", "keep: it holds",
	} {
		assert.True(t, reached[decision], "no history led to %q", decision)
	}
}
