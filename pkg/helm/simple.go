package helm

import (
	"errors"
	"math"
	"slices"
	"strings"
	"text/template/parse"
)

const (
	maxSimpleChartBytes  = 64 << 10
	maxSimpleOutputBytes = 1 << 20

	// functionGrowth is the most by which one of simpleFunctions enlarges its arguments.
	functionGrowth = 6
)

var (
	simpleFunctions = []string{
		"and", "or", "not", "eq", "ne", "default", "required", "int", "toString",
		"quote", "squote", "lower", "upper", "trim", "trimSuffix", "trunc", "b64enc",
	}
	simpleFields = []string{"Values", "Release", "Chart"}

	errNotSimple = errors.New("the chart is not simple")
)

// simplicity bounds what a chart that only fills in values can render. Having no loop, call, variable,
// schema or subchart, such a chart needs no process of its own.
type simplicity struct {
	// growth is how many times its input the output can be, and infinite for any other chart.
	growth     float64
	chartBytes int
}

func simplicityOf(archive []byte) simplicity {
	s := simplicity{growth: 1}
	err := eachFile(archive, maxSimpleChartBytes, func(name string, data []byte) error {
		s.chartBytes += len(data)
		switch {
		case strings.HasPrefix(name, "charts/"), name == "values.schema.json", parsedOnLoad.MatchString(name) && mayAlias(string(data)):
			return errNotSimple
		case strings.HasPrefix(name, "templates/"):
			tree, trees := parse.New(name), map[string]*parse.Tree{}
			tree.Mode = parse.SkipFuncCheck
			if _, err := tree.Parse(string(data), "", "", trees); err != nil || len(trees) > 1 {
				return errNotSimple
			}
			for _, tree := range trees {
				s.growth += growthOf(tree.Root)
			}
		}
		return nil
	})
	if err != nil {
		s.growth = math.Inf(1)
	}
	return s
}

func (s simplicity) isSimple() bool { return !math.IsInf(s.growth, 1) }

// bounds reports whether a request's output is sure to be small.
func (s simplicity) bounds(r Request) bool {
	const releaseBytes = 256
	input := float64(s.chartBytes + len(r.Values) + releaseBytes)
	return s.growth*input <= maxSimpleOutputBytes && len(r.Edits.Patches) == 0 && !r.reusesValues()
}

func growthOf(node parse.Node) (growth float64) {
	switch node := node.(type) {
	case *parse.TextNode, *parse.CommentNode:
		return 0
	case *parse.StringNode, *parse.NumberNode, *parse.BoolNode:
		return 1
	case *parse.FieldNode:
		// YAML is a method of .Values.
		if slices.Contains(simpleFields, node.Ident[0]) && !slices.Contains(node.Ident, "YAML") {
			return 1
		}
	case *parse.ListNode:
		if node != nil {
			growth = growthOfAll(node.Nodes)
		}
		return growth
	case *parse.IfNode:
		return growthOfAll([]parse.Node{node.Pipe, node.List, node.ElseList})
	case *parse.ActionNode:
		return growthOf(node.Pipe)
	case *parse.PipeNode:
		for _, command := range node.Cmds {
			if function, isCall := command.Args[0].(*parse.IdentifierNode); isCall && slices.Contains(simpleFunctions, function.Ident) {
				growth = functionGrowth * (growth + growthOfAll(command.Args[1:]))
			} else {
				growth += growthOfAll(command.Args)
			}
		}
		return growth
	}
	return math.Inf(1)
}

func growthOfAll(nodes []parse.Node) (growth float64) {
	for _, node := range nodes {
		growth += growthOf(node)
	}
	return growth
}
