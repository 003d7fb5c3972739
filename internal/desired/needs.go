package desired

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/internal/graph"
	"example.com/installer/internal/kinds"
	"example.com/installer/internal/objects"
	"example.com/installer/manifests"
)

// connect gives each object its phase, finds what each component waits for, and orders the components.
func (b *builder) connect() {
	b.findProviders()
	waits := waitGraph{Graph: graph.Graph{Needs: map[string][]string{}}, reasons: map[[2]string]string{}}
	for _, d := range b.drafts {
		waits.Names = append(waits.Names, d.Name)
	}
	for _, d := range b.drafts {
		for _, need := range d.file.Needs {
			waits.add(d, &d.Needs, need, "needs")
		}
		for _, name := range d.secrets {
			secret, _ := b.Material.Named(name)
			waits.add(d, &d.Needs, secret.Component, "uses the secret "+name+" of")
		}
		for _, object := range d.Objects {
			provider := ""
			if providing := b.Provider(object.ID.GroupKind()); providing != nil {
				provider = providing.Component
			}
			if !object.Pinned {
				object.Phase = manifests.Classify(object.ID.GroupKind(), provider == d.Name)
			}
			waits.add(d, &d.Needs, provider, "uses the kind "+object.ID.Kind+" of")
			b.connectBackends(d, object, waits)
			b.connectNamespace(d, object.ID.Namespace, waits)
		}
	}
	order, cycle := waits.Order()
	if cycle != nil {
		b.report(b.draft(cycle[0]).At.Errorf("the components wait for each other: %s", waits.describe(cycle)))
	}
	for _, name := range order {
		b.Components = append(b.Components, b.draft(name).Component)
	}
}

func (b *builder) draft(name string) *draft {
	return b.drafts[slices.IndexFunc(b.drafts, func(d *draft) bool { return d.Name == name })]
}

// connectBackends keeps a webhook or APIService from being registered before another component's Service is up.
// A CRD's conversion webhook is exempt, since its backend usually needs the CRD.
func (b *builder) connectBackends(d *draft, object *Object, waits waitGraph) {
	if object.ID.GroupKind() == kinds.CRD {
		return
	}
	for _, backend := range objects.Backends(object.Unstructured) {
		if service := b.Object(backend.Service); service != nil {
			waits.add(d, &d.Needs, service.Component, "calls the Service "+service.ID.Name+" of")
		}
	}
}

func (b *builder) connectNamespace(d *draft, name string, waits waitGraph) {
	if name == "" {
		return
	}
	id := manifests.NewID(kinds.Namespace, "", name)
	namespace := b.Object(id)
	if namespace == nil && (name == d.file.Namespace || name == b.Namespace) {
		namespace = impliedNamespace(id, d)
		b.byID[id] = namespace
	}
	switch {
	case namespace == nil:
	case !namespace.Implied:
		waits.add(d, &d.NamespacesFrom, namespace.Component, "uses the namespace "+name+" of")
	case !slices.Contains(d.Implied, namespace):
		d.Implied = append(d.Implied, namespace)
	}
}

func impliedNamespace(id manifests.ID, d *draft) *Object {
	content := &unstructured.Unstructured{}
	content.SetGroupVersionKind(kinds.Namespace.WithVersion("v1"))
	content.SetName(id.Name)
	return &Object{
		Object: manifests.Object{Unstructured: content, Source: d.At},
		ID:     id, Component: d.Name, Phase: manifests.PhaseNamespaces, Implied: true,
	}
}

func (b *builder) findProviders() {
	b.providers = map[schema.GroupKind]*Object{}
	b.each(func(_ *draft, object *Object) {
		if definition, ok := objects.Defines(object.Unstructured); ok {
			b.providers[definition.Kind] = object
		}
		if version, ok := objects.Serves(object.Unstructured); ok {
			b.providers[schema.GroupKind{Group: version.Group}] = object
		}
	})
}

// waitGraph is the graph of all waits, with the reason for each.
type waitGraph struct {
	graph.Graph
	reasons map[[2]string]string
}

// add notes in list that d waits for another component, if that is enabled.
func (w waitGraph) add(d *draft, list *[]string, other, reason string) {
	if other == d.Name && reason != "needs" || !slices.Contains(w.Names, other) || slices.Contains(*list, other) {
		return
	}
	*list = append(*list, other)
	if edge := [2]string{d.Name, other}; w.reasons[edge] == "" {
		w.reasons[edge] = reason
		w.Needs[d.Name] = append(w.Needs[d.Name], other)
	}
}

func (w waitGraph) describe(cycle []string) string {
	var steps []string
	for i, name := range cycle[:len(cycle)-1] {
		steps = append(steps, fmt.Sprintf("%s %s %s", name, w.reasons[[2]string{name, cycle[i+1]}], cycle[i+1]))
	}
	return fmt.Sprintf("%s (%s)", strings.Join(cycle, " → "), strings.Join(steps, "; "))
}
