package waiter

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/objects"
	"example.com/installer/manifests"
)

// explainObject finds why an object of any kind is not ready.
func explainObject(object *unstructured.Unstructured) explainer {
	return func(ctx context.Context, d *diagnosis) {
		switch kindOf(object) {
		case kinds.CRD, kinds.Namespace:
		case kinds.Pod:
			if pod, err := objects.As[corev1.Pod](object); d.ok(err) {
				d.explainPods(ctx, []*corev1.Pod{pod})
			}
		case kinds.Claim:
			d.explainClaim(ctx, object)
		case kinds.APIService:
			for _, backend := range objects.Backends(object) {
				d.explainService(ctx, backend.Service)
			}
		default:
			if _, ok := asWorkload(object); ok {
				d.explainWorkload(ctx, object)
			} else {
				d.quoteWarnings(ctx, object.GetKind(), object)
			}
		}
	}
}

func (d *diagnosis) explainWorkload(ctx context.Context, object *unstructured.Unstructured) {
	w, _ := asWorkload(object)
	maker, err := w.maker(ctx, d.client)
	d.ok(err)
	pods := d.podsMatching(ctx, w.Namespace, w.selector())
	current := slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return !w.isCurrent(pod, maker) })
	d.explainPods(ctx, current)
	if w.Kind == kinds.StatefulSet.Kind {
		d.explainOldPods(ctx, w, pods)
	}
	before := len(d.causes)
	d.quoteWarnings(ctx, w.Kind, w)
	if set, ok := maker.(*appsv1.ReplicaSet); ok && set.Status.Replicas < replicas(set.Spec.Replicas) {
		d.quoteWarnings(ctx, kinds.ReplicaSet.Kind, set)
	}
	if failing := conditionOf(object, string(appsv1.DeploymentReplicaFailure)); failing.isTrue() && len(d.causes) == before {
		d.say("%s: %s", failing.reason, failing.message) // events expire, and may be forbidden
	}
	if w.Kind == kinds.Job.Kind && len(current) == 0 && d.err == nil && typed(jobReadiness)(object).failed {
		d.say("its pods are gone, and their logs with them")
	}
}

// explainOldPods shows a StatefulSet's known weakness: it replaces no pod while an old one is not ready.
func (d *diagnosis) explainOldPods(ctx context.Context, set *workload, pods []*corev1.Pod) {
	stuck := slices.DeleteFunc(unreadyPods(pods), func(pod *corev1.Pod) bool {
		return !metav1.IsControlledBy(pod, set) || set.isCurrent(pod, set) || pod.DeletionTimestamp != nil
	})
	if set.Status.ObservedGeneration < set.Generation {
		return
	}
	const advice = "of an older revision and not ready, which blocks the rollout; delete it to have it replaced"
	for _, pod := range stuck {
		d.add("pod", pod.Name, advice, advice)
	}
	d.explainPods(ctx, stuck)
}

// explainService finds why nothing answers behind a Service.
func (d *diagnosis) explainService(ctx context.Context, id manifests.ID) {
	if id.Name == "" {
		return
	}
	service, err := get(ctx, d.client, d.client.Typed().CoreV1().Services(id.Namespace).Get, id.Name)
	if apierrors.IsNotFound(err) || !d.ok(err) || len(service.Spec.Selector) == 0 {
		return
	}
	selector := labels.SelectorFromSet(service.Spec.Selector)
	pods := slices.DeleteFunc(d.podsMatching(ctx, id.Namespace, selector), isSuperseded)
	if len(pods) == 0 && d.err == nil {
		d.say("no pod matches the selector of %s (%s)", id, selector)
	}
	d.explainPods(ctx, pods)
}

// podsMatching returns the newest first.
func (d *diagnosis) podsMatching(ctx context.Context, namespace string, selector labels.Selector) []*corev1.Pod {
	found, err := list(ctx, d.client, d.client.Typed().CoreV1().Pods(namespace).List, metav1.ListOptions{LabelSelector: selector.String()})
	if !d.ok(err) {
		return nil
	}
	pods := make([]*corev1.Pod, len(found.Items))
	for i := range found.Items {
		pods[i] = &found.Items[i]
	}
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	return pods
}
