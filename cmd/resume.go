package cmd

import (
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

var (
	setKey = regexp.MustCompile(`(?:^|[^\\],)([\w.\\/\[\]-]+)=`)
	// urlSecrets matches the user of a URL, or its query.
	urlSecrets = regexp.MustCompile(`(://)[^/]*(@)|(\?).+`)
)

// resumeCommand returns the command line again, without what may be secret in it.
// If it has --set and the record has those values, the command takes all values from there.
func resumeCommand(program string, args []string, valuesRecorded bool) string {
	reuse := valuesRecorded && slices.ContainsFunc(args, func(arg string) bool { return arg == "--set" || strings.HasPrefix(arg, "--set=") })
	words := []string{program}
	for i := 0; i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		takeValue := func() {
			if !joined && i+1 < len(args) {
				i++
				value = args[i]
			}
		}
		switch {
		case reuse && (flag == "--reuse-values" || flag == "--reset-values"):
		case reuse && (flag == "--set" || flag == "--set-file" || flag == "--values"):
			takeValue()
		case flag == "--set":
			takeValue()
			var keys []string
			for _, match := range setKey.FindAllStringSubmatch(value, -1) {
				keys = append(keys, shellescape.Quote(match[1])+"=...")
			}
			words = append(words, flag, strings.Join(keys, ","))
		case flag == "--token":
			takeValue()
			words = append(words, flag, "...")
		default:
			words = append(words, shellescape.Quote(urlSecrets.ReplaceAllString(args[i], "$1$3...$2")))
		}
	}
	if reuse {
		words = append(words, "--reuse-values")
	}
	if slices.ContainsFunc(args, func(arg string) bool { return arg == "-" || arg == "-f-" || arg == "--filename=-" }) {
		words = append([]string{"...", "|"}, words...)
	}
	return strings.Join(words, " ")
}
