package manifests

import (
	"encoding/base64"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/installer/internal/source"
)

// checkSecret finds what the API server would refuse with a message that quotes the value.
func checkSecret(secret Object) error {
	return source.Join(
		checkStrings(secret, "data"), checkSecretEntries(secret, "data"),
		checkStrings(secret, "stringData"), checkSecretEntries(secret, "stringData"),
		checkSecretSize(secret),
	)
}

func checkSecretEntries(secret Object, field string) error {
	var problems []error
	entries := mappingAt(secret.Object, field)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		text, _ := entries[key].(string)
		if len(validation.IsConfigMapKey(key)) > 0 { // A bad key may be a misplaced value, so it is not shown.
			problems = append(problems, secret.Position(field, key).Errorf(
				"%s: a key in %s is not valid: use letters, digits, '-', '_' and '.'", secret.ID(), field))
		} else if field == "data" && !isBase64(text) {
			problems = append(problems, secret.errorAt([]string{field, key}, "is not valid base64; plain text goes in stringData"))
		}
	}
	return source.Join(problems...)
}

func checkSecretSize(secret Object) error {
	size, plain := 0, mappingAt(secret.Object, "stringData")
	for key, value := range mappingAt(secret.Object, "data") {
		if text, ok := value.(string); ok && plain[key] == nil {
			decoded, _ := base64.StdEncoding.DecodeString(text)
			size += len(decoded)
		}
	}
	for _, value := range plain {
		text, _ := value.(string)
		size += len(text)
	}
	if size > corev1.MaxSecretSize {
		return secret.errorAt(nil, "holds more than the 1 MiB that a Secret can")
	}
	return nil
}

func isBase64(text string) bool {
	_, err := base64.StdEncoding.DecodeString(text)
	return err == nil
}

// foldStringData moves stringData into data. Server-side apply does not track stringData, so a key that was
// removed from it would linger. What is no string moves as it is: in a patch, null removes the key.
func foldStringData(secret map[string]any) {
	plain, data := mappingAt(secret, "stringData"), mappingAt(secret, "data")
	if plain == nil || data == nil && secret["data"] != nil {
		return
	}
	delete(secret, "stringData")
	for key, value := range plain {
		if text, ok := value.(string); ok {
			value = base64.StdEncoding.EncodeToString([]byte(text))
		}
		if data == nil {
			data = map[string]any{}
			secret["data"] = data
		}
		data[key] = value
	}
}
