package cmd

import (
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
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
			key, _, _ := strings.Cut(value, "=")
			words = append(words, flag, shellescape.Quote(key)+"=...")
		case flag == "--token":
			takeValue()
			words = append(words, flag, "...")
		default:
			words = append(words, shellescape.Quote(args[i]))
		}
	}
	if reuse {
		words = append(words, "--reuse-values")
	}
	return strings.Join(words, " ")
}
