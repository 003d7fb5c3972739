package report

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"
	"syscall"

	"example.com/installer/internal/changes"
	"example.com/installer/internal/outcome"
	"example.com/installer/internal/redact"
)

// Options are the user's choices about output.
type Options struct {
	JSON    bool
	Verbose bool
	Color   Color
}

// Printer prints for one command. It is safe for concurrent use.
type Printer struct {
	Options
	out, err stream
	masker   *redact.Masker

	mu    sync.Mutex
	steps map[outcome.Step]*progress
	board *board // nil unless rows are being redrawn
}

// New returns a printer for the two streams.
func New(stdout, stderr io.Writer, masker *redact.Masker, options Options) *Printer {
	return &Printer{
		Options: options, out: newStream(stdout, options.Color), err: newStream(stderr, options.Color),
		masker: masker, steps: map[outcome.Step]*progress{},
	}
}

// Undelivered returns why the result could not be written, unless its reader has merely lost interest. p may be nil.
func (p *Printer) Undelivered() error {
	if p == nil {
		return nil
	}
	if out, ok := p.out.writer.(*watched); ok && !errors.Is(out.err, syscall.EPIPE) {
		return out.err
	}
	return nil
}

// safe returns text that may come from the input or the cluster as it can be shown.
func (p *Printer) safe(text string) string { return printable(p.masker.Mask(text)) }

func (p *Printer) safeAll(texts []string) []string {
	texts = slices.Clone(texts)
	for i, text := range texts {
		texts[i] = p.safe(text)
	}
	return texts
}

func (p *Printer) safeChanges(all []outcome.Change) []outcome.Change {
	all = slices.Clone(all)
	for i := range all {
		change := &all[i]
		change.Reason, change.Fields, change.Overridden = p.safe(change.Reason), slices.Clone(change.Fields), slices.Clone(change.Overridden)
		for n, field := range change.Fields {
			change.Fields[n] = changes.Field{
				Path: p.safe(field.Path), Before: changes.MapStrings(field.Before, p.masker.Mask), After: changes.MapStrings(field.After, p.masker.Mask),
			}
		}
		for n, conflict := range change.Overridden {
			change.Overridden[n].Manager, change.Overridden[n].Field = printable(conflict.Manager), p.safe(conflict.Field)
		}
	}
	return all
}

func (p *Printer) safeResult(result outcome.Result) *outcome.Result {
	result.Objects, result.Warnings, result.Errors = p.safeChanges(result.Objects), p.safeAll(result.Warnings), slices.Clone(result.Errors)
	for i := range result.Errors {
		problem := &result.Errors[i]
		problem.Message, problem.Causes, problem.Log = p.safe(problem.Message), p.safeAll(problem.Causes), p.safeAll(problem.Log)
	}
	return &result
}

func (p *Printer) json(value any) {
	encoder := json.NewEncoder(p.out.writer)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // as for printf
}
