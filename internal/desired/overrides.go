package desired

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"example.com/installer/internal/config"
	"example.com/installer/internal/fields"
	"example.com/installer/internal/kinds"
	"example.com/installer/manifests"
)

// customize applies, in this order, annotations, overrides, image replacements and CA bundles.
func (b *builder) customize(ctx context.Context) {
	b.each(func(_ *draft, object *Object) {
		object.Replace = object.ID.GroupKind() == kinds.Job
		b.readAnnotations(object)
	})
	for _, d := range b.drafts {
		b.override(d)
		for _, wait := range d.Wait {
			if err := b.checkRule(wait.Ready); err != nil {
				b.report(wait.At.Errorf("ready: %w", err))
			}
		}
	}
	for _, replacement := range b.Config.Images.Replace {
		b.replaceImage(ctx, replacement)
	}
	b.each(func(_ *draft, object *Object) {
		b.injectCAs(object)
		b.foldRepeats(object)
		if _, aggregated := object.Unstructured.Object["aggregationRule"]; aggregated && object.ID.GroupKind() == kinds.ClusterRole {
			unstructured.RemoveNestedField(object.Unstructured.Object, "rules") // a controller writes them
		}
	})
}

func (b *builder) checkRule(expression string) error {
	if expression == "" {
		return nil
	}
	return b.CheckRule(expression)
}

func (b *builder) override(d *draft) {
	skipped := map[*Object]bool{}
	for _, override := range d.file.Overrides {
		if override.Phase != "" {
			if err := b.checkPhase(override.Phase); err != nil {
				b.report(override.At.Errorf("phase: %w", err))
			}
		}
		if err := b.checkRule(override.Ready); err != nil {
			b.report(override.At.Errorf("ready: %w", err))
		}
		matched := false
		for _, object := range d.Objects {
			if matches(override.Match, object) {
				matched = true
				skipped[object] = ptr.Deref(override.Skip, skipped[object])
				b.applyOverride(d, override, object)
			}
		}
		if !matched {
			b.report(override.At.Errorf("this override matches no object of the component %s%s", d.Name, nearMiss(override.Match, d.Objects)))
		}
	}
	d.Objects = slices.DeleteFunc(d.Objects, func(object *Object) bool { return skipped[object] })
}

func matches(match config.Match, object *Object) bool {
	id := object.ID
	return ptr.Deref(match.Group, id.Group) == id.Group &&
		cmp.Or(match.Kind, id.Kind) == id.Kind &&
		cmp.Or(match.Namespace, id.Namespace) == id.Namespace &&
		cmp.Or(match.Name, id.Name) == id.Name &&
		(len(match.Labels) == 0 || labels.SelectorFromSet(match.Labels).Matches(labels.Set(object.GetLabels())))
}

// nearMiss suggests the kind or name that a match may have meant.
func nearMiss(match config.Match, candidates []*Object) string {
	var kindNames, names []string
	for _, object := range candidates {
		kindNames = append(kindNames, object.ID.Kind)
		if cmp.Or(match.Kind, object.ID.Kind) == object.ID.Kind {
			names = append(names, object.ID.Name)
		}
	}
	word, known := match.Name, names
	if len(names) == 0 {
		word, known = match.Kind, kindNames
	}
	if hint := suggest(word, known); !slices.Contains(known, word) && strings.HasSuffix(hint, "?") {
		return hint
	}
	return ""
}

func (b *builder) applyOverride(d *draft, override config.Override, object *Object) {
	if override.Phase != "" {
		object.Phase, object.Pinned = manifests.Phase(override.Phase), true
	}
	object.Timeout = cmp.Or(override.Timeout, object.Timeout)
	object.Ready = cmp.Or(override.Ready, object.Ready)
	object.Keep = ptr.Deref(override.Keep, object.Keep)
	object.Shared = ptr.Deref(override.Shared, object.Shared)
	object.Replace = ptr.Deref(override.Replace, object.Replace)
	if !override.Patch.IsZero() {
		crd := b.CRD(object.ID.GroupKind())
		wasValid := manifests.Validate(object.Object, crd) == nil
		if err := b.patch(d, override.Patch, object); err != nil {
			b.report(override.At.Errorf("patching %s: %w", object.ID, err))
		} else if wasValid && manifests.Validate(object.Object, crd) != nil {
			object.Object = manifests.Object{Unstructured: object.Unstructured, Source: override.At} // so that the patch gets the blame
		}
	}
	for _, pointer := range override.Ignore {
		if isIdentity(pointer) {
			b.report(override.At.Errorf("ignore: %s would hide what the object is, or whose", pointer))
		}
		object.Ignore = append(object.Ignore, fields.Anchor(object.Unstructured.Object, pointer))
	}
	if override.CABundle != "" && !b.setCAs(object, override.CABundle) {
		b.report(override.At.Errorf("caBundle: %s has no webhook or Service backend to give it to", object.ID))
	}
}

func isIdentity(pointer string) bool {
	return slices.Contains([]string{
		"", "/apiVersion", "/kind", "/metadata", "/metadata/name", "/metadata/namespace",
		"/metadata/labels", "/metadata/labels/installer~1name",
	}, pointer)
}

func (b *builder) patch(d *draft, deferred config.Deferred, object *Object) error {
	for _, ref := range deferred.Secrets() {
		b.quote(d, object, ref.Name)
	}
	resolved, err := deferred.Resolve(b.Material.Lookup)
	if err != nil {
		return err
	}
	patch, _ := resolved.(map[string]any)
	return manifests.Patch(object.Object, patch)
}

func (b *builder) replaceImage(ctx context.Context, replacement config.ImageReplacement) {
	count := 0
	b.each(func(_ *draft, object *Object) {
		count += manifests.ReplaceImage(object.Object, replacement.Name, replacement.With)
	})
	// Turning a component off must not make the replacements for it wrong.
	for _, component := range b.Config.Components {
		if count == 0 {
			read, _ := Read(ctx, b.Reader, component)
			for _, object := range read {
				count += manifests.ReplaceImage(object.Clone(), replacement.Name, replacement.With)
			}
		}
	}
	if count == 0 {
		b.report(replacement.At.Errorf("no object uses the image %s", replacement.Name))
	}
}
