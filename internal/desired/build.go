package desired

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/internal/config"
	"example.com/installer/internal/fields"
	"example.com/installer/internal/kinds"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/objects"
	"example.com/installer/internal/secrets"
	"example.com/installer/manifests"
)

// Inputs are what an Installation is built from.
type Inputs struct {
	Config   *config.Installation
	Reader   *manifests.Reader
	Material *secrets.Material
	// Phases are those that hold objects, in order.
	Phases []manifests.Phase
	// Scope tells of a kind that neither the input nor Kubernetes defines whether it is namespaced. It may be nil.
	Scope func(schema.GroupKind) (namespaced, known bool)
	// CheckRule says what is wrong with a `ready` rule.
	CheckRule func(expression string) error
}

// Build returns the objects of an installation. Every error is a fault in the input; they are joined.
func Build(ctx context.Context, inputs Inputs) (*Installation, error) {
	file := inputs.Config
	b := &builder{Inputs: inputs, Installation: &Installation{
		Name: file.Name, Version: file.Version, Namespace: file.Namespace, Requires: file.Requires, Phases: inputs.Phases,
	}}
	steps := []func(){
		func() { b.read(ctx) },
		b.place,
		func() { b.customize(ctx) },
		b.index,
		b.connect,
		b.seal,
	}
	for _, step := range steps {
		if step(); len(b.problems) > 0 {
			return nil, errors.Join(b.problems...)
		}
	}
	return b.Installation, nil
}

type builder struct {
	Inputs
	*Installation
	drafts   []*draft
	problems []error
}

// draft is a component while it is built.
type draft struct {
	*Component
	file config.Component
	// secrets names the generated Secrets that it takes values from.
	secrets []string
}

func (b *builder) report(err error) {
	if err != nil {
		b.problems = append(b.problems, err)
	}
}

// each visits the objects of all components.
func (b *builder) each(visit func(*draft, *Object)) {
	for _, d := range b.drafts {
		for _, object := range d.Objects {
			visit(d, object)
		}
	}
}

func (b *builder) read(ctx context.Context) {
	for _, file := range b.Config.Components {
		if !file.Enabled {
			continue
		}
		d := &draft{file: file, Component: &Component{Name: file.Name, Timeout: file.Timeout, Wait: file.Wait, At: file.At}}
		b.drafts = append(b.drafts, d)
		read, err := Read(ctx, b.Reader, file)
		b.report(err)
		for _, object := range read {
			d.Objects = append(d.Objects, &Object{Object: object.Clone(), Component: d.Name})
		}
		b.addGenerated(d)
	}
}

// Read returns the objects of a component's sources. They belong to the reader: clone one to change it.
func Read(ctx context.Context, reader *manifests.Reader, component config.Component) ([]manifests.Object, error) {
	var all []manifests.Object
	var problems []error
	for _, manifest := range component.Manifests {
		read, err := reader.Read(ctx, manifest.Location, manifest.SHA256)
		all, problems = append(all, read...), append(problems, err)
	}
	return all, errors.Join(problems...)
}

func (b *builder) addGenerated(d *draft) {
	for _, secret := range b.Material.Secrets {
		if secret.Component != d.Name {
			continue
		}
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(secret.Secret)
		b.report(err)
		object := &Object{
			Object:    manifests.Object{Unstructured: &unstructured.Unstructured{Object: content}, Source: secret.At},
			Component: d.Name, Generated: true, CA: secret.CA, Note: secret.Note,
		}
		d.Objects = append(d.Objects, object)
		for _, name := range secret.Uses {
			b.quote(d, object, name)
		}
		if secret.Changed {
			b.Provisional = append(b.Provisional, secret.Revision)
		}
	}
}

// quote notes that an object has a value from a generated Secret.
func (b *builder) quote(d *draft, object *Object, name string) {
	if secret, ok := b.Material.Named(name); ok {
		d.secrets = append(d.secrets, name)
		object.Quotes = append(object.Quotes, manifests.NewID(kinds.Secret, secret.Namespace, secret.Name))
	}
}

// place gives each object its namespace, and with that its identity.
func (b *builder) place() {
	b.findProviders()
	defined := map[schema.GroupKind]bool{}
	b.each(func(_ *draft, object *Object) {
		if definition, ok := objects.Defines(object.Unstructured); ok {
			defined[definition.Kind] = definition.Namespaced
		}
	})
	b.each(func(d *draft, object *Object) {
		kind := object.GroupVersionKind().GroupKind()
		namespaced, known := defined[kind]
		if !known {
			namespaced, known = manifests.BuiltIn(kind)
		}
		if !known && b.Scope != nil {
			namespaced, known = b.Scope(kind)
		}
		if known && !namespaced {
			object.SetNamespace("")
		} else if object.GetNamespace() == "" {
			object.SetNamespace(d.file.Namespace)
		}
		object.ID = object.Object.ID()
	})
}

// index refuses an object that is given twice, unless the two are the same: sets of manifests often repeat a namespace.
func (b *builder) index() {
	b.byID = map[manifests.ID]*Object{}
	for _, d := range b.drafts {
		d.Objects = slices.DeleteFunc(d.Objects, func(object *Object) bool {
			first, repeated := b.byID[object.ID]
			switch {
			case !repeated:
				b.byID[object.ID] = object
			case !reflect.DeepEqual(first.Unstructured.Object, object.Unstructured.Object):
				b.report(object.Source.Errorf("%s is also defined, differently, at %s", object.ID, first.Source))
			case first.Component != d.Name && object.ID.GroupKind() != kinds.Namespace:
				b.report(object.Source.Errorf("%s is in both the components %s and %s", object.ID, first.Component, d.Name))
			case first.Component != d.Name:
				d.Common = append(d.Common, first)
			}
			return repeated
		})
	}
}

// seal makes the last changes to each object, and hashes it.
func (b *builder) seal() {
	for _, object := range b.Objects {
		b.stampRevision(object)
		if object.Shared {
			marks.Disown(object.Unstructured)
		} else {
			marks.Own(object.Unstructured, b.Name)
		}
		object.Hash = fields.Digest(object.Unstructured.Object)
		if object.ID.GroupKind() == kinds.Job {
			marks.Annotate(object.Unstructured, marks.Input, object.Hash)
		}
	}
}

// Rank returns the place of a phase in the order.
func (in *Installation) Rank(phase manifests.Phase) int { return slices.Index(in.Phases, phase) }
