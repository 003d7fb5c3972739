package write

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/fields"
	"example.com/installer/internal/marks"
	"example.com/installer/kubeclient"
)

// retireOtherManager finishes a change between owning and sharing an object.
func (j *job) retireOtherManager(ctx context.Context) error {
	other := marks.SharedManager(j.Installation)
	if j.action.Shared {
		if other = marks.Manager; marks.Owner(j.live) != j.Installation {
			return nil
		}
	}
	if !fields.Manages(j.live, other) {
		return nil
	}
	stored, err := Withdraw(ctx, j.Client, j.live, other)
	if stored != nil {
		j.live = stored
	}
	return err
}

// Withdraw gives up all fields that a manager has applied to an object. It returns nil if the object is gone.
func Withdraw(ctx context.Context, client *kubeclient.Client, live *unstructured.Unstructured, manager string) (*unstructured.Unstructured, error) {
	stored, err := client.Apply(ctx, stub(live), kubeclient.WriteOptions{Manager: manager})
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil, nil
	}
	return stored, err
}

// stub returns an apply with no fields. Its UID keeps it from creating the object anew.
func stub(live *unstructured.Unstructured) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(live.GroupVersionKind())
	object.SetNamespace(live.GetNamespace())
	object.SetName(live.GetName())
	object.SetUID(live.GetUID())
	return object
}
