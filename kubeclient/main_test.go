package kubeclient_test

import (
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/installer/internal/kinds"
	"example.com/installer/kubeclient"
	"example.com/installer/test/cluster"
	"example.com/installer/test/faultproxy"
)

func TestMain(m *testing.M) { os.Exit(cluster.Main(m)) }

const retries = 3

var asUs = kubeclient.WriteOptions{Manager: "us"}

// site is a namespace, and a client that reaches it through a proxy.
type site struct {
	*kubeclient.Client
	t         *testing.T
	namespace string
	proxy     *faultproxy.Proxy

	mu     sync.Mutex
	delays []time.Duration
}

// connect returns a site whose client has sent nothing yet.
func connect(t *testing.T, admin bool) *site {
	t.Helper()
	t.Parallel()
	c := cluster.Shared(t)
	s := &site{t: t, namespace: c.Namespace(t)}
	s.proxy = faultproxy.New(t, c.KubeconfigFor(t, s.namespace, admin))
	config, err := clientcmd.BuildConfigFromFlags("", s.proxy.Kubeconfig)
	require.NoError(t, err)
	s.Client, err = kubeclient.Connect(config, kubeclient.Options{Retry: kubeclient.Retry{Retries: retries, Notify: func(_ error, delay time.Duration) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.delays = append(s.delays, delay)
	}}})
	require.NoError(t, err)
	return s
}

// configMap takes further keys of its metadata, and of itself.
func (s *site) configMap(metadata, keys string) *unstructured.Unstructured {
	s.t.Helper()
	object := &unstructured.Unstructured{}
	text := fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: %s, %s}, %s}", s.namespace, metadata, keys)
	require.NoError(s.t, yaml.Unmarshal([]byte(text), &object.Object))
	return object
}

func (s *site) apply(metadata, keys string) *unstructured.Unstructured {
	s.t.Helper()
	stored, err := s.Apply(s.t.Context(), s.configMap(metadata, keys), asUs)
	require.NoError(s.t, err)
	return stored
}

func (s *site) configMaps() kubeclient.Resource {
	s.t.Helper()
	resource, err := s.Resource(s.t.Context(), kinds.ConfigMap.WithVersion("v1"))
	require.NoError(s.t, err)
	return resource
}

// stored returns the ConfigMap, or nil.
func (s *site) stored() *unstructured.Unstructured {
	s.t.Helper()
	object, err := s.Get(s.t.Context(), s.configMaps(), s.namespace, "settings")
	require.NoError(s.t, err)
	return object
}

// failNext gives the next requests a fault.
func (s *site) failNext(count int, fault faultproxy.Fault) {
	last := s.proxy.Counts().Requests + count
	s.proxy.Before(func(request faultproxy.Request) faultproxy.Fault {
		if request.N <= last {
			return fault
		}
		return faultproxy.None
	})
}
