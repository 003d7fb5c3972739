package report

import (
	"fmt"
	"slices"
	"strings"

	"example.com/installer/internal/outcome"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/source"
	"example.com/installer/manifests"
)

// mostProblems keeps the first problem on the screen. Refusals are worth more, since each is one run saved.
const (
	mostProblems = 10
	mostRefusals = 100
)

func (p *Printer) failure(result *outcome.Result) []string {
	shown := len(result.Errors)
	switch {
	case p.Verbose:
	case result.Status == outcome.Refused:
		shown = min(shown, mostRefusals)
	default:
		shown = min(shown, mostProblems)
	}
	var lines []string
	for _, problem := range result.Errors[:shown] {
		lines = append(lines, p.problemLines(problem)...)
	}
	if more := len(result.Errors) - shown; more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more; -v lists all", more))
	}
	if result.Status == outcome.Interrupted {
		lines = append(lines, p.err.paint(red, "✗")+" interrupted")
	}
	var skipped []string
	for _, component := range result.Components {
		if component.Status == outcome.Skipped && result.Command == "deinit" {
			skipped = append(skipped, fmt.Sprintf("%s (goes after %s)", component.Name, component.BlockedBy))
		} else if component.Status == outcome.Skipped {
			skipped = append(skipped, fmt.Sprintf("%s (needs %s)", component.Name, component.BlockedBy))
		}
	}
	if slices.Sort(skipped); len(skipped) > 0 {
		lines = append(lines, "  skipped: "+strings.Join(skipped, ", "))
	}
	return append(lines, advice(result)...)
}

func (p *Printer) problemLines(problem outcome.Problem) []string {
	where := prefix(problem.Step)
	if problem.File != "" {
		where += source.Position{File: problem.File, Line: problem.Line}.String() + ": "
	}
	lines := []string{p.err.paint(red, "✗") + " " + p.err.paint(bold, where) + problem.Message}
	lines = append(lines, detailLines(p.err, "    ", problem.Causes, problem.Log)...)
	if problem.Hint != "" {
		lines = append(lines, "    "+p.err.paint(faint, problem.Hint))
	}
	return lines
}

func detailLines(s stream, indent string, causes, log []string) []string {
	var lines []string
	for _, cause := range causes {
		lines = append(lines, indent+cause)
	}
	for _, line := range log {
		lines = append(lines, indent+s.paint(faint, "│")+" "+line)
	}
	return lines
}

func advice(result *outcome.Result) []string {
	switch {
	case result.Resume == "":
		return nil
	case result.Status == outcome.Refused:
		return []string{"  nothing was changed"}
	case result.Command == "init" && result.Summary[plan.Delete]+result.Summary[plan.Replace] == 0 && !slices.ContainsFunc(result.Errors, isPrune):
		return []string{"  nothing was removed; to go on: " + result.Resume}
	}
	return []string{"  to go on: " + result.Resume}
}

func isPrune(problem outcome.Problem) bool { return problem.Phase == manifests.PhasePrune }
