// Package imports_test holds the direction of the module's imports.
package imports_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const module = "capstan.dev/capstan/"

// rules say what the packages under a directory must not link, directly or not.
// Paths inside the module are written without its name.
var rules = map[string][]string{
	"api": {
		"cmd", "controllers", "manifests", "pkg", "test",
		"helm.sh", "k8s.io/client-go", "sigs.k8s.io/controller-runtime",
	},
	"pkg":               {"cmd", "controllers", "test"},
	"controllers/hub":   {"cmd", "test", "controllers/agent"},
	"controllers/agent": {"cmd", "test", "controllers/hub"},
	"cmd/capstan-hub":   {"test", "controllers/agent"},
	"cmd/capstan-agent": {"test", "controllers/hub", "pkg/render", "pkg/source"},
	"cmd/capstanctl":    {"test", "controllers"},

	"test/chaos/checker": {"api", "cmd", "controllers", "manifests", "pkg", "helm.sh", "k8s.io", "sigs.k8s.io"},
}

func TestImportsRunOneWay(t *testing.T) {
	imports := listImports(t)
	for dir, forbidden := range rules {
		t.Run(dir, func(t *testing.T) {
			g := NewWithT(t)
			var chains []string
			for name := range imports {
				if within(name, dir) {
					chains = append(chains, strings.Join(imports.chain(name, forbidden, map[string]bool{}), " -> "))
				}
			}
			g.Expect(chains).NotTo(BeEmpty(), "the rule names no package")
			g.Expect(chains).To(HaveEach(BeEmpty()), "%s must not link %v", dir, forbidden)
		})
	}
}

func TestHelmHasOneDoor(t *testing.T) {
	var importers []string
	for name, imported := range listImports(t) {
		ours := slices.ContainsFunc([]string{"cmd", "controllers", "pkg"}, func(dir string) bool { return within(name, dir) })
		if ours && slices.ContainsFunc(imported, func(path string) bool { return within(path, "helm.sh") }) {
			importers = append(importers, name)
		}
	}
	NewWithT(t).Expect(importers).To(ConsistOf("pkg/helm"))
}

// What feeds the checker is in test files, which the rules do not see.
func TestChaosSharesOnlyTheAPIWithTheProduct(t *testing.T) {
	g := NewWithT(t)
	linked, err := exec.CommandContext(t.Context(), "go", "list", "-test", "-deps", module+"test/chaos").Output()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(strings.Fields(string(linked))).To(And(
		ContainElement(module+"test/chaos/checker"),
		Not(ContainElement(MatchRegexp("^"+module+"(cmd|controllers|pkg)/"))),
	))
}

func TestIndirectImportsAreFound(t *testing.T) {
	g := NewWithT(t)
	imports := graph{"cmd/a": {"pkg/b", "pkg/c"}, "pkg/b": {"pkg/renderer"}, "pkg/c": {"pkg/render/d"}}
	g.Expect(imports.chain("cmd/a", []string{"pkg/render"}, map[string]bool{})).To(Equal([]string{"cmd/a", "pkg/c", "pkg/render/d"}))
}

// graph maps a package to those that it imports.
type graph map[string][]string

func listImports(t *testing.T) graph {
	t.Helper()
	var stderr strings.Builder
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...")
	list.Stderr = &stderr
	out, err := list.Output()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), stderr.String())

	imports := graph{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "")) {
		names := strings.Fields(line)
		imports[names[0]] = names[1:]
	}
	return imports
}

// chain returns a path of imports from a package to a forbidden one, if there is any.
func (g graph) chain(from string, forbidden []string, seen map[string]bool) []string {
	if slices.ContainsFunc(forbidden, func(dir string) bool { return within(from, dir) }) {
		return []string{from}
	}
	seen[from] = true
	for _, next := range g[from] {
		if seen[next] {
			continue
		}
		if rest := g.chain(next, forbidden, seen); rest != nil {
			return append([]string{from}, rest...)
		}
	}
	return nil
}

func within(name, dir string) bool {
	return strings.HasPrefix(name+"/", dir+"/")
}
