package waiter

import (
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// ruleCostLimit is the API server's own limit for one validation rule.
const ruleCostLimit = 1_000_000

// Rule decides whether an object is ready. It is safe for concurrent use.
type Rule struct {
	text    string
	program cel.Program // nil for "true"
}

var compiledRules memo[string, *Rule]

// ruleEnvironment takes milliseconds to build, which a run without rules should not pay.
var ruleEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(cel.Variable("self", cel.DynType), cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true),
		ext.Strings(), ext.Sets())
})

// CompileRule compiles a CEL expression over the object, which it calls self: "self.status.phase == 'Running'".
// The expression "true" means that the object has no gate.
func CompileRule(expression string) (*Rule, error) {
	text := strings.TrimSpace(expression)
	return compiledRules.get(text, func() (*Rule, error) {
		if text == "true" {
			return &Rule{text: text}, nil
		}
		program, err := compile(text)
		if err != nil {
			return nil, fmt.Errorf("ready rule %q: %w", text, err)
		}
		return &Rule{text: text, program: program}, nil
	})
}

func compile(text string) (cel.Program, error) {
	environment, err := ruleEnvironment()
	if err != nil {
		return nil, err
	}
	tree, issues := environment.Compile(text)
	if problems := issues.Errors(); len(problems) > 0 {
		return nil, fmt.Errorf("column %d: %s", max(problems[0].Location.Column(), 0)+1, problems[0].Message)
	}
	if result := tree.OutputType(); !result.IsExactType(cel.BoolType) && !result.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("its result is of type %s, not true or false", result)
	}
	return environment.Program(tree, cel.CostLimit(ruleCostLimit))
}

func (r *Rule) isNoGate() bool { return r.program == nil }

func (r *Rule) judge(object *unstructured.Unstructured) verdict {
	result, _, err := r.program.Eval(map[string]any{"self": object.Object})
	if result == nil { // evaluation was cut short, and would be every time
		return failure("ready rule cannot be evaluated: %v", err).because("rule: " + r.text)
	}
	if err != nil {
		return waiting("ready rule does not evaluate: %v", err).because("rule: " + r.text)
	}
	switch ready, ok := result.Value().(bool); {
	case !ok:
		return failure("ready rule gives a %s, not true or false", result.Type().TypeName()).because("rule: " + r.text)
	case !ready:
		return waiting("ready rule is false").because("rule: " + r.text)
	}
	return passed()
}
