package waiter

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/installer/internal/kinds"
	"example.com/installer/manifests"
)

// podsKind stands in the ID of a set of pods, whose name is their selector.
const podsKind = "Pods"

// WaitForPods waits until at least one pod matches the label selector, and all that do are ready or have succeeded.
// Pods that are terminating, or have failed and are for their controller to replace, do not count.
func (w *Waiter) WaitForPods(ctx context.Context, namespace, selector string) error {
	return w.waitForPods(ctx, namespace, selector, allPodsReadiness)
}

// WaitForSomePods is WaitForPods for count of the pods, whatever state the others are in.
func (w *Waiter) WaitForSomePods(ctx context.Context, namespace, selector string, count int) error {
	return w.waitForPods(ctx, namespace, selector, func(pods []*corev1.Pod) verdict { return somePodsReadiness(pods, count) })
}

func (w *Waiter) waitForPods(ctx context.Context, namespace, selector string, judgePods func([]*corev1.Pod) verdict) error {
	if _, err := labels.Parse(selector); err != nil {
		return fmt.Errorf("waiting for the pods %q: %w", selector, err)
	}
	covered := scope{kind: kinds.Pod.WithVersion("v1"), namespace: namespace, labels: selector}
	return w.wait(ctx, &gate{
		id: manifests.ID{Kind: podsKind, Namespace: namespace, Name: selector},
		judge: func(ctx context.Context, v *view) (verdict, error) {
			pods, err := allAs[corev1.Pod](ctx, v, covered)
			if err != nil {
				return verdict{}, err
			}
			pods = slices.DeleteFunc(pods, isSuperseded)
			return judgePods(pods).explainedBy(func(ctx context.Context, d *diagnosis) { d.explainPods(ctx, pods) }), nil
		},
	})
}

func isSuperseded(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed && metav1.GetControllerOf(pod) != nil
}

func allPodsReadiness(pods []*corev1.Pod) verdict {
	for _, pod := range pods {
		if result := podReadiness(pod); result.failed && metav1.GetControllerOf(pod) == nil {
			return result
		}
	}
	return somePodsReadiness(pods, max(len(pods), 1))
}

func somePodsReadiness(pods []*corev1.Pod, want int) verdict {
	switch ready := len(pods) - len(unreadyPods(pods)); {
	case ready >= want:
		return passed()
	case len(pods) == 0:
		return waiting("no pod matches")
	default:
		return waiting("%d of %s", ready, counted(want, "pod"))
	}
}

func unreadyPods(pods []*corev1.Pod) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), isPodReady)
}
