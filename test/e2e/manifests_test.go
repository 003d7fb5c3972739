package e2e

import (
	"fmt"
	"strings"
)

// These return manifests that name no namespace. Where they take extra text, it is further keys in flow style.

func configMap(name, data string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {%s}}", name, data)
}

func claim(name string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s}, spec: %s}", name, claimSpec("1Gi"))
}

func claimSpec(size string) string {
	return fmt.Sprintf("{accessModes: [ReadWriteOnce], resources: {requests: {storage: %s}}}", size)
}

func service(name string, port, targetPort int) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {selector: {app: %[1]s}, ports: [{port: %d, targetPort: %d}]}}",
		name, port, targetPort)
}

// workload describes a Deployment, StatefulSet or Job of the test image, whose pods have the label app=NAME.
type workload struct {
	name  string
	image string // default @IMAGE@
	// Further keys of the object's spec, of the pod's, and of the container.
	spec, pod, container string
}

func (w workload) deployment() string { return w.selecting("Deployment") }

func (w workload) statefulSet() string { return w.selecting("StatefulSet") }

func (w workload) job() string {
	w.pod = keys("restartPolicy: Never", w.pod)
	return fmt.Sprintf("{apiVersion: batch/v1, kind: Job, metadata: {name: %s}, spec: {%s}}", w.name, keys(w.template(), w.spec))
}

func (w workload) selecting(kind string) string {
	selector := fmt.Sprintf("selector: {matchLabels: {app: %s}}", w.name)
	return fmt.Sprintf("{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {%s}}", kind, w.name, keys(selector, w.template(), w.spec))
}

func (w workload) template() string {
	if w.image == "" {
		w.image = "@IMAGE@"
	}
	container := keys(fmt.Sprintf("name: main, image: %q", w.image), w.container)
	return fmt.Sprintf("template: {metadata: {labels: {app: %s}}, spec: {%s}}", w.name, keys("containers: [{"+container+"}]", w.pod))
}

// widgetCRD defines Widget in the group @NAME@.example.com, with an integer spec.size and a free-form status.
const widgetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.@NAME@.example.com}
spec:
  group: @NAME@.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {size: {type: integer}, note: {type: string}}}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}`

// widgets is how kubectl calls the resource of widgetCRD.
const widgets = "widgets.@NAME@.example.com"

func widget(name string, size int) string {
	return fmt.Sprintf("{apiVersion: @NAME@.example.com/v1, kind: Widget, metadata: {name: %s}, spec: {size: %d}}", name, size)
}

func keys(parts ...string) string {
	return strings.TrimSuffix(strings.Join(parts, ", "), ", ")
}
