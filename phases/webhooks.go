package phases

import "example.com/installer/manifests"

var webhooks = phase{
	name:  manifests.PhaseWebhooks,
	short: "Register webhooks and admission policies",
	long: `Registers webhook configurations and admission policies. A new fail-closed webhook whose
backend has still to start is registered open, and closed by the admission phase.`,
	scope:   each,
	each:    applyAndAwait,
	objects: true,
	undo:    never, // the admission phase removes them, before their backends go
}
