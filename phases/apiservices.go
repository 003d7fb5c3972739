package phases

import "example.com/installer/manifests"

var apiServices = phase{
	name:    manifests.PhaseAPIServices,
	short:   "Register APIServices",
	long:    `Registers APIServices, and waits until they are Available.`,
	scope:   each,
	each:    applyAndAwait,
	objects: true,
	undo:    each,
}
