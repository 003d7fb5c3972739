package write

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"example.com/installer/internal/fields"
	"example.com/installer/internal/kinds"
	"example.com/installer/internal/objects"
	"example.com/installer/internal/plan"
	"example.com/installer/kubeclient"
)

// statefulSets returns the live StatefulSet and the wanted one; an empty one for either that is absent or malformed.
func (j *job) statefulSets() (live, wanted *appsv1.StatefulSet) {
	if j.live != nil {
		live, _ = objects.As[appsv1.StatefulSet](j.live)
	}
	wanted, _ = objects.As[appsv1.StatefulSet](j.object)
	return cmp.Or(live, &appsv1.StatefulSet{}), cmp.Or(wanted, &appsv1.StatefulSet{})
}

// onlyClaimsGrow reports whether the server would take the update if the claim templates had their old, smaller sizes.
func (j *job) onlyClaimsGrow(ctx context.Context) bool {
	live, wanted := j.statefulSets()
	if len(wanted.Spec.VolumeClaimTemplates) != len(live.Spec.VolumeClaimTemplates) {
		return false
	}
	object := j.yielded().DeepCopy()
	object.SetResourceVersion("")
	for i, template := range wanted.Spec.VolumeClaimTemplates {
		old := sizeOf(&live.Spec.VolumeClaimTemplates[i])
		if sizeOf(&template).Cmp(*old) < 0 {
			return false
		}
		fields.Set(object.Object, fmt.Sprintf("/spec/volumeClaimTemplates/%d/spec/resources/requests/storage", i), old.String())
	}
	_, err := j.Client.Apply(ctx, object, kubeclient.WriteOptions{Manager: j.options.Manager, Force: true, DryRun: true})
	return err == nil
}

// shrinkage returns an error if a claim template gets smaller.
func (j *job) shrinkage() error {
	live, wanted := j.statefulSets()
	for _, template := range wanted.Spec.VolumeClaimTemplates {
		for _, old := range live.Spec.VolumeClaimTemplates {
			if old.Name == template.Name && sizeOf(&template).Cmp(*sizeOf(&old)) < 0 {
				return fmt.Errorf("spec.volumeClaimTemplates: %s goes from %s to %s, and claims cannot shrink\n"+
					"with a `replace` override, only new claims get the smaller size", template.Name, sizeOf(&old), sizeOf(&template))
			}
		}
	}
	return nil
}

// changedInStatefulSet names the fields where the server has only said "spec".
func (j *job) changedInStatefulSet(reported []string) []string {
	if !slices.Contains(reported, "spec") {
		return reported
	}
	live, wanted := j.statefulSets()
	var changed []string
	if !reflect.DeepEqual(live.Spec.Selector, wanted.Spec.Selector) {
		changed = append(changed, "spec.selector")
	}
	if live.Spec.ServiceName != wanted.Spec.ServiceName {
		changed = append(changed, "spec.serviceName")
	}
	if live.Spec.PodManagementPolicy != cmp.Or(wanted.Spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement) {
		changed = append(changed, "spec.podManagementPolicy")
	}
	if len(changed) == 0 {
		return []string{"spec.volumeClaimTemplates"}
	}
	return changed
}

// growClaims raises the existing claims to the size of their templates. It comes before the StatefulSet is touched,
// so that a storage class that cannot grow leaves it as it is.
func (j *job) growClaims(ctx context.Context) error {
	_, wanted := j.statefulSets()
	served, err := j.Client.Resource(ctx, kinds.Claim.WithVersion("v1"))
	if err != nil || len(wanted.Spec.VolumeClaimTemplates) == 0 {
		return err
	}
	claims, err := j.Client.List(ctx, served, kubeclient.ListOptions{Namespace: wanted.Namespace})
	if err != nil {
		return err
	}
	for _, template := range wanted.Spec.VolumeClaimTemplates {
		size := sizeOf(&template)
		patch := fmt.Appendf(nil, `{"spec": {"resources": {"requests": {"storage": %q}}}}`, size)
		for _, live := range plan.TemplateClaims(claims, wanted.Name, template.Name) {
			claim, err := objects.As[corev1.PersistentVolumeClaim](live)
			if err == nil && sizeOf(claim).Cmp(*size) < 0 {
				_, err = j.Client.Patch(ctx, live, types.MergePatchType, patch, j.options)
			}
			if err != nil {
				return fmt.Errorf("growing the claim %s to %s: %w", live.GetName(), size, err)
			}
		}
	}
	return nil
}

func sizeOf(claim *corev1.PersistentVolumeClaim) *resource.Quantity {
	return claim.Spec.Resources.Requests.Storage()
}
