// Package terminal lays out text for people. On a terminal it is coloured, and
// fits the width. In a file or a pipe it is plain, and no line is wrapped, so that grep finds it whole.
// Whatever is given to it is made printable first.
package terminal

import (
	"io"
	"os"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"
	"k8s.io/cli-runtime/pkg/printers"

	"capstan.dev/capstan/pkg/printable"
)

// Narrower than this, wrapped text reads worse than text that overflows.
const minTextWidth = 20

// Tone is what a colour would say of a text. The words must say it too.
type Tone int

// The values of Tone.
const (
	Plain Tone = iota
	Good
	Warning
	Bad
	Faint
	Strong
	runnable
)

var colors = map[Tone]text.Color{
	Good: text.FgGreen, Warning: text.FgYellow, Bad: text.FgRed, Faint: text.Faint, Strong: text.Bold, runnable: text.FgCyan,
}

// Span is a text in one tone.
type Span struct {
	Text string
	Tone Tone
}

// Of returns a text in this tone.
func (t Tone) Of(text string) Span { return Span{Text: text, Tone: t} }

// Page collects lines. Its zero value lays them out as for a pipe.
type Page struct {
	// Width is 0 if lines may be of any length.
	Width int
	Color bool

	// Rewrite, if set, turns a suggested command into the one that this user has to type.
	Rewrite func(command string) string

	lines strings.Builder
	gap   bool
}

// NewPage returns an empty page that suits a stream.
func NewPage(out io.Writer) *Page {
	width, _ := size(out)
	return &Page{Width: width, Color: printers.AllowsColorOutput(out)}
}

// size is zero for a file or a pipe.
func size(out io.Writer) (width, height int) {
	if file, ok := out.(*os.File); ok {
		if width, height, err := term.GetSize(int(file.Fd())); err == nil {
			return width, height
		}
	}
	return 0, 0
}

// String returns the lines, with no empty one at the end.
func (p *Page) String() string { return p.lines.String() }

// Print writes the page.
func (p *Page) Print(out io.Writer) error {
	_, err := io.WriteString(out, p.String())
	return err
}

// Blank puts one empty line between what is there and what follows, if there are both.
func (p *Page) Blank() { p.gap = p.lines.Len() > 0 }

// Heading begins a section.
func (p *Page) Heading(title string) {
	p.Blank()
	p.Say(0, Strong.Of(title))
}

// Line adds one line that is never wrapped.
func (p *Page) Line(indent int, spans ...Span) {
	var line strings.Builder
	for _, span := range spans {
		line.WriteString(p.paint(span.Tone, printable.Line(span.Text)))
	}
	p.add(spaces(indent) + line.String())
}

// Diff adds the lines of a unified diff.
func (p *Page) Diff(indent int, lines []string) {
	for _, line := range lines {
		tone := Plain
		if strings.HasPrefix(line, "+") {
			tone = Good
		} else if strings.HasPrefix(line, "-") {
			tone = Bad
		}
		// Spaces at the end may be all that has changed.
		p.addExactly(spaces(indent) + p.paint(tone, printable.Line(line)))
	}
}

// Command adds a command to run. It is never wrapped, so that it can be copied.
func (p *Page) Command(indent int, command string) {
	if p.Rewrite != nil {
		command = p.Rewrite(command)
	}
	p.Line(indent, runnable.Of(command))
}

// Say adds a paragraph. Its own line ends are kept.
func (p *Page) Say(indent int, paragraph Span) { p.Item(indent, Span{}, paragraph) }

// Item adds a paragraph that hangs beside a label. The label brings its own trailing space.
func (p *Page) Item(indent int, label, paragraph Span) {
	name := printable.Line(label.Text)
	p.flow(spaces(indent)+p.paint(label.Tone, name), spaces(indent+widthOf(name)), paragraph)
}

// List adds items with commas between, beside a label. Lines break only between items.
func (p *Page) List(indent int, label Span, items []Span) {
	line := spaces(indent) + p.paint(label.Tone, printable.Line(label.Text))
	margin := widthOf(line)
	for i, item := range items {
		next := p.paint(item.Tone, printable.Line(item.Text))
		if i < len(items)-1 {
			next += ","
		}
		if i > 0 && p.Width > 0 && widthOf(line+next) > p.Width {
			p.add(line)
			line = spaces(margin)
		}
		line += next + " "
	}
	p.add(line)
}

// Hang adds a paragraph whose later lines are indented further than its first.
func (p *Page) Hang(indent, later int, paragraph Span) {
	p.flow(spaces(indent), spaces(later), paragraph)
}

// flow sets a paragraph after one margin on its first line, and after another on the rest.
func (p *Page) flow(margin, later string, paragraph Span) {
	for line := range strings.SplitSeq(strings.TrimRight(paragraph.Text, "\r\n"), "\n") {
		line = printable.Line(strings.TrimSuffix(line, "\r"))
		parts := []string{line}
		if room := p.Width - max(widthOf(margin), widthOf(later)); room >= minTextWidth && widthOf(margin+line) > p.Width {
			parts = wrap(line, room)
		}
		for _, part := range parts {
			p.add(margin + p.paint(paragraph.Tone, part))
			margin = later
		}
	}
}

func (p *Page) add(line string) { p.addExactly(strings.TrimRight(line, " ")) }

func (p *Page) addExactly(line string) {
	if p.gap {
		p.lines.WriteByte('\n')
		p.gap = false
	}
	p.lines.WriteString(line)
	p.lines.WriteByte('\n')
}

func (p *Page) paint(tone Tone, words string) string {
	if !p.Color || tone == Plain || words == "" {
		return words
	}
	return text.Escape(words, colors[tone].EscapeSeq())
}

// wrap breaks a line between words, and within a word only if that is longer than the room.
func wrap(line string, room int) []string {
	parts := strings.Split(text.WrapSoft(line, room), "\n")
	for i, part := range parts {
		parts[i] = strings.TrimRight(part, " ")
	}
	return parts
}

func widthOf(line string) int { return text.StringWidthWithoutEscSequences(line) }

func spaces(n int) string { return strings.Repeat(" ", n) }
