package phases

import "example.com/installer/manifests"

var crds = phase{
	name:    manifests.PhaseCRDs,
	short:   "Apply CustomResourceDefinitions",
	long:    `Applies CustomResourceDefinitions, and waits until they are Established and served.`,
	scope:   each,
	each:    applyAndAwait,
	objects: true,
	undo:    after, // any component may have objects of a CRD
}
