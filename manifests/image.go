package manifests

import (
	"slices"
	"strings"

	"example.com/installer/internal/kinds"
)

var (
	containerLists = []string{"containers", "initContainers", "ephemeralContainers"}
	// notImages are fields below which a key "image" is something else: a label, or a Ceph disk.
	notImages = []string{"metadata", "labels", "annotations", "matchLabels", "selector", "nodeSelector", "rbd"}
)

// ReplaceImage replaces references to an image in place, and returns how many it replaced.
//
// A name with no tag or digest matches every reference to that repository, however it is spelled: nginx is
// docker.io/library/nginx. If with has no tag or digest, those of each reference stay. It looks at containers,
// image volumes and the image fields of custom resources, and at arguments and environment values that are exactly
// a reference with its registry.
func ReplaceImage(object Object, name, with string) int {
	kind := object.ID().GroupKind()
	if kind == kinds.CRD {
		return 0
	}
	_, builtIn := BuiltIn(kind)
	r := imageReplacer{rule: newImageRule(name, with), custom: !builtIn}
	r.walk(object.Object)
	return r.count
}

type imageReplacer struct {
	rule   imageRule
	custom bool // any mapping of a custom resource may describe a container
	count  int
}

func (r *imageReplacer) walk(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			r.walk(item)
		}
	case map[string]any:
		r.inMapping(value)
		for name, field := range value {
			if !slices.Contains(notImages, name) {
				r.walk(field)
			}
		}
	}
}

func (r *imageReplacer) inMapping(fields map[string]any) {
	for _, volume := range mappingsAt(fields, "volumes") {
		r.inField(mappingAt(volume, "image"), "reference", r.rule.apply)
	}
	if r.custom {
		r.inContainer(fields)
		return
	}
	for _, list := range containerLists {
		for _, container := range mappingsAt(fields, list) {
			r.inContainer(container)
		}
	}
}

func (r *imageReplacer) inContainer(container map[string]any) {
	r.inField(container, "image", r.rule.apply)
	for _, variable := range mappingsAt(container, "env") {
		r.inField(variable, "value", r.rule.applyIfQualified)
	}
	r.inArguments(container["command"])
	r.inArguments(container["args"])
}

func (r *imageReplacer) inField(fields map[string]any, name string, replace func(string) (string, bool)) {
	text, _ := fields[name].(string)
	if replaced, ok := replace(text); ok {
		fields[name] = replaced
		r.count++
	}
}

func (r *imageReplacer) inArguments(value any) {
	arguments, _ := value.([]any)
	for i, argument := range arguments {
		text, _ := argument.(string)
		start := 0
		if strings.HasPrefix(text, "-") {
			start = strings.Index(text, "=") + 1
		}
		if replaced, ok := r.rule.applyIfQualified(text[start:]); ok {
			arguments[i] = text[:start] + replaced
			r.count++
		}
	}
}
