// Package bench compares the installer with kubectl on the same work.
package bench

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/installer/test/cluster"
)

// BenchmarkMany2000 installs 2040 objects and then applies them again, with each tool on a new cluster.
func BenchmarkMany2000(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "installer")
	timed(b, exec.CommandContext(b.Context(), "go", "build", "-o", binary, "../../cmd/installer"))
	w := many(b, 2000)

	var installer, kubectl times
	for b.Loop() {
		installer.add(b, func(c *cluster.Cluster) time.Duration {
			return timed(b, exec.CommandContext(b.Context(), binary, "init", "--kubeconfig", c.Kubeconfig, "--name", "many", "-f", w.dir))
		})
		kubectl.add(b, func(c *cluster.Cluster) time.Duration {
			return timed(b, c.Kubectl("apply", "--server-side", "-f", w.foundations)) + timed(b, c.Kubectl("apply", "--server-side", "-f", w.objects))
		})
	}
	b.ReportMetric(0, "ns/op") // it would be mostly the starting of clusters
	b.ReportMetric(installer.first.Seconds()/float64(b.N), "installer-s")
	b.ReportMetric(kubectl.first.Seconds()/float64(b.N), "kubectl-s")
	b.ReportMetric(kubectl.first.Seconds()/installer.first.Seconds(), "ratio")
	b.ReportMetric(installer.again.Seconds()/float64(b.N), "installer-again-s")
	b.ReportMetric(kubectl.again.Seconds()/float64(b.N), "kubectl-again-s")
	b.ReportMetric(kubectl.again.Seconds()/installer.again.Seconds(), "ratio-again")
}

type times struct{ first, again time.Duration }

func (t *times) add(b *testing.B, install func(*cluster.Cluster) time.Duration) {
	b.Helper()
	c, err := cluster.Start(b.Context(), cluster.Options{ControlPlaneOnly: true})
	require.NoError(b, err)
	defer func() { require.NoError(b, c.Stop()) }()
	t.first += install(c)
	t.again += install(c)
}

func timed(b *testing.B, command *exec.Cmd) time.Duration {
	b.Helper()
	start := time.Now()
	output, err := command.CombinedOutput()
	require.NoError(b, err, "%s", output)
	return time.Since(start)
}
