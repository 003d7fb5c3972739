package record

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"example.com/installer/internal/marks"
)

// Format is the version of the stored form. Raise it for any change that an older installer would misread or drop.
const Format = 1

const (
	// Label holds the installation's name on each Secret of its record.
	Label = marks.Prefix + "record"

	headType corev1.SecretType = marks.Prefix + "record"
	partType corev1.SecretType = marks.Prefix + "record-part"

	// partSize leaves room below a Secret's limit of 1 MiB.
	partSize = 768 << 10
)

// FormatError says that a newer installer wrote the record.
type FormatError struct{ Name, Format string }

func (e *FormatError) Error() string {
	return fmt.Sprintf("the record of %s has format %s, and this installer reads format %d: use a newer installer", e.Name, e.Format, Format)
}

func headName(installation string) string { return "installer." + installation }

// partName holds the digest, so that a new record never overwrites a part of the one that the head points to.
func partName(installation, digest string, number int) string {
	return partPrefix(installation, digest) + strconv.Itoa(number)
}

func partPrefix(installation, digest string) string {
	return fmt.Sprintf("%s.%.12s.", headName(installation), digest)
}

// encode returns the Secrets of a record, the head first.
func encode(record *Record) ([]*corev1.Secret, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	if err := json.NewEncoder(zipper).Encode(record); err != nil {
		return nil, err
	}
	if err := zipper.Close(); err != nil {
		return nil, err
	}
	digest := digestOf(packed.Bytes())
	var secrets []*corev1.Secret
	for part := range slices.Chunk(packed.Bytes(), partSize) {
		secrets = append(secrets, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{
				Name:   partName(record.Name, digest, len(secrets)),
				Labels: map[string]string{Label: record.Name},
			},
			Type: partType,
			Data: map[string][]byte{"data": part},
		})
	}
	head := secrets[0]
	head.Name, head.Type = headName(record.Name), headType
	head.Data["format"] = []byte(strconv.Itoa(Format))
	head.Data["parts"] = []byte(strconv.Itoa(len(secrets)))
	head.Data["sha256"] = []byte(digest)
	return secrets, nil
}

// decode reads the record that a head stands for. It gets the other parts by name.
func decode(head *corev1.Secret, get func(name string) (*corev1.Secret, error)) (*Record, error) {
	name, digest := head.Labels[Label], string(head.Data["sha256"])
	parts, err := strconv.Atoi(string(head.Data["parts"]))
	switch format := string(head.Data["format"]); {
	case head.Type != headType || format == "":
		return nil, fmt.Errorf("the Secret %s is no record", head.Name)
	case format != strconv.Itoa(Format):
		return nil, &FormatError{Name: name, Format: format}
	case err != nil:
		return nil, fmt.Errorf("the Secret %s is damaged: it has no count of parts", head.Name)
	}
	packed := slices.Clone(head.Data["data"])
	for number := 1; number < parts; number++ {
		part, err := get(partName(name, digest, number))
		if err != nil {
			return nil, err
		}
		packed = append(packed, part.Data["data"]...)
	}
	if digestOf(packed) != digest {
		return nil, fmt.Errorf("the Secret %s is damaged: its data does not match its digest", head.Name)
	}
	return unpack(packed)
}

func unpack(packed []byte) (*Record, error) {
	zipped, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(zipped)
	if err != nil {
		return nil, err
	}
	record := &Record{}
	return record, utiljson.Unmarshal(text, record) // unlike encoding/json, it keeps 64-bit values exact
}

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
