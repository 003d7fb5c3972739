package waiter_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/installer/waiter"
)

func TestWorkloadsRollOutForAUserOfOneNamespaceAndThenCostNothing(t *testing.T) {
	b := newBench(t)
	b.connectAs(`"*"`)
	var done []string
	var targets []waiter.Target
	for name, kind := range map[string]string{"a": "Deployment", "b": "Deployment", "c": "StatefulSet", "d": "DaemonSet"} {
		targets = append(targets, waiter.Target{Object: b.workload(kind, name, "", serves), Done: func() { done = append(done, name) }})
	}
	require.NoError(t, b.waiter.WaitForObjects(t.Context(), targets...))
	assert.ElementsMatch(t, []string{"a", "b", "c", "d"}, done)
	assert.Len(t, b.sent("/deployments", "watch=true"), 1)
	assert.Equal(t, b.sent(), b.sent("GET "))

	b.connect(unreachable(t))
	for i := range targets {
		targets[i].Object = b.live(targets[i].Object)
	}
	require.NoError(t, b.waiter.WaitForObjects(t.Context(), targets...))
	assert.Len(t, done, 8)
}

func TestOldPodsDoNotSatisfyANewGeneration(t *testing.T) {
	b := newBench(t)
	require.NoError(t, b.waitFor(b.workload("Deployment", "api", "", serves)))
	wait := b.startFor(b.workload("Deployment", "api", "", needsSecret))
	wait.shows("Deployment "+b.namespace+"/api is not ready (0 of 1 replica)", "event on pod api-", `secret "late" not found`)
	b.apply("{apiVersion: v1, kind: Secret, metadata: {name: late, namespace: $NS}}")
	wait.succeeds()
}

func TestWhatIsMissingIsNamedWithItsEvent(t *testing.T) {
	const mountsSecret = `volumes: [{name: v, secret: {secretName: absent}}],
  containers: [{name: app, image: $IMAGE, volumeMounts: [{name: v, mountPath: /v}]}]`
	for name, c := range map[string]struct{ pod, subject, event string }{
		"ServiceAccount": {"serviceAccountName: absent, " + serves, "event on ReplicaSet api-", `serviceaccount "absent" not found`},
		"Secret":         {mountsSecret, "and 1 more: FailedMount", `secret "absent" not found`},
		"image":          {"containers: [{name: app, image: '127.0.0.1:1/absent:1'}]", "event on pod api-", `Failed to pull image "127.0.0.1:1/absent:1"`},
		"node":           {homeless, "and 1 more: FailedScheduling", "didn't match Pod's node affinity/selector"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.startFor(b.workload("Deployment", "api", "replicas: 2,", c.pod)).shows("Deployment "+b.namespace+"/api", c.subject, c.event)
		})
	}
}

func TestAPendingClaimOfAPodIsExplained(t *testing.T) {
	b := newBench(t)
	spec := `volumeClaimTemplates: [{metadata: {name: data},
  spec: {storageClassName: absent, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}],`
	b.startFor(b.workload("StatefulSet", "db", spec, serves)).shows("event on claim data-db-0", `"absent" not found`)
}

func TestACrashLoopIsWaitedForAndThenShownWithItsLog(t *testing.T) {
	for name, pod := range map[string]string{
		"app":                crashes,
		"init container pre": "initContainers: [{name: pre, image: $IMAGE, args: [exit, '3', no database]}], " + serves,
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			api := b.workload("Deployment", "api", "", pod)
			b.startFor(api).shows("exit 3", "2 restarts")

			err := b.waiter.WaitForObjects(t.Context(), waiter.Target{Object: b.live(api), Timeout: time.Second})
			var late *waiter.Error
			require.ErrorAs(t, err, &late)
			assert.Equal(t, "Deployment "+b.namespace+"/api is not ready after 1s (0 of 1 replica)", late.Headline(late.Pending[0]))
			assert.Equal(t, []string{"no database"}, late.Pending[0].Log)

			pending, err := b.waiter.Check(t.Context(), waiter.Target{Object: b.live(api)})
			require.NoError(t, err)
			require.Len(t, pending, 1)
			assert.Equal(t, []string{"no database"}, pending[0].Log)
		})
	}
}

func TestAnUnusableImageFailsAtOnceButNotItsRepair(t *testing.T) {
	for reason, pod := range map[string]string{
		"InvalidImageName":  invalidName,
		"ErrImageNeverPull": "containers: [{name: app, image: absent.invalid/app, imagePullPolicy: Never}]",
	} {
		t.Run(reason, func(t *testing.T) {
			b := newBench(t)
			assert.Equal(t, reason, failedAtOnce(t, b.waitFor(b.workload("Deployment", "api", "", pod))).Summary)
			require.NoError(t, b.waitFor(b.workload("Deployment", "api", "", serves)))
		})
	}
}

func TestAPassedDeadlineFailsOnlyItsOwnGeneration(t *testing.T) {
	b := newBench(t)
	require.NoError(t, b.waitFor(b.workload("Deployment", "api", "", serves)))
	failed := failedAtOnce(t, b.waitFor(b.workload("Deployment", "api", "progressDeadlineSeconds: 1,", homeless)))
	assert.Contains(t, failed.Summary, "ProgressDeadlineExceeded")
	require.NoError(t, b.waitFor(b.workload("Deployment", "api", "", serves)))
}

func TestAStuckOldPodOfAStatefulSetIsNamed(t *testing.T) {
	b := newBench(t)
	b.startFor(b.workload("StatefulSet", "db", "", homeless)).shows("pod db-0: Unschedulable")
	wait := b.startFor(b.workload("StatefulSet", "db", "", serves))
	wait.shows("pod db-0: of an older revision and not ready, which blocks the rollout")
}

func TestWhatIsPausedSaysSo(t *testing.T) {
	b := newBench(t)
	wait := b.startFor(b.workload("Deployment", "api", "paused: true,", serves), b.job("later", "suspend: true,", succeeds))
	wait.shows("spec.paused", "spec.suspend")
}

func TestATargetThatIsDeletedFailsAtOnce(t *testing.T) {
	b := newBench(t)
	api := b.workload("Deployment", "api", "", homeless)
	wait := b.startFor(api)
	wait.shows("0 of 1 replica")
	b.remove(api)
	assert.Equal(t, "deleted while waiting", failedAtOnce(t, <-wait.result).Summary)
}

func TestPodsAreAwaitedBySelector(t *testing.T) {
	b := newBench(t)
	all := b.start(func(ctx context.Context) error { return b.waiter.WaitForPods(ctx, b.namespace, "role=worker") })
	all.shows("Pods " + b.namespace + "/role=worker are not ready (no pod matches)")
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: $NS, labels: {role: worker}}, spec: {%s}}"
	stuck := b.apply(pod, "stuck", homeless)
	b.apply(pod, "fine", serves)

	require.NoError(t, b.waiter.WaitForSomePods(t.Context(), b.namespace, "role=worker", 1))
	all.shows("1 of 2 pods", "pod stuck: Unschedulable")
	b.remove(stuck)
	all.succeeds()
	assert.ErrorContains(t, b.waiter.WaitForPods(t.Context(), b.namespace, "a b"), `waiting for the pods "a b"`)
}

func TestAClaimIsAwaitedUnlessItBindsOnFirstUse(t *testing.T) {
	b := newBench(t)
	const class = "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: $NS-%s}, provisioner: example.com/none, volumeBindingMode: %s}"
	const claim = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %[1]s, namespace: $NS},
  spec: {storageClassName: $NS-%[1]s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}`
	b.apply(class, "lazy", "WaitForFirstConsumer")
	b.apply(class, "eager", "Immediate")
	require.NoError(t, b.waitFor(b.apply(claim, "lazy")))

	wait := b.startFor(b.apply(claim, "eager"))
	wait.shows("(Pending)", "example.com/none")
	b.apply(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: $NS}, spec: {storageClassName: $NS-eager,
  accessModes: [ReadWriteOnce], capacity: {storage: 1Mi}, hostPath: {path: /tmp/$NS}}}`)
	wait.succeeds()
}
