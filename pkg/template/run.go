package template

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"
	"time"
)

// run is one expansion. text/template drives the control flow, and calls a hook for everything else.
type run struct {
	source
	root   any
	hooks  []hook
	gaps   map[identity]*gap
	budget budget
	output strings.Builder
	taint  taint

	volatile bool
	// refused is about the first mention of a function that always fails, which need not be reached.
	refused error

	// pos is where the last hook was, and err why it failed.
	pos parse.Pos
	err error
}

// hook is one place in the template at which control comes to us.
type hook struct {
	pos parse.Pos
	do  func(args []any) (any, error)
}

func newRun(src source, root any) *run {
	return &run{source: src, root: root, gaps: map[identity]*gap{}, budget: budget{deadline: time.Now().Add(maxDuration)}}
}

func (r *run) prepare(trees map[string]*parse.Tree) (*template.Template, error) {
	set := template.New(rootName).Funcs(template.FuncMap{hookName: r.dispatch})
	for _, name := range slices.Sorted(maps.Keys(trees)) {
		if err := instrument(r, trees, name); err != nil {
			return nil, err
		}
		if _, err := set.AddParseTree(name, trees[name]); err != nil {
			return nil, r.reword(err, "invalid template")
		}
	}
	return set, nil
}

func (r *run) execute(trees map[string]*parse.Tree) (string, error) {
	set, err := r.prepare(trees)
	if err != nil {
		return "", err
	}
	err = set.Execute(r, r.root)
	switch {
	case r.err != nil:
		return "", r.err
	case err != nil:
		return "", r.reword(err, "cannot evaluate the action")
	}
	return r.output.String(), nil
}

func (r *run) dispatch(id int, args ...any) (any, error) {
	r.pos = r.hooks[id].pos
	var result any
	err := r.budget.step(1)
	if err == nil {
		result, err = r.hooks[id].do(args)
	}
	if err != nil {
		r.err = r.place(r.pos, err)
	}
	return result, err
}

// printable is the last stage of every action that prints.
func (r *run) printable(value any) (any, error) {
	if value == nil {
		return nil, &gap{pos: r.pos}
	}
	if f, ok := value.(float64); ok {
		value = wholeNumber(f)
	}
	if err := r.inspect(value, true, 0); err != nil {
		return nil, err
	}
	text := fmt.Sprint(value)
	r.taint.print(text)
	return text, nil
}

// Write collects the output.
func (r *run) Write(text []byte) (int, error) {
	if size := r.output.Len() + len(text); size > maxOutputBytes {
		r.err = r.place(r.pos, problemf("the output has at least %d bytes, over the limit of %d bytes", size, maxOutputBytes))
		return 0, r.err
	}
	return r.output.Write(text)
}
