package cluster_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/installer/test/cluster"
	"example.com/installer/test/images"
)

const patience = 2 * time.Minute

func TestMain(m *testing.M) { os.Exit(cluster.Main(m)) }

// kubectl works in a fresh namespace of the shared cluster.
type kubectl struct {
	t         *testing.T
	cluster   *cluster.Cluster
	namespace string
}

func newKubectl(t *testing.T) kubectl {
	t.Helper()
	t.Parallel()
	c := cluster.Shared(t)
	return kubectl{t, c, c.Namespace(t)}
}

// try splits the command at spaces. NAMESPACE in it or in the input stands for the namespace.
func (k kubectl) try(input, command string) (string, error) {
	fill := strings.NewReplacer("NAMESPACE", k.namespace).Replace
	cmd := k.cluster.Kubectl(strings.Fields(fill("--namespace=NAMESPACE " + command))...)
	cmd.Stdin = strings.NewReader(fill(input))
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (k kubectl) pipe(input, command string) string {
	k.t.Helper()
	out, err := k.try(input, command)
	require.NoError(k.t, err, out)
	return out
}

func (k kubectl) run(command string) string {
	k.t.Helper()
	return k.pipe("", command)
}

// await repeats the command until its output, also that of a failure, holds want.
func (k kubectl) await(command, want string) {
	k.t.Helper()
	require.EventuallyWithT(k.t, func(t *assert.CollectT) {
		out, _ := k.try("", command)
		assert.Contains(t, out, want)
	}, patience, 500*time.Millisecond, command)
}

func TestAPodAnswersThroughItsService(t *testing.T) {
	k := newKubectl(t)
	k.run("run web --image=" + cluster.AppImageV2 + " --image-pull-policy=Always --env=PORTS=8000,9000 --env=WORD=seen --port=9000 --expose")
	k.await("get --raw /api/v1/namespaces/NAMESPACE/services/web:9000/proxy/env?name=WORD", "seen")
}

func TestAFailedPodShowsItsCodeAndLog(t *testing.T) {
	k := newKubectl(t)
	k.run("run job --restart=Never --image=" + cluster.AppImage + " -- exit 3 no database")
	k.await("get pod job -o jsonpath=code={..terminated.exitCode}", "code=3")
	require.Equal(t, "no database\n", k.run("logs job"))
}

func TestALoadedImageRunsUnderAnAlias(t *testing.T) {
	k := newKubectl(t)
	spec := images.App
	spec.Aliases = []string{"/bin/other"}
	require.NoError(t, k.cluster.LoadImage(t.Context(), "elsewhere.test/other:1", spec))
	k.run("run job --restart=Never --image=elsewhere.test/other:1 --image-pull-policy=Never --command -- other sleep 1ms")
	k.await("get pod job -o jsonpath={.status.phase}", "Succeeded")
}

func TestTheArgoCDStandinCreatesTheRedisSecret(t *testing.T) {
	k := newKubectl(t)
	require.NoError(t, k.cluster.LoadArgoCDStandin(t.Context()))
	k.run("create rolebinding edit --clusterrole=edit --serviceaccount=NAMESPACE:default")
	k.run("run init --restart=OnFailure --image=" + cluster.ArgoCDStandinImage + " --command -- argocd admin redis-initial-password")
	k.await("get secret argocd-redis -o jsonpath={.data}", `"auth"`)
}
