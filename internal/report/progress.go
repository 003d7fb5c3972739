package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"example.com/installer/internal/outcome"
	"example.com/installer/internal/plan"
	"example.com/installer/waiter"
)

const (
	// A wait shorter than quietFor gets no line in a log, and a longer one at most one in repeatAfter.
	quietFor    = 3 * time.Second
	repeatAfter = 10 * time.Second
)

// progress is a step under way.
type progress struct {
	total, done int
	verbs       map[plan.Verb]int
	pending     []waiter.Pending
	told        string    // the last thing said about its wait
	nextTelling time.Time // and when the next may be
	due         bool      // a timer is set for that
}

// Event shows what a run is doing.
func (p *Printer) Event(event outcome.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch event := event.(type) {
	case outcome.Planned:
		p.startBoard(event.Components)
	case outcome.Entered:
		p.progress(event.Step).total = event.Objects
	case outcome.Change:
		p.changed(event)
	case outcome.Waiting:
		p.waiting(event)
	case outcome.Left:
		p.left(event)
	case outcome.Note:
		p.note(event)
	case outcome.Retrying:
		if p.Verbose {
			p.say(p.err.paint(faint, fmt.Sprintf("  retrying in %s: %s", event.Delay.Round(time.Millisecond), p.safe(event.Err.Error()))))
		}
	}
	p.board.note(event)
}

func (p *Printer) progress(step outcome.Step) *progress {
	if p.steps[step] == nil {
		p.steps[step] = &progress{verbs: map[plan.Verb]int{}, nextTelling: time.Now().Add(quietFor)}
	}
	return p.steps[step]
}

func (p *Printer) changed(change outcome.Change) {
	step := cmp.Or(p.steps[change.Step], p.steps[outcome.Step{Phase: change.Phase}])
	if step == nil {
		return // a dry run, whose result lists it
	}
	step.done++
	step.verbs[change.Action]++
	if p.Verbose {
		p.say(fmt.Sprintf("  %s: %s %s", change.Step, change.ID, pastTense[change.Action]))
	}
}

func (p *Printer) waiting(event outcome.Waiting) {
	step := p.progress(event.Step)
	step.pending = event.Pending
	if p.board != nil || step.due {
		return
	}
	step.due = true
	time.AfterFunc(time.Until(step.nextTelling), func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		step.due = false
		if text := p.describeWait(step.pending); p.steps[event.Step] == step && text != "" && text != step.told {
			step.told, step.nextTelling = text, time.Now().Add(repeatAfter)
			p.say(p.err.paint(cyan, "…") + " " + prefix(event.Step) + text)
		}
	})
}

// describeWait names the first object that has a known cause, or else the first.
func (p *Printer) describeWait(pending []waiter.Pending) string {
	if len(pending) == 0 {
		return ""
	}
	shown := pending[0]
	for _, other := range pending {
		if len(shown.Causes) == 0 && len(other.Causes) > 0 {
			shown = other
		}
	}
	text := "waiting for " + shown.Object.String()
	if shown.Summary != "" {
		text += " (" + shown.Summary + ")"
	}
	if len(pending) > 1 {
		text += fmt.Sprintf(" and %d more", len(pending)-1)
	}
	if len(shown.Causes) > 0 {
		text += ": " + shown.Causes[0]
	}
	return strings.ReplaceAll(p.safe(text), "\n", " ")
}

func (p *Printer) left(event outcome.Left) {
	step := p.progress(event.Step)
	delete(p.steps, event.Step)
	if event.Failed {
		return // the result tells
	}
	what := tally(step.verbs, pastTense)
	if what == "" {
		what = "done"
	}
	p.say(fmt.Sprintf("%s %s%s %s", p.err.paint(green, "✓"), prefix(event.Step), what, p.err.paint(faint, "("+duration(event.Elapsed)+")")))
}

func (p *Printer) note(note outcome.Note) {
	if note.Warning {
		p.say(p.err.paint(yellow, "! ") + p.safe(note.Text))
	} else {
		p.say("  " + prefix(note.Step) + p.safe(note.Text))
	}
}

// say prints a line of progress, above the board if there is one.
func (p *Printer) say(line string) {
	if p.board != nil {
		p.board.backlog = append(p.board.backlog, line)
		return
	}
	p.err.printf("%s\n", line)
}

func prefix(step outcome.Step) string {
	if step == (outcome.Step{}) {
		return ""
	}
	return step.String() + ": "
}

func duration(elapsed time.Duration) string {
	if elapsed < time.Minute {
		return fmt.Sprintf("%.1fs", elapsed.Seconds())
	}
	return elapsed.Round(time.Second).String()
}
