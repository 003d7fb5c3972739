package outcome

import (
	"context"
	"errors"
	"strings"

	"example.com/installer/internal/source"
	"example.com/installer/manifests"
	"example.com/installer/waiter"
)

// Problem is one thing that went wrong.
type Problem struct {
	Step
	Message string        `json:"message"`
	Object  *manifests.ID `json:"object,omitempty"`
	File    string        `json:"file,omitempty"`
	Line    int           `json:"line,omitempty"`
	Causes  []string      `json:"causes,omitempty"`
	Log     []string      `json:"log,omitempty"`
	Hint    string        `json:"hint,omitempty"`
}

// Refusal is an error that stopped a run before it changed anything: bad usage, bad input, or a rule that forbids it.
type Refusal struct{ Err error }

func (r *Refusal) Error() string { return r.Err.Error() }
func (r *Refusal) Unwrap() error { return r.Err }

// Refuse joins the reasons into a *Refusal, or returns nil if there are none.
func Refuse(reasons ...error) error {
	if err := errors.Join(reasons...); err != nil {
		return &Refusal{Err: err}
	}
	return nil
}

// Context adds to an error where it happened, and what to do about it. Its message stays the same.
type Context struct {
	Err    error
	Step   Step
	Object *manifests.ID
	Hint   string
}

func (c *Context) Error() string { return c.Err.Error() }
func (c *Context) Unwrap() error { return c.Err }

// StatusOf returns the status of a run that ended with an error.
func StatusOf(err error) Status {
	_, refused := errors.AsType[*Refusal](err)
	switch {
	case err == nil:
		return Succeeded
	case errors.Is(err, ErrInterrupted):
		return Interrupted
	case refused:
		return Refused
	}
	return Failed
}

// ErrInterrupted is the cause with which a run's context ends when the user stops it.
var ErrInterrupted = errors.New("interrupted")

// Problems takes an error apart into the problems that it joins.
func Problems(err error) []Problem { return Problem{}.expand(err) }

//nolint:errorlint // it walks the tree of errors level by level
func (p Problem) expand(err error) []Problem {
	switch err := err.(type) {
	case nil:
		return nil
	case *Refusal:
		return p.expand(err.Err)
	case *Context:
		if err.Step != (Step{}) && p.Step == (Step{}) {
			p.Step = err.Step
		}
		if err.Object != nil {
			p.Object = err.Object
		}
		if err.Hint != "" {
			p.Hint = err.Hint
		}
		return p.expand(err.Err)
	case *source.Error:
		p.File, p.Line = err.Position.File, err.Position.Line
		return p.expand(err.Err)
	case *waiter.Error:
		if len(err.Pending) > 0 {
			return p.expandGate(err)
		}
	case interface{ Unwrap() []error }:
		var problems []Problem
		for _, part := range err.Unwrap() {
			problems = append(problems, p.expand(part)...)
		}
		return problems
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, ErrInterrupted) {
		return nil // the echo of another problem, or of the status
	}
	lines := strings.Split(strings.TrimSpace(err.Error()), "\n")
	p.Message, p.Causes = lines[0], lines[1:]
	return []Problem{p}
}

func (p Problem) expandGate(err *waiter.Error) []Problem {
	problems := make([]Problem, len(err.Pending))
	for i, pending := range err.Pending {
		problems[i] = Problem{Step: p.Step, Message: err.Headline(pending), Causes: pending.Causes, Log: pending.Log}
		if pending.Object.Name != "" {
			problems[i].Object = &pending.Object
		}
	}
	problems[len(problems)-1].Hint = p.Hint
	return problems
}
