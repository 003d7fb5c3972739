package manifests

import (
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"example.com/installer/internal/kinds"
)

const boundByController = "pv.kubernetes.io/bound-by-controller"

// export is an object that was read from a cluster. What that cluster allocated or generated for it would be
// refused in another one, or bind it to the wrong thing.
type export struct {
	name                 string
	root, metadata, spec map[string]any
	// applied is what its author last gave to kubectl apply, or nil. It tells chosen values from allocated ones.
	applied map[string]any
}

var exportRules = map[schema.GroupKind]func(export){
	kinds.Service:        export.cleanService,
	kinds.Job:            export.cleanJob,
	kinds.Pod:            export.cleanPod,
	kinds.Claim:          export.cleanClaim,
	kinds.Volume:         export.cleanVolume,
	kinds.Namespace:      export.cleanNamespace,
	kinds.ServiceAccount: export.cleanServiceAccount,
	kinds.Secret:         export.cleanSecret,
	kinds.ClusterRole:    export.cleanClusterRole,
}

var serverFinalizers = []any{
	"kubernetes.io/pvc-protection", "kubernetes.io/pv-protection", "service.kubernetes.io/load-balancer-cleanup",
	batchv1.JobTrackingFinalizer, "customresourcecleanup.apiextensions.k8s.io", "foregroundDeletion", "orphan",
}

func cleanExport(object Object) {
	e := export{name: object.GetName(), root: object.Object}
	e.metadata, e.spec = mappingAt(e.root, "metadata"), mappingAt(e.root, "spec")
	if json.Unmarshal([]byte(object.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &e.applied) != nil {
		e.applied = nil
	}
	delete(object.Object, "status")
	delete(e.metadata, "ownerReferences")
	dropItems(e.metadata, "finalizers", func(name any) bool { return slices.Contains(serverFinalizers, name) })
	if rule, ok := exportRules[object.ID().GroupKind()]; ok {
		rule(e)
	}
}

// dropAllocated removes fields of the spec, unless the author is known to have set them.
func (e export) dropAllocated(fields ...string) {
	for _, field := range fields {
		if chosen := lookup(e.applied, "spec", field); chosen == nil || chosen == "" {
			delete(e.spec, field)
		}
	}
}

func (e export) cleanService() {
	if e.spec["clusterIP"] != corev1.ClusterIPNone {
		e.dropAllocated("clusterIP", "clusterIPs")
	}
	e.dropAllocated("healthCheckNodePort", "ipFamilies")
	if e.applied == nil {
		return // Clients outside the cluster may rely on a node port, so in doubt it stays.
	}
	for _, port := range mappingsAt(e.spec, "ports") {
		number, _ := port["nodePort"].(int64)
		isChosen := func(applied map[string]any) bool { return applied["nodePort"] == number }
		if !slices.ContainsFunc(mappingsAt(e.applied, "spec", "ports"), isChosen) {
			delete(port, "nodePort")
		}
	}
}

func (e export) cleanJob() {
	dropKeys(e.metadata, "annotations", "batch.kubernetes.io/job-tracking")
	if e.spec["manualSelector"] == true {
		return
	}
	delete(e.spec, "selector")
	for _, metadata := range []map[string]any{e.metadata, mappingAt(e.spec, "template", "metadata")} {
		dropKeys(metadata, "labels", batchv1.ControllerUidLabel, batchv1.JobNameLabel, "controller-uid", "job-name")
	}
}

func (e export) cleanPod() {
	e.dropAllocated("nodeName", "priority", "preemptionPolicy", "overhead", "ephemeralContainers")
	isToken := namedWithPrefix("kube-api-access-")
	dropItems(e.spec, "volumes", isToken)
	for _, container := range slices.Concat(mappingsAt(e.spec, "containers"), mappingsAt(e.spec, "initContainers")) {
		dropItems(container, "volumeMounts", isToken)
	}
}

func (e export) cleanClaim() {
	if lookup(e.metadata, "annotations", boundByController) != nil {
		e.dropAllocated("volumeName")
	}
	dropKeys(e.metadata, "annotations", boundByController, "pv.kubernetes.io/bind-completed",
		"volume.kubernetes.io/storage-provisioner", "volume.beta.kubernetes.io/storage-provisioner",
		"volume.kubernetes.io/selected-node", "volume.kubernetes.io/storage-resizer")
}

// cleanVolume leaves the volume reserved for a claim of the same name, so that no other gets its data.
func (e export) cleanVolume() {
	dropKeys(e.spec, "claimRef", "uid", "resourceVersion")
	dropKeys(e.metadata, "annotations", boundByController)
}

func (e export) cleanNamespace() {
	dropKeys(e.metadata, "labels", corev1.LabelMetadataName)
	dropKeys(e.root, "spec", "finalizers")
}

func (e export) cleanServiceAccount() {
	dropItems(e.root, "secrets", namedWithPrefix(e.name+"-token-"))
}

func (e export) cleanSecret() {
	if e.root["type"] == string(corev1.SecretTypeServiceAccountToken) {
		dropKeys(e.metadata, "annotations", corev1.ServiceAccountUIDKey)
		dropKeys(e.root, "data",
			corev1.ServiceAccountTokenKey, corev1.ServiceAccountRootCAKey, corev1.ServiceAccountNamespaceKey)
	}
}

func (e export) cleanClusterRole() {
	if e.root["aggregationRule"] != nil {
		delete(e.root, "rules")
	}
}

func namedWithPrefix(prefix string) func(item any) bool {
	return func(item any) bool {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		return strings.HasPrefix(name, prefix)
	}
}
