package objects

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/internal/kinds"
	"example.com/installer/manifests"
)

// Use is a Secret or ConfigMap that pods mount or read. Optional means that they start without it.
type Use struct {
	manifests.ID
	Optional bool
}

// Uses returns what a workload's pods use, each once and sorted. One required use makes it required.
func Uses(object *unstructured.Unstructured) []Use {
	spec := at[map[string]any](templateFields(object), "spec")
	if spec == nil {
		return nil
	}
	found := uses{namespace: object.GetNamespace()}
	for _, volume := range at[[]any](spec, "volumes") {
		found.addVolume(volume)
	}
	for _, list := range []string{"initContainers", "containers", "ephemeralContainers"} {
		for _, container := range at[[]any](spec, list) {
			found.addContainer(container)
		}
	}
	for _, secret := range at[[]any](spec, "imagePullSecrets") {
		found.add(kinds.Secret, at[string](secret, "name"), true)
	}
	slices.SortFunc(found.list, func(a, b Use) int { return a.Compare(b.ID) })
	return found.list
}

type uses struct {
	namespace string
	list      []Use
}

func (u *uses) addVolume(volume any) {
	u.add(kinds.Secret, at[string](volume, "secret", "secretName"), at[bool](volume, "secret", "optional"))
	u.addReference(kinds.ConfigMap, at[any](volume, "configMap"))
	u.addReference(kinds.Secret, at[any](volume, "csi", "nodePublishSecretRef"))
	for _, source := range at[[]any](volume, "projected", "sources") {
		u.addReference(kinds.Secret, at[any](source, "secret"))
		u.addReference(kinds.ConfigMap, at[any](source, "configMap"))
	}
}

func (u *uses) addContainer(container any) {
	for _, variable := range at[[]any](container, "env") {
		u.addReference(kinds.Secret, at[any](variable, "valueFrom", "secretKeyRef"))
		u.addReference(kinds.ConfigMap, at[any](variable, "valueFrom", "configMapKeyRef"))
	}
	for _, source := range at[[]any](container, "envFrom") {
		u.addReference(kinds.Secret, at[any](source, "secretRef"))
		u.addReference(kinds.ConfigMap, at[any](source, "configMapRef"))
	}
}

func (u *uses) addReference(kind schema.GroupKind, reference any) {
	u.add(kind, at[string](reference, "name"), at[bool](reference, "optional"))
}

func (u *uses) add(kind schema.GroupKind, name string, optional bool) {
	if name == "" {
		return
	}
	id := manifests.NewID(kind, u.namespace, name)
	if i := slices.IndexFunc(u.list, func(use Use) bool { return use.ID == id }); i >= 0 {
		u.list[i].Optional = u.list[i].Optional && optional
		return
	}
	u.list = append(u.list, Use{ID: id, Optional: optional})
}
