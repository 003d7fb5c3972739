package source

import (
	"bytes"
	"iter"
)

// section is the text between two document markers. Like kubectl, we split first and parse each part alone:
// JSON may then follow YAML, one broken document does not hide the next, and they parse in parallel.
type section struct {
	start Position
	text  []byte
}

// line returns the position of a line of the section, counted from 1.
func (s section) line(number int) Position {
	return Position{s.start.File, s.start.Line + number - 1}
}

// sections yields the parts of text that hold more than comments.
func sections(file string, text []byte) iter.Seq[section] {
	return func(yield func(section) bool) {
		begin, offset, number := -1, 0, 0
		start := Position{File: file}
		for line := range bytes.Lines(text) {
			number++
			rest, isMarker := cutMarker(line)
			if isMarker && begin >= 0 {
				if !yield(section{start, text[begin:offset]}) {
					return
				}
				begin = -1
			}
			if begin < 0 && hasContent(rest) {
				begin, start.Line = offset+len(line)-len(rest), number
			}
			offset += len(line)
		}
		if begin >= 0 {
			yield(section{start, text[begin:]})
		}
	}
}

// cutMarker returns what follows a "---" or "..." that starts or ends a document, or else the line.
func cutMarker(line []byte) (rest []byte, found bool) {
	if !bytes.HasPrefix(line, []byte("---")) && !bytes.HasPrefix(line, []byte("...")) {
		return line, false
	}
	rest = line[3:]
	if len(rest) > 0 && bytes.IndexByte([]byte(" \t\n#"), rest[0]) < 0 {
		return line, false
	}
	return bytes.TrimLeft(rest, " \t"), true
}

func hasContent(line []byte) bool {
	trimmed := bytes.TrimSpace(line)
	return len(trimmed) > 0 && trimmed[0] != '#' && !bytes.HasPrefix(line, []byte("%YAML "))
}
