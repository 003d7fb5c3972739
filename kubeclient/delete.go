package kubeclient

import (
	"context"
	"encoding/json"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Delete starts the removal of exactly this object: a successor with its name and another UID is left alone.
// An object that is already gone is no error. With a resource version in object, one that has changed since
// is not deleted either, and the conflict is returned.
//
// It reports whether the object is known to be gone, so that there is nothing to wait for.
func (c *Client) Delete(ctx context.Context, object *unstructured.Unstructured, dependents metav1.DeletionPropagation) (gone bool, err error) {
	resource, err := c.Resource(ctx, object.GroupVersionKind())
	if err != nil {
		return false, err
	}
	preconditions := metav1.NewUIDPreconditions(string(object.GetUID()))
	if version := object.GetResourceVersion(); version != "" {
		preconditions.ResourceVersion = &version
	}
	body, err := json.Marshal(metav1.DeleteOptions{Preconditions: preconditions, PropagationPolicy: &dependents})
	if err != nil {
		return false, err
	}
	var stale error
	err = c.Try(ctx, func(ctx context.Context) error {
		request := c.request(http.MethodDelete, resource, object.GetNamespace(), object.GetName())
		answer, err := c.send(ctx, request.SetHeader("Content-Type", "application/json").Body(body))
		switch {
		case apierrors.IsConflict(err) && preconditions.ResourceVersion != nil:
			stale = err
		case apierrors.IsNotFound(err), apierrors.IsConflict(err):
			gone = true
		case err != nil:
			return err
		default:
			gone = answer.GetKind() == "Status" || answer.GetDeletionTimestamp() == nil
		}
		return nil
	})
	if stale != nil {
		return false, stale
	}
	return gone, err
}
