package removal

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/objects"
	"example.com/installer/internal/plan"
)

// unblock deals with a request that failed because one of our own webhooks is down, as in a broken installation it
// may well be. If this run deletes that webhook anyway, it does so now, and reports that the request is worth repeating.
func (r *Run) unblock(ctx context.Context, failure error) bool {
	var configurations []plan.Action
	r.actions(func(action *plan.Action) bool {
		if kinds.IsWebhookConfiguration(action.GroupKind()) && action.Verb == plan.Delete &&
			slices.ContainsFunc(objects.Backends(action.Live), func(backend objects.Backend) bool {
				return strings.Contains(failure.Error(), fmt.Sprintf("failed calling webhook %q", backend.Webhook))
			}) {
			configurations = append(configurations, *action) // a copy: its own step still has to settle it
		}
		return false
	})
	deleted := false
	for _, configuration := range configurations {
		if _, err := r.delete(ctx, &configuration); err == nil && configuration.Verb == plan.Delete {
			r.Journal.Warnf("%s was removed early, since its backend does not answer", configuration.ID)
			deleted = true
		}
	}
	return deleted
}
