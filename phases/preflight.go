package phases

import (
	"example.com/installer/internal/work"
	"example.com/installer/manifests"
)

var preflight = phase{
	name:  manifests.PhasePreflight,
	short: "Check the cluster, the input and permissions, and write nothing",
	long: `Checks the cluster's version, that every kind and namespace exists or is in the input,
that every field is known, and that the user may do all that the run would.
Reports all problems together.`,
	scope: check,
	once:  work.Installation.Preflight,
}
