package manifests

import (
	"cmp"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/internal/kinds"
)

var phaseOfKind = map[schema.GroupKind]Phase{
	kinds.Namespace:      PhaseNamespaces,
	kinds.CRD:            PhaseCRDs,
	kinds.ServiceAccount: PhaseRBAC,
	kinds.Secret:         PhaseSecrets,
	kinds.StatefulSet:    PhaseStatefulSets,
	kinds.Deployment:     PhaseDeployments,
	kinds.DaemonSet:      PhaseDeployments,
	kinds.ReplicaSet:     PhaseDeployments,
	kinds.Job:            PhaseDeployments,
	kinds.CronJob:        PhaseDeployments,
	kinds.Pod:            PhaseDeployments,
	kinds.APIService:     PhaseAPIServices,
	kinds.Ingress:        PhaseResources,

	{Kind: "ReplicationController"}: PhaseDeployments,
}

var phaseOfGroup = map[string]Phase{
	rbacv1.GroupName:      PhaseRBAC,
	admissionv1.GroupName: PhaseWebhooks,
}

// Classify returns the phase that applies objects of a kind. Own says that the object's component defines or
// serves this custom kind, so that its objects must wait for the component's workloads.
func Classify(kind schema.GroupKind, own bool) Phase {
	if phase := cmp.Or(phaseOfKind[kind], phaseOfGroup[kind.Group]); phase != "" {
		return phase
	}
	if _, builtIn := BuiltIn(kind); own && !builtIn {
		return PhaseResources
	}
	return PhaseConfig
}
