package phases

import (
	"fmt"
	"slices"
	"strings"

	"example.com/installer/manifests"
)

// Selection is the phases that a user chose. Its zero value has them all.
type Selection struct {
	// Only is the one phase of `init phase`.
	Only manifests.Phase
	// Skip is --skip-phases.
	Skip []string
}

// Includes reports whether a phase is to run.
func (s Selection) Includes(name manifests.Phase) bool {
	return (s.Only == "" || s.Only == name) && !s.Skips(name)
}

// Skips reports whether a phase was left out by name.
func (s Selection) Skips(name manifests.Phase) bool { return slices.Contains(s.Skip, string(name)) }

// Whole reports whether every phase that installs something is to run.
func (s Selection) Whole() bool {
	return !slices.ContainsFunc(table, func(p phase) bool { return p.scope != check && p.scope != after && !s.Includes(p.name) })
}

// Validate finds a name that is no phase. The workflow would only do so when it is too late to refuse.
func (s Selection) Validate() error {
	for _, name := range s.Skip {
		if !slices.Contains(names(), name) {
			return fmt.Errorf("--skip-phases: %q is no phase; they are %s", name, strings.Join(names(), ", "))
		}
	}
	return nil
}

func names() []string {
	all := make([]string, len(table))
	for i, phase := range table {
		all[i] = string(phase.name)
	}
	return all
}
