// Package state is the folder through which a cluster's processes find each other.
package state

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Files in the folder that more than one process uses.
const (
	AuditLog         = "log/audit.log"
	AuditPolicy      = "audit.yaml"
	Images           = "images"
	RegistryProgram  = "registry"
	SystemKubeconfig = "system.kubeconfig" // system:masters, not audited
	settingsFile     = "cluster.json"
)

// Names that both backends configure.
const (
	RegistryHost    = "installer.test"
	RegistryAddress = "127.0.0.1:5000" // in the node's network
	PauseImage      = RegistryHost + "/pause:1"
)

// Backend is a way to run a cluster.
type Backend string

// The backends.
const (
	Kind Backend = "kind"
	Node Backend = "node"
)

// State describes one cluster.
type State struct {
	Dir              string `json:"-"`
	Backend          Backend
	ControlPlaneOnly bool
}

// Load reads what Save wrote.
func Load(dir string) (State, error) {
	s := State{Dir: dir}
	data, err := os.ReadFile(s.Path(settingsFile))
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	return s, err
}

// Save writes the settings into the folder.
func (s State) Save() error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return os.WriteFile(s.Path(settingsFile), data, 0o600)
}

// Path names a file in the folder.
func (s State) Path(name ...string) string {
	return filepath.Join(s.Dir, filepath.Join(name...))
}

// Name tells this cluster's cgroups and containers from those of others.
func (s State) Name() string {
	sum := sha256.Sum256([]byte(s.Dir))
	return fmt.Sprintf("installer-%x", sum[:5])
}

// LogTails returns the last lines of every component's log.
func (s State) LogTails() string {
	var out strings.Builder
	files, _ := filepath.Glob(s.Path("log", "*.out"))
	for _, file := range files {
		if data, err := os.ReadFile(file); err == nil && len(data) > 0 {
			lines := strings.Split(strings.TrimSpace(string(data)), "\n")
			fmt.Fprintf(&out, "--- %s\n%s\n", filepath.Base(file), strings.Join(lines[max(0, len(lines)-6):], "\n"))
		}
	}
	return out.String()
}
