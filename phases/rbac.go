package phases

import "example.com/installer/manifests"

var rbac = phase{
	name:    manifests.PhaseRBAC,
	short:   "Apply ServiceAccounts, roles and bindings",
	long:    `Applies ServiceAccounts, Roles, ClusterRoles and their bindings.`,
	scope:   each,
	each:    applyAndAwait,
	objects: true,
	undo:    each,
}
