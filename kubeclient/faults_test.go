package kubeclient_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/installer/kubeclient"
	"example.com/installer/test/faultproxy"
)

func (s *site) typedGet() error {
	_, err := kubeclient.Call(s.t.Context(), s.Client, func(ctx context.Context) (*corev1.Namespace, error) {
		return s.Typed().CoreV1().Namespaces().Get(ctx, s.namespace, metav1.GetOptions{})
	})
	return err
}

func TestRetryAfterIsHonouredByTheOneRetryLayer(t *testing.T) {
	s := connect(t, true)
	s.configMaps()
	s.failNext(1, faultproxy.TooManyRequests)
	s.apply("", "")
	s.failNext(1, faultproxy.TooManyRequests)
	require.NoError(t, s.typedGet())
	require.Equal(t, []time.Duration{time.Second, time.Second}, s.delays)
}

func TestServerFaultsAndDroppedConnectionsAreRetried(t *testing.T) {
	for _, fault := range []faultproxy.Fault{faultproxy.ServerError, faultproxy.DropBefore, faultproxy.DropAfter} {
		t.Run(string(fault), func(t *testing.T) {
			s := connect(t, true)
			s.configMaps()
			s.failNext(retries, fault)
			applied := s.apply("", "data: {a: b}")
			require.Equal(t, retries+1, s.proxy.Counts().Writes)

			s.failNext(retries, fault)
			require.Equal(t, applied, s.stored())

			s.failNext(retries, fault)
			gone, err := s.Delete(t.Context(), applied, metav1.DeletePropagationBackground)
			require.NoError(t, err)
			require.True(t, gone)
			require.Nil(t, s.stored())
		})
	}
}

func TestAFaultThatLastsIsReturnedAndNotTakenForAbsence(t *testing.T) {
	s := connect(t, true)
	resource := s.configMaps()
	s.proxy.SetRates(faultproxy.Rates{ServerError: 1})
	_, err := s.Get(t.Context(), resource, s.namespace, "settings")
	require.ErrorContains(t, err, "injected fault")
	require.Equal(t, retries+1, s.proxy.Counts().ServerError)
}

func TestATypedReadOverADroppedConnectionIsRetriedByTheOneRetryLayer(t *testing.T) {
	s := connect(t, true)
	s.failNext(retries+1, faultproxy.DropBefore)
	require.Error(t, s.typedGet())
	require.Len(t, s.delays, retries)
}

func TestARequestThatCannotSucceedIsSentOnce(t *testing.T) {
	for name, c := range map[string]struct {
		metadata, keys string
		noRights       bool
		is             func(error) bool
	}{
		"invalid":               {keys: "data: {'no spaces': a}", is: apierrors.IsInvalid},
		"forbidden":             {noRights: true, is: apierrors.IsForbidden},
		"an unknown field":      {keys: "date: {a: b}", is: kubeclient.IsSchemaViolation},
		"a wrong type":          {keys: "data: {a: [b]}", is: kubeclient.IsSchemaViolation},
		"the UID of a gone one": {metadata: "uid: 7d1c9a3e-0000-4000-8000-000000000000", is: apierrors.IsConflict},
	} {
		t.Run(name, func(t *testing.T) {
			s := connect(t, !c.noRights)
			_, err := s.Apply(t.Context(), s.configMap(c.metadata, c.keys), asUs)
			require.True(t, c.is(err), "%v", err)
			require.Equal(t, 1, s.proxy.Counts().Writes)
		})
	}
}

func TestARefusalRightAfterALostConnectionIsRetried(t *testing.T) {
	s := connect(t, false)
	s.configMaps()
	s.failNext(1, faultproxy.DropBefore)
	_, err := s.Apply(t.Context(), s.configMap("", ""), asUs)
	require.True(t, apierrors.IsForbidden(err), "%v", err)
	require.Equal(t, retries+1, s.proxy.Counts().Writes)
}
