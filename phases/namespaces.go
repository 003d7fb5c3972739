package phases

import "example.com/installer/manifests"

var namespaces = phase{
	name:  manifests.PhaseNamespaces,
	short: "Create namespaces",
	long: `Creates the namespaces that do not exist, and waits until they are Active.
One that exists is used, and never owned.`,
	scope:   each,
	each:    applyAndAwait,
	objects: true,
	undo:    after, // any component may have objects in a namespace
}
