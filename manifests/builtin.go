package manifests

import (
	"maps"
	"reflect"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/scheme"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
)

// builtInTypes has a scheme of its own, since other libraries add their kinds to client-go's.
var builtInTypes = sync.OnceValue(func() map[schema.GroupVersionKind]reflect.Type {
	own := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(scheme.AddToScheme, apiextensionsv1.AddToScheme, apiregistrationv1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(own))
	types := maps.Clone(own.AllKnownTypes())
	maps.DeleteFunc(types, func(_ schema.GroupVersionKind, goType reflect.Type) bool {
		return !reflect.PointerTo(goType).Implements(reflect.TypeFor[metav1.Object]()) // lists and options
	})
	return types
})

// builtInKinds maps each kind in lower case to its true spelling.
var builtInKinds = sync.OnceValue(func() map[schema.GroupKind]string {
	known := map[schema.GroupKind]string{}
	for kind := range builtInTypes() {
		known[lowerKind(kind.GroupKind())] = kind.Kind
	}
	return known
})

func lowerKind(kind schema.GroupKind) schema.GroupKind {
	return schema.GroupKind{Group: kind.Group, Kind: strings.ToLower(kind.Kind)}
}

// clusterScoped lists the built-in kinds that have no namespace, which their Go types do not tell.
var clusterScoped = sets.New(
	"APIService", "CSIDriver", "CSINode", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding",
	"ClusterTrustBundle", "ComponentStatus", "CustomResourceDefinition", "DeviceClass", "DeviceTaintRule",
	"FlowSchema", "IPAddress", "IngressClass", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding",
	"MutatingWebhookConfiguration", "Namespace", "Node", "PersistentVolume", "PriorityClass",
	"PriorityLevelConfiguration", "RangeAllocation", "ResourcePoolStatusRequest", "ResourceSlice", "RuntimeClass",
	"SelfSubjectAccessReview", "SelfSubjectReview", "SelfSubjectRulesReview", "ServiceCIDR", "StorageClass",
	"StorageVersion", "StorageVersionMigration", "SubjectAccessReview", "TokenReview", "ValidatingAdmissionPolicy",
	"ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration", "VolumeAttachment", "VolumeAttributesClass",
)

// BuiltIn reports whether a kind is part of Kubernetes itself, and if so whether its objects have a namespace.
func BuiltIn(kind schema.GroupKind) (namespaced, known bool) {
	spelling, found := builtInKinds()[lowerKind(kind)]
	known = found && spelling == kind.Kind
	return known && !clusterScoped.Has(kind.Kind), known
}
