package source

import (
	"bytes"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"
)

// maxSearchBytes is the largest document worth parsing a dozen more times for an exact line.
const maxSearchBytes = 2 << 20

var libraryError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

// syntaxError gives an error of the YAML library its true line, and a likely cause.
func (s section) syntaxError(err error) error {
	match := libraryError.FindStringSubmatch(err.Error())
	reported, _ := strconv.Atoi(match[1])
	number, problem := max(reported, 1), match[2]
	if strings.HasPrefix(problem, "exceeded max depth") {
		return tooDeep(s.line(number))
	}
	var line []byte
	if len(s.text) <= maxSearchBytes {
		number, line = s.brokenLine()
	}
	if strings.HasPrefix(problem, "unknown anchor") { // It quotes the name, which may be an unquoted password.
		return s.line(number).Errorf("an alias has no anchor in this document; quote a value that starts with *")
	}
	return s.line(number).Errorf("invalid YAML: %s%s", problem, likelyCause(s.text, line, problem))
}

// brokenLine finds the first line with which the text fails as the whole does. The library names the line where
// the enclosing block starts, or none.
func (s section) brokenLine() (number int, line []byte) {
	ends := []int{0}
	for line := range bytes.Lines(s.text) {
		ends = append(ends, ends[len(ends)-1]+len(line))
	}
	whole := failure(s.text)
	number = 1 + sort.Search(len(ends)-2, func(i int) bool { return failure(s.text[:ends[i+1]]) == whole })
	return number, s.text[ends[number-1]:ends[number]]
}

func failure(text []byte) string {
	// The library takes a block on the first line for none, and then names a line that moves with the cut.
	if _, err := parseYAML(io.MultiReader(strings.NewReader("\n"), bytes.NewReader(text))); err != nil {
		return err.Error()
	}
	return ""
}

const templateHint = "{{ }} belongs in a template or a chart, or else in quotes"

func likelyCause(text, line []byte, problem string) string {
	switch {
	case bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")):
		return "; indent with spaces, not tabs"
	case bytes.HasPrefix(line, []byte("<<<<<<<")):
		return "; the file has an unresolved merge conflict"
	case bytes.HasPrefix(line, []byte("```")):
		return "; remove the Markdown fence"
	case bytes.Contains(line, []byte("{{")):
		return "; " + templateHint
	case bytes.Contains(text, []byte(":\u00a0")), bytes.Contains(text, []byte("\n\u00a0")):
		return "; the document has no-break spaces where YAML needs plain ones"
	case bytes.HasPrefix(text, []byte("//")), bytes.HasPrefix(bytes.TrimSpace(line), []byte("//")):
		return "; comments start with #"
	case problem == "found unexpected end of stream":
		return "; a quote is not closed"
	case problem == "did not find expected key", strings.HasPrefix(problem, "mapping values are not allowed"):
		return "; check the indentation, and quote a value that has \": \" in it"
	}
	return ""
}
