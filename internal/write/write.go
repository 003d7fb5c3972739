// Package write carries out the plan's action for one object of the input.
package write

import (
	"context"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/fields"
	"example.com/installer/internal/kinds"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/outcome"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/record"
	"example.com/installer/kubeclient"
	"example.com/installer/waiter"
)

// Writer writes the objects of one installation.
type Writer struct {
	Client       *kubeclient.Client
	Waiter       *waiter.Waiter // for what has to go first
	Ledger       *record.Ledger // for what a replacement must not lose
	Installation string
	// Adopt allows taking over an object that could not be seen when the plan was made.
	Adopt bool
}

// Result is what a write did.
type Result struct {
	outcome.Change
	// Live is the object as the server returned it.
	Live *unstructured.Unstructured
	// Entry is for the record.
	Entry record.Entry
}

// Write applies an action's object, or what stands in for it for now.
func (w Writer) Write(ctx context.Context, action *plan.Action, object *unstructured.Unstructured) (Result, error) {
	j := w.job(action, object)
	if err := j.runPatiently(ctx); err != nil {
		return Result{}, j.explain(err)
	}
	entry := action.Recorded()
	entry.Carried = nil
	entry.Adopted = j.change.Action == plan.Adopt || entry.Adopted && entry.UID == j.live.GetUID()
	entry.Finished = entry.Finished && entry.UID == j.live.GetUID()
	entry.UID, entry.Applied = j.live.GetUID(), fields.Fingerprint(j.live, j.options.Manager, entry.Yielded)
	return Result{Change: j.change, Live: j.live, Entry: entry}, nil
}

// job is one write under way.
type job struct {
	Writer
	action  *plan.Action
	object  *unstructured.Unstructured
	live    *unstructured.Unstructured // the latest that we know
	carried map[string]any             // from a predecessor, by pointer
	options kubeclient.WriteOptions
	change  outcome.Change
}

func (w Writer) job(action *plan.Action, object *unstructured.Unstructured) *job {
	if action.Adopted && action.HoldsData() && !action.Shared {
		object = object.DeepCopy()
		marks.Annotate(object, marks.Adopted, "true")
	}
	return &job{
		Writer: w, action: action, object: object, live: action.Live, carried: action.Carried, change: outcome.ChangeOf(action),
		options: kubeclient.WriteOptions{Manager: plan.Manager(w.Installation, action.Entry)},
	}
}

func (j *job) run(ctx context.Context) error {
	if err := j.look(ctx); err != nil {
		return err
	}
	switch j.change.Action {
	case plan.Create:
		return j.create(ctx)
	case plan.Replace:
		return j.replace(ctx)
	}
	if err := j.takeOverClientSideFields(ctx); err != nil {
		return err
	}
	if err := j.handOverScale(ctx); err != nil { // a killed replacement may not have
		return err
	}
	err := j.update(ctx)
	if changed := immutableFields(err); len(changed) > 0 {
		return j.overcome(ctx, changed)
	}
	if err != nil {
		return err
	}
	return j.retireOtherManager(ctx)
}

// look settles what the plan had to leave open.
func (j *job) look(ctx context.Context) error {
	if j.action.Predecessor != nil {
		return j.Waiter.WaitForDeletion(ctx, j.action.Predecessor)
	}
	if !j.action.Unseen {
		return nil
	}
	if err := j.refresh(ctx); err != nil || j.live == nil {
		return err
	}
	j.change.Action = plan.Update
	if !j.action.Shared && !plan.Ours(j.Installation, j.action.Entry, j.live) {
		if j.change.Action = plan.Adopt; !j.Adopt {
			return plan.NotOurs(j.live)
		}
	}
	return nil
}

func (j *job) refresh(ctx context.Context) error {
	return j.Client.Try(ctx, func(ctx context.Context) error {
		resource, err := j.Client.Resource(ctx, j.object.GroupVersionKind())
		if err == nil {
			j.live, err = j.Client.Get(ctx, resource, j.object.GetNamespace(), j.object.GetName())
		}
		return err
	})
}

func (j *job) create(ctx context.Context) error {
	if err := j.clearStrays(ctx); err != nil {
		return err
	}
	options := j.options
	options.Force = true
	stored, err := j.Client.Apply(ctx, j.successor(), options)
	if err != nil {
		return err
	}
	j.live = stored
	return j.handOverScale(ctx)
}

func (j *job) explain(err error) error {
	id := j.action.ID
	if _, waited := errors.AsType[*waiter.Error](err); waited {
		return err
	}
	if kubeclient.IsSchemaViolation(err) && id.GroupKind() == kinds.Secret {
		err = errors.New("it does not fit the schema of a Secret") // the server's text may quote a value
	}
	hint := ""
	if strings.Contains(err.Error(), allocated) {
		hint = "if an object that has left the input holds it, `init phase prune` frees it"
	}
	return &outcome.Context{Object: &id, Hint: hint, Err: j.action.Object.Source.Errorf("applying %s: %w", id, err)}
}
