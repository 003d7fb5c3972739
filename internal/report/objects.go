package report

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"example.com/installer/internal/outcome"
)

// Objects prints rendered objects as YAML documents, or as a JSON List. Masking them is up to the caller.
func (p *Printer) Objects(objects []*unstructured.Unstructured) {
	if p.JSON {
		items := make([]any, len(objects))
		for i, object := range objects {
			items[i] = object.Object
		}
		p.json(map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
		return
	}
	for _, object := range objects {
		document, _ := yaml.Marshal(object.Object) // it came from JSON
		p.out.printf("---\n%s", document)
	}
}

// Version prints which build this is.
func (p *Printer) Version(build outcome.Build) {
	if p.JSON {
		p.json(build)
		return
	}
	p.out.printf("installer %s (%s, %s, record format %d)\n", build.Version, build.Go, build.Platform, build.RecordFormat)
}
