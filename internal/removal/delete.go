package removal

import (
	"context"
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"example.com/installer/internal/fields"
	"example.com/installer/internal/kinds"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/objects"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/write"
	"example.com/installer/kubeclient"
)

// delete removes an object only in a state in which we have seen it to be ours, and not marked to keep.
func (r *Run) delete(ctx context.Context, action *plan.Action) (gone bool, err error) {
	dependents := metav1.DeletePropagationBackground
	if _, isWorkload := objects.PodTemplatePath(action.GroupKind()); isWorkload && action.GroupKind() != kinds.Pod {
		// Its pods may need their roles and configuration until they have stopped.
		dependents = metav1.DeletePropagationForeground
	}
	if action.Live.GetDeletionTimestamp() != nil {
		return false, nil
	}
	if !action.Inherited { // such a claim is only ours once its StatefulSet has gone and it has our label
		if gone, err = r.Client.Delete(ctx, action.Live, dependents); !apierrors.IsConflict(err) {
			return gone, err
		}
	}
	live, err := r.read(ctx, action.Live)
	switch {
	case err != nil:
		return false, err
	case live == nil || live.GetUID() != action.Live.GetUID():
	case marks.Owner(live) != r.Installation && !action.Unlisted:
		r.spare(action, plan.Forget, "it no longer carries this installation's label")
	case marks.Kept(live) && live.GetDeletionTimestamp() == nil:
		r.spare(action, plan.Keep, "it is marked to keep")
	default:
		// It was ours a moment ago. To insist on this version too could starve on an object with a busy status.
		live.SetResourceVersion("")
		return r.Client.Delete(ctx, live, dependents)
	}
	return true, nil
}

func (r *Run) read(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	resource, err := r.Client.Resource(ctx, object.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	return r.Client.Get(ctx, resource, object.GetNamespace(), object.GetName())
}

func (r *Run) withdraw(ctx context.Context, action *plan.Action) error {
	manager := marks.SharedManager(r.Installation)
	if !fields.Manages(action.Live, manager) {
		action.Verb = plan.Forget
		return nil
	}
	_, err := write.Withdraw(ctx, r.Client, action.Live, manager)
	if apierrors.IsInvalid(err) {
		action.Verb, action.Reason = plan.Forget, "it is shared, and would not be valid without our fields"
		return nil
	}
	return err
}

// label sets an object's owner, or with nil removes it.
func (r *Run) label(ctx context.Context, object *unstructured.Unstructured, owner *string) error {
	return r.patchMetadata(ctx, object, map[string]any{"labels": map[string]*string{marks.OwnerLabel: owner}})
}

// patchMetadata changes exactly this object. It is no error if that is gone.
func (r *Run) patchMetadata(ctx context.Context, object *unstructured.Unstructured, metadata map[string]any) error {
	metadata["uid"] = object.GetUID()
	patch, err := json.Marshal(map[string]any{"metadata": metadata})
	if err != nil {
		return err
	}
	_, err = r.Client.Patch(ctx, object, types.MergePatchType, patch, kubeclient.WriteOptions{Manager: marks.Manager})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
