// Package desired turns an installation's file and sources into the objects that are to exist. It knows no cluster.
package desired

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/internal/config"
	"example.com/installer/internal/fields"
	"example.com/installer/internal/graph"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/source"
	"example.com/installer/manifests"
)

// Installation is all that is to exist.
type Installation struct {
	Name      string
	Version   string
	Namespace string
	Requires  config.Requires
	// Components are the enabled ones, each after those that it waits for.
	Components []*Component
	// Objects are in the order in which one worker would apply them.
	Objects []*Object
	// Phases are those that hold objects, in order.
	Phases []manifests.Phase
	// Provisional are strings in the objects that come from certificates and secrets which are not stored yet.
	Provisional []string
	Warnings    []string

	byID map[manifests.ID]*Object
	// providers has an APIService under a kind with no name, which stands for its whole group.
	providers map[schema.GroupKind]*Object
}

// Provider returns the CRD that defines a kind or the APIService that serves it, or nil.
func (in *Installation) Provider(kind schema.GroupKind) *Object {
	return cmp.Or(in.providers[kind], in.providers[schema.GroupKind{Group: kind.Group}])
}

// CRD returns the input's CRD of a kind, or nil.
func (in *Installation) CRD(kind schema.GroupKind) *unstructured.Unstructured {
	if provider := in.providers[kind]; provider != nil && kind.Kind != "" {
		return provider.Unstructured
	}
	return nil
}

// Resource returns how the API calls the objects of a kind: as its CRD in the input says, or else by the usual plural.
func (in *Installation) Resource(kind schema.GroupKind) schema.GroupResource {
	guessed, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
	if crd := in.CRD(kind); crd != nil {
		guessed.Resource, _, _ = unstructured.NestedString(crd.Object, "spec", "names", "plural")
	}
	return guessed.GroupResource()
}

// Object returns the object with an identity, or nil.
func (in *Installation) Object(id manifests.ID) *Object { return in.byID[id] }

// Graph returns the components and what each waits for in full.
func (in *Installation) Graph() graph.Graph {
	needs := graph.Graph{Needs: map[string][]string{}}
	for _, component := range in.Components {
		needs.Names = append(needs.Names, component.Name)
		needs.Needs[component.Name] = component.Needs
	}
	return needs
}

// Component passes through the phases by itself.
type Component struct {
	Name string
	// Needs are the components that must be done first: those named, and those that provide something.
	Needs []string
	// NamespacesFrom are the components whose namespaces phase must be done first.
	NamespacesFrom []string
	// Common are the namespaces that it may have in common with others: those that nobody declares, and those that
	// another declares too. Whichever component comes first writes one.
	Common  []*Object
	Objects []*Object
	Timeout time.Duration
	Wait    []config.Wait
	At      source.Position
}

// Object is an object as it is to be applied, and how to treat it.
type Object struct {
	manifests.Object
	ID        manifests.ID
	Hash      string
	Component string

	Phase manifests.Phase
	// Pinned is set if the user chose the phase.
	Pinned  bool
	Ready   string
	Timeout time.Duration
	Keep    bool
	Shared  bool
	Replace bool
	Ignore  []string

	// Implied marks a namespace that is made only if it is absent.
	Implied   bool
	Generated bool
	CA        bool
	// Note is something to tell when the object is written.
	Note string
	// Quotes are the generated Secrets from which it has values.
	Quotes []manifests.ID
}

// AsShared returns the object as a set of fields in someone else's.
func (o *Object) AsShared() *Object {
	shared := *o
	shared.Object, shared.Shared = o.Clone(), true
	marks.Disown(shared.Unstructured)
	shared.Hash = fields.Digest(shared.Unstructured.Object)
	return &shared
}
