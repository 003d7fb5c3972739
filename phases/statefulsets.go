package phases

import "example.com/installer/manifests"

var statefulSets = phase{
	name:    manifests.PhaseStatefulSets,
	short:   "Roll out StatefulSets",
	long:    `Applies StatefulSets, and waits until this generation is rolled out.`,
	scope:   each,
	each:    applyAndAwait,
	objects: true,
	undo:    each,
}
