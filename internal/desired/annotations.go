package desired

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/installer/internal/marks"
	"example.com/installer/internal/source"
	"example.com/installer/manifests"
)

var (
	userAnnotations = []string{marks.Phase, marks.Keep, marks.Shared, marks.Replace, marks.Ready, marks.Timeout}
	ownAnnotations  = []string{marks.OpenWebhooks, marks.Input, marks.Revision, marks.Adopted, marks.LeftBy}
)

// readAnnotations takes an object's treatment from its installer/ annotations.
func (b *builder) readAnnotations(object *Object) {
	object.Keep = marks.Kept(object.Unstructured)
	annotations := object.GetAnnotations()
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		switch {
		case !strings.HasPrefix(key, marks.Prefix):
		case slices.Contains(ownAnnotations, key):
			if !object.Generated { // the input was exported from a cluster
				delete(annotations, key)
				object.SetAnnotations(annotations)
			}
		default:
			if err := b.readAnnotation(object, key, annotations[key]); err != nil {
				b.report(object.Position("metadata", "annotations", key).Errorf("annotation %s: %w", key, err))
			}
		}
	}
}

func (b *builder) readAnnotation(object *Object, key, value string) (err error) {
	switch key {
	case marks.Phase:
		object.Phase, object.Pinned = manifests.Phase(value), true
		return b.checkPhase(value)
	case marks.Ready:
		object.Ready = value
		return b.CheckRule(value)
	case marks.Timeout:
		if object.Timeout, err = time.ParseDuration(value); err != nil || object.Timeout <= 0 {
			return fmt.Errorf("%q is no duration such as 90s or 10m", value)
		}
	case marks.Keep:
		_, err = parseBool(value)
	case marks.Shared:
		object.Shared, err = parseBool(value)
	case marks.Replace:
		object.Replace, err = parseBool(value)
	default:
		return errors.New("unknown" + suggest(key, userAnnotations))
	}
	return err
}

func parseBool(value string) (bool, error) {
	if value != "true" && value != "false" {
		return false, fmt.Errorf(`%q is neither "true" nor "false"`, value)
	}
	return value == "true", nil
}

func (b *builder) checkPhase(name string) error {
	var names []string
	for _, phase := range b.Installation.Phases {
		names = append(names, string(phase))
	}
	if slices.Contains(names, name) {
		return nil
	}
	return fmt.Errorf("%q is no phase that holds objects%s", name, suggest(name, names))
}

func suggest(word string, known []string) string {
	if nearest := source.Nearest(word, known); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return "; use one of " + strings.Join(known, ", ")
}
