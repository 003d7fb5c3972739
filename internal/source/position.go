// Package source turns files into YAML trees, and says where in them a problem lies.
package source

import (
	"fmt"
	"strconv"
)

// Position is a place in the input. Line is 0 where only the file is known.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Errorf returns an *Error at this position.
func (p Position) Errorf(format string, args ...any) error {
	return &Error{Position: p, Err: fmt.Errorf(format, args...)}
}

// Error is a fault in the input.
type Error struct {
	Position Position
	Err      error
}

func (e *Error) Error() string {
	if e.Position.File == "" {
		return e.Err.Error()
	}
	return e.Position.String() + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }
