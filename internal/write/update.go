package write

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/fields"
	"example.com/installer/internal/marks"
	"example.com/installer/kubeclient"
)

// update applies without force first, which is how the server tells whose fields the input overrides.
func (j *job) update(ctx context.Context) error {
	return j.untilFresh(ctx, func(ctx context.Context) error {
		object := j.yielded()
		stored, err := j.Client.Apply(ctx, object, j.options)
		if conflicts := kubeclient.Conflicts(err); len(conflicts) > 0 {
			j.change.Overridden = slices.DeleteFunc(conflicts, func(conflict kubeclient.Conflict) bool {
				return conflict.Manager == marks.SharedManager(j.Installation) ||
					conflict.Manager == marks.Manager && j.live != nil && marks.Owner(j.live) == j.Installation
			})
			forced := j.options
			forced.Force = true
			stored, err = j.Client.Apply(ctx, object, forced)
		}
		if err == nil {
			j.live = stored
		}
		return err
	})
}

// untilFresh makes a write that depends on j.live, and reads that again whenever it proves stale.
func (j *job) untilFresh(ctx context.Context, write func(context.Context) error) error {
	return j.Client.Try(ctx, func(ctx context.Context) error {
		err := write(ctx)
		if apierrors.IsConflict(err) {
			if err := j.refresh(ctx); err != nil {
				return err
			}
		}
		return err
	})
}

func (j *job) yielded() *unstructured.Unstructured {
	if len(j.action.Yield) == 0 || j.live == nil {
		return j.object
	}
	object := j.object.DeepCopy()
	if fields.Yield(object, j.live, j.options.Manager, j.action.Yield) {
		object.SetResourceVersion(j.live.GetResourceVersion())
	}
	return object
}
