package script

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

const (
	chunkName = "script"
	entryName = "evaluate"
)

// Lua is a compiled Lua 5.1 script that defines the function evaluate.
type Lua struct{ chunk *lua.FunctionProto }

// CompileLua compiles a script without running any of it.
func CompileLua(text string) (*Lua, error) {
	if len(text) > maxScriptBytes {
		return nil, fmt.Errorf("the script has %d bytes, over the limit of %d", len(text), maxScriptBytes)
	}
	text = strings.TrimPrefix(text, "\ufeff")
	statements, err := parse.Parse(strings.NewReader(text), chunkName)
	if err != nil {
		return nil, syntaxError(err, text)
	}
	if !strings.Contains(text, entryName) {
		return nil, errNoEntry
	}
	if statements, err = instrument(statements); err != nil {
		return nil, err
	}
	chunk, err := lua.Compile(statements, chunkName)
	if err != nil {
		return nil, syntaxError(err, text)
	}
	dropArgTables(chunk)
	return &Lua{chunk: chunk}, nil
}

// Health judges one object, which the script sees as obj. The script returns {healthy, message}.
func (l *Lua) Health(ctx context.Context, object map[string]any) (Verdict, error) {
	return l.judge(ctx, "obj", object, "healthy")
}

// Matches says whether a selector keeps an object, which the script sees as obj. The script returns {matching, message}.
func (l *Lua) Matches(ctx context.Context, object map[string]any) (Verdict, error) {
	return l.judge(ctx, "obj", object, "matching")
}

// Condition judges a list of objects, which the script sees as resources. The script returns {result, message}.
func (l *Lua) Condition(ctx context.Context, resources []map[string]any) (Verdict, error) {
	items := make([]any, len(resources))
	for i, resource := range resources {
		items[i] = resource
	}
	return l.judge(ctx, "resources", items, "result")
}

// Content makes manifests of objects, which the script sees by identifier in resources. The script returns {resources}.
func (l *Lua) Content(ctx context.Context, resources map[string]any) (string, error) {
	result, err := l.evaluate(ctx, "resources", resources)
	if err != nil {
		return "", err
	}
	// Taking a missing field for no manifests would remove what the script made before.
	manifests, ok := result.RawGetString("resources").(lua.LString)
	if !ok {
		return "", errors.New("evaluate returned a table without the string resources")
	}
	if len(manifests) > maxOutputBytes {
		return "", fmt.Errorf("the output has %d bytes, over the limit of %d", len(manifests), maxOutputBytes)
	}
	return string(manifests), nil
}

func (l *Lua) judge(ctx context.Context, global string, input any, field string) (Verdict, error) {
	result, err := l.evaluate(ctx, global, input)
	if err != nil {
		return Verdict{}, err
	}
	passed, ok := result.RawGetString(field).(lua.LBool)
	if !ok {
		return Verdict{}, fmt.Errorf("evaluate returned a table without the boolean %s", field)
	}
	return Verdict{Passed: bool(passed), Message: shorten(lua.LVAsString(result.RawGetString("message")))}, nil
}

var errNoEntry = errors.New("the script does not define the function " + entryName)

func (l *Lua) evaluate(ctx context.Context, global string, input any) (*lua.LTable, error) {
	s := newSandbox(ctx)
	defer s.Close()
	argument := s.toLua(input)
	s.SetGlobal(global, argument)
	s.budget.bytes = 0 // What a script is given is not its doing.

	if err := s.CallByParam(lua.P{Fn: s.NewFunctionFromProto(l.chunk), Protect: true}, s.hooks()...); err != nil {
		return nil, s.runError(err)
	}
	entry, defined := s.G.Global.RawGetString(entryName).(*lua.LFunction)
	if !defined {
		return nil, errNoEntry
	}
	if err := s.CallByParam(lua.P{Fn: entry, NRet: 1, Protect: true}, argument); err != nil || s.budget.spent != nil {
		return nil, s.runError(err)
	}
	result, ok := s.Get(-1).(*lua.LTable)
	if !ok {
		return nil, fmt.Errorf("evaluate returned %s, not a table", s.Get(-1).Type())
	}
	return result, nil
}

func syntaxError(err error, text string) error {
	if failure, ok := errors.AsType[*parse.Error](err); ok {
		if failure.Pos.Line == parse.EOF {
			return &Error{Line: 1 + strings.Count(strings.TrimRight(text, "\n"), "\n"), Message: failure.Message + " at the end of the script"}
		}
		return &Error{Line: failure.Pos.Line, Message: shorten(fmt.Sprintf("%s near %q", failure.Message, failure.Token))}
	}
	if failure, ok := errors.AsType[*lua.CompileError](err); ok {
		return &Error{Line: failure.Line, Message: shorten(failure.Message)}
	}
	return &Error{Message: shorten(err.Error())}
}

var position = regexp.MustCompile(`^` + chunkName + `:(\d+): *`)

func (s *sandbox) runError(err error) error {
	if s.budget.spent != nil {
		return s.budget.spent
	}
	failure, ok := errors.AsType[*lua.ApiError](err)
	if !ok {
		return err
	}
	// A table would print as its address, which differs from run to run.
	if !lua.LVCanConvToString(failure.Object) {
		return fmt.Errorf("the script raised a %s as an error", failure.Object.Type())
	}
	message, line := failure.Object.String(), 0
	if match := position.FindStringSubmatch(message); match != nil {
		line, _ = strconv.Atoi(match[1])
		message = message[len(match[0]):]
	}
	return &Error{Line: line, Message: shorten(strings.TrimSpace(message))}
}
