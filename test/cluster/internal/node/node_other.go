//go:build !linux

package node

import (
	"context"
	"errors"

	"example.com/installer/test/cluster/internal/state"
)

// Run needs Linux, as Check reports.
func (Backend) Run(context.Context) error { return errors.ErrUnsupported }

// Remove has nothing to remove where Run cannot run.
func (Backend) Remove() error { return nil }

// Init needs Linux, as Check reports.
func Init(state.State) error { return errors.ErrUnsupported }
