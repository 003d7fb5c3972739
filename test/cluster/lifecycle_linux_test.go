package cluster_test

import (
	"bufio"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/installer/test/cluster"
	"example.com/installer/test/cluster/internal/state"
)

func TestARestartedAPIServerHasItsData(t *testing.T) {
	t.Parallel()
	c := cluster.ControlPlane(t)
	k := kubectl{t, c, c.Namespace(t)}
	k.run("create configmap kept")

	start := time.Now()
	require.NoError(t, c.RestartAPIServer(t.Context()))
	require.Greater(t, time.Since(start), 2*time.Second)
	k.run("get configmap kept")
}

func TestAStopLeavesNothing(t *testing.T) {
	t.Parallel()
	c := cluster.ControlPlane(t)
	require.NotEmpty(t, traces(c.Dir()))
	require.NoError(t, c.Stop())
	require.Empty(t, traces(c.Dir()))
}

func TestAKilledOwnerLeavesNothing(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "testcluster")
	out, err := exec.CommandContext(t.Context(), "go", "build", "-o", program, "./testcluster").CombinedOutput()
	require.NoError(t, err, string(out))

	owner := exec.CommandContext(t.Context(), program, "run", "--", "sh", "-c", "echo $"+cluster.DirVariable+"; exec sleep 600")
	owner.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	owner.Cancel = func() error { return syscall.Kill(-owner.Process.Pid, syscall.SIGKILL) }
	owner.Stderr = os.Stderr
	stdout, err := owner.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, owner.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	c, err := cluster.Open(strings.TrimSpace(line))
	require.NoError(t, err)
	k := kubectl{t, c, "default"}
	k.run("run web --image=" + cluster.AppImage)
	k.await("get pod web -o jsonpath={.status.phase}", "Running")

	require.NoError(t, owner.Cancel())
	require.Error(t, owner.Wait())
	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.Empty(t, traces(c.Dir())) }, patience, 200*time.Millisecond)
}

func TestTheNextStartClearsAwayAClusterWhoseKeeperWasKilled(t *testing.T) {
	t.Parallel()
	c, err := cluster.Start(t.Context(), cluster.Options{ControlPlaneOnly: true})
	require.NoError(t, err)
	lock, err := os.ReadFile(filepath.Join(c.Dir(), "keeper.lock"))
	require.NoError(t, err)
	pid, err := strconv.Atoi(string(lock))
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	require.ErrorContains(t, c.Stop(), "killed")

	cluster.ControlPlane(t)
	require.Empty(t, traces(c.Dir()))
}

func TestRemoveSparesAFolderThatIsNoCluster(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, cluster.Remove(dir))
	_, err := cluster.Start(t.Context(), cluster.Options{Dir: dir, ControlPlaneOnly: true})
	require.ErrorIs(t, err, fs.ErrExist)
	require.DirExists(t, dir)
}

// traces lists the folder, processes and cgroups of the cluster in dir.
func traces(dir string) []string {
	found, _ := filepath.Glob(dir)
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		command, _ := os.ReadFile(process + "/cmdline")
		folder, _ := os.Readlink(process + "/cwd")
		if strings.Contains(string(command)+folder, dir) {
			found = append(found, process)
		}
	}
	name := state.State{Dir: dir}.Name()
	_ = filepath.WalkDir("/sys/fs/cgroup", func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Base(path) == name {
			found = append(found, path)
		}
		return nil
	})
	return found
}
