package waiter

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/objects"
	"example.com/installer/kubeclient"
	"example.com/installer/manifests"
)

// WaitForDeletion waits until the objects are gone. A successor of the same name has another UID, and does not count.
// Objects of a kind that is no longer served are gone; those of an API group that does not answer are not.
func (w *Waiter) WaitForDeletion(ctx context.Context, deleted ...*unstructured.Unstructured) error {
	watched := scopes{}
	gates := make([]*gate, len(deleted))
	for i, object := range deleted {
		watched.add(object)
		gates[i] = &gate{id: manifests.IDOf(object), judge: func(ctx context.Context, v *view) (verdict, error) {
			covered := watched.of(object)
			covered.since, covered.metadataOnly = "", true // most are gone already, which a list shows at once
			seen, err := v.latest(ctx, covered, object)
			if err != nil || seen.gone {
				return passed(), err
			}
			return lingering(seen.object).explainedBy(explainLingering(seen.object)), nil
		}}
	}
	err := w.wait(ctx, gates...)
	if late, ok := errors.AsType[*Error](err); ok {
		late.deletion = true
	}
	return err
}

func lingering(object *unstructured.Unstructured) verdict {
	switch {
	case object.GetDeletionTimestamp() == nil:
		return waiting("not being deleted")
	case len(object.GetFinalizers()) > 0:
		return waiting("%s", finalizersOf(object))
	}
	return waiting("terminating")
}

func finalizersOf(object metav1.Object) string {
	finalizers := object.GetFinalizers()
	if len(finalizers) == 0 {
		return ""
	}
	return plural(len(finalizers), "finalizer") + " " + strings.Join(finalizers, ", ")
}

// explainLingering finds what blocks a deletion. It reads the object afresh, since only metadata is watched.
func explainLingering(metadata *unstructured.Unstructured) explainer {
	return func(ctx context.Context, d *diagnosis) {
		resource, err := resolve(ctx, d.client, metadata.GroupVersionKind())
		if !d.ok(err) {
			return
		}
		if object, err := d.client.Get(ctx, resource, metadata.GetNamespace(), metadata.GetName()); d.ok(err) && object != nil {
			d.explainBlockers(ctx, object)
		}
	}
}

func (d *diagnosis) explainBlockers(ctx context.Context, object *unstructured.Unstructured) {
	switch kindOf(object) {
	case kinds.Namespace:
		d.explainNamespace(object)
	case kinds.CRD:
		d.explainInstances(ctx, object)
	case kinds.Claim:
		d.explainUsers(ctx, object)
	default:
		if w, ok := asWorkload(object); ok {
			d.explainRemainingPods(d.podsMatching(ctx, w.Namespace, w.selector()))
		} else {
			d.quoteWarnings(ctx, object.GetKind(), object)
		}
	}
}

func (d *diagnosis) explainNamespace(object *unstructured.Unstructured) {
	namespace, err := objects.As[corev1.Namespace](object)
	if !d.ok(err) {
		return
	}
	for _, c := range namespace.Status.Conditions {
		if c.Status == corev1.ConditionTrue {
			d.say("%s: %s", c.Type, c.Message)
		}
	}
}

func (d *diagnosis) explainInstances(ctx context.Context, crd *unstructured.Unstructured) {
	definition, _ := objects.Defines(crd)
	resource, err := d.client.Resource(ctx, definition.Kind.WithVersion(""))
	if !d.ok(err) {
		return
	}
	instances, err := d.client.List(ctx, resource, kubeclient.ListOptions{MetadataOnly: true})
	d.ok(err)
	for _, instance := range instances {
		text := joined(", ", "remains", finalizersOf(instance))
		d.add(resource.Kind, joined("/", instance.GetNamespace(), instance.GetName()), text, text)
	}
}

func (d *diagnosis) explainUsers(ctx context.Context, claim *unstructured.Unstructured) {
	for _, pod := range d.podsMatching(ctx, claim.GetNamespace(), labels.Everything()) {
		if slices.Contains(claimsOf(pod), claim.GetName()) {
			d.add("pod", pod.Name, "", "still uses the claim")
		}
	}
}

func (d *diagnosis) explainRemainingPods(pods []*corev1.Pod) {
	for _, pod := range pods {
		text := "still running"
		if pod.DeletionTimestamp != nil {
			text = "still terminating"
		}
		text = joined(", ", text, finalizersOf(pod))
		d.add("pod", pod.Name, text, text)
	}
}
