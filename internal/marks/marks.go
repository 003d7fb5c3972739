// Package marks names the labels, annotations and field managers that the installer leaves in a cluster.
// They are stored, so their spelling never changes.
package marks

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Prefix starts all of the installer's labels and annotations.
const Prefix = "installer/"

// OwnerLabel holds the name of the installation that an object belongs to.
const OwnerLabel = Prefix + "name"

// Annotations that users write.
const (
	Phase   = Prefix + "phase"
	Keep    = Prefix + "keep"
	Shared  = Prefix + "shared"
	Replace = Prefix + "replace"
	Ready   = Prefix + "ready"
	Timeout = Prefix + "timeout"
)

// Annotations that the installer writes.
const (
	// OpenWebhooks lists the webhooks of a configuration that are still to be set to fail closed.
	OpenWebhooks = Prefix + "open-webhooks"
	// Input is the hash of the input that a Job was made from.
	Input = Prefix + "input"
	// Revision changes with the data of a generated Secret, and with it in the pod templates that use the Secret.
	Revision = Prefix + "revision"
	// Adopted marks an object with data that someone else made.
	Adopted = Prefix + "adopted"
	// LeftBy names the installation and the StatefulSet that left a pod running when it was replaced.
	LeftBy = Prefix + "left-by"
)

// Manager is the field manager of the objects that an installation owns.
const Manager = "installer"

// SharedManager is the field manager of an installation's fields in a shared object.
// It holds the name, so that two installations can share one object.
func SharedManager(installation string) string { return Manager + ":" + installation }

// Owner returns the name of the installation whose label an object carries, or "".
func Owner(object *unstructured.Unstructured) string {
	owner, _, _ := unstructured.NestedString(object.Object, "metadata", "labels", OwnerLabel)
	return owner
}

// Annotation returns one annotation of an object, or "".
func Annotation(object *unstructured.Unstructured, key string) string {
	value, _, _ := unstructured.NestedString(object.Object, "metadata", "annotations", key)
	return value
}

// Annotate sets one annotation of an object.
func Annotate(object *unstructured.Unstructured, key, value string) {
	object.SetAnnotations(with(object.GetAnnotations(), key, value))
}

// Own labels an object as belonging to an installation.
func Own(object *unstructured.Unstructured, installation string) {
	object.SetLabels(with(object.GetLabels(), OwnerLabel, installation))
}

// Disown removes the label that Own sets.
func Disown(object *unstructured.Unstructured) {
	unstructured.RemoveNestedField(object.Object, "metadata", "labels", OwnerLabel)
	if len(object.GetLabels()) == 0 {
		object.SetLabels(nil)
	}
}

// Kept reports whether an object's own annotations ask never to delete it.
func Kept(object *unstructured.Unstructured) bool {
	return Annotation(object, Keep) == "true" || Annotation(object, "helm.sh/resource-policy") == "keep"
}

func with(entries map[string]string, key, value string) map[string]string {
	if entries == nil {
		entries = map[string]string{}
	}
	entries[key] = value
	return entries
}
