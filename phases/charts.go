package phases

import "example.com/installer/manifests"

var charts = phase{
	name:  manifests.PhaseCharts,
	short: "Install a Helm release (this version accepts none)",
	long:  `Has nothing to do, since this version accepts no chart.`,
	scope: each,
}
