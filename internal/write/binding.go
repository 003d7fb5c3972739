package write

import (
	"context"
	"fmt"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/kubeclient"
	"example.com/installer/manifests"
)

// roleRetries gives the server about two seconds to learn of a role that was just written.
const roleRetries = 6

// RoleOf returns the role that a binding grants.
func RoleOf(binding *unstructured.Unstructured) manifests.ID {
	ref, _, _ := unstructured.NestedStringMap(binding.Object, "roleRef")
	role := manifests.ID{Group: rbacv1.GroupName, Kind: ref["kind"], Name: ref["name"]}
	if role.Kind == "Role" {
		role.Namespace = binding.GetNamespace()
	}
	return role
}

// bind writes a binding. The server checks it against a cached role, and blames the binding if there is none.
func (j *job) bind(ctx context.Context) error {
	lacksRole := func(err error) bool {
		return apierrors.IsNotFound(err) && !strings.HasPrefix(err.Error(), "namespaces ")
	}
	err := kubeclient.TryRunCommand(ctx, kubeclient.Retry{Retries: roleRetries, Also: func(err error) bool {
		return lacksRole(err) || apierrors.IsForbidden(err) && strings.Contains(err.Error(), "attempting to grant")
	}}, j.run)
	if lacksRole(err) {
		return fmt.Errorf("its %s does not exist", RoleOf(j.object))
	}
	return err
}
