package write

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/installer/internal/fields"
	"example.com/installer/internal/plan"
	"example.com/installer/kubeclient"
	"example.com/installer/manifests"
)

// Preview returns what Write would do, and stores nothing. It asks the server wherever that can tell.
func (w Writer) Preview(ctx context.Context, action *plan.Action) (Result, error) {
	j := w.job(action, action.Object.Unstructured)
	j.options.DryRun = true
	var err error
	switch {
	case j.live == nil:
		j.live = j.object
	case action.Verb == plan.Replace || action.NewSchema:
		err = j.estimate()
	default:
		err = j.rehearse(ctx)
	}
	if err != nil {
		return Result{}, j.explain(err)
	}
	return Result{Change: j.change, Live: j.live}, nil
}

func (j *job) rehearse(ctx context.Context) error {
	adopting := j.isAdopting()
	err := j.update(ctx)
	if changed := immutableFields(err); len(changed) > 0 {
		if err := j.allowReplacement(ctx, changed); err != nil {
			return err
		}
		return j.estimate()
	}
	if kubeclient.NeedsMigration(err) || apierrors.IsForbidden(err) && !j.mayPatch(ctx) { // a reader may still see a diff
		return j.estimate()
	}
	if err != nil || !adopting {
		return err
	}
	// A dry run cannot build on the takeover of kubectl's fields. Drop them here, and let the server fill in defaults.
	fields.Drop(j.live, clientSideManager)
	if defaulted, err := j.Client.Update(ctx, j.live, j.options); err == nil {
		j.live = defaulted
	}
	return nil
}

func (j *job) mayPatch(ctx context.Context) bool {
	resource, err := j.Client.Resource(ctx, j.object.GroupVersionKind())
	if err != nil {
		return false
	}
	allowed, _ := j.Client.Can(ctx, "patch", resource.GroupResource(), j.object.GetNamespace(), j.object.GetName())
	return allowed
}

// estimate works out the result of the apply here, where the server cannot be asked.
func (j *job) estimate() error {
	patch := j.yielded().DeepCopy()
	merged := manifests.Object{Unstructured: j.live.DeepCopy()}
	merged.SetAPIVersion(patch.GetAPIVersion())
	fields.DropOmitted(merged.Unstructured, patch, j.options.Manager)
	j.live = merged.Unstructured
	return manifests.Patch(merged, patch.Object)
}
