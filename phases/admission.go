package phases

import (
	"context"

	"example.com/installer/internal/work"
	"example.com/installer/manifests"
)

var admission = phase{
	name:  manifests.PhaseAdmission,
	short: "Wait for webhook backends, and close the webhooks",
	long: `Waits until each webhook's Service has a ready endpoint and a CA that verifies it, closes
the webhooks that were registered open, and applies the workloads that they match.`,
	scope:   each,
	each:    admit,
	objects: true,
	undo:    each,
}

func admit(ctx context.Context, component work.Component) error {
	if err := component.Admit(ctx); err != nil {
		return err
	}
	return applyAndAwait(ctx, component)
}
