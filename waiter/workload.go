package waiter

import (
	"context"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/objects"
	"example.com/installer/kubeclient"
)

var workloadKinds = []schema.GroupKind{kinds.Deployment, kinds.StatefulSet, kinds.DaemonSet, kinds.ReplicaSet, kinds.Job}

// daemonGenerationLabel is on a DaemonSet's pods, and matches an annotation of the set while they are current.
const daemonGenerationLabel = "pod-template-generation"

// workload is what the kinds that make pods have in common.
type workload struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Selector *metav1.LabelSelector  `json:"selector"`
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64  `json:"observedGeneration"`
		UpdateRevision     string `json:"updateRevision"`
	} `json:"status"`
}

func asWorkload(object *unstructured.Unstructured) (*workload, bool) {
	if !slices.Contains(workloadKinds, kindOf(object)) {
		return nil, false
	}
	w, err := objects.As[workload](object)
	return w, err == nil
}

func (w *workload) selector() labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(w.Spec.Selector)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

// maker returns the controller of the pods of the current revision: the workload itself, or a Deployment's
// ReplicaSet. It is nil if there is none yet.
func (w *workload) maker(ctx context.Context, client *kubeclient.Client) (metav1.Object, error) {
	if w.Kind != kinds.Deployment.Kind {
		return w, nil
	}
	sets, err := list(ctx, client, client.Typed().AppsV1().ReplicaSets(w.Namespace).List, metav1.ListOptions{LabelSelector: w.selector().String()})
	if err != nil {
		return nil, err
	}
	for i := range sets.Items {
		if set := &sets.Items[i]; metav1.IsControlledBy(set, w) && sameTemplate(set.Spec.Template, w.Spec.Template) {
			return set, nil
		}
	}
	return nil, nil
}

func sameTemplate(a, b corev1.PodTemplateSpec) bool {
	a.Labels, b.Labels = maps.Clone(a.Labels), maps.Clone(b.Labels)
	delete(a.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	delete(b.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	return equality.Semantic.DeepEqual(a, b)
}

// isCurrent reports whether the pod is of the workload's present revision.
func (w *workload) isCurrent(pod *corev1.Pod, maker metav1.Object) bool {
	if maker == nil || !metav1.IsControlledBy(pod, maker) {
		return false
	}
	switch w.Kind {
	case kinds.StatefulSet.Kind:
		return w.Status.ObservedGeneration >= w.Generation && pod.Labels[appsv1.StatefulSetRevisionLabel] == w.Status.UpdateRevision
	case kinds.DaemonSet.Kind:
		return pod.Labels[daemonGenerationLabel] == w.Annotations[appsv1.DeprecatedTemplateGeneration]
	}
	return true
}

// unusableImages keeps the pods that have an image which will never be pulled.
type unusableImages struct{}

func (unusableImages) keeps(object *unstructured.Unstructured) bool {
	pod, err := objects.As[corev1.Pod](object)
	return err == nil && pod.DeletionTimestamp == nil && unusableImage(pod) != ""
}

// unusableImageOf returns the reason why a pod of the workload's current revision can never start, if there is one.
// A workload's own status does not show that.
func unusableImageOf(ctx context.Context, v *view, object *unstructured.Unstructured) string {
	if !slices.Contains(workloadKinds, kindOf(object)) {
		return ""
	}
	suspects := v.peek(scope{
		kind: kinds.Pod.WithVersion("v1"), namespace: object.GetNamespace(), fields: "status.phase=Pending",
		filter: unusableImages{}, optional: true,
	})
	for _, suspect := range suspects {
		w, ok := asWorkload(object)
		pod, err := objects.As[corev1.Pod](suspect)
		if !ok || err != nil || !w.selector().Matches(labels.Set(pod.Labels)) {
			continue
		}
		if maker, err := w.maker(ctx, v.sources.client); err == nil && w.isCurrent(pod, maker) {
			return unusableImage(pod)
		}
	}
	return ""
}
