package golden

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func setExtending(t *testing.T, on bool) {
	before := *extend
	t.Cleanup(func() { *extend = before })
	*extend = on
}

func TestAListOnlyGrows(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "list.txt")
	g.Expect(Create(path, []byte("b\nc\n"))).To(Succeed())
	g.Expect(Create(path, nil)).To(MatchError(fs.ErrExist))

	setExtending(t, false)
	g.Expect(List(path, []string{"c", "b"})).To(Succeed())
	g.Expect(List(path, []string{"b"}, "c", "d")).To(Succeed())
	g.Expect(List(path, []string{"b"})).To(MatchError(ContainSubstring("gone or changed:\n- c\n")))
	g.Expect(List(path, []string{"a", "b", "c"})).To(MatchError(HaveSuffix(Advice + ":\n+ a\n")))

	setExtending(t, true)
	g.Expect(List(path, []string{"b", "d"})).To(MatchError(HaveSuffix("- c\n+ d\n")))
	g.Expect(List(path, []string{"a", "b", "c"})).To(Succeed())
	g.Expect(os.ReadFile(path)).To(BeEquivalentTo("b\nc\na\n"))
}

func TestSamplesHoldAStoredTypeToItsPast(t *testing.T) {
	type item struct{ Name string }
	type first struct {
		Size  int
		Items map[string][]*item
	}
	type renamed struct {
		Count int
		Items map[string][]*item
	}
	type retyped struct {
		Size  string
		Items map[string][]*item
	}
	type reordered struct {
		Items map[string][]*item
		Size  int
	}
	type loud struct {
		Size  int
		Items map[string][]*item
		Extra bool
	}
	type grownItem struct {
		Name  string
		Extra bool `json:",omitempty"`
	}
	type grown struct {
		Size  int
		Items map[string][]*grownItem
	}
	g, dir := NewWithT(t), t.TempDir()

	setExtending(t, true)
	g.Expect(Stored[first]{Dir: dir}.Check()).To(Succeed())
	g.Expect(Stored[renamed]{Dir: dir}.Check()).To(MatchError(HaveSuffix("loses .Size")))
	g.Expect(Stored[retyped]{Dir: dir}.Check()).To(MatchError(ContainSubstring("does not open")))
	g.Expect(Stored[reordered]{Dir: dir}.Check()).To(Succeed())
	g.Expect(Stored[reordered]{Dir: dir, Hashed: true}.Check()).To(MatchError(ContainSubstring("digest changes")))
	g.Expect(Stored[loud]{Dir: dir, Hashed: true}.Check()).To(MatchError(HaveSuffix("[.Extra]")))

	setExtending(t, false)
	g.Expect(Stored[grown]{Dir: dir, Hashed: true}.Check()).To(MatchError(ContainSubstring("no value for golden.grownItem.Extra;")))
	setExtending(t, true)
	g.Expect(Stored[grown]{Dir: dir, Hashed: true}.Check()).To(Succeed())
	setExtending(t, false)
	g.Expect(Stored[grown]{Dir: dir, Hashed: true}.Check()).To(Succeed())
	g.Expect(os.ReadFile(filepath.Join(dir, "001.json"))).To(MatchJSON(`{"Size": 4, "Items": {"key": [{"Name": "Name"}]}}`))
	g.Expect(Stored[first]{Dir: dir}.Check()).To(MatchError(HaveSuffix("002.json: opening it loses .Items.key[0].Extra")))
}
