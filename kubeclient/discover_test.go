package kubeclient_test

import (
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/installer/internal/kinds"
	"example.com/installer/kubeclient"
	"example.com/installer/test/faultproxy"
)

func TestAllUsersOfAClientShareOneDiscovery(t *testing.T) {
	s := connect(t, true)
	var users sync.WaitGroup
	for range 20 {
		users.Go(func() { assert.NoError(t, second(s.Resource(t.Context(), kinds.Deployment.WithVersion("v1")))) })
	}
	users.Wait()
	require.Equal(t, 2, s.proxy.Counts().Requests, "/api and /apis")

	fresh, err := s.Rediscover(t.Context())
	require.NoError(t, err)
	shared, err := s.Discover(t.Context())
	require.NoError(t, err)
	require.Same(t, fresh, shared)
	require.Equal(t, 4, s.proxy.Counts().Requests)
}

func TestAFailedDiscoveryIsNotRemembered(t *testing.T) {
	s := connect(t, true)
	s.proxy.SetRates(faultproxy.Rates{ServerError: 1})
	require.ErrorContains(t, second(s.Discover(t.Context())), "discovering the cluster's kinds")
	s.proxy.SetRates(faultproxy.Rates{})
	require.Equal(t, "configmaps", s.configMaps().Resource)
}

func TestAnUnservedVersionIsAskedForOnceMoreAndTheServedOnesAreNamed(t *testing.T) {
	s := connect(t, true)
	_, err := s.Resource(t.Context(), kinds.Deployment.WithVersion("v1beta1"))
	missing, ok := errors.AsType[*kubeclient.NotServedError](err)
	require.True(t, ok, "%v", err)
	require.Equal(t, []string{"v1"}, missing.Versions)
	require.False(t, missing.Broken)
	require.Equal(t, 4, s.proxy.Counts().Requests)
}
