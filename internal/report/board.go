package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"example.com/installer/internal/outcome"
)

const redrawEvery = 100 * time.Millisecond

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// board is the rows at the foot of a terminal: one for each component that has not ended.
type board struct {
	rows    []*row
	backlog []string // lines to print above the rows
	drawn   int      // rows on the screen
	frame   int
	stop    chan struct{}
}

type row struct {
	step  outcome.Step // with no phase while the component waits for its turn
	since time.Time
}

func (p *Printer) startBoard(components []string) {
	if p.err.terminal == nil || p.board != nil {
		return
	}
	b := &board{stop: make(chan struct{})}
	for _, name := range components {
		b.rows = append(b.rows, &row{step: outcome.Step{Component: name}})
	}
	p.board = b
	go func() {
		for {
			select {
			case <-b.stop:
				return
			case <-time.After(redrawEvery):
				p.mu.Lock()
				p.draw()
				p.mu.Unlock()
			}
		}
	}()
}

// stopProgress prints what is left, and clears the rows.
func (p *Printer) stopProgress() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.steps)
	if p.board != nil {
		close(p.board.stop)
		p.board.rows = nil
		p.draw()
		p.board = nil
	}
}

func (b *board) note(event outcome.Event) {
	if b == nil {
		return
	}
	switch event := event.(type) {
	case outcome.Entered:
		i := slices.IndexFunc(b.rows, func(r *row) bool { return r.step.Component == event.Component })
		if i < 0 {
			i, b.rows = len(b.rows), append(b.rows, nil)
		}
		b.rows[i] = &row{step: event.Step, since: time.Now()}
	case outcome.Left:
		b.remove(event.Component)
	case outcome.Component:
		b.remove(event.Name)
	}
}

func (b *board) remove(component string) {
	b.rows = slices.DeleteFunc(b.rows, func(r *row) bool { return r.step.Component == component })
}

func (p *Printer) draw() {
	b := p.board
	if b == nil {
		return
	}
	width, height, err := term.GetSize(int(p.err.terminal.Fd()))
	if err != nil || width == 0 {
		width, height = 80, 24
	}
	var rows []string
	for _, r := range b.rows {
		rows = append(rows, p.describeRow(r)...)
	}
	// A row that wraps or scrolls off could not be erased again.
	rows = rows[:min(len(rows), max(height-1, 1))]
	var screen strings.Builder
	if b.drawn > 0 {
		screen.WriteString("\r" + ansi.CursorUp(b.drawn) + ansi.EraseScreenBelow)
	}
	for _, line := range b.backlog {
		screen.WriteString(line + "\n")
	}
	for _, line := range rows {
		screen.WriteString(ansi.Truncate(line, width-1, "…") + "\n")
	}
	b.backlog, b.drawn, b.frame = nil, len(rows), b.frame+1
	p.err.printf("%s", screen.String())
}

func (p *Printer) describeRow(r *row) []string {
	step := p.steps[r.step]
	if step == nil {
		return []string{p.err.paint(faint, "· "+r.step.Component+": waiting for its turn")}
	}
	line := p.err.paint(cyan, string(spinner[p.board.frame%len(spinner)])) + " " + r.step.String()
	if step.total > 0 {
		line += fmt.Sprintf(": %d of %s", step.done, count(step.total, "object"))
	}
	lines := []string{line + " " + p.err.paint(faint, "("+duration(time.Since(r.since))+")")}
	if wait := p.describeWait(step.pending); wait != "" {
		what, cause, found := strings.Cut(wait, ": ")
		lines = append(lines, "    "+what)
		if found {
			lines = append(lines, "    "+p.err.paint(yellow, cause))
		}
	}
	return lines
}
