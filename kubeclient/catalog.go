package kubeclient

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Resource is one version of a kind, as the cluster serves it.
type Resource struct {
	schema.GroupVersionResource
	Kind       string
	Namespaced bool
	Verbs      []string

	aliases []string // singular and short names
}

// GroupVersionKind returns the kind of the resource's objects.
func (r Resource) GroupVersionKind() schema.GroupVersionKind {
	return r.GroupVersion().WithKind(r.Kind)
}

// Catalog is what a cluster served at one moment. It never changes.
type Catalog struct {
	kinds  []schema.GroupKind              // in the server's order of preference
	served map[schema.GroupKind][]Resource // the preferred version first
	broken map[schema.GroupVersion]bool
	listed []schema.GroupVersion // those that answered
}

// Find returns the resource of a kind; in the preferred version if kind names none.
// Its error is a *NotServedError.
func (c *Catalog) Find(kind schema.GroupVersionKind) (Resource, error) {
	missing := &NotServedError{Kind: kind}
	for _, resource := range c.served[kind.GroupKind()] {
		if kind.Version == "" || kind.Version == resource.Version {
			return resource, nil
		}
		missing.Versions = append(missing.Versions, resource.Version)
	}
	missing.Broken = c.broken[kind.GroupVersion()] ||
		len(missing.Versions) == 0 && slices.Contains(c.BrokenGroups(), kind.Group)
	return Resource{}, missing
}

// Serves reports whether a version of an API group answered, even if it has no kinds, as some metrics APIs do.
func (c *Catalog) Serves(version schema.GroupVersion) bool { return slices.Contains(c.listed, version) }

// Named returns the resource that kubectl would take a name for: "deploy", "Deployment" or "deployments.apps".
func (c *Catalog) Named(name string) (Resource, bool) {
	name, group, qualified := strings.Cut(strings.ToLower(name), ".")
	for _, resource := range c.Preferred() {
		named := resource.Resource == name || strings.EqualFold(resource.Kind, name) || slices.Contains(resource.aliases, name)
		if named && (!qualified || resource.Group == group) {
			return resource, true
		}
	}
	return Resource{}, false
}

// Preferred returns every kind, each in its preferred version.
func (c *Catalog) Preferred() []Resource {
	resources := make([]Resource, len(c.kinds))
	for i, kind := range c.kinds {
		resources[i] = c.served[kind][0]
	}
	return resources
}

// BrokenGroups returns the API groups that are registered and did not answer.
func (c *Catalog) BrokenGroups() []string {
	var groups []string
	for version := range c.broken {
		groups = append(groups, version.Group)
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}
