package objects

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/internal/kinds"
)

// Intercepts reports whether the named webhook would be called when the workload is created or updated, or its
// pods are, or the ReplicaSet or Job between them. Match conditions are not evaluated, and count as matching.
// The label that names the namespace need not be among namespaceLabels.
func Intercepts(
	configuration *unstructured.Unstructured, webhook string,
	workload *unstructured.Unstructured, namespaceLabels map[string]string,
) bool {
	hook, found := findWebhook(configuration, webhook)
	if !found || workload == nil {
		return false
	}
	namespace := labels.Merge(labels.Set{corev1.LabelMetadataName: workload.GetNamespace()}, namespaceLabels)
	return selects(hook.NamespaceSelector, namespace) && slices.ContainsFunc(requests(workload), func(r request) bool {
		return selects(hook.ObjectSelector, r.labels) && slices.ContainsFunc(hook.Rules, r.matches)
	})
}

// findWebhook reads a mutating webhook as a validating one: they select alike.
func findWebhook(configuration *unstructured.Unstructured, name string) (*admissionv1.ValidatingWebhook, bool) {
	if !kinds.IsWebhookConfiguration(kindOf(configuration)) {
		return nil, false
	}
	for _, entry := range at[[]any](configuration.Object, "webhooks") {
		if at[string](entry, "name") != name {
			continue
		}
		fields := at[map[string]any](entry)
		// Only these: a placeholder in caBundle must not hide the rules.
		hook, err := convert[admissionv1.ValidatingWebhook](map[string]any{
			"rules": fields["rules"], "namespaceSelector": fields["namespaceSelector"], "objectSelector": fields["objectSelector"],
		})
		return hook, err == nil
	}
	return nil, false
}

// request is a write of a namespaced object. Every workload kind has the version v1.
type request struct {
	group, resource string
	labels          labels.Set
}

// requests lists the writes that lead from a workload to its pods.
func requests(object *unstructured.Unstructured) []request {
	var chain []request
	set := labels.Set(object.GetLabels())
	for kind := kindOf(object); workloads[kind].resource != ""; kind = workloads[kind].makes {
		chain = append(chain, request{group: kind.Group, resource: workloads[kind].resource, labels: set})
		template := templateFields(object)
		if kind == kinds.CronJob {
			template = at[map[string]any](object.Object, "spec", "jobTemplate")
		}
		set = (&unstructured.Unstructured{Object: template}).GetLabels()
	}
	return chain
}

func (r request) matches(rule admissionv1.RuleWithOperations) bool {
	return coversWrites(rule, r.group, r.resource) && includes(rule.APIVersions, "v1") &&
		(rule.Scope == nil || *rule.Scope != admissionv1.ClusterScope)
}

func includes[T ~string](list []T, wanted ...T) bool {
	return slices.ContainsFunc(list, func(item T) bool { return item == "*" || slices.Contains(wanted, item) })
}

// selects takes an absent selector for one that matches everything, as the API server's defaults do.
func selects(selector *metav1.LabelSelector, set labels.Set) bool {
	if selector == nil {
		return true
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(set)
}

// Concerns reports whether a rule of any of a configuration's webhooks is about writes of a resource.
// With named, a rule for all API groups does not count.
func Concerns(configuration *unstructured.Unstructured, resource schema.GroupResource, named bool) bool {
	return slices.ContainsFunc(Backends(configuration), func(backend Backend) bool {
		hook, found := findWebhook(configuration, backend.Webhook)
		return found && slices.ContainsFunc(hook.Rules, func(rule admissionv1.RuleWithOperations) bool {
			return coversWrites(rule, resource.Group, resource.Resource) && (!named || slices.Contains(rule.APIGroups, resource.Group))
		})
	})
}

func coversWrites(rule admissionv1.RuleWithOperations, group, resource string) bool {
	return includes(rule.Operations, admissionv1.Create, admissionv1.Update) &&
		includes(rule.APIGroups, group) && includes(rule.Resources, resource, resource+"/*", "*/*")
}
