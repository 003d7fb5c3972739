package config

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

type object = map[string]any

func TestSetReadsAsHelmUsersExpect(t *testing.T) {
	for argument, want := range map[string]object{
		"a=1,b.c=true,d=null,e=":     {"a": int64(1), "b": object{"c": true}, "d": nil, "e": ""},
		"a=1.10,b=007,c=1e3,d=-5":    {"a": "1.10", "b": "007", "c": "1e3", "d": int64(-5)},
		"a=9223372036854775807":      {"a": int64(9223372036854775807)},
		"a=9223372036854775808":      {"a": "9223372036854775808"},
		`a.example\.com/b=x\,y=z`:    {"a": object{"example.com/b": "x,y=z"}},
		"a={x,2},b={},c=z":           {"a": []any{"x", int64(2)}, "b": []any{}, "c": "z"},
		"a[1].b=x,a[1].c=z,d[0][0]=": {"a": []any{nil, object{"b": "x", "c": "z"}}, "d": []any{[]any{""}}},
	} {
		got, err := ValueFlags{Set: []string{argument}}.Read(nil)
		require.NoError(t, err, argument)
		assert.Equal(t, want, got, argument)
	}
}

func TestABadSetIsRefusedWithoutQuotingTheValue(t *testing.T) {
	for _, argument := range []string{"hunter2", "a=x,hunter2", "a=x,hunter2,b=c", "=hunter2", "a..b=hunter2", "a[x]=hunter2", "a[99999]=hunter2", "a={hunter2"} {
		_, err := ValueFlags{Set: []string{argument}}.Read(nil)
		require.ErrorContains(t, err, "--set: ", argument)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestLaterValuesWinAndNumbersKeepTheirSpelling(t *testing.T) {
	t.Chdir(t.TempDir())
	got, err := ValueFlags{
		Files: []string{
			write(t, "a.yaml", "db: {host: a, port: 1, user: a}\nlist: [1, 2]\nkept: [1.10, 0123, 1.5, 0o17, 9007199254740993]"),
			write(t, "empty.yaml", "# nothing"), write(t, "b.yaml", utf16(t, "db: {host: b}")),
		},
		Set:      []string{"db.port=2", "list[1]=3", "text=lost"},
		SetFiles: []string{"text=" + write(t, "text", utf16(t, "true\n"))},
	}.Read(nil)
	require.NoError(t, err)
	assert.Equal(t, object{
		"db": object{"host": "b", "port": int64(2), "user": "a"}, "list": []any{int64(1), int64(3)}, "text": "true\n",
		"kept": []any{"1.10", "0123", 1.5, int64(15), int64(9007199254740993)},
	}, got)

	_, err = ValueFlags{Files: []string{write(t, "list.yaml", "- a"), write(t, "twice.yaml", "a: 1\na: 2")}}.Read(nil)
	require.EqualError(t, err, "list.yaml:1: values must be a mapping, not a list\ntwice.yaml:2: duplicate key \"a\", first on line 1")
}

func TestMergeSharesNothingWithItsArguments(t *testing.T) {
	base, over := object{"a": object{"x": 1}, "kept": object{}}, object{"a": object{"y": []any{2}}}
	merged := Merge(base, over)
	require.Equal(t, object{"a": object{"x": 1, "y": []any{2}}, "kept": object{}}, merged)
	merged["a"].(object)["y"].([]any)[0] = 3
	merged["kept"].(object)["new"] = true
	assert.Equal(t, object{"a": object{"x": 1}, "kept": object{}}, base)
	assert.Equal(t, object{"a": object{"y": []any{2}}}, over)
}

func TestTextFromAValueOrSecretIsNeverScannedAgain(t *testing.T) {
	f, err := load("installer.yaml", []byte(header+`values: {v: ""}
components:
- name: a
  secrets: [{name: s, data: {k: {random: 8}}}]
  overrides:
  - match: {}
    patch: {lone: "${values.v}", all: "${values}", mixed: "$${x}${values.v}${values.v}${secrets.s.k}"}`))
	require.NoError(t, err)
	pieces := rapid.SampledFrom([]string{"$", "{", "}", "${values.v}", "${secrets.s.k}", "$${", "\n", "a: b", `"`})
	rapid.Check(t, func(t *rapid.T) {
		v := strings.Join(rapid.SliceOf(pieces).Draw(t, "value"), "")
		got, err := f.Resolve(Settings{Values: object{"v": v}})
		require.NoError(t, err)
		for range 2 {
			patch, err := got.Components[0].Overrides[0].Patch.Resolve(func(SecretRef) (string, error) { return v, nil })
			require.NoError(t, err)
			require.Equal(t, object{"lone": v, "all": object{"v": v}, "mixed": "${x}" + v + v + v}, patch)
			clear(patch.(object)["all"].(object))
		}
	})
}
