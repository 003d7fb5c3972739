package secrets

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/installer/internal/config"
	"example.com/installer/internal/marks"
)

// item is a Secret in the making, from either a certificate or a secret.
type item struct {
	Secret
	certificate *config.Certificate
	secret      *config.Secret
	stored      corev1.Secret // empty if there is none
}

func certificateItem(certificate config.Certificate) *item {
	object := newObject(certificate.Namespace, certificate.Name, corev1.SecretTypeTLS)
	return &item{Secret: Secret{Secret: object, CA: certificate.CA, At: certificate.At}, certificate: &certificate}
}

func secretItem(secret config.Secret) *item {
	object := newObject(secret.Namespace, secret.Name, cmp.Or(corev1.SecretType(secret.Type), corev1.SecretTypeOpaque))
	object.Labels = maps.Clone(secret.Labels)
	return &item{Secret: Secret{Secret: object, At: secret.At}, secret: &secret}
}

func newObject(namespace, name string, kind corev1.SecretType) *corev1.Secret {
	return &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Type:       kind,
		Data:       map[string][]byte{},
	}
}

func (it *item) use(name string) {
	if i, found := slices.BinarySearch(it.Uses, name); !found && name != it.Name {
		it.Uses = slices.Insert(it.Uses, i, name)
	}
}

func (it *item) finish() Secret {
	it.Changed = it.differs() || it.dropsKey()
	it.Revision = it.stored.Annotations[marks.Revision]
	if it.Changed || it.Revision == "" {
		it.Revision = strings.ToLower(rand.Text()[:16])
	}
	it.Annotations = map[string]string{marks.Revision: it.Revision}
	return it.Secret
}

func (it *item) differs() bool {
	for key, value := range it.Data {
		if stored, ok := it.stored.Data[key]; !ok || !bytes.Equal(stored, value) {
			return true
		}
	}
	return false
}

// dropsKey reports whether applying removes a key. Keys that others set stay, so they are no change:
// if they counted, workloads would roll on every run.
func (it *item) dropsKey() bool {
	for _, entry := range it.stored.ManagedFields {
		for _, key := range appliedKeys(entry) {
			if _, ok := it.Data[key]; !ok {
				return true
			}
		}
	}
	return false
}

func appliedKeys(entry metav1.ManagedFieldsEntry) []string {
	if !isOurs(entry.Manager) || entry.Operation != metav1.ManagedFieldsOperationApply {
		return nil
	}
	var fields struct {
		Data map[string]any `json:"f:data"`
	}
	if raw, err := json.Marshal(entry.FieldsV1); err != nil || json.Unmarshal(raw, &fields) != nil {
		return nil
	}
	var keys []string
	for field := range fields.Data {
		if key, ok := strings.CutPrefix(field, "f:"); ok {
			keys = append(keys, key)
		}
	}
	return keys
}

func isOurs(manager string) bool {
	return manager == marks.Manager || strings.HasPrefix(manager, marks.SharedManager(""))
}
