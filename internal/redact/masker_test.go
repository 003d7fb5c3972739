package redact_test

import (
	"encoding/base64"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/installer/internal/redact"
)

func TestMaskHidesEveryFormOfAValue(t *testing.T) {
	for name, c := range map[string]struct {
		values     []string
		text, want string
	}{
		"nothing added":      {nil, "text", "text"},
		"inside a word":      {[]string{"hunter2"}, "xhunter2x hunter2", "x***x ***"},
		"base64":             {[]string{"hunter2"}, "a: aHVudGVyMg==", "a: ***"},
		"quoted":             {[]string{"a\"b<c>d"}, `"a\"b<c>d" "a\"b\u003cc\u003ed"`, `"***" "***"`},
		"in a URL":           {[]string{"p@ss w/rd"}, "p%40ss+w%2Frd p@ss%20w%2Frd p%40ss%20w%2Frd", "*** *** ***"},
		"trailing newline":   {[]string{"hunter2\n"}, "is hunter2.", "is ***."},
		"one of its lines":   {[]string{"kind: x\n  0123456789abcdefgh\n"}, "kind: x, 0123456789abcdefgh", "kind: x, ***"},
		"overlapping":        {[]string{"abcdefgh", "efghijkl", "bcdefg"}, "<abcdefghijkl>", "<***>"},
		"overlapping itself": {[]string{"ababab"}, "abababab", "***"},
		"short":              {[]string{"app"}, "app happy apps (app)", "*** happy apps (***)"},
		"trivial":            {[]string{"", " ", "true", "5432", "123456"}, "true 5432 123456", "true 5432 ***"},
	} {
		var m redact.Masker
		m.Add(c.values...)
		assert.Equal(t, c.want, m.Mask(c.text), name)
	}
}

func TestAPublicWordStaysReadableWhicheverCameFirst(t *testing.T) {
	var m redact.Masker
	m.Allow("postgres")
	m.Add("postgres", "platform", "postgres-password")
	assert.Equal(t, "postgres *** ***", m.Mask("postgres platform postgres-password"))
	m.Allow("platform")
	assert.Equal(t, "platform", m.Mask("platform"))
}

func TestAValueIsFoundAtAnyOffsetOfALongerBase64Text(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[a-zA-Z?>]{8,40}`).Draw(t, "secret")
		before, after := rapid.String().Draw(t, "before"), rapid.String().Draw(t, "after")
		text := base64.StdEncoding.EncodeToString([]byte(before + secret + after))
		var m redact.Masker
		m.Add(secret)
		const edgesAndMask = 2 + 2 + 3
		require.LessOrEqual(t, len(m.Mask(text)), len(text)-len(secret)*4/3+edgesAndMask)
	})
}

func TestThousandsOfValuesCanBeAddedWhileOthersMask(t *testing.T) {
	var m redact.Masker
	var group sync.WaitGroup
	for worker := range 8 {
		group.Go(func() {
			for i := range 1000 {
				value := fmt.Sprintf("password-%d-%04d", worker, i)
				m.Add(value)
				assert.Equal(t, "is ***", m.Mask("is "+value))
			}
		})
	}
	group.Wait()
}
