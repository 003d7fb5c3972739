package desired

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/objects"
	"example.com/installer/manifests"
)

// connect gives each object its phase, finds what each component waits for, and orders the components.
func (b *builder) connect() {
	b.findProviders() // again, since overrides may have skipped some
	waits := newWaitGraph(b.drafts)
	for _, d := range b.drafts {
		for _, need := range d.file.Needs {
			waits.need(d, need, "needs")
		}
		for _, name := range d.secrets {
			secret, _ := b.Material.Named(name)
			waits.imply(d, secret.Component, "uses the secret "+name+" of")
		}
		webhooks := slices.DeleteFunc(slices.Clone(d.Objects), func(object *Object) bool { return !kinds.IsWebhookConfiguration(object.ID.GroupKind()) })
		for _, object := range d.Objects {
			provider := ""
			if providing := b.Provider(object.ID.GroupKind()); providing != nil {
				provider = providing.Component
			}
			if !object.Pinned {
				object.Phase = manifests.Classify(object.ID.GroupKind(), provider == d.Name || b.admits(webhooks, object.ID.GroupKind()))
			}
			waits.imply(d, provider, "uses the kind "+object.ID.Kind+" of")
			b.connectBackends(d, object, waits)
			b.connectNamespace(d, object.ID.Namespace, waits)
		}
	}
	b.order(waits)
}

// admits reports whether a component has a webhook for a custom kind, whose objects must then come after it.
func (b *builder) admits(webhooks []*Object, kind schema.GroupKind) bool {
	return slices.ContainsFunc(webhooks, func(configuration *Object) bool {
		return objects.Concerns(configuration.Unstructured, b.Resource(kind), true)
	})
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
			waits.imply(d, service.Component, "calls the Service "+service.ID.Name+" of")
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
	case namespace == nil, slices.Contains(d.Common, namespace):
	case namespace.Implied:
		d.Common = append(d.Common, namespace)
	default:
		waits.useNamespace(d, namespace.Component, name)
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
