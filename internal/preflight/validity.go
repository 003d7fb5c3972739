package preflight

import (
	"context"
	"errors"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/write"
	"example.com/installer/kubeclient"
	"example.com/installer/manifests"
)

// invalidity asks the server what it would find wrong with an object's values. Any other answer counts for nothing,
// since it may be due to what this run has yet to make.
func (c *Check) invalidity(ctx context.Context, action *plan.Action) error {
	if !c.isWorthAsking(action) {
		return nil
	}
	object, send := action.Object.Unstructured, c.Client.Apply
	if action.Verb != plan.Update {
		send = c.Client.Create
		// Validation is the same in any namespace, and is only reached in one that exists.
		if action.Namespace != "" && c.Live.Objects[manifests.NewID(kinds.Namespace, "", action.Namespace)] == nil {
			object = object.DeepCopy()
			object.SetNamespace(c.RecordNamespace)
		}
	}
	_, err := send(ctx, object, kubeclient.WriteOptions{Manager: plan.Manager(c.Input.Name, action.Entry), Force: true, DryRun: true, Once: true})
	var problems []error
	for _, cause := range write.Invalidities(err) {
		problems = append(problems, action.Object.Position(pathOf(cause.Field)...).Errorf("%s is not valid: %s: %s", action.ID, cause.Field, cause.Message))
	}
	return errors.Join(problems...)
}

// isWorthAsking leaves out what an update's outcome depends on, and unless thorough, the kinds that come in thousands
// and have few rules to break.
func (c *Check) isWorthAsking(action *plan.Action) bool {
	kind := action.GroupKind()
	_, builtIn := manifests.BuiltIn(kind)
	if _, err := c.Catalog.Find(action.Object.GroupVersionKind()); err != nil || action.Shared || action.Unseen ||
		action.Verb == plan.Adopt || action.Verb == plan.Update && len(action.Yield) > 0 {
		return false
	}
	if !builtIn {
		return c.Thorough && c.Input.Provider(kind) == nil
	}
	plain := kind == kinds.ConfigMap || kind == kinds.Secret || kind == kinds.ServiceAccount || kind == kinds.Namespace ||
		kind == kinds.CRD || kind.Group == rbacv1.GroupName
	return c.Thorough || !plain
}

// pathOf splits a field such as spec.ports[0].port.
func pathOf(field string) []string {
	return strings.FieldsFunc(field, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
}
