package report

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"sigs.k8s.io/yaml"

	"example.com/installer/internal/changes"
	"example.com/installer/internal/outcome"
	"example.com/installer/internal/plan"
)

// Diff prints what an init would change, field by field. With no difference it prints nothing.
func (p *Printer) Diff(result *outcome.Result) {
	p.finish(result, func(result *outcome.Result) {
		counts := map[plan.Verb]int{}
		for _, change := range result.Objects {
			if !change.Differs() {
				continue
			}
			counts[change.Action]++
			lines := changeLines(p.out, change, string(change.Action))
			for _, field := range change.Fields {
				lines = append(lines, p.fieldLines(field)...)
			}
			p.out.lines(append(lines, ""))
		}
		if len(counts) > 0 && result.Status == outcome.Succeeded {
			p.out.printf("%s: %s\n", result.Name, tally(counts, futureTense))
		}
	})
}

func (p *Printer) fieldLines(field changes.Field) []string {
	before, after := textOf(field.Before), textOf(field.After)
	if field.Path == "" {
		return p.marked("  ", '+', after)
	}
	if len(before) > 1 || len(after) > 1 || isCollection(field.Before) || isCollection(field.After) {
		return append([]string{"  " + p.out.paint(yellow, "~ "+field.Path+":")}, p.lineDiff(before, after)...)
	}
	switch {
	case field.Before == nil:
		return p.marked("  ", '+', []string{field.Path + ": " + scalar(field.After)})
	case field.After == nil:
		return p.marked("  ", '-', []string{field.Path + ": " + scalar(field.Before)})
	}
	return []string{fmt.Sprintf("  %s %s → %s", p.out.paint(yellow, "~ "+field.Path+":"),
		p.out.paint(red, scalar(field.Before)), p.out.paint(green, scalar(field.After)))}
}

func (p *Printer) lineDiff(before, after []string) []string {
	const indent, context = "      ", 2
	var lines []string
	for n, hunk := range difflib.NewMatcher(before, after).GetGroupedOpCodes(context) {
		if n > 0 {
			lines = append(lines, indent+p.out.paint(faint, "…"))
		}
		for _, op := range hunk {
			if op.Tag == 'e' {
				lines = append(lines, p.marked(indent, ' ', before[op.I1:op.I2])...)
				continue
			}
			lines = append(lines, p.marked(indent, '-', before[op.I1:op.I2])...)
			lines = append(lines, p.marked(indent, '+', after[op.J1:op.J2])...)
		}
	}
	return lines
}

func (p *Printer) marked(indent string, mark rune, texts []string) []string {
	style := map[rune]style{'+': green, '-': red, ' ': faint}[mark]
	lines := make([]string, len(texts))
	for i, text := range texts {
		lines[i] = indent + p.out.paint(style, string(mark)+" "+printable(text))
	}
	return lines
}

// textOf returns the lines of a string, or of another value as YAML.
func textOf(value any) []string {
	if value == nil {
		return nil
	}
	if text, isText := value.(string); isText {
		return strings.Split(text, "\n")
	}
	encoded, _ := yaml.Marshal(value) // it came from JSON
	return strings.Split(strings.TrimSuffix(string(encoded), "\n"), "\n")
}

func isCollection(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}

// scalar quotes strings, so that "1" and 1 can be told apart.
func scalar(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON
	return strings.TrimSpace(text.String())
}
