package objects

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/internal/kinds"
)

// Definition is what a CRD says about its kind, without the schema.
type Definition struct {
	Kind       schema.GroupKind
	Plural     string
	Namespaced bool
	// Served is the part of Versions that can be requested.
	Served, Versions []string
	Storage          string
}

// Defines returns the kind that a CRD defines.
func Defines(crd *unstructured.Unstructured) (Definition, bool) {
	if kindOf(crd) != kinds.CRD {
		return Definition{}, false
	}
	spec := crd.Object["spec"]
	definition := Definition{
		Kind:       schema.GroupKind{Group: at[string](spec, "group"), Kind: at[string](spec, "names", "kind")},
		Plural:     at[string](spec, "names", "plural"),
		Namespaced: at[string](spec, "scope") != "Cluster",
	}
	if definition.Kind.Group == "" || definition.Kind.Kind == "" {
		return Definition{}, false
	}
	for _, version := range at[[]any](spec, "versions") {
		definition.addVersion(version)
	}
	return definition, true
}

func (d *Definition) addVersion(version any) {
	name := at[string](version, "name")
	if name == "" {
		return
	}
	d.Versions = append(d.Versions, name)
	if at[bool](version, "served") {
		d.Served = append(d.Served, name)
	}
	if at[bool](version, "storage") {
		d.Storage = name
	}
}

// Serves returns the API that an APIService hands to a Service. It is false for one that the API server answers.
func Serves(apiService *unstructured.Unstructured) (schema.GroupVersion, bool) {
	if kindOf(apiService) != kinds.APIService || at[string](apiService.Object, "spec", "service", "name") == "" {
		return schema.GroupVersion{}, false
	}
	spec := apiService.Object["spec"]
	return schema.GroupVersion{Group: at[string](spec, "group"), Version: at[string](spec, "version")}, true
}
