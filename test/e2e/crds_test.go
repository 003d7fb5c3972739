package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// widgetsIn returns widgetCRD with the given versions. The last is stored.
func widgetsIn(versions ...string) string {
	crd, first, _ := strings.Cut(widgetCRD, "  versions:\n")
	crd += "  versions:"
	for i, version := range versions {
		crd += "\n" + strings.NewReplacer("name: v1", "name: "+version, "storage: true", fmt.Sprintf("storage: %t", i == len(versions)-1)).Replace(first)
	}
	return crd
}

// hugeWidgetCRD returns widgetCRD with 600 KB of further fields in its spec, and the given ones.
func hugeWidgetCRD(fields ...string) string {
	for i := range 600 {
		fields = append(fields, fmt.Sprintf("field%d: {type: string, description: %s}", i, strings.Repeat("x", 1000)))
	}
	return strings.Replace(widgetCRD, "note: {type: string}", keys(fields...), 1)
}

// dropWidgetsAtTheEnd spares the shared cluster a CRD that is a burden to it.
func (s *site) dropWidgetsAtTheEnd() {
	s.t.Cleanup(func() {
		_, _ = s.tryKubectl("", "patch", "crd", widgets, "--type=json", "-p", `[{"op":"remove","path":"/spec/conversion"}]`)
		_, _ = s.tryKubectl("", "delete", "crd", widgets, "--wait=false")
	})
}

// paste runs a line as the user would in a shell that has kubectl.
func (s *site) paste(line string) {
	s.t.Helper()
	shell := exec.CommandContext(s.t.Context(), "sh", "-c", line)
	shell.Env = []string{
		"KUBECONFIG=" + s.kubeconfig, "HOME=" + s.t.TempDir(),
		"PATH=" + filepath.Dir(s.cluster.Kubectl().Path) + string(os.PathListSeparator) + os.Getenv("PATH"),
	}
	output, err := shell.CombinedOutput()
	require.NoError(s.t, err, "%s: %s", line, output)
}

func TestACustomResourceMayComeBeforeItsCRDInOneFile(t *testing.T) {
	s := newSite(t)
	s.write("all.yaml", widget("w", 7), widgetCRD)

	s.ok("init", "-f", "all.yaml", "--name", "@NAME@", "-n", "@NAME@").omits("✗", "!")
	require.Equal(t, "7", s.get(widgets+"/w", ".spec.size"))
}

func TestAHugeCRDInstallsAndAFieldThatItGainsPersists(t *testing.T) {
	s := newSite(t)
	s.dropWidgetsAtTheEnd()
	require.Greater(t, len(hugeWidgetCRD()), 600_000)
	s.app([]string{hugeWidgetCRD(), widget("w", 1)})
	s.ok("init")
	s.withoutWriting(func() { s.ok("init") })

	coloured := strings.Replace(widget("w", 1), "size: 1", "size: 1, colour: red", 1)
	s.app([]string{coloured, hugeWidgetCRD("colour: {type: string}")})
	s.ok("init").omits("✗")
	require.Equal(t, "red", s.get(widgets+"/w", ".spec.colour"))
	s.withoutWriting(func() { s.ok("init") })
}

func TestAFieldThatTheCRDDoesNotHaveIsAnErrorAndNotDropped(t *testing.T) {
	s := newSite(t)
	s.app([]string{widgetCRD, strings.Replace(widget("w", 1), "size", "sise", 1)})

	r := s.start("init", outOfReach).wait().says("sise", "app.yaml:")
	require.Positive(t, r.code, "%s", r)
	require.False(t, s.exists(widgets+"/w"))
}

func TestDroppingAStoredVersionIsRefusedAndThePrintedMigrationWorks(t *testing.T) {
	s := newSite(t)
	s.app([]string{widgetsIn("v1"), widget("ours", 1), configMap("release", "v: one")})
	s.ok("init")
	s.apply(widget("theirs", 2))

	oursInV2 := strings.Replace(widget("ours", 1), "/v1", "/v2", 1)
	final := func() { s.app([]string{widgetsIn("v2"), oursInV2, configMap("release", "v: two")}) }
	final()
	refusal := s.refuses("init").says("drops v1", "still lists v1 and has v2 as its storage version", "nothing was changed")
	s.refuses("init", "phase", "crds")

	s.app([]string{widgetsIn("v1", "v2"), oursInV2, configMap("release", "v: one")})
	s.ok("init")
	final()
	s.refuses("init").says("drops v1")
	commands := regexp.MustCompile(`kubectl .*`).FindAllString(refusal.output(), -1)
	require.Len(t, commands, 2)
	before := s.get(widgets+"/theirs", ".metadata.resourceVersion")
	for _, command := range commands {
		s.paste(command)
	}
	require.NotEqual(t, before, s.get(widgets+"/theirs", ".metadata.resourceVersion"), "it was not stored again")

	s.ok("init")
	require.Equal(t, "v2", s.get("crd/"+widgets, ".spec.versions[*].name"))
	require.Equal(t, "1 2", s.get("widgets.v2.@NAME@.example.com", ".items[*].spec.size"))
	s.withoutWriting(func() { s.ok("init") })
}

func TestAVersionThatWasNeverStoredMayBeDropped(t *testing.T) {
	s := newSite(t)
	s.app([]string{widgetsIn("v1beta1", "v1"), strings.Replace(widget("w", 1), "/v1", "/v1beta1", 1)})
	s.ok("init")
	uid := s.get(widgets+"/w", ".metadata.uid")

	s.app([]string{widgetsIn("v1"), widget("w", 2)})
	s.ok("init")
	require.Equal(t, uid, s.get(widgets+"/w", ".metadata.uid"))
	require.Equal(t, "2", s.get(widgets+"/w", ".spec.size"))
}

func TestACRDWhoseKindIsTakenFailsAtOnce(t *testing.T) {
	s := newSite(t)
	s.apply(strings.ReplaceAll(widgetCRD, "widgets", "gadgets"))
	s.kubectl("wait", "--for=condition=Established", "crd/gadgets.@NAME@.example.com")
	s.app([]string{widgetCRD})

	s.exits(1, "init", outOfReach).says("✗ app/crds: ", s.expand(widgets), "already in use")
}
