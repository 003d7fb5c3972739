package plan_test

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/installer/internal/fields"
	"example.com/installer/internal/kinds"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/plan"
	"example.com/installer/manifests"
)

const (
	hookName    = "pods.example.com"
	hookService = "{apiVersion: v1, kind: Service, metadata: {name: hook}, spec: {selector: {app: hook}, ports: [{port: 443}]}}"
	hookTLS     = "certificates: [{name: ca, ca: true}, {name: tls, issuer: ca, services: [hook]}]"
)

var (
	hooksID   = manifests.NewID(kinds.ValidatingWebhooks, "", "hooks")
	backendID = manifests.NewID(kinds.Deployment, home, "hook")
)

// hooks has one webhook for pods. The extra text is further keys of it.
func hooks(extra string) string {
	return fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: hooks},
  webhooks: [{name: %s, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {name: hook, namespace: %s}},
    rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}], %s}]}`, hookName, home, extra)
}

func deployment(name string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {%s}}", name, selecting(name))
}

func TestAWebhookIsOpenedOnlyWhileItWouldBlockItsOwnBackend(t *testing.T) {
	whole := []string{hooks(""), hookService, deployment("hook")}
	for name, c := range map[string]struct {
		documents []string
		keys      string
		// registered is the webhook's failurePolicy in the cluster, and marked says that we opened it.
		registered                 string
		installed, serving, marked bool
		open                       bool
	}{
		"a first install":                      {open: true},
		"one that fails open anyway":           {documents: []string{hooks("failurePolicy: Ignore"), hookService, deployment("hook")}},
		"a backend from elsewhere":             {documents: []string{hooks(""), deployment("hook")}},
		"a Service that selects none of ours":  {documents: []string{hooks(""), hookService, deployment("other")}},
		"one that is pinned after its backend": {keys: "overrides: [{match: {name: hooks}, phase: resources}]"},
		"a backend that serves":                {installed: true, serving: true},
		"a backend that does not serve yet":    {installed: true, open: true},
		"one that enforces":                    {registered: "Fail"},
		"one that enforces and is marked":      {registered: "Fail", marked: true},
		"one that a killed run left open":      {installed: true, serving: true, registered: "Ignore", marked: true, open: true},
	} {
		t.Run(name, func(t *testing.T) {
			if c.documents == nil {
				c.documents = whole
			}
			input, w, options := build(t, t.TempDir(), "", c.documents, c.keys), newWorld(), plan.Options{Selected: everything}
			if c.installed {
				w.install(plan.Init(input, w.record(), w.observe(), options).Apply)
			}
			if c.serving {
				fields.Set(w.objects[backendID].Object, "/status/readyReplicas", int64(1))
			}
			if c.registered == "" {
				w.destroy(hooksID)
			} else {
				live := w.objects[hooksID]
				if live == nil {
					live = w.create(hooksID, true)
					marks.Own(live, us)
				}
				live.Object["webhooks"] = parse(t, hooks("failurePolicy: "+c.registered)).Object["webhooks"]
			}
			if c.marked {
				marks.Annotate(w.objects[hooksID], marks.OpenWebhooks, hookName)
			}

			action := actionFor(t, plan.Init(input, w.record(), w.observe(), options), hooksID.Kind, hooksID.Name)
			if c.open {
				require.Equal(t, []string{hookName}, action.Open)
				require.True(t, action.Verb.Writes(), "nothing would close it")
			} else {
				require.Empty(t, action.Open)
			}
		})
	}
}

func TestWorkloadsThatAnOpenWebhookMatchesWaitUntilItIsClosed(t *testing.T) {
	const job = "{apiVersion: batch/v1, kind: Job, metadata: {name: other}, spec: {template: {spec: {restartPolicy: Never, " + podSpec + "}}}}"
	const needsSecret = "overrides: [{match: {kind: Deployment}, patch: {spec: {template: {spec: {volumes: [{name: v, secret: {secretName: later}}]}}}}}]"
	for name, c := range map[string]struct {
		hook, workload string
		keys           []string
		held           bool
	}{
		"a Deployment":                         {held: true},
		"one that the object selector matches": {hook: "objectSelector: {matchLabels: {app: other}}", held: true},
		"one that the object selector misses":  {hook: "objectSelector: {matchLabels: {app: third}}"},
		"one in a namespace that is selected":  {hook: "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: home}}", held: true},
		"one in a namespace that is not":       {hook: "namespaceSelector: {matchLabels: {checked: always}}"},
		"one under a webhook that fails open":  {hook: "failurePolicy: Ignore"},
		"one whose phase the user chose":       {keys: []string{"overrides: [{match: {name: other}, phase: deployments}]"}},
		"a Job":                                {workload: job, keys: []string{hookTLS}, held: true},
		"a Job that may make the CA":           {workload: job},
		"a Job that may make a Secret":         {workload: job, keys: []string{hookTLS, needsSecret}},
	} {
		t.Run(name, func(t *testing.T) {
			workload := cmp.Or(c.workload, deployment("other"))
			input := build(t, t.TempDir(), "", []string{hooks(c.hook), hookService, deployment("hook"), workload}, c.keys...)
			w := newWorld()
			planned := plan.Init(input, w.record(), w.observe(), plan.Options{Selected: everything})

			backend := actionFor(t, planned, "Deployment", "hook")
			require.Empty(t, backend.HeldBy)
			require.Equal(t, manifests.PhaseDeployments, backend.Phase)
			action := actionFor(t, planned, parse(t, workload).GetKind(), "other")
			if c.held {
				require.Equal(t, []*plan.Action{actionFor(t, planned, hooksID.Kind, hooksID.Name)}, action.HeldBy)
				require.Equal(t, manifests.PhaseAdmission, action.Phase)
			} else {
				require.Empty(t, action.HeldBy)
				require.Equal(t, manifests.PhaseDeployments, action.Phase)
			}
		})
	}
}
