package manifests

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/source"
)

// checkIdentity refuses an object that cannot be addressed on an API server.
func checkIdentity(object Object) error {
	if problem := otherFormat(object); problem != "" {
		return object.Source.Errorf("%s", problem)
	}
	if object.Object["apiVersion"] == nil && object.Object["kind"] == nil {
		return object.Source.Errorf("is not a Kubernetes object: it has no apiVersion and no kind")
	}
	return source.Join(checkAPIVersion(object), checkKind(object), checkName(object), checkNamespace(object))
}

func otherFormat(object Object) string {
	version, file := object.GetAPIVersion(), filepath.Base(object.Source.File)
	switch {
	case strings.HasPrefix(version, "kustomize.config.k8s.io/"):
		return isKustomization
	case strings.HasPrefix(version, "installer/"), version == "" && file == "installer.yaml":
		return isInstallation
	case object.GetKind() == "":
		return otherTools[file]
	case lookup(object.Object, "sops", "mac") != nil:
		return "is encrypted with SOPS; decrypt it first"
	}
	return ""
}

func checkAPIVersion(object Object) error {
	text, err := requireString(object, "apiVersion")
	if err != nil {
		return err
	}
	if version, err := schema.ParseGroupVersion(text); err != nil || version.Version == "" || version.String() != text {
		return object.Position("apiVersion").Errorf("apiVersion must read GROUP/VERSION, or v1")
	}
	return nil
}

var kindName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`)

func checkKind(object Object) error {
	kind, err := requireString(object, "kind")
	if err != nil {
		return err
	}
	if !kindName.MatchString(kind) {
		return object.Position("kind").Errorf("kind must be one word of ASCII letters and digits")
	}
	if proper, ok := builtInKinds()[lowerKind(object.ID().GroupKind())]; ok && proper != kind {
		return object.Position("kind").Errorf("kind must be spelled %s", proper)
	}
	return nil
}

func checkName(object Object) error {
	if name := lookup(object.Object, "metadata", "name"); (name == nil || name == "") && object.GetGenerateName() != "" {
		return object.Position("metadata", "generateName").Errorf(
			"generateName cannot work: the next run could not find the object to update or remove it; set metadata.name")
	}
	return checkSegment(object, "metadata", "name")
}

func checkNamespace(object Object) error {
	if namespace := lookup(object.Object, "metadata", "namespace"); namespace == nil || namespace == "" {
		return nil
	}
	return checkSegment(object, "metadata", "namespace")
}

// checkSegment checks a field that becomes a part of the object's URL.
func checkSegment(object Object, path ...string) error {
	text, err := requireString(object, path...)
	if err != nil {
		return err
	}
	if problems := content.IsPathSegmentName(text); len(problems) > 0 {
		return object.Position(path...).Errorf("%s %s", fieldPath(path), strings.Join(problems, ", and "))
	}
	return nil
}

func requireString(object Object, path ...string) (string, error) {
	value := lookup(object.Object, path...)
	text, ok := value.(string)
	switch {
	case value == nil || ok && text == "":
		return "", object.Position(path...).Errorf("%s is missing", fieldPath(path))
	case !ok:
		return "", object.Position(path...).Errorf("%s %s", fieldPath(path), mustBe(aString, value))
	}
	return text, nil
}

// checkContent checks what the installer itself reads and writes.
func checkContent(object Object) error {
	problems := []error{checkStrings(object, "metadata", "labels"), checkStrings(object, "metadata", "annotations")}
	if object.ID().GroupKind() == kinds.Secret {
		problems = append(problems, checkSecret(object))
	}
	return source.Join(problems...)
}

// checkStrings checks that a field is absent or a mapping of strings.
func checkStrings(object Object, path ...string) error {
	value := lookup(object.Object, path...)
	entries, ok := value.(map[string]any)
	if !ok && value != nil {
		return object.errorAt(path, mustBe(aMapping, value))
	}
	var problems []error
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if _, ok := entries[key].(string); !ok && entries[key] != nil {
			problems = append(problems, object.errorAt(append(slices.Clone(path), key), mustBe(aString, entries[key])))
		}
	}
	return source.Join(problems...)
}
