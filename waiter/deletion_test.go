package waiter_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	hold    = `{"metadata": {"finalizers": ["example.com/hold"]}}`
	release = `{"metadata": {"finalizers": null}}`
)

func (b *bench) startDeletion(object *unstructured.Unstructured) running {
	b.remove(object)
	return b.start(func(ctx context.Context) error { return b.waiter.WaitForDeletion(ctx, object) })
}

func TestDeletionNamesTheFinalizerAndIgnoresASuccessor(t *testing.T) {
	b := newBench(t)
	const configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: $NS}}"
	first := b.patch(b.apply(configMap), hold)
	b.remove(first)
	b.waiter.SetTimeout(5 * time.Second)
	require.EqualError(t, b.waiter.WaitForDeletion(t.Context(), first),
		"ConfigMap "+b.namespace+"/a is not gone after 5s (finalizer example.com/hold)")

	b.patch(first, release)
	b.apply(configMap)
	b.waiter.SetTimeout(patience)
	assert.NoError(t, b.waiter.WaitForDeletion(t.Context(), first))
}

func TestDeletionOfACRDNamesItsObjectsWhichThenCountAsGone(t *testing.T) {
	b := newBench(t)
	crd := b.defineWidgets(anySchema)
	widget := b.patch(b.widget("a"), hold)
	wait := b.startDeletion(crd)
	wait.shows("Widget " + b.namespace + "/a: remains, finalizer example.com/hold")
	b.patch(widget, release)
	wait.succeeds()
	assert.NoError(t, b.waiter.WaitForDeletion(t.Context(), widget))
}

func TestDeletionOfAClaimNamesThePodThatUsesIt(t *testing.T) {
	b := newBench(t)
	claim := b.apply(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: $NS},
  spec: {storageClassName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}`)
	b.apply(`{apiVersion: v1, kind: Pod, metadata: {name: user, namespace: $NS},
  spec: {nodeName: elsewhere, terminationGracePeriodSeconds: 0, volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], %s}}`, serves)
	b.startDeletion(claim).shows("pod user: still uses the claim")
}

func TestDeletionOfANamespaceQuotesItsConditions(t *testing.T) {
	b := newBench(t)
	namespace := b.apply("{apiVersion: v1, kind: Namespace, metadata: {name: $NS-doomed}}")
	held := b.patch(b.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: $NS-doomed}}"), hold)
	b.startDeletion(namespace).shows("NamespaceFinalizersRemaining", "example.com/hold")
	b.patch(held, release)
}
