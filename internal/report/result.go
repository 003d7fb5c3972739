package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/installer/internal/outcome"
	"example.com/installer/internal/plan"
)

var verbs = []plan.Verb{
	plan.Create, plan.Update, plan.Replace, plan.Adopt, plan.Delete, plan.Withdraw, plan.Orphan, plan.Keep, plan.Forget, plan.Unchanged,
}

var pastTense = map[plan.Verb]string{
	plan.Create: "created", plan.Update: "updated", plan.Replace: "replaced", plan.Adopt: "adopted", plan.Unchanged: "unchanged",
	plan.Delete: "deleted", plan.Withdraw: "withdrawn from", plan.Orphan: "orphaned", plan.Keep: "kept", plan.Forget: "forgotten",
}

var futureTense = map[plan.Verb]string{
	plan.Create: "to create", plan.Update: "to update", plan.Replace: "to replace", plan.Adopt: "to adopt", plan.Unchanged: "unchanged",
	plan.Delete: "to delete", plan.Withdraw: "to withdraw from", plan.Orphan: "to orphan", plan.Keep: "to keep", plan.Forget: "to forget",
}

// Result prints how an init or a deinit ended, or would.
func (p *Printer) Result(result *outcome.Result) {
	p.finish(result, func(result *outcome.Result) {
		if result.DryRun {
			p.out.lines(p.actionLines(p.out, result.Objects))
		} else {
			p.out.lines(p.notable(result))
		}
		if result.Status == outcome.Succeeded {
			p.out.printf("%s\n", p.summary(result))
		}
	})
}

// Failure prints why a command has nothing else to show.
func (p *Printer) Failure(result *outcome.Result) { p.finish(result, func(*outcome.Result) {}) }

// finish prints a result as JSON or through text, and in either case its failure.
func (p *Printer) finish(result *outcome.Result, text func(*outcome.Result)) {
	p.stopProgress()
	result = p.safeResult(*result)
	if p.JSON {
		p.json(result)
	} else {
		text(result)
	}
	if result.Status != outcome.Succeeded {
		p.err.lines(p.failure(result))
	}
}

// Question prints what a deinit is about to do, and asks.
func (p *Printer) Question(name string, changes []outcome.Change) {
	counts := map[plan.Verb]int{}
	for _, change := range changes {
		counts[change.Action]++
	}
	p.err.lines(p.actionLines(p.err, p.safeChanges(changes)))
	p.err.printf("Remove %s (%s)? [y/N] ", name, tally(counts, futureTense))
}

func (p *Printer) actionLines(s stream, changes []outcome.Change) []string {
	var lines []string
	for _, change := range changes {
		if change.Action != plan.Unchanged || p.Verbose {
			lines = append(lines, changeLines(s, change, fmt.Sprintf("%-8s", change.Action))...)
		}
	}
	return lines
}

// notable lists the changes that a count does not say enough about.
func (p *Printer) notable(result *outcome.Result) []string {
	changes := slices.DeleteFunc(slices.Clone(result.Objects), func(change outcome.Change) bool {
		routine := change.Action == plan.Create || change.Action == plan.Forget || result.Command == "deinit"
		return change.Action == plan.Unchanged || routine && change.Reason == ""
	})
	slices.SortStableFunc(changes, func(a, b outcome.Change) int {
		if a.Action != b.Action {
			return slices.Index(verbs, a.Action) - slices.Index(verbs, b.Action)
		}
		return a.Compare(b.ID)
	})
	var lines []string
	for _, change := range changes {
		lines = append(lines, changeLines(p.out, change, pastTense[change.Action])...)
	}
	return lines
}

func changeLines(s stream, change outcome.Change, verb string) []string {
	line := s.paint(styleOf(change.Action), verb) + " " + change.ID.String()
	if change.Reason != "" {
		line += s.paint(faint, " ("+strings.ReplaceAll(change.Reason, "\n", " ")+")")
	}
	lines := []string{line}
	for _, conflict := range change.Overridden {
		lines = append(lines, fmt.Sprintf("    overrides %s, set by %s", conflict.Field, conflict.Manager))
	}
	if len(change.Overridden) > 0 && change.Action != plan.Adopt {
		lines = append(lines, s.paint(faint, "    an `ignore` override leaves a field to others"))
	}
	return lines
}

func styleOf(verb plan.Verb) style {
	switch verb {
	case plan.Create:
		return green
	case plan.Delete, plan.Replace:
		return red
	case plan.Keep, plan.Forget, plan.Unchanged:
		return cyan
	}
	return yellow
}

func (p *Printer) summary(result *outcome.Result) string {
	subject := strings.TrimSpace(result.Name + " " + result.Version)
	if result.DryRun {
		return fmt.Sprintf("%s: %s (dry run, nothing was changed)", subject, orNothing(tally(result.Summary, futureTense)))
	}
	elapsed := duration(time.Duration(result.Seconds * float64(time.Second)))
	return fmt.Sprintf("%s %s: %s %s", p.out.paint(green, "✓"), subject, orNothing(tally(result.Summary, pastTense)), p.out.paint(faint, "("+elapsed+")"))
}

func orNothing(text string) string {
	if text == "" {
		return "nothing to do"
	}
	return text
}

func tally(counts map[plan.Verb]int, words map[plan.Verb]string) string {
	var parts []string
	for _, verb := range verbs {
		if counts[verb] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[verb], words[verb]))
		}
	}
	return strings.Join(parts, ", ")
}
