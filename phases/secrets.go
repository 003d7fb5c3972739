package phases

import "example.com/installer/manifests"

var secrets = phase{
	name:  manifests.PhaseSecrets,
	short: "Store certificates and Secrets",
	long: `Stores certificates, generated Secrets and given ones.
What the cluster holds already is reused.`,
	scope:   each,
	each:    applyAndAwait,
	objects: true,
	undo:    each,
}
