package objects

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/internal/kinds"
)

// workload says where a kind keeps its pod template, and how the API calls it.
type workload struct {
	resource string
	template []string
	// makes is the kind that its controller creates.
	makes schema.GroupKind
}

var specTemplate = []string{"spec", "template"}

var workloads = map[schema.GroupKind]workload{
	kinds.Deployment:  {"deployments", specTemplate, kinds.ReplicaSet},
	kinds.StatefulSet: {"statefulsets", specTemplate, kinds.Pod},
	kinds.DaemonSet:   {"daemonsets", specTemplate, kinds.Pod},
	kinds.ReplicaSet:  {"replicasets", specTemplate, kinds.Pod},
	kinds.Job:         {"jobs", specTemplate, kinds.Pod},
	kinds.CronJob:     {"cronjobs", []string{"spec", "jobTemplate", "spec", "template"}, kinds.Job},
	kinds.Pod:         {resource: "pods"},

	{Kind: "ReplicationController"}: {"replicationcontrollers", specTemplate, kinds.Pod},
}

// PodTemplatePath returns where objects of a kind keep their pod template. A Pod is its own, at the empty path.
func PodTemplatePath(kind schema.GroupKind) ([]string, bool) {
	known, ok := workloads[kind]
	return slices.Clone(known.template), ok
}

// PodTemplate returns a copy of a workload's pod template.
func PodTemplate(object *unstructured.Unstructured) (*corev1.PodTemplateSpec, bool) {
	fields := templateFields(object)
	if fields == nil {
		return nil, false
	}
	template, err := convert[corev1.PodTemplateSpec](fields)
	if err != nil {
		return nil, false
	}
	return template, true
}

func templateFields(object *unstructured.Unstructured) map[string]any {
	known, ok := workloads[kindOf(object)]
	if !ok {
		return nil
	}
	return at[map[string]any](object.Object, known.template...)
}
