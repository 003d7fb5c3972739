// Package e2e tests the built installer against a real cluster.
package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"example.com/installer/test/cluster"
)

// binary is the installer under test.
var binary string

func TestMain(m *testing.M) { os.Exit(buildAndRun(m)) }

func buildAndRun(m *testing.M) int {
	dir, err := os.MkdirTemp("", "installer-e2e-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary = filepath.Join(dir, "installer")
	if output, err := exec.Command("go", "build", "-o", binary, "../../cmd/installer").CombinedOutput(); err != nil { //nolint:noctx // no test runs yet
		fmt.Fprintf(os.Stderr, "building the installer: %v\n%s", err, output)
		return 1
	}
	return cluster.Main(m)
}
