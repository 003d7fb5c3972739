package faultproxy_test

import (
	"io"
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/installer/test/cluster"
	"example.com/installer/test/faultproxy"
)

func TestMain(m *testing.M) { os.Exit(cluster.Main(m)) }

type fixture struct {
	proxy           *faultproxy.Proxy
	config          *rest.Config
	proxied, direct *kubernetes.Clientset
	namespace       string
}

func setUp(t *testing.T) fixture {
	t.Helper()
	t.Parallel()
	c := cluster.Shared(t)
	proxy := faultproxy.New(t, c.KubeconfigFor(t, "proxied", true))
	config, err := clientcmd.BuildConfigFromFlags("", proxy.Kubeconfig)
	require.NoError(t, err)
	config.QPS = -1
	return fixture{proxy, config, kubernetes.NewForConfigOrDie(config), kubernetes.NewForConfigOrDie(c.RESTConfig()), c.Namespace(t)}
}

// create makes one attempt through the proxy.
func (f fixture) create(t *testing.T, name string) error {
	return f.proxied.CoreV1().RESTClient().Post().Namespace(f.namespace).Resource("configmaps").
		Body(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}).MaxRetries(0).Do(t.Context()).Error()
}

func (f fixture) exists(t *testing.T, name string) bool {
	_, err := f.direct.CoreV1().ConfigMaps(f.namespace).Get(t.Context(), name, metav1.GetOptions{})
	return err == nil
}

func TestTheServerSeesTheOriginalUser(t *testing.T) {
	f := setUp(t)
	review, err := f.proxied.AuthenticationV1().SelfSubjectReviews().Create(t.Context(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	require.NoError(t, err)
	require.Equal(t, "proxied", review.Status.UserInfo.Username)
}

func TestAClientWithoutTheKubeconfigGetsNoRights(t *testing.T) {
	f := setUp(t)
	_, err := kubernetes.NewForConfigOrDie(rest.AnonymousClientConfig(f.config)).CoreV1().Namespaces().List(t.Context(), metav1.ListOptions{})
	require.True(t, apierrors.IsUnauthorized(err), "%v", err)
}

func TestAWatchStreams(t *testing.T) {
	f := setUp(t)
	watch, err := f.proxied.CoreV1().ConfigMaps(f.namespace).
		Watch(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=late", TimeoutSeconds: new(int64(600))})
	require.NoError(t, err)
	require.NoError(t, f.create(t, "late"))
	require.Equal(t, "late", (<-watch.ResultChan()).Object.(*corev1.ConfigMap).Name)
}

func TestAnUpgradedConnectionStreams(t *testing.T) {
	f := setUp(t)
	f.config.NextProtos = []string{"http/1.1"}
	client, err := rest.HTTPClientFor(f.config)
	require.NoError(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, f.config.Host+"/api/v1/namespaces/"+f.namespace+"/configmaps?watch=true", nil)
	require.NoError(t, err)
	request.Header = http.Header{
		"Connection": {"Upgrade"}, "Upgrade": {"websocket"}, "Origin": {f.config.Host},
		"Sec-Websocket-Version": {"13"}, "Sec-Websocket-Key": {"MDEyMzQ1Njc4OWFiY2RlZg=="},
	}
	response, err := client.Do(request)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	require.Equal(t, http.StatusSwitchingProtocols, response.StatusCode)

	frame, err := io.ReadAll(io.LimitReader(response.Body, 64))
	require.NoError(t, err)
	require.Contains(t, string(frame), `"type":"ADDED"`)
}
