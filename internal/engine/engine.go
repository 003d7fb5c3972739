// Package engine runs the commands: it reads the input, holds the lock, keeps the record, and schedules components.
// It returns events and results, and prints nothing.
package engine

import (
	"io"
	"time"

	"k8s.io/client-go/rest"

	"example.com/installer/internal/config"
	"example.com/installer/internal/outcome"
	"example.com/installer/internal/redact"
	"example.com/installer/phases"
)

// Engine runs one command.
type Engine struct {
	Source  Source
	Cluster Cluster
	Journal *outcome.Journal
	// Masker is told of every secret value that the run comes across.
	Masker *redact.Masker

	remembered bool
}

// Remembered reports whether the record now has the values that the run was given.
func (e *Engine) Remembered() bool { return e.remembered }

// Source says what to install.
type Source struct {
	// Paths are one installer.yaml, or plain manifests. With none, the current folder is used.
	Paths []string
	Name  string
	Stdin io.Reader

	// Namespace is -n.
	Namespace   string
	Values      config.ValueFlags
	ReuseValues bool
	ResetValues bool
	// Components are those that the run is limited to.
	Components []string
}

// Cluster says where, and how patiently.
type Cluster struct {
	// Config returns the connection, and the namespace of the user's context.
	Config          func() (config *rest.Config, namespace string, err error)
	RecordNamespace string
	// Timeout bounds a gate, and Patience the wait for an API server that is not there at the start.
	Timeout     time.Duration
	Patience    time.Duration
	Retries     int
	Concurrency int
}

// InitOptions tune an install.
type InitOptions struct {
	Phases         phases.Selection
	NoWait         bool
	NoPrune        bool
	Adopt          bool
	Reapply        bool
	AllowDowngrade bool
}
