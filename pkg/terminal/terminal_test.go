package terminal

import (
	"strings"
	"testing"

	"github.com/jedib0t/go-pretty/v6/text"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

func TestATableGivesWayInOrder(t *testing.T) {
	table := Table{
		Columns: []Column{{Title: "NAME"}, {Title: "VERSION", Fit: Drop}, {Title: "STATE"}, {Title: "MESSAGE", Fit: Beneath}},
		Rows:    []Row{Cells("ingress-controller", "1.2.0", "Failed", "the chart does not exist"), Cells("日本", "1.0.0", "Ready", "ok")},
	}
	for width, want := range map[int]string{
		0: `
NAME                VERSION  STATE   MESSAGE
ingress-controller  1.2.0    Failed  the chart does not exist
日本                1.0.0    Ready   ok
`,
		45: `
NAME                VERSION  STATE   MESSAGE
ingress-controller  1.2.0    Failed
  the chart does not exist
日本                1.0.0    Ready   ok
`,
		30: `
NAME                STATE
ingress-controller  Failed
  the chart does not exist
日本                Ready   ok
`,
		22: `
NAME            STATE
ingress-contro  Failed
ller
  the chart does not
  exist
日本            Ready
  ok
`,
	} {
		page := &Page{Width: width}
		page.Table(table)
		NewWithT(t).Expect("\n"+page.String()).To(Equal(want), "at %d columns:\n%s", width, page)
	}
}

func TestAnyTableFitsAndLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		table := Table{Columns: []Column{{}, {}, {Fit: Beneath}}}
		cells := rapid.SliceOfN(rapid.StringMatching(`[x語 ]{0,60}`), 3, 3)
		given := ""
		for _, row := range rapid.SliceOfN(cells, 1, 4).Draw(t, "rows") {
			table.Rows, given = append(table.Rows, Cells(row...)), given+strings.Join(row, "")
		}
		width := rapid.IntRange(30, 120).Draw(t, "width")
		plain, colored := &Page{Width: width}, &Page{Width: width, Color: true}
		plain.Table(table)
		for i := range table.Rows {
			table.Rows[i].Cells[0].Tone = Bad
		}
		colored.Table(table)

		for line := range strings.SplitSeq(plain.String(), "\n") {
			g.Expect(widthOf(line)).To(BeNumerically("<=", width), line)
		}
		for _, letter := range []string{"x", "語"} {
			g.Expect(strings.Count(plain.String(), letter)).To(Equal(strings.Count(given, letter)))
		}
		g.Expect(strings.Fields(text.StripEscape(colored.String()))).To(Equal(strings.Fields(plain.String())))
	})
}

func TestParagraphsWrapAndCommandsDoNot(t *testing.T) {
	page := &Page{Width: 30, Rewrite: func(command string) string { return command + " --context hub" }}
	page.Heading("Next step")
	page.Item(2, Bad.Of("✗ "), Plain.Of("the cluster edge-1 has not been heard from\nat all"))
	page.Command(4, "capstanctl describe cluster edge-1")
	page.Heading("Counts")
	page.List(0, Strong.Of("Clusters  "), []Span{Good.Of("12 Connected"), Bad.Of("3 Silent"), Plain.Of("1 New")})
	page.Blank()
	NewWithT(t).Expect("\n" + page.String()).To(Equal(`
Next step
  ✗ the cluster edge-1 has not
    been heard from
    at all
    capstanctl describe cluster edge-1 --context hub

Counts
Clusters  12 Connected,
          3 Silent, 1 New
`))
}

func TestOnlyThePageDrivesTheTerminal(t *testing.T) {
	const hostile = "a\x1b[2Jb\u202ec\rd"
	page := &Page{Color: true}
	page.Heading(hostile)
	page.Item(0, Bad.Of(hostile), Good.Of(hostile))
	page.List(0, Plain.Of(hostile), []Span{Good.Of(hostile)})
	page.Command(0, hostile)
	page.Diff(0, []string{hostile})
	page.Table(Table{Columns: Columns("A"), Rows: []Row{{Cells: []Span{Bad.Of(hostile)}, Notes: []Span{Plain.Of(hostile)}}}})

	g := NewWithT(t)
	g.Expect(strings.Count(page.String(), `a\x1b[2Jb\u202ec\rd`)).To(Equal(9))
	g.Expect(page.String()).To(And(ContainSubstring("\x1b[31m"), Not(ContainSubstring("\x1b[2J"))))
}

func TestAPipeGetsNoColorAndNoSpinner(t *testing.T) {
	g := NewWithT(t)
	var pipe strings.Builder
	g.Expect(NewPage(&pipe)).To(Equal(&Page{}))

	progress := NewProgress(&pipe)
	progress.Spin("Reading")()
	progress.Error("it failed\x1b\nTry:\n  this")
	g.Expect(pipe.String()).To(Equal("Error: it failed\\x1b\nTry:\n  this\n"))
}

func TestLive(t *testing.T) {
	g := NewWithT(t)
	var pipe strings.Builder
	live := NewLive(&pipe)
	for _, state := range []string{"one", "one", "two"} {
		page := &Page{}
		page.Line(0, Plain.Of(state))
		g.Expect(live.Show(page)).To(Succeed())
	}
	g.Expect(pipe.String()).To(Equal("one\n\ntwo\n"))

	g.Expect(screenful("1\n2\n3\n4\n5\n", 4)).To(Equal("\x1b[H\x1b[K1\n\x1b[K2\n\x1b[K... 3 more lines\n\x1b[J"))
}
