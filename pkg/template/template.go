// Package template expands Go templates with Sprig, strictly and within a budget.
//
// It differs from plain text/template in these ways:
//
//   - Nothing missing is ever printed. A field that is absent fails at once. A null, and an absent key
//     read with index or get, can be tested or given a default, and fail if used as a value.
//   - Steps, memory and output are limited, since a running template cannot be cancelled.
//   - Errors name the line, functions and keys, but no text or value, which may come from a Secret.
//   - Whole numbers are int64 and compare with any other number.
package template

import (
	"fmt"
	"strings"
	"text/template/parse"
)

const (
	maxTextBytes = 8 << 20
	maxActions   = 50_000
	// maxCodeBytes bounds the text inside actions, whose syntax tree takes a hundred times as much.
	maxCodeBytes = 1 << 20

	// rootName is what the text itself is called among the templates that it defines.
	rootName = "<root>"
)

// Context holds what a template can read: JSON values under their top-level names.
type Context map[string]any

// Output is an expanded template.
type Output struct {
	Text string
	// Inputs is a digest of the template and of the fields of the Context that it can read.
	// While it stays the same, an earlier Text is still right, even if it holds random values or the time.
	Inputs string

	// Secrets holds, if any reached Text, the secrets given and what functions made of them, as redact.Pieces.
	Secrets []string
	// Volatile is set if the template asked for the time or for something random.
	Volatile bool
}

// HasActions reports whether expanding text could change it.
func HasActions(text string) bool {
	return strings.Contains(text, "{{")
}

// Expand runs text as a template. The name is only for errors. It leaves data unchanged,
// and is safe for concurrent use. Secrets are values in data that may not be shown.
func Expand(name, text string, data Context, secrets ...string) (Output, error) {
	if !HasActions(text) {
		return Output{Text: text, Inputs: digest(text, &reads{}, nil)}, nil
	}
	src := source{name: name, text: text}
	trees, err := src.parse()
	if err != nil {
		return Output{}, err
	}
	root := copyValue(map[string]any(data))
	// The digest comes first: running rewrites the trees, and may change root.
	inputs := digest(text, findReads(trees), root)
	r := newRun(src, root)
	r.taint.add(secrets)
	expanded, err := r.execute(trees)
	if err != nil {
		return Output{}, r.taint.mask(err)
	}
	return Output{Text: expanded, Inputs: inputs, Secrets: r.taint.printed(), Volatile: r.volatile}, nil
}

// Check finds what is wrong with a template whatever it is given: its syntax, and the functions that it calls.
func Check(name, text string) error {
	if !HasActions(text) {
		return nil
	}
	src := source{name: name, text: text}
	trees, err := src.parse()
	if err != nil {
		return err
	}
	r := newRun(src, nil)
	if _, err := r.prepare(trees); err != nil {
		return err
	}
	return r.refused
}

// Library offers the functions to another language. All calls to one share the budget of one template.
type Library struct{ run *run }

// NewLibrary returns a Library.
func NewLibrary() Library { return Library{newRun(source{}, nil)} }

// Has reports whether there is a function of that name.
func (Library) Has(name string) bool {
	_, found := functions()[name]
	return found
}

// Call runs a function that Has found, on JSON values.
func (l Library) Call(name string, args ...any) (any, error) {
	result, err := l.run.call(name, functions()[name], args)
	if err != nil || l.run.gapOf(result) != nil {
		return nil, err
	}
	// What was only rearranged has not been paid for, and may hold one value many times.
	if err := l.run.inspect(result, false, 0); err != nil {
		return nil, err
	}
	return copyValue(result), nil
}

// source is a template as the user wrote it.
type source struct {
	name, text string
}

func (s source) parse() (map[string]*parse.Tree, error) {
	if len(s.text) > maxTextBytes {
		return nil, fmt.Errorf("template %s has %d bytes, over the limit of %d", s.name, len(s.text), maxTextBytes)
	}
	if actions := strings.Count(s.text, "{{"); actions > maxActions {
		return nil, fmt.Errorf("template %s has %d actions, over the limit of %d", s.name, actions, maxActions)
	}
	if size := codeBytes(s.text); size > maxCodeBytes {
		return nil, fmt.Errorf("template %s has %d bytes inside its actions, over the limit of %d", s.name, size, maxCodeBytes)
	}
	trees := map[string]*parse.Tree{}
	tree := parse.New(rootName)
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(s.text, "", "", trees); err != nil {
		return nil, s.reword(err, "invalid template syntax")
	}
	return trees, nil
}

func codeBytes(text string) (size int) {
	for {
		_, action, found := strings.Cut(text, "{{")
		if !found {
			return size
		}
		end := endOfAction(action)
		size, text = size+end, action[end:]
	}
}

// endOfAction passes over strings and comments, which may hold "}}".
func endOfAction(action string) int {
	for i := 0; i < len(action); i++ {
		switch rest := action[i:]; {
		case strings.HasPrefix(rest, "}}"):
			return i
		case strings.HasPrefix(rest, "/*"):
			comment, _, _ := strings.Cut(rest[2:], "*/")
			i += len(comment) + 3
		case strings.ContainsAny(rest[:1], "\"'`"):
			for i++; i < len(action) && action[i] != rest[0]; i++ {
				if action[i] == '\\' && rest[0] != '`' {
					i++
				}
			}
		}
	}
	return len(action)
}

func (s source) line(pos parse.Pos) int {
	return 1 + strings.Count(s.text[:pos], "\n")
}

func (s source) column(pos parse.Pos) int {
	return int(pos) - strings.LastIndexByte(s.text[:pos], '\n')
}
