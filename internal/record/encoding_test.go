package record

import (
	"encoding/base64"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
)

// among returns a getter of Secrets.
func among(secrets []*corev1.Secret) func(string) (*corev1.Secret, error) {
	return func(name string) (*corev1.Secret, error) {
		if i := slices.IndexFunc(secrets, func(secret *corev1.Secret) bool { return secret.Name == name }); i >= 0 {
			return secrets[i], nil
		}
		return nil, errors.New("no Secret " + name)
	}
}

// noise returns text that compresses to a little over size bytes.
func noise(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data) // it never fails
	return base64.StdEncoding.EncodeToString(data)
}

// recordIn returns a record that takes so many Secrets. Another seed gives another record.
func recordIn(parts int, seed byte) *Record {
	return &Record{Name: "demo", State: Installed, Values: map[string]any{"blob": noise(seed, (parts-1)*partSize+100)}}
}

func jsonValue(depth int) *rapid.Generator[any] {
	choices := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.String().AsAny(), rapid.Int64().AsAny(),
		rapid.SampledFrom([]int64{math.MinInt64, math.MaxInt64, 1<<53 + 1}).AsAny(),
		// JSON cannot tell a whole float from an integer.
		rapid.Float64Range(-1e9, 1e9).Filter(func(f float64) bool { return f != math.Trunc(f) }).AsAny(),
	}
	if depth > 0 {
		child := jsonValue(depth - 1)
		choices = append(choices, rapid.SliceOfN(child, 0, 3).AsAny(), rapid.MapOfN(rapid.String(), child, 0, 3).AsAny())
	}
	return rapid.OneOf(choices...)
}

func orNil[S ~[]E, E any](list S) S {
	if len(list) == 0 {
		return nil
	}
	return list
}

// drawRecord fills every field. An empty list or map is stored as an absent one.
func drawRecord(t *rapid.T) *Record {
	values := rapid.MapOfN(rapid.String(), jsonValue(2), 1, 5)
	entries := rapid.MakeCustom[Entry](rapid.MakeConfig{Types: map[reflect.Type]*rapid.Generator[any]{reflect.TypeFor[map[string]any](): values.AsAny()}})
	record := &Record{
		Name: "demo", State: rapid.Make[State]().Draw(t, "state"), Error: rapid.String().Draw(t, "error"),
		Updated: time.Unix(rapid.Int64Range(0, 1<<33).Draw(t, "updated"), 0).UTC(),
		Version: rapid.String().Draw(t, "version"), Completed: rapid.String().Draw(t, "completed"),
		Namespace: rapid.String().Draw(t, "namespace"), NamespaceChosen: rapid.Bool().Draw(t, "chosen"),
		Values:     values.Draw(t, "values"),
		Components: orNil(rapid.SliceOfN(rapid.Make[Component](), 0, 3).Draw(t, "components")),
		Objects:    orNil(rapid.SliceOfN(entries, 0, 5).Draw(t, "objects")),
	}
	for i := range record.Components {
		record.Components[i].Needs = orNil(record.Components[i].Needs)
	}
	for i := range record.Objects {
		entry := &record.Objects[i]
		entry.Yielded, entry.Guards = orNil(entry.Yielded), orNil(entry.Guards)
		if claims := entry.Claims; claims != nil {
			if claims.Foreign = orNil(claims.Foreign); len(claims.Labels) == 0 {
				claims.Labels = nil
			}
		}
	}
	return record
}

func TestARecordSurvivesEncodingWhateverItsContentAndSize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		record, parts := drawRecord(t), 1
		if rapid.IntRange(0, 99).Draw(t, "size")%10 == 7 {
			parts = rapid.IntRange(2, 3).Draw(t, "parts")
			record.Values["blob"] = recordIn(parts, 0).Values["blob"]
		}
		secrets, err := encode(record)
		require.NoError(t, err)
		require.Len(t, secrets, parts)
		for _, secret := range secrets {
			require.Less(t, len(secret.Data["data"]), corev1.MaxSecretSize-1024)
		}
		decoded, err := decode(secrets[0], among(secrets))
		require.NoError(t, err)
		require.Equal(t, record, decoded)
	})
}

func TestADamagedOrNewerRecordIsRefused(t *testing.T) {
	intact, err := encode(recordIn(3, 0))
	require.NoError(t, err)
	for name, c := range map[string]struct {
		damage  func(head, part *corev1.Secret)
		message string
	}{
		"a flipped bit in the head": {func(head, _ *corev1.Secret) { head.Data["data"][99] ^= 1 }, "does not match its digest"},
		"a flipped bit in a part":   {func(_, part *corev1.Secret) { part.Data["data"][99] ^= 1 }, "does not match its digest"},
		"an empty part":             {func(_, part *corev1.Secret) { part.Data = nil }, "does not match its digest"},
		"a missing part":            {func(_, part *corev1.Secret) { part.Name = "gone" }, "no Secret installer.demo."},
		"too few parts":             {func(head, _ *corev1.Secret) { head.Data["parts"] = []byte("2") }, "does not match its digest"},
		"no count of parts":         {func(head, _ *corev1.Secret) { delete(head.Data, "parts") }, "no count of parts"},
		"another type":              {func(head, _ *corev1.Secret) { head.Type = corev1.SecretTypeOpaque }, "is no record"},
		"no format":                 {func(head, _ *corev1.Secret) { delete(head.Data, "format") }, "is no record"},
		"data that is not gzip": {func(head, _ *corev1.Secret) {
			head.Data["data"], head.Data["parts"] = []byte("some plain text"), []byte("1")
			head.Data["sha256"] = []byte(digestOf(head.Data["data"]))
		}, "gzip"},
		"a newer format with other keys": {func(head, _ *corev1.Secret) {
			head.Data = map[string][]byte{"format": []byte("999")}
		}, "the record of demo has format 999"},
	} {
		t.Run(name, func(t *testing.T) {
			secrets := []*corev1.Secret{intact[0].DeepCopy(), intact[1].DeepCopy(), intact[2]}
			c.damage(secrets[0], secrets[1])
			_, err := decode(secrets[0], among(secrets))
			require.ErrorContains(t, err, c.message)
			_, newer := errors.AsType[*FormatError](err)
			require.Equal(t, string(secrets[0].Data["format"]) == "999", newer)
		})
	}
}
