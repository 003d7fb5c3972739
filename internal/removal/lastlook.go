package removal

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/objects"
	"example.com/installer/internal/observe"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/record"
	"example.com/installer/kubeclient"
	"example.com/installer/manifests"
)

// lastLook returns a reason not to delete something that holds data after all, or "".
// It is taken when our workloads are gone, so whatever still uses the object is someone else's or is kept.
func (r *Run) lastLook(ctx context.Context, action *plan.Action) (reason string, err error) {
	switch kind := action.GroupKind(); {
	case action.Live.GetDeletionTimestamp() != nil:
	case kind == kinds.Namespace, kind == kinds.CRD:
		return r.arrivals(ctx, action)
	case kind == kinds.Claim:
		reason, err = r.userOf(ctx, action.Live)
	case action.Generated:
		reason, err = r.guardedClaim(ctx, action)
	}
	if err != nil {
		return "", fmt.Errorf("looking for what needs it: %w", err)
	}
	return reason, nil
}

func (r *Run) arrivals(ctx context.Context, action *plan.Action) (string, error) {
	discover := r.Client.Discover
	if action.GroupKind() == kinds.Namespace {
		discover = r.Client.Rediscover
	}
	catalog, err := discover(ctx)
	if err != nil {
		return "", err
	}
	contents := observe.New(r.Client, catalog, r.Installation).Contents(ctx, action.Live, r.ownGroups())
	r.mu.Lock()
	defer r.mu.Unlock()
	return plan.Arrivals(action, contents, r.spared...), ctx.Err()
}

// ownGroups returns the API groups of the APIServices that this run removes.
func (r *Run) ownGroups() []string {
	var groups []string
	for _, action := range r.actions(func(action *plan.Action) bool { return action.GroupKind() == kinds.APIService && action.Live != nil }) {
		if version, ok := objects.Serves(action.Live); ok {
			groups = append(groups, version.Group)
		}
	}
	return groups
}

// userOf finds a pod that mounts a claim, or a StatefulSet that would. Deleting a claim in use cannot be undone,
// and takes effect when the pod next restarts.
func (r *Run) userOf(ctx context.Context, claim *unstructured.Unstructured) (string, error) {
	pods, err := living[corev1.Pod](ctx, r.Client, kinds.Pod, claim.GetNamespace())
	for _, pod := range pods {
		ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		if !ended && slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
			return volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == claim.GetName()
		}) {
			return "the pod " + pod.Name + " uses it", nil
		}
	}
	if err != nil {
		return "", err
	}
	sets, err := living[appsv1.StatefulSet](ctx, r.Client, kinds.StatefulSet, claim.GetNamespace())
	for _, set := range sets {
		for _, template := range set.Spec.VolumeClaimTemplates {
			if len(plan.TemplateClaims([]*unstructured.Unstructured{claim}, set.Name, template.Name)) > 0 {
				return "the StatefulSet " + set.Name + " uses it", nil
			}
		}
	}
	return "", err
}

// living lists the objects of a kind in a namespace that are not being deleted.
func living[T any](ctx context.Context, client *kubeclient.Client, kind schema.GroupKind, namespace string) ([]*T, error) {
	resource, err := client.Resource(ctx, kind.WithVersion("v1"))
	if err != nil {
		return nil, err
	}
	listed, err := client.List(ctx, resource, kubeclient.ListOptions{Namespace: namespace})
	var all []*T
	for _, object := range listed {
		typed, err := objects.As[T](object)
		if err != nil {
			return nil, err
		}
		if object.GetDeletionTimestamp() == nil {
			all = append(all, typed)
		}
	}
	return all, err
}

// guardedClaim finds a claim beside a generated Secret that the plan did not expect to be there still.
func (r *Run) guardedClaim(ctx context.Context, secret *plan.Action) (string, error) {
	claims, err := r.claims(ctx, secret.Namespace)
	for _, claim := range claims {
		id := manifests.IDOf(claim)
		ours := len(r.actions(func(action *plan.Action) bool { return action.ID == id })) > 0
		if claim.GetDeletionTimestamp() == nil && (ours || r.Mode != plan.Purging) {
			r.Ledger.Amend(secret.ID, func(entry *record.Entry) { entry.Guards = append(slices.Clone(entry.Guards), id.Name) })
			return "its namespace has the claim " + id.Name, nil
		}
	}
	return "", err
}
