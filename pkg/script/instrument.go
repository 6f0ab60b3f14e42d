package script

import (
	"fmt"
	"reflect"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// The interpreter has no limit on memory, so each operation that can take much is rewritten
// to go through a hook. Hooks are locals of the chunk, under names that no script can spell.
const (
	concatHook = "(concat)"
	tableHook  = "(table)"
	keyHook    = "(key)"
	storeHook  = "(store)"
	bodyHook   = "(function)"
)

// hooks are the chunk's arguments, in the order that instrument declares them.
func (s *sandbox) hooks() []lua.LValue {
	return []lua.LValue{
		s.NewFunction(s.concat), s.NewFunction(s.madeTable), s.NewFunction(s.literalKey), s.NewFunction(s.storeInto()), s.NewFunction(s.madeFunction),
	}
}

func instrument(statements []ast.Stmt) ([]ast.Stmt, error) {
	var r rewriter
	if !r.rewrite(reflect.ValueOf(statements), 0) {
		return nil, fmt.Errorf("the script is nested deeper than the limit of %d", maxDepth)
	}
	if r.terms > maxTerms {
		return nil, fmt.Errorf("the script has %d terms, over the limit of %d", r.terms, maxTerms)
	}
	declaration := &ast.LocalAssignStmt{Names: []string{concatHook, tableHook, keyHook, storeHook, bodyHook}, Exprs: []ast.Expr{&ast.Comma3Expr{}}}
	return append([]ast.Stmt{declaration}, statements...), nil
}

type rewriter struct{ terms int }

// rewrite goes through a syntax tree from the leaves up, and reports whether it is shallow enough.
func (r *rewriter) rewrite(node reflect.Value, depth int) bool {
	switch node.Kind() {
	case reflect.Interface:
		if depth > maxDepth || !r.rewrite(node.Elem(), depth+1) {
			return false
		}
		if !node.IsNil() {
			r.terms++
			node.Set(reflect.ValueOf(metered(node.Interface().(ast.PositionHolder))))
		}
	case reflect.Pointer:
		return r.rewrite(node.Elem(), depth)
	case reflect.Slice:
		for i := range node.Len() {
			if !r.rewrite(node.Index(i), depth) {
				return false
			}
		}
	case reflect.Struct:
		for _, field := range node.Fields() {
			if !r.rewrite(field, depth) {
				return false
			}
		}
	}
	return true
}

func metered(node ast.PositionHolder) ast.PositionHolder {
	switch node := node.(type) {
	case *ast.StringConcatOpExpr:
		// A chain becomes one call, so that it makes one string.
		if rest, ok := node.Rhs.(*ast.FuncCallExpr); ok && isHook(rest, concatHook) {
			return callHook(node, concatHook, append([]ast.Expr{node.Lhs}, rest.Args...)...)
		}
		return callHook(node, concatHook, node.Lhs, node.Rhs)
	case *ast.TableExpr:
		for _, field := range node.Fields {
			if field.Key != nil && !isString(field.Key) {
				field.Key = callHook(node, keyHook, field.Key)
			}
		}
		return callHook(node, tableHook, node)
	case *ast.FunctionExpr:
		return callHook(node, bodyHook, node)
	case *ast.LocalAssignStmt:
		// A local function sees its own name only if it is assigned as it stands.
		if len(node.Names) == 1 && len(node.Exprs) == 1 {
			if call, ok := node.Exprs[0].(*ast.FuncCallExpr); ok && isHook(call, bodyHook) {
				node.Exprs[0] = call.Args[0]
			}
		}
	case *ast.AssignStmt:
		for _, target := range node.Lhs {
			if element, ok := target.(*ast.AttrGetExpr); ok && !isString(element.Key) {
				element.Object = callHook(element, storeHook, element.Object)
			}
		}
	}
	return node
}

func callHook(at ast.PositionHolder, name string, args ...ast.Expr) ast.Expr {
	// An operand is one value, even where it is now the last argument.
	switch last := args[len(args)-1].(type) {
	case *ast.FuncCallExpr:
		last.AdjustRet = true
	case *ast.Comma3Expr:
		last.AdjustRet = true
	}
	call := &ast.FuncCallExpr{Func: &ast.IdentExpr{Value: name}, Args: args, AdjustRet: true}
	for _, node := range []ast.Expr{call, call.Func} {
		node.SetLine(at.Line())
		node.SetLastLine(at.LastLine())
	}
	return call
}

func isHook(call *ast.FuncCallExpr, name string) bool {
	function, ok := call.Func.(*ast.IdentExpr)
	return ok && function.Value == name
}

func isString(expression ast.Expr) bool {
	_, ok := expression.(*ast.StringExpr)
	return ok
}

// dropArgTables turns off Lua 5.0's implicit table arg, which no hook would see being made.
func dropArgTables(function *lua.FunctionProto) {
	function.IsVarArg &^= lua.VarArgNeedsArg
	for _, inner := range function.FunctionPrototypes {
		dropArgTables(inner)
	}
}

// concat is the operator .., which goes from right to left.
func (s *sandbox) concat(*lua.LState) int {
	right := s.Get(-1)
	for i := s.GetTop() - 1; i > 0; {
		first := i + 1
		for first > 1 && lua.LVCanConvToString(s.Get(first-1)) && lua.LVCanConvToString(right) {
			first--
		}
		if first > i {
			right, i = s.concatByMetatable(s.Get(i), right), i-1
			continue
		}
		texts := make([]string, 0, i-first+2)
		for j := first; j <= i; j++ {
			texts = append(texts, lua.LVAsString(s.Get(j)))
		}
		right, i = lua.LString(s.join(append(texts, lua.LVAsString(right)), "")), first-1
	}
	return s.results(right)
}

func (s *sandbox) concatByMetatable(left, right lua.LValue) lua.LValue {
	for _, operand := range []lua.LValue{left, right} {
		if method, ok := s.GetMetaField(operand, "__concat").(*lua.LFunction); ok {
			return s.call(method, left, right)
		}
	}
	s.RaiseError("cannot concatenate %s and %s", left.Type(), right.Type())
	return lua.LNil
}

func (s *sandbox) join(texts []string, separator string) string {
	for _, text := range texts {
		s.spend(float64(len(text) + len(separator)))
	}
	return strings.Join(texts, separator)
}

func (s *sandbox) madeTable(*lua.LState) int {
	table := s.CheckTable(1)
	s.spend(tableBytes)
	table.ForEach(func(lua.LValue, lua.LValue) { s.spend(2 * slotBytes) })
	return 1
}

func (s *sandbox) madeFunction(*lua.LState) int {
	s.spend(float64(entryBytes * (1 + len(s.CheckFunction(1).Upvalues))))
	return 1
}

func (s *sandbox) literalKey(*lua.LState) int {
	s.spendOnKey(&lua.LTable{}, s.Get(1))
	return 1
}

// storeInto returns a hook that stands a proxy in for the table of an assignment, and so learns the key.
func (s *sandbox) storeInto() lua.LGFunction {
	metatable := s.CreateTable(0, 1)
	metatable.RawSetString("__newindex", s.NewFunction(func(*lua.LState) int {
		target := s.CheckUserData(1).Value.(lua.LValue)
		// A metatable can pass the assignment on to another table.
		for next, hops := target, 0; next.Type() == lua.LTTable && hops < lua.MaxTableGetLoop; hops++ {
			s.spendOnKey(next.(*lua.LTable), s.Get(2))
			next = s.GetMetaField(next, "__newindex")
		}
		s.SetTable(target, s.Get(2), s.Get(3))
		return 0
	}))
	return func(*lua.LState) int { return s.results(&lua.LUserData{Value: s.Get(1), Metatable: metatable}) }
}

// spendOnKey pays for an entry. The interpreter makes a slot for every whole number below a key.
func (s *sandbox) spendOnKey(table *lua.LTable, key lua.LValue) {
	number, isNumber := key.(lua.LNumber)
	switch {
	case table.RawGet(key) != lua.LNil:
	case isNumber && number >= 1 && number < lua.LNumber(lua.MaxArrayIndex) && number == lua.LNumber(int(number)):
		s.spend(2 * slotBytes * (float64(number) - float64(table.Len())))
	default:
		s.spend(entryBytes)
	}
}
