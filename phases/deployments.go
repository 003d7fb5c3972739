package phases

import "example.com/installer/manifests"

var deployments = phase{
	name:  manifests.PhaseDeployments,
	short: "Roll out Deployments, DaemonSets, Jobs, CronJobs and Pods",
	long: `Applies Deployments, DaemonSets, Jobs, CronJobs and Pods,
and waits until they are rolled out and the Jobs are complete.`,
	scope:   each,
	each:    applyAndAwait,
	objects: true,
	undo:    each,
}
