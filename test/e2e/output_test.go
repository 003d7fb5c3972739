package e2e

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// neverReadyConfigMap passes preflight, and fails the run at its gate.
const neverReadyConfigMap = `{apiVersion: v1, kind: ConfigMap, metadata: {name: stuck, annotations: {installer/ready: "has(self.data)", installer/timeout: 1s}}}`

// plainSecret returns a value of a Secret in the site's namespace.
func (s *site) plainSecret(name, key string) string {
	s.t.Helper()
	secret, err := s.api.CoreV1().Secrets(s.name).Get(s.t.Context(), name, metav1.GetOptions{})
	require.NoError(s.t, err)
	require.NotEmpty(s.t, secret.Data[key])
	return string(secret.Data[key])
}

// keepsSecret requires that none of the values is in the output, plain or in base64.
func (r *run) keepsSecret(values ...string) *run {
	r.t.Helper()
	for _, value := range values {
		r.omits(value, base64.RawStdEncoding.EncodeToString([]byte(value)))
	}
	return r
}

// neverShows runs a command as verbose text and as JSON. Both must say a text and keep the values secret.
func (s *site) neverShows(values []string, code int, text string, args ...string) {
	s.t.Helper()
	s.exits(code, append([]string{"-v"}, args...)...).says(text).keepsSecret(values...)
	s.exits(code, append([]string{"--output=json"}, args...)...).says(text).keepsSecret(values...)
}

func TestAGeneratedPasswordInACustomResourceIsNeverShown(t *testing.T) {
	s := newSite(t)
	patch := func(note string) string {
		return `overrides: [{match: {kind: Widget}, patch: {spec: {note: "` + note + `"}}}]`
	}
	s.app([]string{widgetCRD, widget("first", 1)}, generatedPassword, patch("old:${secrets.db.password}"))
	first := s.ok("init", "-v")
	password := []string{s.plainSecret("db", "password")}
	first.keepsSecret(password...)
	require.Equal(t, "old:"+password[0], s.get(widgets+"/first", ".spec.note"))

	s.app([]string{widgetCRD, widget("first", 1)}, generatedPassword, patch("new:${secrets.db.password}"))
	s.neverShows(password, 1, "new:***", "diff")

	// The Secret leaves the input, and the live object still holds its value.
	s.app([]string{widgetCRD, widget("first", 1)}, patch("none"))
	s.neverShows(password, 1, "spec.note", "diff")
}

func TestTheOldAndNewValuesOfASecretAreNeverShown(t *testing.T) {
	s := newSite(t)
	values := []string{"old-given-value", "new-given-value", "old-variable-value", "new-variable-value", "removed-value"}
	given := func(data string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: given}, stringData: {" + data + "}}"
	}
	keys := []string{
		"secrets: [{name: db, data: {password: {env: PASSWORD}}}]",
		`overrides: [{match: {kind: ConfigMap}, patch: {data: {url: "db://${secrets.db.password}@db"}}}]`,
	}
	s.kubectl("create", "namespace", s.name)
	s.apply(given("token: old-given-value, other: removed-value"))
	s.env = []string{"PASSWORD=old-variable-value"}
	s.app([]string{given("token: old-given-value, other: removed-value"), configMap("copy", "token: old-given-value")}, keys...)
	s.neverShows(values, 1, "given", "diff", "--adopt")
	s.ok("init", "--adopt", "-v").keepsSecret(values...)

	s.env = []string{"PASSWORD=new-variable-value"}
	s.write("app.yaml", given("token: new-given-value"), configMap("copy", "token: new-given-value"))
	s.neverShows(values, 1, "data.token", "diff")
	s.neverShows(values, 0, "given", "status")
	s.neverShows(values, 0, "given", "init")
	require.Equal(t, "new-given-value", s.plainSecret("given", "token"))
	s.neverShows(values, 0, "given", "deinit", "--dry-run")
}

func TestAPasswordThatAFailingPodLogsIsNeverShown(t *testing.T) {
	s := newSite(t)
	s.app([]string{workload{
		name: "migrate", spec: "backoffLimit: 0", container: "envFrom: [{secretRef: {name: db}}], args: [exit, '1', 'login with $(password) failed']",
	}.job()}, generatedPassword)
	failed := s.exits(1, "init", "-v").says("login with *** failed")
	password := []string{s.plainSecret("db", "password")}
	failed.keepsSecret(password...)

	s.neverShows(password, 1, "login with *** failed", "status", "--name", s.name)
	s.exits(1, "init", "-o", "json").says("login with *** failed").keepsSecret(password...)
}

func TestStatusOfOneComponentHidesThePasswordOfAnother(t *testing.T) {
	s := newSite(t)
	s.write("app.yaml", workload{
		name: "migrate", spec: "backoffLimit: 0", container: "envFrom: [{secretRef: {name: db}}], args: [exit, '1', 'login with $(password) failed']",
	}.job())
	s.configure("components: [{name: keys, " + generatedPassword + "}, {name: app, needs: [keys], manifests: [app.yaml]}]")
	s.exits(1, "init")

	s.neverShows([]string{s.plainSecret("db", "password")}, 1, "login with", "status", "--name", s.name, "--component", "app")
}

func TestAnAPIErrorThatQuotesAPasswordIsMasked(t *testing.T) {
	s := newSite(t)
	password := []string{"not a valid label!"}
	s.env = []string{"PASSWORD=" + password[0]}
	s.app([]string{configMap("settings", "a: b")}, "secrets: [{name: db, data: {password: {env: PASSWORD}}}]",
		`overrides: [{match: {kind: ConfigMap}, patch: {metadata: {labels: {copy: "${secrets.db.password}"}}}}]`)

	s.neverShows(password, 1, "Invalid value", "init")
	s.env = nil
	s.neverShows(password, 1, "Invalid value", "status", "--name", s.name)
	s.neverShows(password, 0, s.name, "list")
}

func TestTheResumeCommandHidesSetValuesAndStillResumes(t *testing.T) {
	s := newSite(t)
	const password = "typed-on-the-command-line"
	s.write("app.yaml", neverReadyConfigMap)
	s.configure(`
values: {password: null}
components: [{name: app, manifests: [app.yaml], secrets: [{name: db, data: {password: {value: "${values.password}"}}}]}]`)

	s.neverShows([]string{password}, 2, "absent", "init", "--set", "password="+password, "--component", "absent")
	s.exits(1, "init", "--set=password="+password).says("to go on: installer init").keepsSecret(password)
	resume := s.exits(1, "init", "--set", "password="+password, "-o", "json").keepsSecret(password).result().Resume

	s.write("app.yaml", configMap("stuck", "a: b"))
	s.ok(strings.Fields(resume)[1:]...).keepsSecret(password)
	require.Equal(t, password, s.plainSecret("db", "password"))
}

func TestAPipeGetsPlainProgressOnStandardErrorAndTheResultOnStandardOutput(t *testing.T) {
	s := newSite(t)
	s.app([]string{widgetCRD, widget("first", 1), configMap("settings", "a: b")}, `overrides: [{match: {kind: Widget}, ready: "has(self.status)"}]`)

	r := s.start("init")
	r.awaitOutput("waiting for Widget")
	require.Empty(t, r.stdout.String())
	s.kubectl("patch", widgets+"/first", "--type", "merge", "-p", `{"status":{"up":true}}`)
	r.exits(0).omits("\x1b", "\r", "settings")
	require.Regexp(t, `(?s)✓ app/crds: 1 created.*✓ app/config: 1 created.*✓ app/resources: 1 created`, r.stderr.String())
	require.Regexp(t, `^✓ `+s.name+`: 4 created \(.*\)\n$`, r.stdout.String())
	require.Contains(t, s.ok("init", "-v").stderr.String(), "settings unchanged")
}

func TestATerminalGetsRowsThatAreRedrawnAndThenCleared(t *testing.T) {
	s := newSite(t)
	s.write("app.yaml", widgetCRD, widget("first", 1))
	s.write("late.yaml", configMap("late", "a: b"))
	s.configure(`
components:
  - {name: app, manifests: [app.yaml], overrides: [{match: {kind: Widget}, ready: "has(self.status)"}]}
  - {name: late, needs: [app], manifests: [late.yaml]}`)

	r, ends := s.onScreen("init")
	r.awaitOutput("waiting for Widget")
	r.awaitOutput("late: waiting for its turn")
	s.kubectl("patch", widgets+"/first", "--type", "merge", "-p", `{"status":{"up":true}}`)
	screen := finalScreen(ends(0).stdout.String())
	require.NotContains(t, screen, "waiting")
	require.Regexp(t, `(?s)✓ app/crds.*✓ app/resources.*✓ late/config.*✓ `+s.name+`: 4 created[^\n]*\n$`, screen)
}

// finalScreen returns the text that stays on a terminal, given that the cursor only moves up to erase what is below it.
func finalScreen(output string) string {
	var lines []string
	erase := regexp.MustCompile(`^\r\x1b\[(\d*)A\x1b\[0?J`)
	for line := range strings.Lines(regexp.MustCompile(`\x1b\[[\d;]*m`).ReplaceAllString(output, "")) {
		for match := erase.FindStringSubmatch(line); match != nil; match = erase.FindStringSubmatch(line) {
			up := 1
			_, _ = fmt.Sscan(match[1], &up) // no number means one
			lines, line = lines[:max(len(lines)-up, 0)], line[len(match[0]):]
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "")
}

func TestJSONIsValidOnSuccessFailureAndRefusal(t *testing.T) {
	s := newSite(t)
	s.configure("version: 1.0.0\ncomponents: [{name: app, manifests: [app.yaml]}, {name: late, needs: [app], manifests: [late.yaml]}]")
	s.write("late.yaml", configMap("late", "a: b"))

	s.write("app.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndate: {}")
	refused := s.refuses("init", "-o", "json").result()
	require.Equal(t, "refused", refused.Status)
	require.Len(t, refused.Errors, 1)
	require.Equal(t, "app.yaml", refused.Errors[0].File)
	require.Equal(t, 4, refused.Errors[0].Line)

	s.write("app.yaml", neverReadyConfigMap)
	failed := s.exits(1, "init", "-o", "json").result()
	require.Equal(t, "failed", failed.Status)
	require.Len(t, failed.Errors, 1)
	require.Equal(t, "app/resources", failed.Errors[0].Component+"/"+failed.Errors[0].Phase)
	require.Equal(t, "installer init -o json", failed.Resume)
	statuses := map[string]string{}
	for _, component := range failed.Components {
		statuses[component.Name] = component.Status
	}
	require.Equal(t, map[string]string{"app": "failed", "late": "skipped"}, statuses)

	s.write("app.yaml", configMap("stuck", "a: b"))
	done := s.ok("init", "-o", "json").result()
	require.Equal(t, []string{"init", s.name, "1.0.0", s.name, "succeeded"}, []string{done.Command, done.Name, done.Version, done.Namespace, done.Status})
	require.Equal(t, map[string]int{"create": 1, "update": 1, "unchanged": 1}, done.Summary)
	require.Empty(t, done.Errors)

	require.Equal(t, "refused", s.refuses("deinit", "-o", "json").result().Status)
	require.Equal(t, 2, s.ok("deinit", "--yes", "-o", "json").result().Summary["delete"])
	require.Equal(t, "failed", s.exits(1, "status", "--name", "@NAME@-absent", "-o", "json").result().Status)
}

func TestBadUsageIsReportedInJSONToo(t *testing.T) {
	s := newSite(t)
	s.app([]string{configMap("settings", "a: b")})
	for _, flag := range []string{"--skip-phases=crd", "--timeout=0s", "--no-such-flag"} {
		refused := s.refuses("init", "-o", "json", flag).result()
		require.Equal(t, "refused", refused.Status)
		require.Len(t, refused.Errors, 1)
	}
}

func TestAnUnchangedRunMakesNoMoreRequestsForMoreObjects(t *testing.T) {
	s := newSite(t)
	requests := func(objects int) int {
		var manifests []string
		for i := range objects / 2 {
			manifests = append(manifests, configMap(fmt.Sprint("c", i), "a: b"), fmt.Sprintf("{apiVersion: v1, kind: ServiceAccount, metadata: {name: s%d}}", i))
		}
		s.app(manifests)
		s.ok("init")
		count := 0
		for _, event := range s.requestsOf(func() { s.ok("init").says(fmt.Sprint(objects+1, " unchanged")) }) {
			// The lock is renewed by the clock, and discovery depends on what other tests have installed.
			if event.Resource != "leases" && event.Resource != "" {
				count++
			}
		}
		return count
	}
	few, many := requests(20), requests(200)
	require.Positive(t, few)
	require.LessOrEqual(t, many, few+5)
}
