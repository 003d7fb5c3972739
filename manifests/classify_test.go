package manifests_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"

	"example.com/installer/manifests"
)

func TestBuiltInKindsHaveTheirPhase(t *testing.T) {
	for phase, kinds := range map[manifests.Phase]string{
		manifests.PhaseNamespaces:   "Namespace",
		manifests.PhaseCRDs:         "CustomResourceDefinition.apiextensions.k8s.io",
		manifests.PhaseRBAC:         "ServiceAccount RoleBinding.rbac.authorization.k8s.io",
		manifests.PhaseSecrets:      "Secret",
		manifests.PhaseConfig:       "Service ResourceQuota PriorityClass.scheduling.k8s.io HorizontalPodAutoscaler.autoscaling",
		manifests.PhaseWebhooks:     "ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io",
		manifests.PhaseStatefulSets: "StatefulSet.apps",
		manifests.PhaseDeployments:  "Pod ReplicationController ReplicaSet.apps DaemonSet.apps CronJob.batch",
		manifests.PhaseAPIServices:  "APIService.apiregistration.k8s.io",
		manifests.PhaseResources:    "Ingress.networking.k8s.io",
	} {
		for kind := range strings.FieldsSeq(kinds) {
			assert.Equal(t, phase, manifests.Classify(schema.ParseGroupKind(kind), false), kind)
			assert.Equal(t, phase, manifests.Classify(schema.ParseGroupKind(kind), true), kind)
		}
	}
}

func TestACustomKindWaitsOnlyForItsOwnComponent(t *testing.T) {
	lookalike := schema.GroupKind{Group: "example.com", Kind: "Deployment"}
	assert.Equal(t, manifests.PhaseConfig, manifests.Classify(lookalike, false))
	assert.Equal(t, manifests.PhaseResources, manifests.Classify(lookalike, true))
	_, known := manifests.BuiltIn(lookalike)
	assert.False(t, known)
}

// The typed clients take a namespace for exactly the namespaced kinds, so a new kind in client-go is noticed.
func TestScopesAgreeWithTheTypedClients(t *testing.T) {
	checked := 0
	for group := range reflect.TypeFor[kubernetes.Interface]().Methods() {
		for getter := range group.Type.Out(0).Methods() {
			if group.Name == "Discovery" || getter.Name == "RESTClient" {
				continue
			}
			create, ok := getter.Type.Out(0).MethodByName("Create")
			if !ok {
				continue
			}
			kinds, _, err := scheme.Scheme.ObjectKinds(reflect.New(create.Type.Out(0).Elem()).Interface().(runtime.Object))
			require.NoError(t, err)
			namespaced, known := manifests.BuiltIn(kinds[0].GroupKind())
			assert.True(t, known, kinds[0])
			assert.Equal(t, getter.Type.NumIn() == 1, namespaced, kinds[0])
			checked++
		}
	}
	assert.Greater(t, checked, 100)
}
