package write

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/parallel"
	"example.com/installer/kubeclient"
	"example.com/installer/manifests"
)

// markDependents notes on a StatefulSet's pods and revisions whose they are, before it is deleted without them.
// Nothing else would tell if no successor takes them up.
func (j *job) markDependents(ctx context.Context) error {
	all, err := j.dependentsIn(ctx, j.action.Namespace)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, marks.LeftBy, j.leftBy(j.action.ID))
	return parallel.Each(ctx, all, func(dependent *unstructured.Unstructured) error {
		if !metav1.IsControlledBy(dependent, j.live) {
			return nil
		}
		_, err := j.Client.Patch(ctx, dependent, types.MergePatchType, patch, j.options)
		if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) { // growing claims needs no right to pods
			return nil
		}
		return err
	})
}

// ClearStrays deletes the pods and revisions that a replaced StatefulSet left, and that its successor's selector
// does not take up: the pods would hold their names and claims for ever.
func (w Writer) ClearStrays(ctx context.Context, set manifests.ID, successor labels.Selector) error {
	strays, err := w.dependentsIn(ctx, set.Namespace)
	strays = slices.DeleteFunc(strays, func(dependent *unstructured.Unstructured) bool {
		return marks.Annotation(dependent, marks.LeftBy) != w.leftBy(set) || metav1.GetControllerOf(dependent) != nil ||
			successor.Matches(labels.Set(dependent.GetLabels()))
	})
	if err != nil || len(strays) == 0 {
		return err
	}
	err = parallel.Each(ctx, strays, func(stray *unstructured.Unstructured) error {
		unversioned := stray.DeepCopy()
		unversioned.SetResourceVersion("")
		_, err := w.Client.Delete(ctx, unversioned, metav1.DeletePropagationBackground)
		return err
	})
	if err != nil {
		return err
	}
	return w.Waiter.WaitForDeletion(ctx, strays...)
}

func (j *job) clearStrays(ctx context.Context) error {
	if j.action.GroupKind() != kinds.StatefulSet {
		return nil
	}
	_, wanted := j.statefulSets()
	selector, err := metav1.LabelSelectorAsSelector(wanted.Spec.Selector)
	if err != nil || wanted.Spec.Selector == nil {
		return nil //nolint:nilerr // the server refuses such a StatefulSet, and says why
	}
	return j.ClearStrays(ctx, j.action.ID, selector)
}

func (w Writer) leftBy(set manifests.ID) string { return w.Installation + "/" + set.Name }

func (w Writer) dependentsIn(ctx context.Context, namespace string) ([]*unstructured.Unstructured, error) {
	var all []*unstructured.Unstructured
	for _, kind := range []schema.GroupKind{kinds.Pod, kinds.Revision} {
		resource, err := w.Client.Resource(ctx, kind.WithVersion("v1"))
		if err != nil {
			return nil, err
		}
		listed, err := w.Client.List(ctx, resource, kubeclient.ListOptions{Namespace: namespace, MetadataOnly: true})
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		all = append(all, listed...)
	}
	return all, nil
}
