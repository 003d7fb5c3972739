package waiter

import (
	"context"
	"fmt"

	"example.com/installer/manifests"
)

// verdict is what a gate makes of the cluster at one moment.
type verdict struct {
	ready   bool
	failed  bool // it cannot recover
	summary string
	causes  []string
	// explain, if set, looks for further causes. It costs requests, so it is run seldom.
	explain explainer
}

type explainer func(context.Context, *diagnosis)

func passed() verdict { return verdict{ready: true} }

func waiting(format string, args ...any) verdict {
	return verdict{summary: fmt.Sprintf(format, args...)}
}

func failure(format string, args ...any) verdict {
	return verdict{failed: true, summary: fmt.Sprintf(format, args...)}
}

// because adds a cause, unless it is empty.
func (v verdict) because(cause string) verdict {
	if cause != "" {
		v.causes = append(v.causes[:len(v.causes):len(v.causes)], cause)
	}
	return v
}

func (v verdict) explainedBy(explain explainer) verdict {
	v.explain = explain
	return v
}

func (v verdict) pending(id manifests.ID) Pending {
	pending := Pending{Object: id, Summary: oneLine(v.summary), Failed: v.failed}
	for _, cause := range v.causes {
		pending.Causes = append(pending.Causes, oneLine(cause))
	}
	return pending
}
