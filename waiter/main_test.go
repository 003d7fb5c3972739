package waiter_test

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"

	"example.com/installer/kubeclient"
	"example.com/installer/test/cluster"
	"example.com/installer/waiter"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "16") // the tests mostly wait, so the number of cores is a poor default
	os.Exit(cluster.Main(m))
}

// patience bounds what must happen. It is generous, since no test is about speed.
const patience = 3 * time.Minute

var byTest = kubeclient.WriteOptions{Manager: "test", Force: true}

// bench is a namespace of the shared cluster, an administrator who sets the scene, and a waiter under test.
type bench struct {
	t         *testing.T
	namespace string
	admin     *kubeclient.Client
	client    *kubeclient.Client // the waiter's
	waiter    *waiter.Waiter

	mu       sync.Mutex
	requests []string // the waiter's: "GET /api/v1/pods?watch=true"
	progress string   // the latest, as text
}

func newBench(t *testing.T) *bench {
	t.Helper()
	t.Parallel()
	return benchOn(t, cluster.Shared(t))
}

func benchOn(t *testing.T, on *cluster.Cluster) *bench {
	t.Helper()
	admin, err := kubeclient.Connect(on.RESTConfig(), kubeclient.Options{Retry: kubeclient.Retry{Retries: kubeclient.DefaultRetries}})
	require.NoError(t, err)
	b := &bench{t: t, namespace: on.Namespace(t), admin: admin}
	b.connect(func(*rest.Config) {})
	return b
}

// connect makes the waiter anew. Its client has no retries, so that what the waiter survives is its own doing.
func (b *bench) connect(adjust func(*rest.Config)) {
	config := b.admin.Config()
	adjust(config)
	intercept(config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		b.mu.Lock()
		b.requests = append(b.requests, request.Method+" "+request.URL.RequestURI())
		b.mu.Unlock()
		return next.RoundTrip(request)
	})
	var err error
	b.client, err = kubeclient.Connect(config, kubeclient.Options{})
	require.NoError(b.t, err)
	b.waiter = waiter.New(b.client, func(pending []waiter.Pending) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.progress = (&waiter.Error{Pending: pending}).Error()
	})
	b.waiter.SetTimeout(patience)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func intercept(config *rest.Config, handle func(*http.Request, http.RoundTripper) (*http.Response, error)) {
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) { return handle(request, next) })
	})
}

// connectAs gives the waiter a user who may only read, and only in the namespace.
func (b *bench) connectAs(resources string) {
	user := b.namespace + "-user"
	b.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader, namespace: $NS},
  rules: [{apiGroups: ["*"], resources: [%s], verbs: [get, list, watch]}]}`, resources)
	b.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: reader, namespace: $NS},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}, subjects: [{kind: User, name: %s}]}`, user)
	b.connect(func(config *rest.Config) { config.Impersonate.UserName = user })
	require.Eventually(b.t, func() bool {
		_, err := b.client.Typed().AppsV1().Deployments(b.namespace).List(b.t.Context(), metav1.ListOptions{})
		return err == nil
	}, patience, 50*time.Millisecond, "the role takes effect")
}

// apply takes YAML in which $NS is the namespace and $IMAGE the test image. It removes the object after the test.
func (b *bench) apply(format string, args ...any) *unstructured.Unstructured {
	b.t.Helper()
	text := strings.NewReplacer("$NS", b.namespace, "$IMAGE", cluster.AppImage).Replace(fmt.Sprintf(format, args...))
	object := &unstructured.Unstructured{}
	require.NoError(b.t, yaml.Unmarshal([]byte(text), &object.Object), text)
	stored, err := b.admin.Apply(b.t.Context(), object, byTest)
	require.NoError(b.t, err)
	if stored.GetNamespace() == "" {
		b.t.Cleanup(func() { b.remove(stored) })
	}
	return stored
}

func (b *bench) patch(object *unstructured.Unstructured, patch string) *unstructured.Unstructured {
	b.t.Helper()
	stored, err := b.admin.Patch(b.t.Context(), object, types.MergePatchType, []byte(patch), byTest)
	require.NoError(b.t, err)
	return stored
}

func (b *bench) remove(object *unstructured.Unstructured) {
	b.t.Helper()
	object = object.DeepCopy()
	object.SetResourceVersion("")
	_, err := b.admin.Delete(context.WithoutCancel(b.t.Context()), object, metav1.DeletePropagationBackground)
	require.NoError(b.t, err)
}

// live returns nil if the object is gone.
func (b *bench) live(object *unstructured.Unstructured) *unstructured.Unstructured {
	b.t.Helper()
	resource, err := b.admin.Resource(b.t.Context(), object.GroupVersionKind())
	require.NoError(b.t, err)
	live, err := b.admin.Get(b.t.Context(), resource, object.GetNamespace(), object.GetName())
	require.NoError(b.t, err)
	return live
}

func (b *bench) waitFor(objects ...*unstructured.Unstructured) error {
	targets := make([]waiter.Target, len(objects))
	for i, object := range objects {
		targets[i] = waiter.Target{Object: object, Changed: true}
	}
	return b.waiter.WaitForObjects(b.t.Context(), targets...)
}

// sent returns the waiter's requests that contain all the parts.
func (b *bench) sent(parts ...string) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.requests), func(request string) bool { return !containsAll(request, parts) })
}

func containsAll(text string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

// running is a wait in the background.
type running struct {
	*bench
	result chan error
}

func (b *bench) start(wait func(context.Context) error) running {
	r := running{bench: b, result: make(chan error, 1)}
	go func() { r.result <- wait(b.t.Context()) }()
	return r
}

func (b *bench) startFor(objects ...*unstructured.Unstructured) running {
	return b.start(func(context.Context) error { return b.waitFor(objects...) })
}

// shows returns once the progress has all the parts, and fails the test if the wait ends first.
func (r running) shows(parts ...string) {
	r.t.Helper()
	for {
		r.mu.Lock()
		progress := r.progress
		r.mu.Unlock()
		if containsAll(progress, parts) {
			r.t.Log(progress)
			return
		}
		select {
		case err := <-r.result:
			require.FailNow(r.t, "the wait ended too soon", "wanted %q\nlast progress: %s\nresult: %v", parts, progress, err)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (r running) succeeds() {
	r.t.Helper()
	require.NoError(r.t, <-r.result)
}

// failedAtOnce returns the only pending object of an error that did not wait for a timeout.
func failedAtOnce(t *testing.T, err error) waiter.Pending {
	t.Helper()
	var failure *waiter.Error
	require.ErrorAs(t, err, &failure)
	t.Log(err)
	require.Zero(t, failure.After)
	require.Len(t, failure.Pending, 1)
	require.True(t, failure.Pending[0].Failed)
	return failure.Pending[0]
}
