package objects

import (
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/manifests"
)

// RoleOf returns the role that a binding grants.
func RoleOf(binding *unstructured.Unstructured) manifests.ID {
	role := manifests.ID{
		Group: rbacv1.GroupName, Kind: at[string](binding.Object, "roleRef", "kind"), Name: at[string](binding.Object, "roleRef", "name"),
	}
	if role.Kind == "Role" {
		role.Namespace = binding.GetNamespace()
	}
	return role
}
