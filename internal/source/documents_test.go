package source_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"example.com/installer/internal/source"
)

// read returns the value of each document and the line where it starts.
func read(text string) (values []any, lines []int, err error) {
	roots, err := source.Documents("f.yaml", []byte(text))
	for _, root := range roots {
		value, valueErr := source.Value("f.yaml", root)
		values, lines, err = append(values, value), append(lines, root.Line), source.Join(err, valueErr)
	}
	return values, lines, err
}

func utf16(t *testing.T, order unicode.Endianness, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	return encoded
}

func TestFilesAsPeopleSaveThemReadLikeTheCleanOne(t *testing.T) {
	const clean = "a: é/😀\n---\nb: |\n  x\n  ---\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, test := range map[string]struct {
		text  string
		lines []int
	}{
		"clean":              {clean, []int{1, 3}},
		"byte order mark":    {"\uFEFF" + clean, []int{1, 3}},
		"mark before marker": {strings.Replace(clean, "---", "\uFEFF---", 1), []int{1, 3}},
		"mark after marker":  {strings.Replace(clean, "b:", "\uFEFFb:", 1), []int{1, 3}},
		"CRLF":               {crlf, []int{1, 3}},
		"CR":                 {strings.ReplaceAll(clean, "\n", "\r"), []int{1, 3}},
		"UTF-16LE":           {utf16(t, unicode.LittleEndian, crlf), []int{1, 3}},
		"UTF-16BE":           {utf16(t, unicode.BigEndian, clean), []int{1, 3}},
		"marker comments":    {"--- # one\n" + strings.Replace(clean, "---", "---#two", 1), []int{2, 4}},
		"empty documents":    {"---\n# c\n---\nnull\n---\n" + clean + "---\n", []int{6, 8}},
		"directive and end":  {"%YAML 1.2\n---\n" + clean + "...\n", []int{3, 5}},
		"JSON stream":        {"{\n\t\"a\":\t\"\\u00e9\\/\\ud83d\\ude00\"\n}\n\n{\"b\": \"x\\n---\\n\"}", []int{1, 5}},
		"JSON from cat":      {"\uFEFF{\"a\":\"é/😀\"}\uFEFF{\"b\":\"x\\n---\\n\"}", []int{1, 1}},
		"JSON after YAML":    {"a: é/😀\n--- {\"b\": \"x\\n---\\n\"}", []int{1, 2}},
		"flow like JSON":     {"{\"a\": é/😀,}\n---\n{b: \"x\\n---\\n\"}", []int{1, 3}},
	} {
		t.Run(name, func(t *testing.T) {
			values, lines, err := read(test.text)
			require.NoError(t, err)
			assert.Equal(t, []any{map[string]any{"a": "é/😀"}, map[string]any{"b": "x\n---\n"}}, values)
			assert.Equal(t, test.lines, lines)
		})
	}
}

func TestBadInputIsRefusedWithItsLineAndCauseAndNoValue(t *testing.T) {
	for _, test := range []struct {
		text  string
		line  int
		cause string
	}{
		{"a: 1\n---\nb:\n  c: 1\n  d: 2\n e: hunter2\nf: 3\n", 6, "check the indentation"},
		{"a:\n\tb: hunter2\n", 2, "not tabs"},
		{"a: 1\nb: \"hunter2\nc: 2\nd: 3\n", 2, "quote is not closed"},
		{"a: 1\nb: *hunter2\nc: 2\n", 2, "quote a value that starts with *"},
		{"a: &x 1\n---\nb: *x\n", 3, "no anchor in this document"},
		{"a: !hunter2\n", 1, "quote a value that starts with !"},
		{"a: !!int hunter2\n", 1, "does not fit its tag"},
		{"a: !!binary /w==\n", 1, "not UTF-8"},
		{"a: 1\nb: hunter2\nb: hunter2\n", 3, `duplicate key "b", first on line 2`},
		{"yes: 1\n\"true\": 2\n", 2, `duplicate key "true"`},
		{"{a:hunter2, a:hunter2}", 1, "duplicate key (not shown"},
		{"kind: A\nkind: B\n", 2, "is a --- missing"},
		{"{\"a\": 1,\n\"a\": 2}", 2, "duplicate key"},
		{"a: 9223372036854775808\n", 1, "64 bits"},
		{"a: -9223372036854775809\n", 1, "64 bits"},
		{"{\"a\":\n123456789012345678901234567890}", 2, "64 bits"},
		{"a: .nan\n", 1, "NaN"},
		{"a: -.inf\n", 1, "infinity"},
		{"~: hunter2\n", 1, "null"},
		{"a: {{ .Values.x }}\n", 1, "template"},
		{"a: &x {k: 1}\nb:\n  k: 2\n  <<: *x\n", 4, "put << first"},
		{"<<: hunter2\n", 1, "needs a mapping"},
		{"a: 1\nb: &x [*x]\n", 2, "contains it"},
		{"a: 1\nb: hunter2\xe9\n", 2, "not valid UTF-8"},
		{"a\x00:\x00", 1, "UTF-16 without a byte order mark"},
		{"a: 1\nb: \x1b[0m\nc: 1\n", 2, "control characters"},
		{"a: 1\n<<<<<<< HEAD\nb: 2\n", 2, "merge conflict"},
		{"```yaml\na: 1\n```\n", 1, "Markdown"},
		{"a:\u00a01\nb: 2\n", 2, "no-break"},
		{"{\n\"a\": 1\n\"b\": \"hunter2\"}", 3, "missing comma"},
		{"{\n// c\n\"a\": 1}", 2, "comment"},
		{"{\"a\": [\n\"hunter2\"", 2, "cut short"},
	} {
		t.Run(test.cause, func(t *testing.T) {
			_, _, err := read(test.text)
			var problem *source.Error
			require.ErrorAs(t, err, &problem)
			assert.Equal(t, source.Position{File: "f.yaml", Line: test.line}, problem.Position)
			assert.ErrorContains(t, err, test.cause)
			assert.NotContains(t, err.Error(), "hunter2")
		})
	}
}

func TestABrokenDocumentHidesNeitherTheOthersNorTheirProblems(t *testing.T) {
	values, _, err := read("a: [\n---\nb: 1\n---\nc: *d\n")
	assert.Len(t, values, 1)
	assert.ErrorContains(t, err, "f.yaml:1:")
	assert.ErrorContains(t, err, "f.yaml:5:")
}

func laughs(levels int) string {
	var text strings.Builder
	text.WriteString("l0: &l0 lol\n")
	for level := 1; level <= levels; level++ {
		fmt.Fprintf(&text, "l%d: &l%d [%s]\n", level, level, strings.Repeat(fmt.Sprintf("*l%d,", level-1), 10))
	}
	return text.String()
}

func nested(levels int, core string) string {
	return strings.Repeat("[", levels) + core + strings.Repeat("]", levels)
}

func TestInputPastALimitIsRefused(t *testing.T) {
	for name, text := range map[string]string{
		"size":                  strings.Repeat(" ", source.MaxBytes+1),
		"documents":             strings.Repeat("a\n---\n", source.MaxObjects+1),
		"JSON documents":        strings.Repeat("{}", source.MaxObjects+5),
		"billion laughs":        laughs(30),
		"laughs in many parts":  strings.Repeat(laughs(5)+"---\n", 20),
		"long aliased text":     "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 40) + "]",
		"depth":                 nested(source.MaxDepth+1, "a"),
		"depth past the parser": nested(20_000, "a"),
		"JSON depth":            nested(source.MaxDepth+1, `"a"`),
		"depth through aliases": "a: &a " + nested(300, "x") + "\nb: &b [*a]\nc: " + nested(300, "*a"),
	} {
		t.Run(name, func(t *testing.T) {
			_, err := source.Documents("f.yaml", []byte(text))
			require.ErrorIs(t, err, source.ErrLimit)
			assert.NotContains(t, err.Error(), "\n")
		})
	}
}

func TestInputWithinTheLimitsIsRead(t *testing.T) {
	for _, text := range []string{nested(source.MaxDepth, "a"), laughs(4)} {
		_, _, err := read(text)
		assert.NoError(t, err)
	}
}

func FuzzDocuments(f *testing.F) {
	for _, seed := range []string{
		"a: &x {b: [1, yes, 0644, 1e3]}\nc: {<<: *x}\n---\n- !!binary aGk=\n- |\n  x\n",
		"{\"a\": [\"\\ud83d\\ude00\", 1.5, null]}{}", "\xff\xfea\x00:\x00", "? [a]\n: 2001-01-01\n...\n", laughs(2),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		values, _, err := read(text)
		if err != nil {
			var problem *source.Error
			require.ErrorAs(t, err, &problem)
			require.Equal(t, "f.yaml", problem.Position.File)
			return
		}
		_, err = json.Marshal(values)
		require.NoError(t, err)
	})
}
