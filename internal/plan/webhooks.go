package plan

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/objects"
	"example.com/installer/manifests"
)

// planWebhooks finds the workloads behind each webhook and APIService, the webhooks to register open,
// and the workloads that wait until those are closed.
func (p *planner) planWebhooks() {
	for _, action := range p.Apply {
		for _, backend := range objects.Backends(action.Object.Unstructured) {
			workloads := p.workloadsBehind(backend.Service, action.Component)
			action.Backends = append(action.Backends, workloads...)
			for _, workload := range workloads {
				if backend.FailClosed && p.intercepts(action, backend.Webhook, workload) {
					action.Blocks = append(action.Blocks, workload)
				}
			}
			if p.opens(action, backend, workloads) {
				action.Open = append(action.Open, backend.Webhook)
			}
		}
		if len(action.Open) > 0 && action.Verb == Unchanged {
			action.Verb = Update
		}
	}
	for _, action := range p.Apply {
		if len(action.Open) > 0 {
			p.holdWorkloads(action)
		}
	}
}

func (p *planner) workloadsBehind(id manifests.ID, component string) []*Action {
	service := p.input.Object(id)
	if service == nil || service.Component != component {
		return nil
	}
	selector, _, _ := unstructured.NestedStringMap(service.Unstructured.Object, "spec", "selector")
	var workloads []*Action
	for _, action := range p.Apply {
		if kind := action.GroupKind(); action.Component != component || action.Namespace != id.Namespace || kind == kinds.Job || kind == kinds.CronJob {
			continue
		}
		template, ok := objects.PodTemplate(action.Object.Unstructured)
		if ok && len(selector) > 0 && labels.SelectorFromSet(selector).Matches(labels.Set(template.Labels)) {
			workloads = append(workloads, action)
		}
	}
	return workloads
}

// opens reports whether a fail-closed webhook would be in the way of its own backend. One that enforces stays closed.
func (p *planner) opens(action *Action, backend objects.Backend, workloads []*Action) bool {
	if !kinds.IsWebhookConfiguration(action.GroupKind()) || !backend.FailClosed || len(workloads) == 0 || !p.beforeAdmission(action) {
		return false
	}
	if action.Live != nil {
		enforces := slices.ContainsFunc(objects.Backends(action.Live), func(live objects.Backend) bool {
			return live.Webhook == backend.Webhook && live.FailClosed
		})
		if enforces || slices.Contains(strings.Split(marks.Annotation(action.Live, marks.OpenWebhooks), ","), backend.Webhook) {
			return !enforces
		}
	}
	return slices.ContainsFunc(workloads, func(workload *Action) bool { return workload.Verb.Writes() || !isServing(workload.Live) })
}

func (p *planner) beforeAdmission(action *Action) bool {
	return p.input.Rank(action.Object.Phase) < p.input.Rank(manifests.PhaseAdmission)
}

func isServing(workload *unstructured.Unstructured) bool {
	if workload == nil {
		return false
	}
	replicas, _, _ := unstructured.NestedInt64(workload.Object, "status", "readyReplicas")
	daemons, _, _ := unstructured.NestedInt64(workload.Object, "status", "numberReady")
	return replicas+daemons > 0 || HasCondition(workload, "Ready")
}

// holdWorkloads moves the workloads that an open webhook would miss to the admission phase.
func (p *planner) holdWorkloads(configuration *Action) {
	for _, action := range p.Apply {
		_, isWorkload := objects.PodTemplatePath(action.GroupKind())
		if !isWorkload || action.Component != configuration.Component || !action.Verb.Writes() || action.Object.Pinned || p.isBackend(action) {
			continue
		}
		if action.GroupKind() == kinds.Job && p.mayNeedAJob(configuration) {
			continue
		}
		if slices.ContainsFunc(configuration.Open, func(webhook string) bool { return p.intercepts(configuration, webhook, action) }) {
			action.HeldBy, action.Phase = append(action.HeldBy, configuration), manifests.PhaseAdmission
		}
	}
}

func (p *planner) intercepts(configuration *Action, webhook string, workload *Action) bool {
	return objects.Intercepts(configuration.Object.Unstructured, webhook, workload.Object.Unstructured, p.namespaceLabels(workload.Namespace))
}

func (p *planner) isBackend(workload *Action) bool {
	return slices.ContainsFunc(p.Apply, func(action *Action) bool {
		return action.GroupKind() != kinds.APIService && slices.Contains(action.Backends, workload)
	})
}

// mayNeedAJob reports whether a webhook's CA, or a Secret of its backend, comes from outside the input.
// A Job usually makes those, and holding it back would be a deadlock.
func (p *planner) mayNeedAJob(configuration *Action) bool {
	for _, workload := range configuration.Backends {
		for _, use := range objects.Uses(workload.Object.Unstructured) {
			if !use.Optional && p.input.Object(use.ID) == nil {
				return true
			}
		}
	}
	return slices.ContainsFunc(objects.Backends(configuration.Object.Unstructured), func(b objects.Backend) bool { return !b.HasCA() })
}

func (p *planner) namespaceLabels(name string) map[string]string {
	id := manifests.NewID(kinds.Namespace, "", name)
	all := map[string]string{corev1.LabelMetadataName: name}
	if live := p.live.Objects[id]; live != nil {
		maps.Copy(all, live.GetLabels())
	}
	if declared := p.input.Object(id); declared != nil {
		maps.Copy(all, declared.GetLabels())
	}
	return all
}
