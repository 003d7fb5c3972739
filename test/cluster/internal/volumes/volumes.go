// Package volumes provisions a folder on the node for each claim.
package volumes

import (
	"context"
	"errors"
	"log"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// Provisioner is the name that a StorageClass gives to get these volumes.
const Provisioner = "installer.test/folders"

// retryPeriod is how often every object is looked at again.
const retryPeriod = 5 * time.Second

type controller struct {
	client kubernetes.Interface
	root   string
}

// Start creates, grows and deletes volumes below root until ctx ends.
func Start(ctx context.Context, client kubernetes.Interface, root string) {
	c := controller{client: client, root: root}
	go follow(ctx, client, "persistentvolumeclaims", &corev1.PersistentVolumeClaim{}, c.syncClaim)
	go follow(ctx, client, "persistentvolumes", &corev1.PersistentVolume{}, c.syncVolume)
}

func follow[T runtime.Object](ctx context.Context, client kubernetes.Interface, resource string, kind T, sync func(context.Context, T) error) {
	handle := func(object any) {
		if err := sync(ctx, object.(T)); err != nil && !apierrors.IsAlreadyExists(err) && !apierrors.IsNotFound(err) {
			log.Printf("syncing %s: %v", resource, err)
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client.CoreV1().RESTClient(), resource, metav1.NamespaceAll, fields.Everything()),
		ObjectType:    kind,
		ResyncPeriod:  retryPeriod,
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: handle, UpdateFunc: func(_, object any) { handle(object) }},
	})
	informer.RunWithContext(ctx)
}

func (c controller) syncClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	// Kubernetes sets this annotation when it wants the volume, that is, on first use.
	if claim.Annotations["volume.kubernetes.io/storage-provisioner"] != Provisioner || claim.DeletionTimestamp != nil {
		return nil
	}
	switch {
	case claim.Spec.VolumeName == "":
		return c.provision(ctx, claim)
	case claim.Status.Phase == corev1.ClaimBound && claim.Spec.Resources.Requests.Storage().Cmp(*claim.Status.Capacity.Storage()) > 0:
		return c.grow(ctx, claim)
	default:
		return nil
	}
}

func (c controller) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	class, err := c.client.StorageV1().StorageClasses().Get(ctx, *claim.Spec.StorageClassName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	name := "pvc-" + string(claim.UID)
	folder := filepath.Join(c.root, name)
	// fsGroup does not apply to a hostPath, so any user may write.
	if err := errors.Join(os.MkdirAll(folder, 0o755), os.Chmod(folder, 0o777)); err != nil {
		return err
	}
	_, err = c.client.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{provisionedBy: Provisioner}},
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName:              class.Name,
			PersistentVolumeReclaimPolicy: *class.ReclaimPolicy,
			AccessModes:                   claim.Spec.AccessModes,
			Capacity:                      claim.Spec.Resources.Requests,
			ClaimRef:                      &corev1.ObjectReference{Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource:        corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: folder}},
		},
	}, metav1.CreateOptions{})
	return err
}

// grow only has to say so: a folder has no size.
func (c controller) grow(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	capacity := `{"capacity":{"storage":"` + claim.Spec.Resources.Requests.Storage().String() + `"}}`
	_, err := c.client.CoreV1().PersistentVolumes().
		Patch(ctx, claim.Spec.VolumeName, types.MergePatchType, []byte(`{"spec":`+capacity+`}`), metav1.PatchOptions{})
	if err != nil {
		return err
	}
	_, err = c.client.CoreV1().PersistentVolumeClaims(claim.Namespace).
		Patch(ctx, claim.Name, types.MergePatchType, []byte(`{"status":`+capacity+`}`), metav1.PatchOptions{}, "status")
	return err
}

const provisionedBy = "pv.kubernetes.io/provisioned-by"

func (c controller) syncVolume(ctx context.Context, volume *corev1.PersistentVolume) error {
	if volume.Annotations[provisionedBy] != Provisioner || volume.Status.Phase != corev1.VolumeReleased ||
		volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		return nil
	}
	if err := os.RemoveAll(filepath.Join(c.root, volume.Name)); err != nil {
		return err
	}
	return c.client.CoreV1().PersistentVolumes().Delete(ctx, volume.Name, metav1.DeleteOptions{})
}
