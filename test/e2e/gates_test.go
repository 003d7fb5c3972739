package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// outOfReach is a gate's timeout that is longer than a test's patience: a run that fails with it has failed at once.
const outOfReach = "--timeout=1h"

// timesOutSaying repeats a run with a short timeout until the cluster has got far enough for its failure to have a text.
func (s *site) timesOutSaying(text string, args ...string) *run {
	s.t.Helper()
	for deadline := time.Now().Add(patience / 2); ; {
		r := s.exits(1, append(args, "--timeout=2s")...)
		if strings.Contains(r.failureText(), s.expand(text)) {
			return r
		}
		require.True(s.t, time.Now().Before(deadline), "%q is not in the failure of %s", text, r)
	}
}

// failureText returns what a run printed from its first error on.
func (r *run) failureText() string {
	_, failure, _ := strings.Cut(r.stderr.String(), "✗ ")
	return failure
}

// awaitCreation waits until an object is there.
func (s *site) awaitCreation(object string) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) {
		output, err := s.tryKubectl("", "get", object)
		assert.NoError(c, err, output)
	})
}

// creationOrder returns the user's writes as "resource/name", each at its first occurrence.
func (s *site) creationOrder() map[string]int {
	s.t.Helper()
	order := map[string]int{}
	for i, event := range s.writes() {
		if key := event.Resource + "/" + event.Name; order[key] == 0 {
			order[key] = i + 1
		}
	}
	return order
}

// wroteInOrder requires that the user first wrote the objects, given as "resource/name", in this order.
func (s *site) wroteInOrder(objects ...string) {
	s.t.Helper()
	order, last := s.creationOrder(), 0
	for _, object := range objects {
		require.Greater(s.t, order[s.expand(object)], last, "%s was not written, or too early: %v", object, order)
		last = order[s.expand(object)]
	}
}

const (
	probedContainer = "readinessProbe: {httpGet: {port: 8080}, periodSeconds: 1}"
	secretUser      = "envFrom: [{secretRef: {name: token}}]"
)

func TestAGateNamesTheWorkloadAndQuotesWhatItsPodLacks(t *testing.T) {
	t.Parallel()
	for lack, test := range map[string]struct {
		workload workload
		event    string
	}{
		"ServiceAccount": {workload{pod: "serviceAccountName: nobody"}, `serviceaccount "nobody" not found`},
		"Secret":         {workload{container: secretUser}, `secret "token" not found`},
		"mounted Secret": {
			workload{pod: "volumes: [{name: v, secret: {secretName: token}}]", container: "volumeMounts: [{name: v, mountPath: /v}]"},
			`MountVolume.SetUp failed for volume "v" : secret "token" not found`,
		},
		"image": {workload{image: "127.0.0.1:1/absent:1"}, `Failed to pull image "127.0.0.1:1/absent:1"`},
		"node":  {workload{pod: "nodeSelector: {disk: tape}"}, "didn't match Pod's node affinity/selector"},
	} {
		t.Run(lack, func(t *testing.T) {
			s := newSite(t)
			test.workload.name = "api"
			s.app([]string{test.workload.deployment()})

			failure := s.timesOutSaying(test.event, "init").failureText()
			require.Contains(t, failure, s.expand("Deployment @NAME@/api is not ready after 2s (0 of 1 replica"))
			require.Contains(t, failure, "to go on: installer init")
		})
	}
}

func TestAGateOutlastsACauseThatMends(t *testing.T) {
	s := newSite(t)
	s.app([]string{workload{name: "api", pod: "serviceAccountName: late"}.deployment()})

	r := s.start("init")
	r.awaitOutput(`serviceaccount "late" not found`)
	s.kubectl("create", "serviceaccount", "late")
	r.exits(0).omits("✗")
	require.Equal(t, "1", s.get("deployment/api", ".status.availableReplicas"))
}

func TestACrashLoopIsExplainedAndStopsOnlyWhatNeedsIt(t *testing.T) {
	s := newSite(t)
	s.write("core.yaml", configMap("obsolete", ""))
	s.write("dashboards.yaml", configMap("dashboards", "v: one"))
	s.write("other.yaml", configMap("other", "v: one"))
	s.configure(`
components:
  - {name: core, manifests: [core.yaml]}
  - {name: dashboards, needs: [core], manifests: [dashboards.yaml]}
  - {name: other, manifests: [other.yaml]}`)
	s.ok("init")

	const lastWords = `FATAL: database "app" does not exist`
	s.write("core.yaml", workload{name: "api", container: keys(probedContainer, "args: [exit, '3', '"+lastWords+"']")}.deployment())
	s.write("dashboards.yaml", configMap("dashboards", "v: two"))
	s.write("other.yaml", configMap("other", "v: two"))

	text := s.timesOutSaying("CrashLoopBackOff", "init", "-f", "installer.yaml")
	require.Regexp(t, s.expand(`^core/deployments: Deployment @NAME@/api is not ready after 2s \(0 of 1 replicas?\)
    pod api-\S+: CrashLoopBackOff, exit 3, \d+ restarts?
    │ `+lastWords+`
  skipped: dashboards \(needs core\)
  nothing was removed; to go on: installer init -f installer.yaml --timeout=2s
$`), text.failureText())
	require.Equal(t, "one", s.get("configmap/dashboards", ".data.v"))
	require.Equal(t, "two", s.get("configmap/other", ".data.v"))
	require.True(t, s.exists("configmap/obsolete"), "a failed run pruned")

	failed := s.timesOutSaying(lastWords, "init", "-o", "json").result()
	require.Equal(t, "failed", failed.Status)
	require.Contains(t, failed.Resume, "installer init")
	require.Len(t, failed.Errors, 1)
	problem := failed.Errors[0]
	require.Equal(t, "core/deployments", problem.Component+"/"+problem.Phase)
	require.Contains(t, problem.Message, s.expand("Deployment @NAME@/api is not ready"))
	require.Contains(t, strings.Join(problem.Causes, "\n"), "exit 3")
	require.Equal(t, []string{lastWords}, problem.Log)
	statuses := map[string]string{}
	for _, component := range failed.Components {
		statuses[component.Name] = strings.TrimSpace(component.Status + " " + component.BlockedBy)
	}
	require.Equal(t, map[string]string{"core": "failed", "dashboards": "skipped core", "other": "succeeded"}, statuses)

	s.write("core.yaml", workload{name: "api", container: probedContainer}.deployment())
	s.ok("init")
	require.Equal(t, "two", s.get("configmap/dashboards", ".data.v"))
	require.False(t, s.exists("configmap/obsolete"))
}

func TestAFailedJobFailsAtOnceWithItsLogAndIsRunAgain(t *testing.T) {
	s := newSite(t)
	s.app([]string{workload{name: "migrate", spec: "backoffLimit: 0", container: "args: [exit, '1', 'no such table: users']"}.job()})

	s.exits(1, "init", outOfReach).says(s.expand("✗ app/deployments: Job @NAME@/migrate"), "exit 1", "│ no such table: users")
	first := s.get("job/migrate", ".metadata.uid")
	s.exits(1, "init", outOfReach).says("│ no such table: users")
	require.NotEqual(t, first, s.get("job/migrate", ".metadata.uid"))
}

func TestAJobThatDeletesItselfIsNotRunAgainUntilItChanges(t *testing.T) {
	s := newSite(t)
	job := workload{name: "seed", spec: "ttlSecondsAfterFinished: 0", container: "args: [exit, '0']"}
	s.app([]string{job.job()})
	s.ok("init")
	s.kubectl("wait", "--for=delete", "job/seed", "--timeout="+patience.String())

	s.withoutWriting(func() {
		s.ok("init")
		s.ok("diff")
		s.ok("status")
	})

	job.image = "@IMAGE2@"
	s.app([]string{job.job()})
	require.Equal(t, "create", s.ok("init", "-o", "json").result().actions()["Job/seed"])
}

func TestAFailedJobThatDeletesItselfIsNotTakenForFinished(t *testing.T) {
	s := newSite(t)
	s.app([]string{workload{name: "seed", spec: "ttlSecondsAfterFinished: 0, backoffLimit: 0", container: "args: [exit, '1']"}.job()})
	s.exits(1, "init", outOfReach).says(s.expand("Job @NAME@/seed"))
	s.kubectl("wait", "--for=delete", "job/seed", "--timeout="+patience.String())

	require.Equal(t, "create", s.exits(1, "init", outOfReach, "-o", "json").result().actions()["Job/seed"])
}

func TestAnInvalidImageNameFailsAtOnce(t *testing.T) {
	s := newSite(t)
	s.app([]string{workload{name: "api", image: "installer.test/App:UPPER:1"}.deployment()})

	s.exits(1, "init", outOfReach).says(s.expand("✗ app/deployments: Deployment @NAME@/api"), "InvalidImageName", "App:UPPER:1")
}

func TestOldPodsNeverSatisfyANewGeneration(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
		t.Run(kind, func(t *testing.T) {
			s := newSite(t)
			s.app([]string{workload{name: "api"}.selecting(kind)})
			s.ok("init")

			s.app([]string{workload{name: "api", image: "127.0.0.1:1/absent:2"}.selecting(kind)})
			s.exits(1, "init", "--timeout=2s")
			// Now the object is unchanged, and its gate must hold all the same.
			s.timesOutSaying("127.0.0.1:1/absent:2", "init").says(s.expand(kind + " @NAME@/api is not ready"))
		})
	}
}

func TestAGateMovesToTheEndWhenALaterJobMakesItsSecret(t *testing.T) {
	s := newSite(t)
	s.app([]string{
		workload{name: "db", container: secretUser}.statefulSet(),
		workload{name: "make-token", container: "args: [exit, '0']"}.job(),
	})

	r := s.start("init")
	r.awaitOutput(s.expand("app/resources: waiting for StatefulSet @NAME@/db"))
	require.Equal(t, "1", s.get("job/make-token", ".status.succeeded"))
	s.kubectl("create", "secret", "generic", "token") // on the Job's behalf
	r.exits(0).says(s.expand("StatefulSet @NAME@/db needs the Secret @NAME@/token"), "its gate moves to the end of app")
	require.Equal(t, "1", s.get("statefulset/db", ".status.readyReplicas"))

	s.ok("init").omits("moves")
}

func TestATimeoutSuggestsPhaseWhenALaterPhaseCouldBeTheCure(t *testing.T) {
	s := newSite(t)
	s.app([]string{workload{name: "db", pod: "nodeSelector: {disk: tape}"}.statefulSet(), workload{name: "api"}.deployment()})

	s.timesOutSaying("StatefulSet @NAME@/db is not ready", "init").says("`phase`")
	require.False(t, s.exists("deployment/api"), "the next phase started")
}

func TestPhaseMovesAnObjectAsOverrideAndAsAnnotation(t *testing.T) {
	s := newSite(t)
	s.app([]string{
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: late, annotations: {installer/phase: resources}}}",
		workload{name: "api", spec: "replicas: 0"}.deployment(),
		workload{name: "db", spec: "replicas: 0"}.statefulSet(),
		workload{name: "migrate", container: "args: [exit, '0']"}.job(),
	}, "overrides: [{match: {kind: Job}, phase: config}]")

	s.ok("init")
	s.wroteInOrder("jobs/migrate", "statefulsets/db", "deployments/api", "configmaps/late")
	require.LessOrEqual(t, s.get("job/migrate", ".status.completionTime"), s.get("statefulset/db", ".metadata.creationTimestamp"))
	require.Equal(t, "1", s.get("job/migrate", ".status.succeeded"))
}

func TestAPhaseThatTakesNoObjectsIsRefused(t *testing.T) {
	s := newSite(t)
	s.app([]string{configMap("a", "")}, "overrides: [{match: {}, phase: prune}]")
	s.refuses("init").says("installer.yaml:8", "prune", "deployments")

	s.app([]string{"{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {installer/phase: deploymnets}}}"})
	s.refuses("init").says("app.yaml:1", "deploymnets", "deployments")
}

func TestTheTimeoutOfAnObjectBeatsItsComponentsWhichBeatsTheFlag(t *testing.T) {
	s := newSite(t)
	stuck := []string{workload{name: "api", pod: "nodeSelector: {disk: tape}"}.deployment()}
	s.app(stuck)
	s.ok("init", "--no-wait")

	s.app(stuck, "timeout: 2s")
	s.exits(1, "init", outOfReach).says("is not ready after 2s")
	s.app(stuck, "timeout: 1h", "overrides: [{match: {kind: Deployment}, timeout: 1s}]")
	s.exits(1, "init", outOfReach).says("is not ready after 1s")
}

func TestNoWaitSkipsTheGatesButStillWaitsForCRDs(t *testing.T) {
	s := newSite(t)
	s.app([]string{
		workload{name: "db", pod: "nodeSelector: {disk: tape}"}.statefulSet(),
		workload{name: "api", pod: "nodeSelector: {disk: tape}"}.deployment(),
		widgetCRD, widget("w", 1),
	}, `overrides: [{match: {kind: Widget}, ready: "self.spec.size > 1"}]`, "wait: [{pods: app=nothing}]")

	s.ok("init", "--no-wait", outOfReach)
	require.True(t, s.exists(widgets+"/w"))
	s.timesOutSaying("StatefulSet @NAME@/db is not ready", "init")
}

func TestAReadyRuleDecidesAndSaysWhyItDoesNotEvaluate(t *testing.T) {
	s := newSite(t)
	s.app([]string{widgetCRD, widget("w", 1)}, `overrides: [{match: {kind: Widget}, ready: "self.status.phase == 'Running'"}]`)
	setStatus := func(status string) { s.kubectl("patch", widgets, "w", "--type=merge", "-p", `{"status":`+status+`}`) }

	s.timesOutSaying("ready rule does not evaluate: no such key: status", "init").says(s.expand("✗ app/resources: Widget @NAME@/w"))
	setStatus(`{"phase":"Starting","conditions":[{"type":"Ready","status":"True"}]}`)
	s.timesOutSaying("self.status.phase == 'Running'", "init").omits("does not evaluate")

	r := s.start("init")
	r.awaitOutput("waiting for Widget")
	setStatus(`{"phase":"Running","conditions":[{"type":"Ready","status":"False"}]}`)
	r.exits(0)
}

func TestABadReadyRuleIsRefusedOrFailsAtOnce(t *testing.T) {
	s := newSite(t)
	s.app([]string{configMap("a", "v: text")}, `overrides: [{match: {}, ready: "self.data.v =="}]`)
	s.refuses("init").says("installer.yaml:8")

	s.app([]string{`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {installer/ready: self.data.v}}, data: {v: text}}`})
	s.exits(1, "init", outOfReach).says(s.expand("ConfigMap @NAME@/a"), "true or false")
}

func TestTheRuleTrueMeansNoGate(t *testing.T) {
	s := newSite(t)
	s.app([]string{workload{name: "vault", pod: "nodeSelector: {disk: tape}"}.statefulSet()}, `overrides: [{match: {name: vault}, ready: "true"}]`)

	s.ok("init", outOfReach)
	require.True(t, s.exists("statefulset/vault"))
}

func TestACustomResourceWithoutARuleIsJudgedByItsConditions(t *testing.T) {
	s := newSite(t)
	s.app([]string{widgetCRD, widget("w", 1)})
	s.ok("init")
	report := func(condition, status string) {
		s.kubectl("patch", widgets, "w", "--type=merge", "-p",
			fmt.Sprintf(`{"status":{"conditions":[{"type":%q,"status":%q,"reason":"Quota","message":"out of gears"}]}}`, condition, status))
	}

	report("Ready", "False")
	s.timesOutSaying("out of gears", "init")
	report("Stalled", "True")
	s.exits(1, "init", outOfReach).says("out of gears")
	report("Ready", "True")
	s.ok("init")
}

func TestWaitHoldsAComponentForPodsAndObjectsThatOthersMake(t *testing.T) {
	s := newSite(t)
	s.write("after.yaml", configMap("after", ""))
	s.configure(`
components:
  - name: outside
    wait:
      - {pods: app=worker, count: 1}
      - {object: configmap/signal, ready: "self.data.go == 'now'"}
  - {name: after, needs: [outside], manifests: [after.yaml]}`)
	s.kubectl("create", "namespace", s.name)

	s.timesOutSaying("app=worker", "init").says("signal", "skipped: after (needs outside)")
	s.apply(workload{name: "worker"}.deployment(), configMap("signal", "go: later"),
		workload{name: "worker", pod: "nodeSelector: {disk: tape}"}.statefulSet())
	s.kubectl("rollout", "status", "deployment/worker")
	require.NotContains(t, s.timesOutSaying("signal", "init").failureText(), "app=worker")
	require.False(t, s.exists("configmap/after"))

	r := s.start("init")
	r.awaitOutput("waiting for")
	s.apply(configMap("signal", "go: now"))
	r.exits(0)
	require.True(t, s.exists("configmap/after"))

	s.configure("components: [{name: outside, wait: [{pods: app=worker}]}]") // all of them
	s.timesOutSaying("worker-0", "init")
}

func TestAClaimThatBindsOnFirstUseIsNotWaitedFor(t *testing.T) {
	s := newSite(t)
	s.app([]string{claim("data")})

	s.ok("init", outOfReach)
	require.Equal(t, "Pending", s.get("pvc/data", ".status.phase"))
}
