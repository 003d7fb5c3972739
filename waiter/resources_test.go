package waiter_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/waiter"
)

func TestCRDsEndUpInTheSharedCatalog(t *testing.T) {
	b := newBench(t)
	_, err := b.client.Discover(t.Context())
	require.NoError(t, err)
	var crds []*unstructured.Unstructured
	for i := range 10 {
		crds = append(crds, b.crd(fmt.Sprintf("part%ds", i), fmt.Sprintf("Part%d", i), anySchema))
	}
	require.NoError(t, b.waitFor(crds...))

	catalog, err := b.client.Discover(t.Context())
	require.NoError(t, err)
	for i := range crds {
		_, err := catalog.Find(schema.GroupVersionKind{Group: b.namespace + ".example.com", Kind: fmt.Sprintf("Part%d", i)})
		require.NoError(t, err)
		crds[i] = b.live(crds[i])
	}
	assert.Len(t, b.sent("customresourcedefinitions"), 1, "one watch, and no list")
	before := b.sent()
	require.NoError(t, b.waitFor(crds...))
	assert.Equal(t, before, b.sent())
}

func TestACRDWhoseNamesAreTakenFailsAtOnceButNotItsRepair(t *testing.T) {
	b := newBench(t)
	b.defineWidgets(anySchema)
	err := b.waitFor(b.crd("gadgets", "Widget", anySchema))
	assert.Contains(t, failedAtOnce(t, err).Summary, "Conflict")
	require.ErrorContains(t, err, "is already in use")
	require.NoError(t, b.waitFor(b.crd("gadgets", "Gadget", anySchema)))
}

func TestACustomResourceThatDeclaresConditionsIsGivenTimeToReport(t *testing.T) {
	b := newBench(t)
	b.defineWidgets(conditionSchema)
	widget := b.widget("a")
	wait := b.startFor(widget)
	wait.shows("its controller has not reported yet")
	b.patch(widget, withCondition("Ready", "False", "Provisioning"))
	wait.shows("Ready is False: Provisioning")
	b.patch(widget, withCondition("Stalled", "True", "NoQuota"))
	assert.Equal(t, "Stalled: NoQuota", failedAtOnce(t, <-wait.result).Summary)

	require.NoError(t, b.waitFor(b.widget("nobody-reports"), b.widget("nor-here")))
	assert.Len(t, b.sent("customresourcedefinitions/widgets"), 1)
}

func TestACustomResourceWithNoSignOfAControllerIsNotWatched(t *testing.T) {
	for name, prepare := range map[string]func(*bench){
		"its schema has no conditions": func(b *bench) { b.defineWidgets(anySchema) },
		"its CRD may not be read":      func(b *bench) { b.defineWidgets(conditionSchema); b.connectAs(`"*"`) },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			prepare(b)
			require.NoError(t, b.waitFor(b.widget("a"), b.widget("b")))
			assert.Empty(t, b.sent("/v1/namespaces/", "/widgets"))
		})
	}
}

func TestARuleReplacesTheGateOfTheKind(t *testing.T) {
	b := newBench(t)
	b.defineWidgets(anySchema)
	widget := b.widget("db")
	wait := b.start(func(ctx context.Context) error {
		return b.waiter.WaitForObjects(ctx,
			waiter.Target{Object: widget, Ready: rule(t, "self.status.phase == 'Running'")},
			waiter.Target{Object: b.workload("Deployment", "never", "paused: true,", serves), Ready: rule(t, "true")})
	})
	wait.shows("ready rule does not evaluate: no such key: status")
	b.patch(widget, `{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "False"}]}}`)
	wait.succeeds()
	failedAtOnce(t, b.waiter.WaitForObjects(t.Context(), waiter.Target{Object: b.live(widget), Ready: rule(t, "self.status.phase")}))
}

func rule(t *testing.T, expression string) *waiter.Rule {
	t.Helper()
	compiled, err := waiter.CompileRule(expression)
	assert.NoError(t, err)
	return compiled
}

func TestANamedObjectAndItsKindMayComeLater(t *testing.T) {
	b := newBench(t)
	wait := b.start(func(ctx context.Context) error {
		return b.waiter.WaitForNamed(ctx, b.namespace, "widgets.v1."+b.namespace+".example.com/db", nil)
	})
	wait.shows("does not serve such a kind")
	b.crd("widgets", "Widget", conditionSchema)
	wait.shows("Widget " + b.namespace + "/db is not ready (does not exist)")
	first := b.patch(b.widget("db"), withCondition("Available", "False", "Starting"))
	wait.shows("Starting")
	b.remove(first)
	wait.shows("does not exist")
	b.patch(b.widget("db"), withCondition("Available", "True", "Up"))
	wait.succeeds()

	require.NoError(t, b.waiter.WaitForNamed(t.Context(), "ignored", "ns/"+b.namespace, nil))
	assert.ErrorContains(t, b.waiter.WaitForNamed(t.Context(), b.namespace, "db", nil), "RESOURCE/NAME")
}

func TestOnlyTheTargetsWhoseTimeIsUpAreReported(t *testing.T) {
	b := newBench(t)
	err := b.waiter.WaitForObjects(t.Context(),
		waiter.Target{Object: b.job("patient", "suspend: true,", succeeds)},
		waiter.Target{Object: b.job("hasty", "suspend: true,", succeeds), Timeout: time.Second})
	require.ErrorContains(t, err, "/hasty is not ready after 1s (suspended)")
	assert.NotContains(t, err.Error(), "patient")
}
