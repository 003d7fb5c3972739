package kubeclient_test

import (
	"context"
	"io"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"example.com/installer/kubeclient"
)

const background = metav1.DeletePropagationBackground

func TestAClosedFenceStopsEveryWriteAndNothingElse(t *testing.T) {
	s, ctx := connect(t, true), t.Context()
	stored := s.apply("", "data: {a: b}")
	s.SetFence(func(context.Context) error { return io.EOF }) // from anywhere else, this error would be retried
	before := s.proxy.Counts().Writes

	changed := s.configMap("", "data: {a: c}")
	for name, write := range map[string]func(context.Context) error{
		"apply":  func(ctx context.Context) error { return second(s.Apply(ctx, changed, asUs)) },
		"create": func(ctx context.Context) error { return second(s.Create(ctx, changed, asUs)) },
		"update": func(ctx context.Context) error { return second(s.Update(ctx, changed, asUs)) },
		"patch": func(ctx context.Context) error {
			return second(s.Patch(ctx, stored, types.MergePatchType, []byte("{}"), asUs))
		},
		"delete": func(ctx context.Context) error { return second(s.Delete(ctx, stored, background)) },
		"typed": func(ctx context.Context) error {
			return s.Typed().CoreV1().ConfigMaps(s.namespace).Delete(ctx, "settings", metav1.DeleteOptions{})
		},
	} {
		require.ErrorIs(t, s.Try(ctx, write), io.EOF, name)
	}
	require.Equal(t, before, s.proxy.Counts().Writes)
	require.Empty(t, s.delays)

	require.NoError(t, second(s.Apply(ctx, changed, kubeclient.WriteOptions{Manager: "us", DryRun: true})))
	require.NoError(t, second(s.Can(ctx, "delete", corev1.Resource("configmaps"), s.namespace, "")))
	require.Equal(t, stored, s.stored())
	require.NoError(t, second(s.Delete(kubeclient.Unfenced(ctx), stored, background)))
	require.Nil(t, s.stored())
}

func second[T any](_ T, err error) error { return err }

func TestDeleteLeavesASuccessorAlone(t *testing.T) {
	s := connect(t, true)
	first := s.apply("", "")
	for range 2 { // the second time it is gone already
		gone, err := s.Delete(t.Context(), first, background)
		require.NoError(t, err)
		require.True(t, gone)
	}
	successor := s.apply("", "")

	_, err := s.Delete(t.Context(), first, background)
	require.True(t, apierrors.IsConflict(err), "%v", err)
	first.SetResourceVersion("")
	gone, err := s.Delete(t.Context(), first, background)
	require.NoError(t, err)
	require.True(t, gone)
	require.Equal(t, successor, s.stored())
}

func TestAnObjectThatChangedSinceItWasSeenIsNeitherDeletedNorWritten(t *testing.T) {
	s := connect(t, true)
	seen := s.apply("", "")
	changed := s.apply("annotations: {installer/keep: 'true'}", "")

	gone, err := s.Delete(t.Context(), seen, background)
	require.True(t, apierrors.IsConflict(err), "%v", err)
	require.False(t, gone)
	_, err = s.Apply(t.Context(), s.configMap("resourceVersion: '"+seen.GetResourceVersion()+"'", ""), asUs)
	require.True(t, apierrors.IsConflict(err), "%v", err)
	require.Empty(t, kubeclient.Conflicts(err))
	require.Empty(t, s.delays)
	require.Equal(t, changed, s.stored())
}

func TestAnObjectWithAFinalizerIsNotReportedGone(t *testing.T) {
	s := connect(t, true)
	gone, err := s.Delete(t.Context(), s.apply("finalizers: [example.com/hold]", ""), background)
	require.NoError(t, err)
	require.False(t, gone)
	require.NotNil(t, s.stored().GetDeletionTimestamp())
	s.apply("", "")
	require.Nil(t, s.stored())
}

func TestConflictsNameEachFieldAndItsManager(t *testing.T) {
	s := connect(t, true)
	require.NoError(t, second(s.Create(t.Context(), s.configMap("", "data: {a: old, same: x}"), kubeclient.WriteOptions{Manager: "kubectl-edit"})))
	require.NoError(t, second(s.Apply(t.Context(), s.configMap("", "data: {b: old}"), kubeclient.WriteOptions{Manager: "helm"})))

	ours := s.configMap("", "data: {a: new, b: new, same: x}")
	_, err := s.Apply(t.Context(), ours, asUs)
	require.ElementsMatch(t, []kubeclient.Conflict{{Manager: "kubectl-edit", Field: "data.a"}, {Manager: "helm", Field: "data.b"}}, kubeclient.Conflicts(err))
	require.Empty(t, s.delays)

	stored, err := s.Apply(t.Context(), ours, kubeclient.WriteOptions{Manager: "us", Force: true})
	require.NoError(t, err)
	require.Equal(t, ours.Object["data"], stored.Object["data"])
}
