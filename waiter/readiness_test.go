package waiter

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(text), &object.Object))
	return object
}

// outcomeOf reads "ready", "failed: SUMMARY" or the summary alone.
func outcomeOf(result verdict) string {
	switch {
	case result.ready:
		return "ready"
	case result.failed:
		return "failed: " + result.summary
	}
	return result.summary
}

type readinessCase struct{ name, spec, status, want string }

// judgeAll judges objects of generation 2.
func judgeAll(t *testing.T, apiVersion, kind string, cases []readinessCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			object := parse(t, "{apiVersion: "+apiVersion+", kind: "+kind+", metadata: {name: x, generation: 2}, spec: {"+c.spec+"}, status: {"+c.status+"}}")
			result, _ := New(nil, nil).track(Target{Object: object}, nil).asGiven()
			assert.Equal(t, c.want, outcomeOf(result))
		})
	}
}

const pastDeadline = `conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded, lastUpdateTime: "2026-01-01T00:00:00Z"}]`

func TestADeploymentIsReadyWhenThisGenerationHasRolledOut(t *testing.T) {
	const all = "replicas: 2, updatedReplicas: 2, availableReplicas: 2"
	judgeAll(t, "apps/v1", "Deployment", []readinessCase{
		{"rolled out", "replicas: 2", "observedGeneration: 2, " + all, "ready"},
		{"scaled to nothing", "replicas: 0", "observedGeneration: 2", "ready"},
		{"status of the last generation", "replicas: 2", "observedGeneration: 1, " + all, "its controller has not seen generation 2"},
		{"no pods", "replicas: 2", "observedGeneration: 2", "0 of 2 replicas"},
		{"only old pods", "replicas: 2", "observedGeneration: 2, replicas: 2, availableReplicas: 2", "0 of 2 replicas updated"},
		{"an old pod serves for a new one", "", "observedGeneration: 2, replicas: 2, updatedReplicas: 1, availableReplicas: 1", "0 of 1 replica"},
		{"an old pod remains", "", "observedGeneration: 2, replicas: 2, updatedReplicas: 1, availableReplicas: 2", "1 old replica still running"},
		{"paused half way", "paused: true, replicas: 2", "observedGeneration: 2, replicas: 2, availableReplicas: 2", "paused, 0 of 2 replicas updated"},
		{"paused when done", "paused: true, replicas: 2", "observedGeneration: 2, " + all, "ready"},
		{"past its deadline", "replicas: 2", "observedGeneration: 2, " + pastDeadline, "failed: ProgressDeadlineExceeded, 0 of 2 replicas"},
		{"past the last generation's deadline", "", "observedGeneration: 1, " + pastDeadline, "its controller has not seen generation 2"},
	})
}

func TestAPassedDeadlineIsInheritedUntilTheControllerRenewsIt(t *testing.T) {
	deployment := func(status string) *unstructured.Unstructured {
		return parse(t, "{apiVersion: apps/v1, kind: Deployment, metadata: {generation: 2}, status: {"+status+"}}")
	}
	given, seen := deployment("observedGeneration: 1, "+pastDeadline), deployment("observedGeneration: 2, "+pastDeadline)
	renewed := deployment(`observedGeneration: 2, conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded,
  lastUpdateTime: "2026-01-01T00:10:00Z"}]`)
	assert.True(t, inheritsDeadline(given, seen))
	assert.False(t, inheritsDeadline(given, renewed))
	assert.True(t, inheritsDeadline(seen, seen), "its cause may have been mended with no new generation")
	assert.False(t, inheritsDeadline(deployment("observedGeneration: 2"), seen))
}

func TestAStatefulSetRespectsItsUpdateStrategy(t *testing.T) {
	const (
		partitioned = "replicas: 3, updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 2}}"
		onDelete    = "replicas: 3, updateStrategy: {type: OnDelete}"
		three       = "observedGeneration: 2, replicas: 3, "
	)
	judgeAll(t, "apps/v1", "StatefulSet", []readinessCase{
		{"rolled out", "replicas: 3", three + "updatedReplicas: 3, availableReplicas: 3", "ready"},
		{"ready but not for long enough", "replicas: 3", three + "updatedReplicas: 3, readyReplicas: 3", "0 of 3 replicas"},
		{"partition reached", partitioned, three + "updatedReplicas: 1, availableReplicas: 3", "ready"},
		{"partition not reached", partitioned, three + "availableReplicas: 3", "0 of 1 replica updated"},
		{"a pod below the partition is down", partitioned, three + "updatedReplicas: 1, availableReplicas: 2", "2 of 3 replicas"},
		{"OnDelete with pods that are down", onDelete, three + "updatedReplicas: 3", "0 of 3 replicas"},
		{"OnDelete with old pods", onDelete, three + "availableReplicas: 3", "0 of 3 replicas updated"},
		{"OnDelete with new pods", onDelete, three + "updatedReplicas: 3, availableReplicas: 3", "ready"},
	})
}

func TestDaemonSetsAndReplicaSetsNeedAllTheirPods(t *testing.T) {
	const two = "observedGeneration: 2, desiredNumberScheduled: 2, currentNumberScheduled: 2, numberReady: 2, numberAvailable: 2"
	judgeAll(t, "apps/v1", "DaemonSet", []readinessCase{
		{"new", "", "desiredNumberScheduled: 0", "its controller has not seen generation 2"},
		{"no node wants it", "", "observedGeneration: 2, desiredNumberScheduled: 0", "ready"},
		{"half updated", "", two + ", updatedNumberScheduled: 1", "1 of 2 pods updated"},
		{"updated", "", two + ", updatedNumberScheduled: 2", "ready"},
	})
	judgeAll(t, "apps/v1", "ReplicaSet", []readinessCase{
		{"down", "", "observedGeneration: 2, replicas: 1", "0 of 1 replica"},
		{"up", "", "observedGeneration: 2, replicas: 1, fullyLabeledReplicas: 1, readyReplicas: 1, availableReplicas: 1", "ready"},
	})
}

func TestJobsAndPodsMustNotMerelyRun(t *testing.T) {
	judgeAll(t, "batch/v1", "Job", []readinessCase{
		{"running", "", "active: 1, startTime: '2026-01-01T00:00:00Z'", "0 of 1 completion"},
		{"retrying", "completions: 3", "succeeded: 1, failed: 2", "1 of 3 completions, 2 failed pods"},
		{"suspended", "suspend: true", "", "suspended"},
		{"complete", "", "conditions: [{type: Complete, status: 'True'}]", "ready"},
		{"failed", "", "conditions: [{type: Failed, status: 'True', reason: DeadlineExceeded}]", "failed: DeadlineExceeded"},
	})
	judgeAll(t, "v1", "Pod", []readinessCase{
		{"ready", "", "phase: Running, conditions: [{type: Ready, status: 'True'}]", "ready"},
		{"ready before its change", "", "observedGeneration: 1, phase: Running, conditions: [{type: Ready, status: 'True'}]", "running, not ready"},
		{"succeeded", "", "phase: Succeeded", "ready"},
		{"evicted", "", "phase: Failed, reason: Evicted", "failed: Evicted"},
		{"on a missing node", "nodeName: n1", "phase: Pending", "not started by node n1"},
		{"unpullable", "", "containerStatuses: [{state: {waiting: {reason: ErrImagePull}}}]", "ErrImagePull"},
		{"invalid image", "", "initContainerStatuses: [{state: {waiting: {reason: InvalidImageName}}}]", "failed: InvalidImageName"},
		{
			"out of memory", "containers: [{name: a}, {name: b}]", `containerStatuses: [{name: a, state: {running: {}}},
  {name: b, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {reason: OOMKilled, exitCode: 137}}}]`,
			"container b: CrashLoopBackOff, OOMKilled, exit 137",
		},
	})
}

func TestACustomResourceIsJudgedByItsConditions(t *testing.T) {
	const ready, unseen = "conditions: [{type: Ready, status: 'True'}]", "its controller has not seen generation 2"
	judgeAll(t, "example.com/v1", "Widget", []readinessCase{
		{"Ready", "", ready, "ready"},
		{"not Ready", "", "conditions: [{type: Ready, status: 'False', reason: Provisioning}]", "Ready is False: Provisioning"},
		{"not Available", "", "conditions: [{type: Available, status: Unknown}]", "Available is Unknown"},
		{"Ready beats Available", "", "conditions: [{type: Available, status: 'False'}, {type: Ready, status: 'True'}]", "ready"},
		{"other conditions", "", "conditions: [{type: Synced, status: 'False'}]", "ready"},
		{"conditions of another shape", "", "conditions: {ready: false}", "ready"},
		{"Reconciling", "", "conditions: [{type: Reconciling, status: 'True'}]", "Reconciling"},
		{"Stalled", "", "conditions: [{type: Stalled, status: 'True', reason: BadURL}]", "failed: Stalled: BadURL"},
		{"Stalled before", "", "observedGeneration: 1, conditions: [{type: Stalled, status: 'True'}]", unseen},
		{"old generation as a string", "", "observedGeneration: '1', " + ready, unseen},
		{"this generation as a string", "", "observedGeneration: '2', " + ready, "ready"},
		{"a hash for a generation", "", "observedGeneration: 7c9f, " + ready, "ready"},
		{"old generation on the condition", "", "conditions: [{type: Ready, status: 'True', observedGeneration: 1}]", unseen},
	})
}

func TestOtherBuiltInKindsHaveTheirOwnGateOrNone(t *testing.T) {
	judgeAll(t, "v1", "Namespace", []readinessCase{{"Terminating", "", "phase: Terminating", "Terminating"}})
	judgeAll(t, "v1", "Service", []readinessCase{{"a balancer with no address", "type: LoadBalancer", "", "ready"}})
	judgeAll(t, "policy/v1", "PodDisruptionBudget", []readinessCase{{"unobserved", "", "observedGeneration: 1", "ready"}})
}
