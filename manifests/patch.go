package manifests

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"example.com/installer/internal/kinds"
)

var identityFields = [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}}

// Patch changes the object in place: by strategic merge for a built-in kind, by JSON merge patch for any other.
// It refuses to change the object's identity or API version. After an error the object is as it was.
// The patch is neither changed nor shared with the object.
func Patch(object Object, patch map[string]any) error {
	if len(patch) == 0 {
		return nil
	}
	fields, err := merge(object, patch)
	if err != nil {
		return fmt.Errorf("patching %s: %w", object.ID(), err)
	}
	for _, path := range identityFields {
		if !reflect.DeepEqual(lookup(fields, path...), lookup(object.Object, path...)) {
			return fmt.Errorf("patching %s: a patch cannot change %s", object.ID(), fieldPath(path))
		}
	}
	// With no position: the fault would lie in the patch, not in the object's file.
	if err := checkContent(Object{Unstructured: &unstructured.Unstructured{Object: fields}}); err != nil {
		return fmt.Errorf("patching %w", err)
	}
	object.Object = fields
	tidy(object)
	return nil
}

func merge(object Object, patch map[string]any) (map[string]any, error) {
	original, originalErr := copyFields(object.Object)
	patch, patchErr := copyFields(patch)
	if err := errors.Join(originalErr, patchErr); err != nil {
		return nil, err
	}
	if object.ID().GroupKind() == kinds.Secret {
		foldStringData(original)
		foldStringData(patch)
	}
	if goType, ok := builtInTypes()[object.GroupVersionKind()]; ok {
		return strategicMerge(original, patch, goType)
	}
	return jsonMerge(original, patch)
}

// copyFields goes through JSON, which unlike a deep copy takes any Go number, and keeps integers exact.
func copyFields(fields map[string]any) (duplicate map[string]any, err error) {
	text, err := json.Marshal(fields)
	if err == nil {
		err = json.Unmarshal(text, &duplicate)
	}
	return duplicate, err
}

func jsonMerge(original, patch map[string]any) (merged map[string]any, err error) {
	originalText, originalErr := json.Marshal(original)
	patchText, patchErr := json.Marshal(patch)
	if err := errors.Join(originalErr, patchErr); err != nil {
		return nil, err
	}
	text, err := jsonpatch.MergePatch(originalText, patchText)
	if err == nil {
		err = json.Unmarshal(text, &merged)
	}
	return merged, err
}

var (
	missingMergeKey = regexp.MustCompile(`does not contain declared merge key: (\w+)$`)
	errMisfit       = errors.New("the patch does not fit the object: check its field names, types and $ directives")
)

// strategicMerge words its own errors, since the library's print whole list items, values and all.
func strategicMerge(original, patch map[string]any, goType reflect.Type) (merged map[string]any, err error) {
	defer func() {
		if recover() != nil { // It compares merge keys with ==, which panics if they are mappings.
			merged, err = nil, errMisfit
		}
	}()
	merged, err = strategicpatch.StrategicMergeMapPatch(original, patch, reflect.New(goType).Interface())
	if err == nil {
		return merged, nil
	}
	if match := missingMergeKey.FindStringSubmatch(err.Error()); match != nil {
		return nil, fmt.Errorf("a list item lacks %q, by which the items of its list are matched", match[1])
	}
	return nil, errMisfit
}
