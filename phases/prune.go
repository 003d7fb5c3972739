package phases

import (
	"example.com/installer/internal/work"
	"example.com/installer/manifests"
)

var prune = phase{
	name:  manifests.PhasePrune,
	short: "Remove what left the input",
	long: `Removes the recorded objects that are no longer in the input, and waits until they are gone.
Whatever may hold data is kept, and listed.`,
	scope: after,
	once:  work.Installation.Prune,
}
