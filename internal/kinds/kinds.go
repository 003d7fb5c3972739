// Package kinds names the built-in kinds that the installer has rules for.
package kinds

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
)

// The kinds, without versions: an object's identity has none.
var (
	Namespace      = schema.GroupKind{Kind: "Namespace"}
	Secret         = schema.GroupKind{Kind: "Secret"}
	ConfigMap      = schema.GroupKind{Kind: "ConfigMap"}
	Service        = schema.GroupKind{Kind: "Service"}
	ServiceAccount = schema.GroupKind{Kind: "ServiceAccount"}
	Claim          = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	Volume         = schema.GroupKind{Kind: "PersistentVolume"}
	Pod            = schema.GroupKind{Kind: "Pod"}

	Deployment  = schema.GroupKind{Group: appsv1.GroupName, Kind: "Deployment"}
	StatefulSet = schema.GroupKind{Group: appsv1.GroupName, Kind: "StatefulSet"}
	DaemonSet   = schema.GroupKind{Group: appsv1.GroupName, Kind: "DaemonSet"}
	ReplicaSet  = schema.GroupKind{Group: appsv1.GroupName, Kind: "ReplicaSet"}
	Revision    = schema.GroupKind{Group: appsv1.GroupName, Kind: "ControllerRevision"}
	Job         = schema.GroupKind{Group: batchv1.GroupName, Kind: "Job"}
	CronJob     = schema.GroupKind{Group: batchv1.GroupName, Kind: "CronJob"}
	Autoscaler  = schema.GroupKind{Group: autoscalingv2.GroupName, Kind: "HorizontalPodAutoscaler"}
	Ingress     = schema.GroupKind{Group: networkingv1.GroupName, Kind: "Ingress"}
	ClusterRole = schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRole"}

	ValidatingWebhooks = schema.GroupKind{Group: admissionv1.GroupName, Kind: "ValidatingWebhookConfiguration"}
	MutatingWebhooks   = schema.GroupKind{Group: admissionv1.GroupName, Kind: "MutatingWebhookConfiguration"}
	CRD                = schema.GroupKind{Group: apiextensionsv1.GroupName, Kind: "CustomResourceDefinition"}
	APIService         = schema.GroupKind{Group: apiregistrationv1.GroupName, Kind: "APIService"}
)

// IsBinding reports whether objects of the kind grant a role.
func IsBinding(kind schema.GroupKind) bool {
	return kind.Group == rbacv1.GroupName && (kind.Kind == "RoleBinding" || kind.Kind == "ClusterRoleBinding")
}

// IsWebhookConfiguration reports whether objects of the kind list admission webhooks.
func IsWebhookConfiguration(kind schema.GroupKind) bool {
	return kind == ValidatingWebhooks || kind == MutatingWebhooks
}
