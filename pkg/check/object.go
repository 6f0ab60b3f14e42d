package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/redact"
	"capstan.dev/capstan/pkg/script"
)

// objectTest is a script and a list of rules. An object must pass the first, and any one of the second.
type objectTest struct {
	lua   *script.Lua
	call  luaCall
	rules []rule

	// Watched objects are replaced and never changed, so a verdict lasts as long as its pointer is seen.
	current, previous map[*unstructured.Unstructured]script.Verdict
}

type luaCall func(*script.Lua, context.Context, map[string]any) (script.Verdict, error)

type rule struct {
	name string
	cel  *script.CEL
}

func newObjectTest(lua string, call luaCall, rules []libv1.CELRule) (test *objectTest, err error) {
	test = &objectTest{call: call}
	if strings.TrimSpace(lua) != "" {
		if test.lua, err = script.CompileLua(lua); err != nil {
			return nil, fmt.Errorf("its script: %w", err)
		}
	}
	for _, written := range rules {
		cel, err := script.CompileCEL(written.Rule)
		if err != nil {
			return nil, fmt.Errorf("rule %q: %w", written.Name, err)
		}
		test.rules = append(test.rules, rule{name: written.Name, cel: cel})
	}
	return test, nil
}

// nextRound forgets the objects that were not asked about in the last.
func (t *objectTest) nextRound() {
	t.previous, t.current = t.current, map[*unstructured.Unstructured]script.Verdict{}
}

func (t *objectTest) verdictOn(ctx context.Context, object *unstructured.Unstructured) (verdict script.Verdict, err error) {
	verdict, known := t.previous[object]
	if !known {
		verdict, err = t.run(ctx, object)
		if verdict, err = masked(verdict, err, object); err != nil {
			return verdict, err
		}
	}
	t.current[object] = verdict
	return verdict, nil
}

func (t *objectTest) run(ctx context.Context, object *unstructured.Unstructured) (script.Verdict, error) {
	if t.lua != nil {
		if verdict, err := t.call(t.lua, ctx, object.Object); err != nil || !verdict.Passed {
			return script.Verdict{Message: cmp.Or(verdict.Message, "the script does not pass it")}, err
		}
	}
	var falsehoods []string
	for _, rule := range t.rules {
		switch holds, err := rule.cel.Holds(ctx, object.Object); {
		case err != nil:
			falsehoods = append(falsehoods, fmt.Sprintf("rule %q counts as false: %v", rule.name, err))
		case holds:
			return script.Verdict{Passed: true}, nil
		default:
			falsehoods = append(falsehoods, fmt.Sprintf("rule %q is false", rule.name))
		}
	}
	return script.Verdict{Passed: len(falsehoods) == 0, Message: strings.Join(falsehoods, ", ")}, nil
}

// masked keeps the values of any Secrets that a script has seen out of what it says.
func masked(verdict script.Verdict, err error, seen ...*unstructured.Unstructured) (script.Verdict, error) {
	var secrets []string
	for _, object := range seen {
		secrets = append(secrets, apply.SecretValues(object)...)
	}
	verdict.Message = redact.Values(errors.New(verdict.Message), secrets).Error()
	return verdict, redact.Values(err, secrets)
}
