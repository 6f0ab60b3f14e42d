package kustomize

import (
	"io/fs"
	"path"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// No name or link leads out of the tree.
func FuzzTree(f *testing.F) {
	f.Add("./d/a.yaml", "text", "l", "-> d", "l/a.yaml")
	f.Add("d/l", "=> ../a", "m", "-> d/l/..", "m")
	f.Add("l", "-> m", "m", "-> l", "l")
	f.Add("../a", "", "/b", "-> /", "/b/c")
	f.Fuzz(func(t *testing.T, name, content, otherName, otherContent, wanted string) {
		tree, err := unpack(files{name: content, otherName: otherContent}.tarball())
		if err != nil {
			return
		}
		g := NewWithT(t)
		inside := func(name string) bool { return fs.ValidPath(strings.ToValidUTF8(name, "?")) }
		for name := range tree.entries {
			g.Expect(inside(name)).To(BeTrue(), "%q", name)
			g.Expect(tree.entries).To(HaveKey(path.Dir(name)))
		}
		if resolved, err := tree.resolve(wanted); err == nil {
			g.Expect(inside(resolved)).To(BeTrue(), "%q", resolved)
			g.Expect(tree.entries[resolved].link).To(BeEmpty())
		}
	})
}
