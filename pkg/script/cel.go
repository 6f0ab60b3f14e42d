package script

import (
	"context"
	"fmt"
	"sync"

	"github.com/google/cel-go/cel"
)

const (
	celVariable = "resource"
	// maxCELCost is what the API server allows one validation rule.
	maxCELCost = 1_000_000
)

var celEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(cel.Variable(celVariable, cel.DynType), cel.CrossTypeNumericComparisons(true))
})

// CEL is a compiled rule, which sees one object as resource.
type CEL struct{ program cel.Program }

// CompileCEL compiles a boolean expression.
func CompileCEL(text string) (*CEL, error) {
	environment, err := celEnvironment()
	if err != nil {
		return nil, err
	}
	checked, issues := environment.Compile(text)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, &Error{Line: max(first.Location.Line(), 0), Message: first.Message}
	}
	if result := checked.OutputType(); !result.IsExactType(cel.BoolType) && !result.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("the rule gives %s, not a boolean", result)
	}
	program, err := environment.Program(checked, cel.CostLimit(maxCELCost), cel.InterruptCheckFrequency(100))
	if err != nil {
		return nil, err
	}
	return &CEL{program: program}, nil
}

// Holds evaluates the rule.
func (c *CEL) Holds(ctx context.Context, object map[string]any) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, maxDuration)
	defer cancel()
	result, _, err := c.program.ContextEval(ctx, map[string]any{celVariable: object})
	if err != nil {
		return false, &Error{Message: shorten(err.Error())}
	}
	holds, ok := result.Value().(bool)
	if !ok {
		return false, fmt.Errorf("the rule gives %s, not a boolean", result.Type().TypeName())
	}
	return holds, nil
}
