package template

import (
	"slices"
	"text/template/parse"
)

const (
	// Past these, the analysis gives up precision and counts more as read.
	maxOrigins       = 8
	maxAnalysisSteps = 200_000
)

// reads says what a template may learn about one value of the Context.
type reads struct {
	whole, truth, presence bool
	// fields are read by constant keys.
	fields map[string]*reads
	// each is read of every element. It implies that the keys, or the length, are read.
	each *reads
}

// origins are the values of the Context that an expression may stand for.
// A value that was computed has none: what went into it is already marked as read whole.
type origins []*reads

func (o origins) field(names ...string) origins {
	found := slices.Clone(o)
	for i := range found {
		for _, name := range names {
			if found[i].fields == nil {
				found[i].fields = map[string]*reads{}
			}
			if found[i].fields[name] == nil {
				found[i].fields[name] = &reads{}
			}
			found[i] = found[i].fields[name]
		}
	}
	return found
}

func (o origins) elements() origins {
	found := make(origins, len(o))
	for i, origin := range o {
		if origin.each == nil {
			origin.each = &reads{}
		}
		found[i] = origin.each
	}
	return found
}

func (o origins) escape() {
	for _, origin := range o {
		origin.whole = true
	}
}

func (o origins) test() {
	for _, origin := range o {
		origin.truth = true
	}
}

func union(sets ...origins) origins {
	all := slices.Concat(sets...)
	if len(all) > maxOrigins {
		all.escape()
		return nil
	}
	return all
}

// findReads covers every branch, not only those that a run takes,
// so that the answer does not depend on random values or the time.
func findReads(trees map[string]*parse.Tree) *reads {
	root := &reads{}
	a := analysis{root: root, trees: trees, active: map[string]bool{}}
	a.template(rootName, origins{root})
	root.whole = root.whole || a.steps > maxAnalysisSteps
	return root
}

type analysis struct {
	root      *reads
	trees     map[string]*parse.Tree
	active    map[string]bool
	variables []variable
	steps     int
}

type variable struct {
	name  string
	value origins
}

// operand is an argument, with its text if it is a constant string.
type operand struct {
	origins
	constant *string
}

func (a *analysis) template(name string, dot origins) {
	if a.active[name] || a.trees[name] == nil {
		dot.escape()
		return
	}
	outer := a.variables
	a.active[name], a.variables = true, []variable{{"$", dot}}
	a.list(a.trees[name].Root, dot)
	a.active[name], a.variables = false, outer
}

func (a *analysis) list(list *parse.ListNode, dot origins) {
	if list == nil {
		return
	}
	defer a.leaveScope(len(a.variables))
	for _, node := range list.Nodes {
		if a.steps++; a.steps > maxAnalysisSteps {
			return
		}
		switch node := node.(type) {
		case *parse.ActionNode:
			value := a.pipe(node.Pipe, dot)
			if a.declare(node.Pipe, value); len(node.Pipe.Decl) == 0 {
				value.escape()
			}
		case *parse.IfNode:
			a.branch(&node.BranchNode, dot)
		case *parse.WithNode:
			a.branch(&node.BranchNode, dot)
		case *parse.RangeNode:
			a.branch(&node.BranchNode, dot)
		case *parse.TemplateNode:
			a.template(node.Name, a.nested(node.Pipe, dot))
		}
	}
}

func (a *analysis) branch(node *parse.BranchNode, dot origins) {
	defer a.leaveScope(len(a.variables))
	value, inner := a.pipe(node.Pipe, dot), dot
	if node.NodeType == parse.NodeRange {
		value = value.elements()
	} else {
		value.test()
	}
	if node.NodeType != parse.NodeIf {
		inner = value
	}
	a.declare(node.Pipe, value)
	a.list(node.List, inner)
	a.list(node.ElseList, dot)
}

func (a *analysis) leaveScope(size int) {
	a.variables = a.variables[:size]
}

func (a *analysis) declare(pipe *parse.PipeNode, value origins) {
	if pipe.IsAssign {
		// Where an assigned value is used later depends on the run.
		value.escape()
		return
	}
	for i, declared := range pipe.Decl {
		v := variable{name: declared.Ident[0]}
		if i == len(pipe.Decl)-1 { // Any other is the key of a range.
			v.value = value
		}
		a.variables = append(a.variables, v)
	}
}

// nested follows a pipeline within a command, where a declaration may or may not be reached.
func (a *analysis) nested(pipe *parse.PipeNode, dot origins) origins {
	if pipe == nil {
		return nil
	}
	value := a.pipe(pipe, dot)
	if len(pipe.Decl) > 0 {
		value.escape()
	}
	return value
}

func (a *analysis) pipe(pipe *parse.PipeNode, dot origins) origins {
	var value origins
	for i, command := range pipe.Cmds {
		a.steps += len(command.Args)
		var args []operand
		for _, word := range command.Args[1:] {
			arg := operand{origins: a.word(word, dot)}
			if text, ok := word.(*parse.StringNode); ok {
				arg.constant = &text.Text
			}
			args = append(args, arg)
		}
		if i > 0 {
			args = append(args, operand{origins: value})
		}
		if function, ok := command.Args[0].(*parse.IdentifierNode); ok {
			value = a.call(function.Ident, args)
		} else {
			value = a.word(command.Args[0], dot)
			escapeAll(args)
		}
	}
	return value
}

func (a *analysis) word(node parse.Node, dot origins) origins {
	switch node := node.(type) {
	case *parse.DotNode:
		return dot
	case *parse.FieldNode:
		return dot.field(node.Ident...)
	case *parse.ChainNode:
		return a.word(node.Node, dot).field(node.Field...)
	case *parse.PipeNode:
		return a.nested(node, dot)
	case *parse.VariableNode:
		for _, v := range slices.Backward(a.variables) {
			if v.name == node.Ident[0] {
				return v.value.field(node.Ident[1:]...)
			}
		}
	}
	return nil
}

// call is callOrigins, and knows the functions that reach into the Context by themselves.
func (a *analysis) call(function string, args []operand) origins {
	if len(args) == 0 || !slices.Contains(contextFunctions, function) {
		return callOrigins(function, args)
	}
	resource := follow(origins{a.root}.field(ResourcesKey), args[:1])
	switch {
	case function == "getResource":
		return resource
	case function == "getField" && len(args) == 2 && args[1].constant != nil:
		resource = resource.field(splitPath(*args[1].constant)...)
	}
	resource.escape()
	escapeAll(args)
	return nil
}

// callOrigins marks what a function reads of its arguments, and returns what it may hand on.
func callOrigins(function string, args []operand) origins {
	last := len(args) - 1
	switch {
	case (function == "index" || function == "get") && len(args) > 0:
		return follow(args[0].origins, args[1:])
	case function == "dig" && len(args) > 2:
		found := follow(args[last].origins, args[:last-1])
		for _, origin := range found {
			origin.presence = true
		}
		return union(found, args[last-1].origins)
	case function == "hasKey" && len(args) == 2:
		for _, origin := range follow(args[0].origins, args[1:]) {
			origin.presence = true
		}
		return nil
	case function == "len" && len(args) == 1:
		args[0].elements()
		return nil
	case slices.Contains([]string{"and", "or", "default", "coalesce", "not", "empty"}, function):
		var passed origins
		for _, arg := range args {
			arg.test()
			passed = union(passed, arg.origins)
		}
		if function == "not" || function == "empty" {
			return nil
		}
		return passed
	}
	escapeAll(args)
	return nil
}

func follow(from origins, keys []operand) origins {
	for _, key := range keys {
		if key.constant != nil {
			from = from.field(*key.constant)
		} else {
			key.escape()
			from = from.elements()
		}
	}
	return from
}

func escapeAll(args []operand) {
	for _, arg := range args {
		arg.escape()
	}
}
