package waiter

import (
	"fmt"
	"strings"
	"time"

	"example.com/installer/manifests"
)

// Pending is something that a gate waits for, and why.
type Pending struct {
	Object manifests.ID `json:"object"`
	// Summary is the object's state in a few words: "0 of 2 replicas".
	Summary string `json:"summary"`
	// Failed is set if the object cannot recover.
	Failed bool `json:"failed,omitempty"`
	// Causes are the states of its pods and its warning events, one line each.
	Causes []string `json:"causes,omitempty"`
	// Log is the last lines of the container at fault, without control characters.
	Log []string `json:"log,omitempty"`
}

// Error is a gate that did not hold.
type Error struct {
	// Pending is what failed or ran out of time. Only the first few are diagnosed.
	Pending []Pending
	// After is the timeout that passed; 0 if the gate failed at once.
	After time.Duration

	deletion bool
}

// Headline says in one line what is wrong with p: "Deployment platform/api is not ready after 5m (0 of 2 replicas)".
func (e *Error) Headline(p Pending) string {
	verb, state := "is", "ready"
	if p.Object.Kind == podsKind {
		verb = "are"
	}
	if e.deletion {
		state = "gone"
	}
	line := fmt.Sprintf("%s %s not %s", p.Object, verb, state)
	switch {
	case p.Failed:
		line = p.Object.String() + " failed"
	case e.After > 0:
		line += " after " + shortDuration(e.After)
	}
	if p.Summary == "" {
		return line
	}
	return line + " (" + p.Summary + ")"
}

// Error gives the headlines, each followed by its causes and log lines.
func (e *Error) Error() string {
	var lines []string
	for _, pending := range e.Pending {
		lines = append(lines, e.Headline(pending))
		for _, cause := range pending.Causes {
			lines = append(lines, "  "+cause)
		}
		for _, line := range pending.Log {
			lines = append(lines, "  │ "+line)
		}
	}
	return strings.Join(lines, "\n")
}
