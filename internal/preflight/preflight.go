// Package preflight finds out, without writing, what would stop a plan halfway.
package preflight

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"

	"example.com/installer/internal/desired"
	"example.com/installer/internal/kinds"
	"example.com/installer/internal/objects"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/source"
	"example.com/installer/kubeclient"
	"example.com/installer/manifests"
)

// Check is a plan and the cluster that it is for. Each method returns the problems that it found,
// and an error only if it could not look.
type Check struct {
	Client  *kubeclient.Client
	Catalog *kubeclient.Catalog
	// Input is nil for a removal.
	Input *desired.Installation
	Live  *plan.Live
	// Actions are those that the run carries out.
	Actions         []*plan.Action
	RecordNamespace string
	// Thorough has the server check the values of every object that it can, whatever that costs.
	Thorough bool

	carriedOut map[manifests.ID]bool
}

// Objects checks the cluster's version, and that each object's kind, namespace and fields will be known to it.
func (c *Check) Objects(ctx context.Context) ([]error, error) {
	problems, err := c.version(ctx)
	if err != nil {
		return nil, err
	}
	reported := map[string]bool{}
	for _, action := range c.writes() {
		for _, problem := range []error{c.kind(action.Object), c.namespace(action.Object)} {
			if problem != nil && !reported[problem.Error()] {
				reported[problem.Error()] = true
				problems = append(problems, action.Object.Source.Errorf("%s: %w", action.ID, problem))
			}
		}
	}
	invalid, err := c.schemas(ctx)
	return append(problems, invalid...), err
}

func (c *Check) writes() []*plan.Action {
	return slices.DeleteFunc(slices.Clone(c.Actions), func(action *plan.Action) bool { return action.Object == nil || !action.Verb.Writes() })
}

func (c *Check) version(ctx context.Context) ([]error, error) {
	required := c.Input.Requires
	if required.Kubernetes == "" {
		return nil, nil
	}
	server, err := kubeclient.Call(ctx, c.Client, func(ctx context.Context) (*version.Info, error) {
		return discovery.NewDiscoveryClient(c.Client.Typed().Discovery().RESTClient()).ServerVersionWithContext(ctx)
	})
	if err != nil {
		return nil, fmt.Errorf("reading the cluster's version: %w", err)
	}
	if plan.InRange(server.GitVersion, required.Kubernetes) {
		return nil, nil
	}
	return []error{required.At.Errorf("%s requires Kubernetes %s, and the cluster has %s", c.Input.Name, required.Kubernetes, server.GitVersion)}, nil
}

func (c *Check) kind(object *desired.Object) error {
	kind := object.GroupVersionKind()
	if provider := c.Input.Provider(kind.GroupKind()); provider != nil {
		definition, isCRD := objects.Defines(provider.Unstructured)
		if isCRD && !slices.Contains(definition.Served, kind.Version) {
			return fmt.Errorf("its CRD (%s) serves %s, not %s", provider.Source, strings.Join(definition.Served, ", "), kind.Version)
		}
		if c.isCarriedOut(provider.ID) {
			return nil
		}
	}
	_, err := c.Catalog.Find(kind)
	missing, ok := errors.AsType[*kubeclient.NotServedError](err)
	if !ok || len(missing.Versions) > 0 || missing.Broken {
		return err
	}
	if provider := c.Input.Provider(kind.GroupKind()); provider != nil {
		return fmt.Errorf("%w yet: run the %s phase of %s first", err, provider.Phase, provider.Component)
	}
	if nearest := c.nearestKind(kind.GroupKind()); nearest != "" {
		return fmt.Errorf("%w; did you mean %s?", err, nearest)
	}
	if _, builtIn := manifests.BuiltIn(kind.GroupKind()); builtIn {
		return err
	}
	if object.Pinned || c.isAwaited(kind.Group, object.Component) {
		return nil
	}
	return fmt.Errorf("%w, and no CRD in the input defines it\nif an operator adds the CRD when it starts, "+
		"let a component that this one needs wait for it, as in `wait: [{object: crd/NAME}]`", err)
}

func (c *Check) isCarriedOut(id manifests.ID) bool {
	if c.carriedOut == nil {
		c.carriedOut = map[manifests.ID]bool{}
		for _, action := range c.Actions {
			c.carriedOut[action.ID] = action.Object != nil
		}
	}
	return c.carriedOut[id]
}

func (c *Check) nearestKind(kind schema.GroupKind) string {
	var known []string
	for _, resource := range c.Catalog.Preferred() {
		if resource.Kind == kind.Kind && !strings.Contains(kind.Group, ".") {
			return "apiVersion: " + resource.GroupVersion().String()
		}
		if resource.Group == kind.Group {
			known = append(known, resource.Kind)
		}
	}
	return source.Nearest(kind.Kind, known)
}

// isAwaited reports whether a component comes after one that waits for a CRD or APIService of a group.
func (c *Check) isAwaited(group, component string) bool {
	needs := c.Input.Graph()
	for _, other := range c.Input.Components {
		for _, wait := range other.Wait {
			if strings.HasSuffix(wait.Object, "."+group) && needs.Reaches(component, other.Name) {
				return true
			}
		}
	}
	return false
}

func (c *Check) namespace(object *desired.Object) error {
	id := manifests.NewID(kinds.Namespace, "", object.ID.Namespace)
	live, declared := c.Live.Objects[id], c.Input.Object(id)
	_, unreadable := c.Live.Unreadable[id]
	switch {
	case id.Name == "", unreadable, declared != nil && c.isCarriedOut(id):
		return nil
	case live != nil && live.GetDeletionTimestamp() != nil:
		return fmt.Errorf("the namespace %s is being deleted", id.Name)
	case live != nil, object.Pinned:
		return nil
	case declared != nil:
		return fmt.Errorf("the namespace %s does not exist yet: run the namespaces phase of %s first", id.Name, declared.Component)
	}
	return fmt.Errorf("the namespace %s does not exist, and the input does not create it", id.Name)
}
