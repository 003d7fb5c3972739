package kubeclient

import (
	"context"
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// lostVersion returns the API version that an apply failed over, or "". The server cannot apply to a custom resource
// while an entry of its managedFields is in a version that the CRD has dropped.
func lostVersion(err error) string {
	if err == nil {
		return ""
	}
	_, version, _ := strings.Cut(err.Error(), "request to convert CR to an invalid group/version: ")
	return version
}

// NeedsMigration reports whether a dry run failed over what a real Apply would have mended first.
func NeedsMigration(err error) bool { return lostVersion(err) != "" }

// migrateManagers moves the entries of an object's managedFields from a lost version to that of object.
// It reports whether there were any.
func (c *Client) migrateManagers(ctx context.Context, object *unstructured.Unstructured, lost string) (moved bool, err error) {
	resource, err := c.Resource(ctx, object.GroupVersionKind())
	if err != nil {
		return false, err
	}
	err = c.Try(ctx, func(ctx context.Context) error {
		live, err := c.Get(ctx, resource, object.GetNamespace(), object.GetName())
		if live == nil {
			return err
		}
		entries := live.GetManagedFields()
		for i := range entries {
			if entries[i].APIVersion == lost {
				entries[i].APIVersion, moved = object.GetAPIVersion(), true
			}
		}
		patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"resourceVersion": live.GetResourceVersion(), "managedFields": entries}})
		if err == nil && moved {
			_, err = c.Patch(ctx, live, types.MergePatchType, patch, WriteOptions{})
		}
		return err
	})
	return moved, err
}
