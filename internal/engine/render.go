package engine

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/changes"
	"example.com/installer/internal/desired"
	"example.com/installer/internal/outcome"
	"example.com/installer/internal/record"
	"example.com/installer/internal/secrets"
	"example.com/installer/manifests"
)

// Render returns the final objects in the order of applying. It needs no cluster,
// so generated values are made up for this call; unless they are to be shown, they are masked or marked.
func (e *Engine) Render(ctx context.Context, showSecrets bool) ([]*unstructured.Unstructured, error) {
	in, err := e.Source.open()
	if err != nil {
		return nil, err
	}
	_, contextNamespace, _ := e.Cluster.Config() // having no kubeconfig is fine
	resolved, err := in.resolve(&record.Record{}, contextNamespace)
	if err != nil {
		return nil, err
	}
	built, err := e.build(ctx, in, resolved, secrets.Inputs{Lenient: !showSecrets}, nil)
	if err == nil {
		err = e.Source.checkComponents(built.Graph().Names)
	}
	if err != nil {
		return nil, err
	}
	settle := provisional(built)
	var rendered []*unstructured.Unstructured
	var problems []error
	for _, object := range built.Objects {
		if !e.Source.covers(built, object) {
			continue
		}
		problems = append(problems, manifests.Validate(object.Object, built.CRD(object.ID.GroupKind())))
		content := object.Unstructured
		if !showSecrets {
			content = changes.HideSecret(content)
			content.Object = changes.MapStrings(content.Object, func(text string) string {
				text = settle(text)
				masked := e.Masker.Mask(text)
				if masked != text {
					e.Journal.Warnf("%s has a Secret's value in it, which is masked; --show-secrets prints it", object.ID)
				}
				return masked
			}).(map[string]any)
		}
		rendered = append(rendered, content)
	}
	return rendered, outcome.Refuse(problems...)
}

// covers reports whether an object belongs to a component that the run is for.
func (s Source) covers(input *desired.Installation, object *desired.Object) bool {
	return s.includes(object.Component) || slices.ContainsFunc(input.Components, func(component *desired.Component) bool {
		return s.includes(component.Name) && slices.Contains(component.Common, input.Object(object.ID))
	})
}
