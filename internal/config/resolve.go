package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

// Settings are what the user adds to a File.
type Settings struct {
	// Values are the user's. They are merged over the file's.
	Values map[string]any
	// Namespace beats the file's.
	Namespace string
	// DefaultNamespace counts if neither names one. It is "default" if empty.
	DefaultNamespace string
}

// Resolve fills in the values and the namespace. It changes neither the File nor the Settings,
// and its result shares nothing with them. The error lists every problem, in line order.
func (f *File) Resolve(s Settings) (*Installation, error) {
	s.DefaultNamespace = cmp.Or(s.DefaultNamespace, "default")
	if err := CheckName(cmp.Or(s.Namespace, s.DefaultNamespace)); err != nil {
		return nil, fmt.Errorf("namespace: %w", err)
	}
	if f.root == nil {
		return f.resolvePlain(s)
	}
	installation, d := f.decode(s, problems{file: f.path})
	if err := d.err(); err != nil {
		return nil, err
	}
	installation.Name = f.name
	return installation, nil
}

func (f *File) resolvePlain(s Settings) (*Installation, error) {
	if len(s.Values) > 0 {
		return nil, errors.New("plain manifests take no values: declare them in an installer.yaml")
	}
	namespace := cmp.Or(s.Namespace, s.DefaultNamespace)
	component := Component{Name: f.name, Enabled: true, Namespace: namespace}
	for _, location := range f.plain {
		component.Manifests = append(component.Manifests, Manifest{Location: location})
	}
	return &Installation{Name: f.name, Namespace: namespace, Values: map[string]any{}, Components: []Component{component}}, nil
}

// decode returns as much as it could read, and the decoder with its problems.
func (f *File) decode(s Settings, found problems) (*Installation, *decoder) {
	d := &decoder{problems: found, dir: filepath.Dir(f.path)}
	var doc document
	if d.isForeign(f.root) {
		return &doc.Installation, d
	}
	d.decodeValues(f.root, s.Values)
	var namespace string
	if n := f.root.get("namespace"); n != nil {
		d.decode(n, reflect.ValueOf(&namespace).Elem(), field{key: "namespace", format: "label"})
	}
	d.namespace = cmp.Or(s.Namespace, namespace, s.DefaultNamespace, "default")
	d.object(f.root, reflect.ValueOf(&doc).Elem(), field{key: "an installer file", required: true})
	d.checkNames(doc.Components)
	doc.Values, doc.Namespace = d.values, d.namespace
	for i := range doc.Components {
		doc.Components[i].inherit(d.namespace)
	}
	return &doc.Installation, d
}

// isForeign reports a document of another format, in which every key would be unknown.
func (d *decoder) isForeign(root *node) bool {
	version, named := root.get("apiVersion"), root.get("kind")
	if version == nil || named == nil || strings.HasPrefix(version.text, "installer/") || named.text == kind {
		return false
	}
	d.malformed(version.line, "expected apiVersion: %s and kind: %s, not %q and %q; list objects under a component's manifests",
		apiVersion, kind, version.text, named.text)
	return true
}

func (d *decoder) decodeValues(root *node, user map[string]any) {
	var declared map[string]any
	line := root.line
	if n := root.get("values"); n != nil && d.expect(n, mapping, field{key: "values"}) {
		declared, _ = n.asValues().(map[string]any)
		line = n.line
	}
	for _, key := range slices.Sorted(maps.Keys(user)) {
		if _, ok := declared[key]; !ok {
			d.invalid(line, "the file does not declare a value that was given: %w", unknownValue(key, declared))
		}
	}
	d.values = Merge(declared, user)
}

// inherit passes the namespace down to whatever names none.
func (c *Component) inherit(namespace string) {
	c.Namespace = cmp.Or(c.Namespace, namespace)
	for i := range c.Certificates {
		c.Certificates[i].Namespace = cmp.Or(c.Certificates[i].Namespace, c.Namespace)
	}
	for i := range c.Secrets {
		c.Secrets[i].Namespace = cmp.Or(c.Secrets[i].Namespace, c.Namespace)
	}
	for i := range c.Wait {
		c.Wait[i].Namespace = cmp.Or(c.Wait[i].Namespace, c.Namespace)
	}
}
