// Package manifests turns sources into Kubernetes objects, and classifies and rewrites them. It knows no cluster.
package manifests

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/source"
)

// Position is a place in the input: a File, and a Line that is 0 where it is not known.
type Position = source.Position

// Object is a Kubernetes object and the place where it was written.
type Object struct {
	*unstructured.Unstructured
	Source Position

	origin *origin // nil unless a Reader made the object
}

// ID returns the identity of the object.
func (o Object) ID() ID { return IDOf(o.Unstructured) }

// Clone returns a copy that can be changed without changing o.
func (o Object) Clone() Object {
	o.Unstructured = o.DeepCopy()
	return o
}
