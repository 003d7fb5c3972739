package waiter

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARuleDecidesOrSaysWhyItCannot(t *testing.T) {
	object := parse(t, "{status: {phase: Running, count: 2, many: ["+strings.Repeat("1,", 200)+"1]}}")
	const costly = "self.status.many.all(a, self.status.many.all(b, self.status.many.all(c, a == c)))"
	for expression, want := range map[string]string{
		"self.status.phase == 'Running'":     "ready",
		"self.status.count > 1.5":            "ready",
		"self.status.?other.orValue(1) == 1": "ready",
		"self.status.phase == 'Done'":        "ready rule is false",
		"self.status.ready":                  "ready rule does not evaluate: no such key: ready",
		"self.status.phase":                  "failed: ready rule gives a string, not true or false",
		costly:                               "failed: ready rule cannot be evaluated: operation cancelled: actual cost limit exceeded",
	} {
		rule, err := CompileRule(expression)
		require.NoError(t, err)
		assert.Equal(t, want, outcomeOf(rule.judge(object)), expression)
	}
}

func TestABadRuleIsRefusedInOneLine(t *testing.T) {
	for expression, want := range map[string]string{
		"status.ready": `ready rule "status.ready": column 1: undeclared reference to 'status'`,
		"self.a ==":    "column 10: Syntax error",
		"'yes'":        "its result is of type string, not true or false",
		"":             "Syntax error",
	} {
		_, err := CompileRule(expression)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "\n")
	}
}

func TestARuleIsCompiledOnce(t *testing.T) {
	first, err := CompileRule("has(self.status)")
	require.NoError(t, err)
	second, err := CompileRule("has(self.status)\n")
	require.NoError(t, err)
	assert.Same(t, first, second)
}
