package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"
)

// chaosObjects are objects by "Kind/name".
type chaosObjects map[string]*unstructured.Unstructured

const (
	chaosCommon = "ConfigMap/common"
	chaosClaim  = "PersistentVolumeClaim/data-db-0"
)

// chaosSite is a site whose namespace was there before it, with other people's objects in it.
type chaosSite struct {
	*site
	dynamic  dynamic.Interface
	nodePort int32
	foreign  chaosObjects
	uids     map[string]types.UID

	mu sync.Mutex
	// generated has every value that a generated key was seen to have.
	generated map[string]map[string]bool
}

func newChaosSite(s *site) *chaosSite {
	s.t.Helper()
	c := &chaosSite{
		site: s, dynamic: dynamic.NewForConfigOrDie(s.cluster.RESTConfig()), nodePort: s.reserveNodePort(),
		foreign: chaosObjects{}, uids: map[string]types.UID{}, generated: map[string]map[string]bool{},
	}
	_, err := s.api.CoreV1().Namespaces().Create(s.t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.name}}, metav1.CreateOptions{})
	require.NoError(s.t, err)
	s.t.Cleanup(func() {
		for _, object := range c.clusterWide() {
			_ = c.resource(object.GroupVersionKind()).Delete(context.WithoutCancel(s.t.Context()), object.GetName(), metav1.DeleteOptions{})
		}
	})
	for _, manifest := range append(chaosForeign(), configMap("common", "theirs: kept")) {
		require.NoError(s.t, c.createForeign(manifest))
	}
	return c
}

func (c *chaosSite) parse(manifests ...string) chaosObjects {
	objects := chaosObjects{}
	for _, manifest := range manifests {
		object := &unstructured.Unstructured{}
		require.NoError(c.t, yaml.Unmarshal([]byte(c.expand(manifest)), object), manifest)
		objects[object.GetKind()+"/"+object.GetName()] = object
	}
	return objects
}

// clusterWide returns all objects outside the namespace that the site can come to have.
func (c *chaosSite) clusterWide() chaosObjects {
	objects := c.parse(slices.Concat(chaosV1(0).all(), chaosV2(0).all(), chaosForeign())...)
	maps.DeleteFunc(objects, func(_ string, object *unstructured.Unstructured) bool { return !chaosIsClusterWide(object.GetKind()) })
	return objects
}

func chaosIsClusterWide(kind string) bool {
	return slices.Contains([]string{"ClusterRole", "CustomResourceDefinition", "ValidatingWebhookConfiguration"}, kind)
}

func (c *chaosSite) resource(kind schema.GroupVersionKind) dynamic.ResourceInterface {
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	if chaosIsClusterWide(kind.Kind) {
		return c.dynamic.Resource(plural)
	}
	return c.dynamic.Resource(plural).Namespace(c.name)
}

func (c *chaosSite) createForeign(manifest string) error {
	for id, object := range c.parse(manifest) {
		created, err := c.resource(object.GroupVersionKind()).Create(c.t.Context(), object, metav1.CreateOptions{FieldManager: "someone"})
		if err != nil {
			return err
		}
		c.foreign[id] = created
	}
	return nil
}

// live returns the site's objects of the kinds that the platform has, whatever their labels.
func (c *chaosSite) live() chaosObjects {
	c.t.Helper()
	live := chaosObjects{}
	for id, object := range c.clusterWide() {
		if found, err := c.resource(object.GroupVersionKind()).Get(c.t.Context(), object.GetName(), metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			require.NoError(c.t, err)
			live[id] = found
		}
	}
	kinds := map[schema.GroupVersionKind]bool{}
	for _, object := range c.parse(append(chaosForeign(), widget("any", 1))...) {
		if !chaosIsClusterWide(object.GetKind()) && (object.GetKind() != "Widget" || live[c.crd()] != nil) {
			kinds[object.GroupVersionKind()] = true
		}
	}
	for kind := range kinds {
		list, err := c.resource(kind).List(c.t.Context(), metav1.ListOptions{})
		require.NoError(c.t, err)
		for _, object := range list.Items {
			live[kind.Kind+"/"+object.GetName()] = &object
		}
	}
	delete(live, "ConfigMap/kube-root-ca.crt") // these two are in every namespace
	delete(live, "ServiceAccount/default")
	return live
}

func (c *chaosSite) crd() string { return c.expand("CustomResourceDefinition/" + widgets) }

// noteGenerated looks at the password and the CA. It may be called from a hook.
func (c *chaosSite) noteGenerated() error {
	secrets, err := c.api.CoreV1().Secrets(c.name).List(c.t.Context(), metav1.ListOptions{})
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, secret := range secrets.Items {
		for key, value := range secret.Data {
			if id := secret.Name + "/" + key; secret.Name == "db" || secret.Name == "root-ca" {
				if c.generated[id] == nil {
					c.generated[id] = map[string]bool{}
				}
				c.generated[id][string(value)] = true
			}
		}
	}
	return nil
}

func (c *chaosSite) requireGeneratedOnce() {
	c.t.Helper()
	require.NoError(c.t, c.noteGenerated())
	c.mu.Lock()
	defer c.mu.Unlock()
	require.Subset(c.t, slices.Collect(maps.Keys(c.generated)), []string{"db/password", "root-ca/tls.crt", "root-ca/tls.key"})
	for id, values := range c.generated {
		require.Equal(c.t, 1, len(values), "how many values %s has had", id)
	}
}

// requireOnly requires that the given objects and the foreign ones exist, the latter as they were made,
// and nothing else. The ConfigMap "common" has the shared keys besides its own.
func (c *chaosSite) requireOnly(ids []string, shared map[string]string) chaosObjects {
	c.t.Helper()
	live := c.live()
	want := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(ids, maps.Keys(c.foreign)))))
	require.Equal(c.t, want, slices.Sorted(maps.Keys(live)))
	for id, object := range live {
		require.Nil(c.t, object.GetDeletionTimestamp(), "%s is being deleted", id)
	}
	for id, made := range c.foreign {
		made = made.DeepCopy()
		if id == chaosCommon {
			for key, value := range shared {
				require.NoError(c.t, unstructured.SetNestedField(made.Object, value, "data", key))
			}
		}
		require.Equal(c.t, chaosContent(made), chaosContent(live[id]), "the foreign %s", id)
		for _, entry := range live[id].GetManagedFields() {
			require.False(c.t, strings.HasPrefix(entry.Manager, "installer") && (id != chaosCommon || shared == nil), "%s manages fields of %s", entry.Manager, id)
		}
	}
	require.Nil(c.t, c.lockLease(), "the lock is left")
	return live
}

// chaosContent is an object less what controllers write.
func chaosContent(object *unstructured.Unstructured) map[string]any {
	content := maps.Clone(object.Object)
	content["metadata"] = []any{object.GetUID(), object.GetLabels(), object.GetOwnerReferences()}
	delete(content, "status")
	return content
}

// requireSame requires that each object is the one that it was when it was first asked about.
func (c *chaosSite) requireSame(live chaosObjects, ids ...string) {
	c.t.Helper()
	for _, id := range ids {
		require.NotNil(c.t, live[id], "%s is gone", id)
		if c.uids[id] == "" {
			c.uids[id] = live[id].GetUID()
		}
		require.Equal(c.t, c.uids[id], live[id].GetUID(), "%s was made anew", id)
	}
}

func (c *chaosSite) requireInstalled(release chaosRelease) {
	c.t.Helper()
	want := c.parse(release.all()...)
	delete(want, chaosCommon)
	live := c.requireOnly(slices.AppendSeq([]string{"Secret/root-ca", "Secret/hook-tls", "Secret/db", chaosClaim}, maps.Keys(want)), release.shared)
	for id, object := range want {
		require.Equal(c.t, c.name, live[id].GetLabels()["installer/name"], "the label of %s", id)
		require.Equal(c.t, object.Object["data"], live[id].Object["data"], "the data of %s", id)
		delete(object.Object, "metadata")
		require.Empty(c.t, chaosMismatches(id, object.Object, live[id].Object))
	}
	c.requireSame(live, chaosClaim, c.crd(), "ConfigMap/steady", "ConfigMap/changed", "ConfigMap/moved", "ServiceAccount/moved",
		"Widget/changed", "Widget/moved", "Service/web", "Deployment/hook", "Secret/hook-tls")
	require.Equal(c.t, release.claimSize, live.field(chaosClaim, "spec", "resources", "requests", "storage"))
	require.EqualValues(c.t, 1, live.field("Job/migrate", "status", "succeeded"))
	require.EqualValues(c.t, 1, live.field("StatefulSet/db", "status", "readyReplicas"))
	pod, err := c.api.CoreV1().Pods(c.name).Get(c.t.Context(), "db-0", metav1.GetOptions{})
	require.NoError(c.t, err)
	require.True(c.t, metav1.IsControlledBy(pod, live["StatefulSet/db"]), "db-0 is owned by %v", pod.OwnerReferences)
	c.requireSame(chaosObjects{"Pod/db-0": {Object: map[string]any{"metadata": map[string]any{"uid": string(pod.UID)}}}}, "Pod/db-0")
	c.requirePods("db", "hook", "migrate")
	c.requireGeneratedOnce()
	require.Equal(c.t, live.field("Secret/root-ca", "data", "tls.crt"), c.requireWebhookClosed(), "the webhook's CA")
	c.awaitWebhook()
	require.Len(c.t, c.storedRecordParts(), 1)
}

// requireWebhookClosed returns its CA.
func (c *chaosSite) requireWebhookClosed() string {
	c.t.Helper()
	hooks, err := c.api.AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(c.t.Context(), c.name, metav1.GetOptions{})
	require.NoError(c.t, err)
	require.EqualValues(c.t, "Fail", *hooks.Webhooks[0].FailurePolicy)
	require.NotContains(c.t, hooks.Annotations, "installer/open-webhooks")
	return base64.StdEncoding.EncodeToString(hooks.Webhooks[0].ClientConfig.CABundle)
}

// awaitWebhook waits until the backend itself refuses a bad Widget.
func (c *chaosSite) awaitWebhook() {
	c.t.Helper()
	bad := c.parse(widget("bad", 1000))["Widget/bad"]
	c.eventually(func(t *assert.CollectT) {
		_, err := c.resource(bad.GroupVersionKind()).Create(c.t.Context(), bad, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		assert.ErrorContains(t, err, "denied the request")
	})
}

// requirePods waits, since it is the garbage collector that removes pods, until there is one of each app and no other.
func (c *chaosSite) requirePods(apps ...string) {
	c.t.Helper()
	c.eventually(func(t *assert.CollectT) {
		pods, err := c.api.CoreV1().Pods(c.name).List(c.t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		var found []string
		for _, pod := range pods.Items {
			found = append(found, pod.Labels["app"])
		}
		assert.ElementsMatch(t, apps, found)
	})
}

// requireRemoved requires that only what deinit has to keep is left.
func (c *chaosSite) requireRemoved() {
	c.t.Helper()
	live := c.requireOnly([]string{"Secret/root-ca", "Secret/hook-tls", "Secret/db", chaosClaim, c.crd()}, nil)
	c.requireSame(live, chaosClaim, c.crd())
	c.requireGeneratedOnce()
	c.requirePods()
	require.Len(c.t, c.storedRecordParts(), 1)
}

func (c *chaosSite) requirePurged() {
	c.t.Helper()
	delete(c.foreign, "Widget/theirs") // it goes with our CRD
	c.requireOnly(nil, nil)
	c.requirePods()
	require.Zero(c.t, len(c.storedRecordParts()), "Secrets of the record are left")
}

func (o chaosObjects) field(id string, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(o[id].Object, path...)
	return value
}

// chaosMismatches lists the wanted fields that a live value lacks. It may have more fields, but no more list items.
func chaosMismatches(path string, want, live any) (mismatches []string) {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := live.(map[string]any)
		for key, value := range want {
			mismatches = append(mismatches, chaosMismatches(path+"."+key, value, fields[key])...)
		}
		return mismatches
	case []any:
		if items, _ := live.([]any); len(items) == len(want) {
			for i, value := range want {
				mismatches = append(mismatches, chaosMismatches(fmt.Sprintf("%s[%d]", path, i), value, items[i])...)
			}
			return mismatches
		}
	default:
		if want == live {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s is %v, not %v", path, live, want)}
}
