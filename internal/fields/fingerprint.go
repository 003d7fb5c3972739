package fields

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Fingerprint digests the live values of the fields that a manager applied, less the yielded ones.
// It is taken from the server's answer to an apply, so defaults and mutating webhooks do not look like drift,
// and it changes when anyone alters, removes or takes over one of those fields.
//
// Fingerprints are stored. A change to this function makes the next run apply every object once more.
func Fingerprint(live *unstructured.Unstructured, manager string, yielded []string) string {
	if len(yielded) > 0 {
		live = live.DeepCopy()
		for _, pointer := range yielded {
			blank(live.Object, tokens(pointer))
		}
	}
	ours, others := split(live, manager)
	return Digest(extract(live.Object, ours, others))
}

// Digest returns a short hash of a JSON value.
func Digest(value any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(value) // only values that came from JSON get here
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// extract returns the values that the set names, under the set's own keys. Branches with no value are left out.
func extract(value any, ours set, others []set) map[string]any {
	found := map[string]any{}
	for key, node := range ours {
		child, present := follow(value, key)
		if !present {
			continue
		}
		subset, _ := node.(set)
		theirs := below(others, key)
		switch {
		case len(subset) > 0:
			if values := extract(child, subset, theirs); len(values) > 0 {
				found[key] = values
			}
		case isEmpty(child) || slices.ContainsFunc(theirs, func(s set) bool { return len(s) > 0 }):
			found[key] = nil // we declared an empty map or list; what others put in it is theirs
		default:
			found[key] = child
		}
	}
	return found
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return false
}
