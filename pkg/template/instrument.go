package template

import (
	"slices"
	"strconv"
	"text/template/parse"
)

// hookName is the one function that an instrumented tree calls, besides and, or and not.
const hookName = "hook"

// instrumenter rewrites a tree so that each lookup, call, loop and print goes through the run.
type instrumenter struct {
	run   *run
	trees map[string]*parse.Tree
	// depth is the nesting of the node in hand.
	depth int
	// nodes counts what has been rewritten, to price the bodies of loops and templates.
	nodes int
	err   error
}

func instrument(r *run, trees map[string]*parse.Tree, name string) error {
	in := instrumenter{run: r, trees: trees}
	in.meteredList(trees[name].Root)
	return in.err
}

// meteredList rewrites a list that can run many times, and has it pay each time.
func (in *instrumenter) meteredList(list *parse.ListNode) {
	before := in.nodes
	in.list(list)
	// Hooks pay a step each. This covers the far cheaper nodes between them.
	steps := (in.nodes - before) / 8
	list.Nodes = slices.Insert(list.Nodes, 0, in.silent(list.Pos, func() error { return in.run.budget.step(steps) }))
}

func (in *instrumenter) list(list *parse.ListNode) {
	if list == nil || !in.enter(list.Pos) {
		return
	}
	defer in.leave()
	nodes := make([]parse.Node, 0, len(list.Nodes))
	for _, node := range list.Nodes {
		in.nodes++
		switch node := node.(type) {
		case *parse.ActionNode:
			in.pipe(node.Pipe)
			if len(node.Pipe.Decl) == 0 {
				in.finish(node.Pipe, in.run.printable)
			}
		case *parse.IfNode:
			in.branch(&node.BranchNode, in.list)
		case *parse.WithNode:
			in.branch(&node.BranchNode, in.list)
		case *parse.RangeNode:
			in.branch(&node.BranchNode, in.meteredList)
			in.finish(node.Pipe, in.run.iterable)
		case *parse.TemplateNode:
			nodes = append(nodes, in.templateCall(node)...)
			continue
		}
		nodes = append(nodes, node)
	}
	list.Nodes = nodes
}

func (in *instrumenter) branch(node *parse.BranchNode, body func(*parse.ListNode)) {
	in.pipe(node.Pipe)
	body(node.List)
	in.list(node.ElseList)
}

func (in *instrumenter) templateCall(node *parse.TemplateNode) []parse.Node {
	if in.trees[node.Name] == nil {
		in.fail(node.Pos, problem("the template called here is not defined"))
	}
	in.pipe(node.Pipe)
	levels := in.depth
	return []parse.Node{
		in.silent(node.Pos, func() error { return in.run.budget.descend(levels) }),
		node,
		in.silent(node.Pos, func() error { return in.run.budget.descend(-levels) }),
	}
}

func (in *instrumenter) pipe(pipe *parse.PipeNode) {
	if pipe == nil || !in.enter(pipe.Pos) {
		return
	}
	defer in.leave()
	for _, command := range pipe.Cmds {
		in.nodes += len(command.Args)
		args := command.Args[1:]
		for i, arg := range args {
			args[i] = in.operand(arg)
		}
		command.Args = append(in.head(command.Args[0]), args...)
	}
}

// operand rewrites an argument. One that becomes a call needs parentheses.
func (in *instrumenter) operand(node parse.Node) parse.Node {
	words := in.head(node)
	if len(words) == 1 {
		return words[0]
	}
	return pipeOf(node.Position(), words)
}

// head returns the words that replace the first word of a command.
func (in *instrumenter) head(node parse.Node) []parse.Node {
	pos := node.Position()
	switch node := node.(type) {
	case *parse.PipeNode:
		in.pipe(node)
	case *parse.IdentifierNode:
		return in.function(node)
	case *parse.FieldNode:
		return in.field(pos, &parse.DotNode{NodeType: parse.NodeDot, Pos: pos}, node.Ident)
	case *parse.ChainNode:
		return in.field(pos, in.operand(node.Node), node.Field)
	case *parse.VariableNode:
		if len(node.Ident) > 1 {
			return in.field(pos, &parse.VariableNode{NodeType: parse.NodeVariable, Pos: pos, Ident: node.Ident[:1]}, node.Ident[1:])
		}
	}
	return []parse.Node{node}
}

func (in *instrumenter) field(pos parse.Pos, receiver parse.Node, names []string) []parse.Node {
	return append(in.hook(pos, func(args []any) (any, error) { return in.run.field(args[0], names, args[1:]) }), receiver)
}

func (in *instrumenter) function(node *parse.IdentifierNode) []parse.Node {
	name := node.Ident
	if reason, refused := refusals[name]; refused && in.run.refused == nil {
		in.run.refused = in.run.place(node.Pos, callError(name, reason))
	}
	if f, ok := functions()[name]; ok {
		return in.hook(node.Pos, func(args []any) (any, error) { return in.run.call(name, f, args) })
	}
	switch name {
	case "and", "or", "not":
	case "include", "tpl", "required", "lookup":
		in.fail(node.Pos, problemf("%s exists only in a Helm chart's own templates", name))
	case "call":
		in.fail(node.Pos, problemf("%s is not supported", name))
	default:
		// The name may be part of a password that happens to hold braces.
		in.fail(node.Pos, problemf("unknown function at column %d", in.run.column(node.Pos)))
	}
	return []parse.Node{node}
}

// finish appends a stage to a pipeline.
func (in *instrumenter) finish(pipe *parse.PipeNode, stage func(any) (any, error)) {
	words := in.hook(pipe.Pos, func(args []any) (any, error) { return stage(args[0]) })
	pipe.Cmds = append(pipe.Cmds, pipeOf(pipe.Pos, words).Cmds...)
}

// silent returns an action that prints nothing.
func (in *instrumenter) silent(pos parse.Pos, do func() error) parse.Node {
	words := in.hook(pos, func([]any) (any, error) { return "", do() })
	return &parse.ActionNode{NodeType: parse.NodeAction, Pos: pos, Pipe: pipeOf(pos, words)}
}

// hook registers do, and returns the words that call it.
func (in *instrumenter) hook(pos parse.Pos, do func([]any) (any, error)) []parse.Node {
	id := len(in.run.hooks)
	in.run.hooks = append(in.run.hooks, hook{pos: pos, do: do})
	return []parse.Node{
		parse.NewIdentifier(hookName).SetPos(pos),
		&parse.NumberNode{NodeType: parse.NodeNumber, Pos: pos, IsInt: true, Int64: int64(id), Text: strconv.Itoa(id)},
	}
}

func (in *instrumenter) enter(pos parse.Pos) bool {
	if in.depth == maxDepth {
		in.fail(pos, problemf("over the limit of %d nested blocks", maxDepth))
		return false
	}
	in.depth++
	return true
}

func (in *instrumenter) leave() { in.depth-- }

func (in *instrumenter) fail(pos parse.Pos, err error) {
	if in.err == nil {
		in.err = in.run.place(pos, err)
	}
}

func pipeOf(pos parse.Pos, words []parse.Node) *parse.PipeNode {
	command := &parse.CommandNode{NodeType: parse.NodeCommand, Pos: pos, Args: words}
	return &parse.PipeNode{NodeType: parse.NodePipe, Pos: pos, Cmds: []*parse.CommandNode{command}}
}
