package fields_test

import (
	"go/types"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/tools/go/packages"
)

const (
	module = "capstan.dev/capstan/"
	root   = "../.."
)

// evidence is what the module's source says of the API's fields.
type evidence struct {
	// read holds the fields that the programs select, as in "HelmChart.Values".
	read map[string]bool
	// tests holds the text of each file of tests.
	tests []string
}

// sets reports whether one file gives the field a value, in YAML or Go, and also names what it is written under.
func (e evidence) sets(f *field) bool {
	assignment := regexp.MustCompile(`"` + f.key + `"|\b` + f.key + `\\?"?:|\b` + f.goName + `:|\.` + f.goName + `(, [\w.]+)* = `)
	return slices.ContainsFunc(e.tests, func(text string) bool {
		return (strings.Contains(text, f.key) || strings.Contains(text, f.goName)) && assignment.MatchString(text) &&
			(strings.Contains(text, f.owner) || slices.ContainsFunc(f.parents, func(parent string) bool { return strings.Contains(text, parent) }))
	})
}

func gather(t *testing.T) evidence {
	g := NewWithT(t)
	seen := evidence{read: map[string]bool{}}

	loaded, err := packages.Load(&packages.Config{
		Context: t.Context(), Dir: root,
		Mode: packages.NeedName | packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo,
	}, "./api/...", "./controllers/...", "./pkg/...")
	g.Expect(err).NotTo(HaveOccurred())
	for _, p := range loaded {
		g.Expect(p.Errors).To(BeEmpty())
		// These find fault with a field, which is not to give it its effect.
		if slices.Contains([]string{"validation", "lint", "takeover"}, p.Name) {
			continue
		}
		for expression, selection := range p.TypesInfo.Selections {
			generated := strings.HasPrefix(path.Base(p.Fset.File(expression.Pos()).Name()), "zz_")
			if selection.Kind() == types.FieldVal && !generated {
				seen.read[ownerOf(selection)+"."+selection.Obj().Name()] = true
			}
		}
	}

	// The tests of manifests store every field and do nothing with it.
	for _, dir := range []string{"cmd", "controllers", "pkg", "test/e2e"} {
		g.Expect(fs.WalkDir(os.DirFS(root), dir, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(name, "_test.go") {
				return err
			}
			text, err := os.ReadFile(path.Join(root, name))
			seen.tests = append(seen.tests, string(text))
			return err
		})).To(Succeed())
	}
	return seen
}

// ownerOf names the struct of the API that declares a selected field, through any embedding.
func ownerOf(selection *types.Selection) (name string) {
	if !strings.HasPrefix(selection.Obj().Pkg().Path(), module+"api/") {
		return ""
	}
	current := selection.Recv()
	for _, index := range selection.Index() {
		if pointer, ok := current.Underlying().(*types.Pointer); ok {
			current = pointer.Elem()
		}
		if named, ok := types.Unalias(current).(*types.Named); ok {
			name = named.Obj().Name()
		}
		current = current.Underlying().(*types.Struct).Field(index).Type()
	}
	return name
}
