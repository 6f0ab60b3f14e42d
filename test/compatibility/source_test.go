package compatibility

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/tools/go/packages"
)

const (
	module = "capstan.dev/capstan/"
	root   = "../.."
)

var (
	ownKey  = regexp.MustCompile(`^"([a-z.]+\.)?(capstan\.dev|projectsveltos\.io)/[\w.-]+"$`)
	keyName = regexp.MustCompile(`(Annotation|Label|Finalizer)$`)
)

// The constants outside api/ count too: they are on objects that earlier releases wrote.
func TestGoldenAnnotationsAndLabelsStay(t *testing.T) {
	var keys []string
	note := func(node ast.Node) bool {
		if declared, ok := node.(*ast.ValueSpec); ok {
			for i, value := range declared.Values {
				text, ok := value.(*ast.BasicLit)
				if ok && text.Kind == token.STRING && (ownKey.MatchString(text.Value) || keyName.MatchString(declared.Names[i].Name)) {
					keys = append(keys, text.Value[1:len(text.Value)-1])
				}
			}
		}
		return true
	}
	for _, dir := range []string{"api", "cmd", "controllers", "pkg"} {
		NewWithT(t).Expect(filepath.WalkDir(filepath.Join(root, dir), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			if err == nil {
				ast.Inspect(file, note)
			}
			return err
		})).To(Succeed())
	}
	expectListed(t, "offered/annotations-and-labels", keys)
}

func TestGoldenGoNamesStay(t *testing.T) {
	g := NewWithT(t)
	loaded, err := packages.Load(&packages.Config{Context: t.Context(), Dir: root, Mode: packages.NeedName | packages.NeedTypes}, "./api/...")
	g.Expect(err).NotTo(HaveOccurred())
	var offered []string
	for _, p := range loaded {
		g.Expect(p.Errors).To(BeEmpty())
		if !strings.Contains(p.PkgPath, "/internal/") {
			offered = append(offered, p.PkgPath)
			expectListed(t, "offered/go/"+strings.ReplaceAll(strings.TrimPrefix(p.PkgPath, module+"api/"), "/", "."), exportsOf(p.Types))
		}
	}
	expectListed(t, "offered/go/packages", offered)
}

func exportsOf(p *types.Package) (entries []string) {
	for _, name := range p.Scope().Names() {
		object := p.Scope().Lookup(name)
		if !object.Exported() {
			continue
		}
		switch object := object.(type) {
		case *types.Const:
			entries = append(entries, fmt.Sprintf("const %s %s = %s", name, spell(p, object.Type()), object.Val().ExactString()))
		case *types.Var:
			entries = append(entries, "var "+name+" "+spell(p, object.Type()))
		case *types.Func:
			entries = append(entries, "func "+name+" "+spell(p, object.Type()))
		case *types.TypeName:
			entries = append(entries, membersOf(p, object)...)
		}
	}
	return entries
}

func membersOf(p *types.Package, declared *types.TypeName) (entries []string) {
	name := "type " + declared.Name()
	if fields, isStruct := declared.Type().Underlying().(*types.Struct); isStruct {
		entries = append(entries, name+" struct")
		for field := range fields.Fields() {
			if field.Embedded() {
				entries = append(entries, name+" embeds "+spell(p, field.Type()))
			} else if field.Exported() {
				entries = append(entries, name+" field "+field.Name()+" "+spell(p, field.Type()))
			}
		}
	} else {
		// An interface is one entry, since a further method breaks those who implement it.
		entries = append(entries, name+" "+spell(p, declared.Type().Underlying()))
	}
	if named, ok := declared.Type().(*types.Named); ok {
		for method := range named.Methods() {
			if signature := method.Signature(); method.Exported() {
				entries = append(entries, fmt.Sprintf("%s method (%s).%s %s", name, spell(p, signature.Recv().Type()), method.Name(), spell(p, signature)))
			}
		}
	}
	return entries
}

// spell leaves out the names of parameters, on which no caller depends.
func spell(p *types.Package, t types.Type) string {
	if signature, ok := t.(*types.Signature); ok {
		t = types.NewSignatureType(nil, nil, nil, unnamed(signature.Params()), unnamed(signature.Results()), signature.Variadic())
	}
	return types.TypeString(t, types.RelativeTo(p))
}

func unnamed(parameters *types.Tuple) *types.Tuple {
	var bare []*types.Var
	for parameter := range parameters.Variables() {
		bare = append(bare, types.NewParam(token.NoPos, nil, "", parameter.Type()))
	}
	return types.NewTuple(bare...)
}
