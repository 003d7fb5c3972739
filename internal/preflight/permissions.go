package preflight

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/objects"
	"example.com/installer/internal/parallel"
	"example.com/installer/internal/plan"
)

// place is a resource in a namespace, or in none.
type place struct {
	resource  schema.GroupResource
	namespace string
}

type permission struct {
	place
	verb string
}

// permissions holds, for each, the names of the objects that it is needed for; "" stands for all.
type permissions map[permission][]string

func (p permissions) need(where place, name string, verbs ...string) {
	for _, verb := range verbs {
		key := permission{where, verb}
		p[key] = append(p[key], name)
	}
}

// Permissions returns one problem for each resource on which the user lacks a verb that the run needs.
func (c *Check) Permissions(ctx context.Context, waits bool) ([]error, error) {
	if all, err := c.Client.Can(ctx, "*", schema.GroupResource{Group: "*", Resource: "*"}, "", ""); all || err != nil {
		return nil, err
	}
	needed := c.needed(waits)
	needed.need(place{corev1.Resource("secrets"), c.RecordNamespace}, "", "get", "list", "create", "update", "delete")
	needed.need(place{coordinationv1.Resource("leases"), c.RecordNamespace}, "", "get", "create", "update", "delete")

	var mu sync.Mutex
	lacking := map[place][]string{}
	err := parallel.Each(ctx, slices.Collect(maps.Keys(needed)), func(wanted permission) error {
		allowed, err := c.allows(ctx, wanted, needed[wanted])
		if err == nil && !allowed {
			mu.Lock()
			defer mu.Unlock()
			lacking[wanted.place] = append(lacking[wanted.place], wanted.verb)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("checking permissions: %w", err)
	}
	return append(describe(lacking, c.RecordNamespace), c.escalations(ctx)...), nil
}

// allows asks for all names at once, and then for each, since a role may list names.
func (c *Check) allows(ctx context.Context, wanted permission, names []string) (bool, error) {
	allowed, err := c.Client.Can(ctx, wanted.verb, wanted.resource, wanted.namespace, "")
	if allowed || err != nil || slices.Contains(names, "") {
		return allowed, err
	}
	for _, name := range names {
		if allowed, err := c.Client.Can(ctx, wanted.verb, wanted.resource, wanted.namespace, name); !allowed {
			return false, err
		}
	}
	return true, nil
}

func (c *Check) needed(waits bool) permissions {
	needed := permissions{}
	for _, action := range c.Actions {
		resource, known := c.resourceOf(action.GroupKind())
		if !known || action.Unlisted && !action.Verb.Writes() {
			continue
		}
		where := place{resource, action.Namespace}
		needed.need(where, action.Name, "get")
		needed.need(where, action.Name, verbsOf(action)...)
		if action.Verb.Writes() && isWatched(action, waits) {
			needed.need(where, "", "list", "watch")
		}
		if action.Claims != nil && action.Object == nil && action.Verb.Writes() || action.Generated && action.Object == nil {
			needed.need(place{corev1.Resource("persistentvolumeclaims"), action.Namespace}, "", "list")
		}
		if action.GroupKind() == kinds.Claim && action.Verb == plan.Delete {
			needed.need(place{corev1.Resource("pods"), action.Namespace}, "", "list")
			needed.need(place{appsv1.Resource("statefulsets"), action.Namespace}, "", "list")
		}
		if action.Inherited {
			needed.need(where, action.Name, "patch")
		}
	}
	return needed
}

func verbsOf(action *plan.Action) []string {
	switch action.Verb {
	case plan.Create:
		return []string{"create", "patch"}
	case plan.Replace:
		return []string{"create", "patch", "delete"}
	case plan.Delete:
		return []string{"delete"}
	case plan.Update, plan.Adopt, plan.Withdraw, plan.Orphan:
		return []string{"patch"}
	}
	return nil
}

// isWatched reports whether the run is sure to wait for an object.
func isWatched(action *plan.Action, waits bool) bool {
	kind := action.GroupKind()
	_, isWorkload := objects.PodTemplatePath(kind)
	return kind == kinds.CRD || waits && (isWorkload && kind != kinds.CronJob || kind == kinds.APIService || action.Ready != "" && action.Ready != "true")
}

func (c *Check) resourceOf(kind schema.GroupKind) (schema.GroupResource, bool) {
	if resource, err := c.Catalog.Find(kind.WithVersion("")); err == nil {
		return resource.GroupResource(), true
	}
	if c.Input != nil && c.Input.Provider(kind) != nil {
		definition, isCRD := objects.Defines(c.Input.Provider(kind).Unstructured)
		return schema.GroupResource{Group: kind.Group, Resource: definition.Plural}, isCRD
	}
	return schema.GroupResource{}, false
}

func describe(lacking map[place][]string, recordNamespace string) []error {
	var problems []error
	for _, where := range slices.SortedFunc(maps.Keys(lacking), func(a, b place) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.resource.String(), b.resource.String()))
	}) {
		scope := "in the cluster"
		if where.namespace != "" {
			scope = "in the namespace " + where.namespace
		}
		if where.namespace == recordNamespace && (where.resource.Resource == "secrets" || where.resource.Resource == "leases") {
			scope += ", where the record and the lock are kept (--record-namespace names another)"
		}
		slices.Sort(lacking[where])
		problems = append(problems, fmt.Errorf("no permission to %s %s %s", strings.Join(lacking[where], ", "), where.resource, scope))
	}
	return problems
}

// escalations finds the roles and bindings that grant more than the user holds, which only the server can tell.
func (c *Check) escalations(ctx context.Context) []error {
	var problems []error
	for _, action := range c.writes() {
		// A binding is checked against its role, which may be about to change.
		if action.Group != rbacv1.GroupName || kinds.IsBinding(action.GroupKind()) && c.Input.Object(objects.RoleOf(action.Object.Unstructured)) != nil {
			continue
		}
		if err := c.rehearse(ctx, action); apierrors.IsForbidden(err) && strings.Contains(err.Error(), "attempting to grant") {
			const shown = 4 // the cause, and the first of the rules that follow it
			lines := strings.Split(err.Error(), "\n")
			if len(lines) > shown {
				lines = append(lines[:shown], fmt.Sprintf("and %d more", len(lines)-shown))
			}
			problems = append(problems, action.Object.Source.Errorf("%s", strings.Join(lines, "\n")))
		}
	}
	return problems
}
