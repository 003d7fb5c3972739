package waiter

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/objects"
	"example.com/installer/manifests"
)

// readiness judges an object by its own content alone.
type readiness func(*unstructured.Unstructured) verdict

// builtInReadiness lists the built-in kinds that have a gate.
var builtInReadiness = map[schema.GroupKind]readiness{
	kinds.Namespace:   namespaceReadiness,
	kinds.CRD:         crdReadiness,
	kinds.APIService:  apiServiceReadiness,
	kinds.Claim:       claimReadiness,
	kinds.Pod:         typed(podReadiness),
	kinds.Job:         typed(jobReadiness),
	kinds.Deployment:  typed(deploymentReadiness),
	kinds.StatefulSet: typed(statefulSetReadiness),
	kinds.DaemonSet:   confirmed(typed(daemonSetReadiness)),
	kinds.ReplicaSet:  confirmed(typed(replicaSetReadiness)),
}

// readinessOf returns nil if the target has no gate.
func readinessOf(target Target) readiness {
	switch kind := kindOf(target.Object); {
	case target.Ready != nil && target.Ready.isNoGate():
		return nil
	case target.Ready != nil:
		return target.Ready.judge
	case isCustom(kind):
		return customReadiness
	default:
		return builtInReadiness[kind]
	}
}

func kindOf(object *unstructured.Unstructured) schema.GroupKind {
	return object.GroupVersionKind().GroupKind()
}

func isCustom(kind schema.GroupKind) bool {
	_, builtIn := manifests.BuiltIn(kind)
	return !builtIn
}

func typed[T any](judge func(*T) verdict) readiness {
	return func(object *unstructured.Unstructured) verdict {
		converted, err := objects.As[T](object)
		if err != nil {
			return failure("unreadable: %v", err)
		}
		return judge(converted)
	}
}

func namespaceReadiness(namespace *unstructured.Unstructured) verdict {
	if phase := phaseOf(namespace); phase != string(corev1.NamespaceActive) {
		return waiting("%s", cmp.Or(phase, "not Active"))
	}
	return passed()
}

func claimReadiness(claim *unstructured.Unstructured) verdict {
	if phase := phaseOf(claim); phase != string(corev1.ClaimBound) {
		return waiting("%s", cmp.Or(phase, "not Bound"))
	}
	return passed()
}

func crdReadiness(crd *unstructured.Unstructured) verdict {
	if names := conditionOf(crd, string(apiextensionsv1.NamesAccepted)); names.isFalse() && !names.stale {
		return failure("%s", cmp.Or(names.reason, "names not accepted")).because(names.message)
	}
	if !conditionOf(crd, string(apiextensionsv1.Established)).isTrue() {
		return waiting("not Established")
	}
	return passed()
}

func apiServiceReadiness(service *unstructured.Unstructured) verdict {
	available := conditionOf(service, string(apiregistrationv1.Available))
	if !available.isTrue() {
		return waiting("%s", cmp.Or(available.reason, "not Available")).because(available.message)
	}
	return passed()
}

// customReadiness follows the conventions of kstatus, whose own code ignores Available and the generations of
// conditions, and fails on an observedGeneration that is a string.
func customReadiness(object *unstructured.Unstructured) verdict {
	if observed, ok := observedGeneration(statusOf(object)); ok && observed < object.GetGeneration() {
		return unobserved(object.GetGeneration())
	}
	if stalled := conditionOf(object, "Stalled"); stalled.isTrue() && !stalled.stale {
		return failure("%s", joined(": ", "Stalled", stalled.reason)).because(stalled.message)
	}
	ready := cmp.Or(conditionOf(object, "Ready"), conditionOf(object, "Available"))
	switch reconciling := conditionOf(object, "Reconciling"); {
	case ready.stale:
		return unobserved(object.GetGeneration())
	case ready.exists() && !ready.isTrue():
		return waiting("%s", ready.brief()).because(ready.message)
	case reconciling.isTrue():
		return waiting("%s", joined(": ", "Reconciling", reconciling.reason)).because(reconciling.message)
	}
	return passed()
}

// isSilent reports whether no controller has written anything to the object's status.
func isSilent(object *unstructured.Unstructured) bool {
	for _, value := range statusOf(object) {
		if list, isList := value.([]any); value != nil && (!isList || len(list) > 0) {
			return false
		}
	}
	return true
}

func unobserved(generation int64) verdict {
	return waiting("its controller has not seen generation %d", generation)
}
