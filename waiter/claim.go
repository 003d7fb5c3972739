package waiter

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/objects"
)

// excuseClaim passes a claim that cannot be bound before a pod uses it. For anything else it returns otherwise.
func (w *Waiter) excuseClaim(ctx context.Context, object *unstructured.Unstructured, otherwise verdict) (verdict, error) {
	if kindOf(object) != kinds.Claim || otherwise.failed {
		return otherwise, nil
	}
	claim, err := objects.As[corev1.PersistentVolumeClaim](object)
	if err != nil || claim.Spec.VolumeName != "" || claim.Spec.StorageClassName == nil || *claim.Spec.StorageClassName == "" {
		return otherwise, err
	}
	class := *claim.Spec.StorageClassName
	lazy, err := w.bindsOnFirstUse.get(class, func() (bool, error) { return w.isLazyClass(ctx, class) })
	switch {
	case apierrors.IsNotFound(err):
		return otherwise.because("there is no StorageClass " + class), nil
	case lazy:
		return passed(), nil
	}
	return otherwise, err
}

// isLazyClass takes a class that we may not read for lazy: waiting might never end, and the gate of the workload
// that uses the claim covers it anyway.
func (w *Waiter) isLazyClass(ctx context.Context, name string) (bool, error) {
	class, err := get(ctx, w.client, w.client.Typed().StorageV1().StorageClasses().Get, name)
	if apierrors.IsForbidden(err) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	return class.VolumeBindingMode != nil && *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer, nil
}
