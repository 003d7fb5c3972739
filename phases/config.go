package phases

import "example.com/installer/manifests"

var config = phase{
	name:  manifests.PhaseConfig,
	short: "Apply ConfigMaps, Services, claims and other configuration",
	long: `Applies ConfigMaps, Services, claims and the other built-in kinds,
and custom resources whose CRD comes from elsewhere.`,
	scope:   each,
	each:    applyAndAwait,
	objects: true,
	undo:    each,
}
