package fields_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"

	"example.com/installer/test/cluster"
)

func TestMain(m *testing.M) { os.Exit(cluster.Main(m)) }

const (
	us        = "installer"
	pod       = "/spec/template/spec"
	container = pod + "/containers/main"
)

// ourPod has keyed lists (containers, env, ports), an atomic list (args), an atomic map (nodeSelector)
// and an empty map (resources).
const ourPod = `nodeSelector: {zone: a, disk: ssd}, containers: [{name: main, image: "app:1", args: [serve, fast], resources: {},
  env: [{name: MODE, value: live}, {name: SIZE, value: "1"}], ports: [{containerPort: 80, name: http}]}]`

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(text), &object.Object))
	return object
}

// deployment is paused, so that it starts no pods.
func deployment(t *testing.T, name, podSpec string) *unstructured.Unstructured {
	t.Helper()
	return parse(t, fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, labels: {tier: web}},
  spec: {paused: true, replicas: 2, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {%s}}}}`, name, podSpec))
}

// server holds Deployments in one namespace.
type server struct {
	deployments dynamic.ResourceInterface
	count       int
}

func newServer(t *testing.T) *server {
	t.Helper()
	t.Parallel()
	c := cluster.Shared(t)
	config := c.RESTConfig()
	config.QPS = -1
	resource := appsv1.SchemeGroupVersion.WithResource("deployments")
	return &server{deployments: dynamic.NewForConfigOrDie(config).Resource(resource).Namespace(c.Namespace(t))}
}

// install applies a new Deployment with ourPod, and returns what was sent and what was stored.
func (s *server) install(t *testing.T) (input, live *unstructured.Unstructured) {
	t.Helper()
	s.count++
	input = deployment(t, fmt.Sprint("web-", s.count), ourPod)
	return input, s.apply(t, input, us)
}

func (s *server) apply(t *testing.T, object *unstructured.Unstructured, manager string) *unstructured.Unstructured {
	t.Helper()
	live, err := s.deployments.Apply(t.Context(), object.GetName(), object, metav1.ApplyOptions{FieldManager: manager, Force: true})
	require.NoError(t, err)
	return live
}

// edit sends a strategic merge patch, written in YAML, as someone else.
func (s *server) edit(t *testing.T, object *unstructured.Unstructured, patch string, subresources ...string) *unstructured.Unstructured {
	t.Helper()
	body, err := parse(t, patch).MarshalJSON()
	require.NoError(t, err)
	live, err := s.deployments.Patch(t.Context(), object.GetName(), types.StrategicMergePatchType, body,
		metav1.PatchOptions{FieldManager: "other"}, subresources...)
	require.NoError(t, err)
	return live
}

func inPod(keys string) string { return "{spec: {template: {spec: {" + keys + "}}}}" }

func inContainer(keys string) string { return inPod("containers: [{name: main, " + keys + "}]") }
