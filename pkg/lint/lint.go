// Package lint reads files of hub objects and finds, by file and line, all that
// can be known to be wrong with them without a cluster.
package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"capstan.dev/capstan/pkg/manifest"
)

// Problem is one thing to mend.
type Problem struct {
	File string `json:"file"`
	// Line is 0 for a problem with the whole file.
	Line int `json:"line,omitempty"`

	// Warning marks what may be meant, or may be right on the hub.
	Warning bool `json:"warning,omitempty"`

	Object  string `json:"object,omitempty"`
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
}

// String has the form that editors and CI systems turn into a link.
func (p Problem) String() string {
	text := p.File
	if p.Line > 0 {
		text += fmt.Sprint(":", p.Line)
	}
	if p.Warning {
		text += ": warning"
	}
	parts := slices.DeleteFunc([]string{text, p.Object, p.Field, p.Message}, func(part string) bool { return part == "" })
	return strings.Join(parts, ": ")
}

// Result is what some files hold.
type Result struct {
	// Objects are as an API server would store them, with defaults and namespace. Use them only if there are no Errors.
	Objects  []*unstructured.Unstructured
	Problems []Problem
}

// Errors returns the problems that are not warnings.
func (r *Result) Errors() []Problem {
	return slices.DeleteFunc(slices.Clone(r.Problems), func(p Problem) bool { return p.Warning })
}

// Check reads files as one set. Objects of the kinds that it knows to need a namespace get the given one if they have none.
func Check(files []File, namespace string) (*Result, error) {
	schemas, err := loadSchemas()
	if err != nil {
		return nil, err
	}
	result := &Result{}
	var documents []*document
	for _, file := range files {
		objects, mistakes := manifest.Locate(file.Data)
		for _, mistake := range mistakes {
			if file.Named || !mistake.Foreign {
				result.Problems = append(result.Problems, Problem{File: file.Name, Line: mistake.Line, Message: mistake.Cause.Error()})
			}
		}
		for _, object := range objects {
			documents = append(documents, &document{Located: object, file: file.Name})
		}
	}

	for _, d := range documents {
		if err := schemas.admit(d, namespace); err != nil {
			return nil, err
		}
	}
	checkDuplicates(documents)
	profiles := checkObjects(documents)
	checkDependencies(profiles)
	checkContent(documents, profiles)

	for _, d := range documents {
		result.Objects = append(result.Objects, d.Object)
		result.Problems = append(result.Problems, d.problems...)
	}
	slices.SortStableFunc(result.Problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return result, nil
}

// document is an object in a file, and what has been found wrong with it.
type document struct {
	manifest.Located
	file     string
	problems []Problem

	// ours is set for Capstan's kinds, and malformed if the object cannot be decoded as its kind.
	ours, malformed bool
}

func (d *document) name() string {
	if namespace := d.Object.GetNamespace(); namespace != "" {
		return d.Object.GetKind() + "/" + namespace + "/" + d.Object.GetName()
	}
	return d.Object.GetKind() + "/" + d.Object.GetName()
}

func (d *document) fail(path, format string, args ...any) {
	d.report(Problem{Line: d.Line(path), Field: path, Message: fmt.Sprintf(format, args...)})
}

func (d *document) warn(path, format string, args ...any) {
	d.report(Problem{Line: d.Line(path), Field: path, Message: fmt.Sprintf(format, args...), Warning: true})
}

func (d *document) report(problem Problem) {
	problem.File, problem.Object = d.file, d.name()
	if !slices.Contains(d.problems, problem) {
		d.problems = append(d.problems, problem)
	}
}

func checkDuplicates(documents []*document) {
	first := map[string]*document{}
	for _, d := range documents {
		key := d.Object.GroupVersionKind().Group + "/" + d.name()
		switch earlier := first[key]; {
		case earlier == nil:
			first[key] = d
		case d.ours:
			d.fail("", "it is also defined at %s:%d", earlier.file, earlier.Line(""))
		case d.isSource():
			// The overlays of a Kustomize tree repeat names, and may lie beside the profiles.
			d.warn("", "it is also defined at %s:%d; the later one counts", earlier.file, earlier.Line(""))
		}
	}
}
