// Package report is the only one that prints: progress to standard error, results to standard output.
// All that it prints has passed the masker.
package report

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// Color says when to use colours.
type Color string

// The choices of --color.
const (
	Auto   Color = "auto"
	Always Color = "always"
	Never  Color = "never"
)

type style string

const (
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
	faint  style = "2"
	bold   style = "1"
)

// stream is standard output or standard error.
type stream struct {
	writer io.Writer
	// terminal is nil unless lines can be redrawn.
	terminal *os.File
	colored  bool
}

// watched remembers the first write that failed.
type watched struct {
	io.Writer
	err error
}

func (w *watched) Write(data []byte) (int, error) {
	n, err := w.Writer.Write(data)
	if w.err == nil {
		w.err = err
	}
	return n, err
}

func newStream(writer io.Writer, color Color) stream {
	s := stream{writer: &watched{Writer: writer}}
	if file, ok := writer.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		s.terminal = file
	}
	s.colored = color == Always || color != Never && s.terminal != nil && os.Getenv("NO_COLOR") == ""
	return s
}

func (s stream) paint(style style, text string) string {
	if !s.colored || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

func (s stream) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(s.writer, format, args...) // a closed stream must not stop a run halfway
}

func (s stream) lines(lines []string) {
	if len(lines) > 0 {
		s.printf("%s\n", strings.Join(lines, "\n"))
	}
}

// printable drops the control characters with which text from a cluster could redraw the screen.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
