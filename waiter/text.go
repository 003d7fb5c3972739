package waiter

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// printable removes what could steer a terminal. Logs, events and conditions are written by others.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t' || r == '\n':
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, ansi.Strip(strings.ToValidUTF8(text, "?")))
}

func oneLine(text string) string { return strings.TrimSpace(printable(text)) }

// joined joins the parts that are not empty.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// plural reads "replica" for 1 and "replicas" otherwise.
func plural[N int | int32](n N, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}

func counted[N int | int32](n N, noun string) string {
	return fmt.Sprintf("%d %s", n, plural(n, noun))
}

// someOf reads "a, b, c and 4 more".
func someOf(names []string) string {
	const shown = 3
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// shortDuration reads "5m" where Duration.String has "5m0s".
func shortDuration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
