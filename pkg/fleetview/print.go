package fleetview

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/mitchellh/go-wordwrap"
	"k8s.io/apimachinery/pkg/util/duration"
)

// Narrower than this, wrapped notes read worse than ones that overflow.
const minNoteWidth = 30

// row is a node's cells, and the lines that run on beneath them.
type row struct {
	cells []string
	notes []string
}

// Print draws a tree as a table. Notes are never cut: they run beneath their
// row, wrapped at width unless that is 0.
func Print(out io.Writer, root Node, now time.Time, width int) error {
	table := layout{now: now, width: width, rows: []row{{cells: []string{"NAME", "STATUS", "SINCE", "MESSAGE"}}}}
	table.add(root, "", "")

	widths := make([]int, len(table.rows[0].cells))
	for _, row := range table.rows {
		for i, cell := range row.cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var text strings.Builder
	for _, row := range table.rows {
		var line strings.Builder
		for i, cell := range row.cells {
			fmt.Fprintf(&line, "%-*s  ", widths[i], cell)
		}
		for _, line := range append([]string{line.String()}, row.notes...) {
			text.WriteString(strings.TrimRight(line, " ") + "\n")
		}
	}
	_, err := io.WriteString(out, text.String())
	return err
}

type layout struct {
	now   time.Time
	width int
	rows  []row
}

// add lays out a node after branch, and all that is below it after trunk.
func (l *layout) add(node Node, branch, trunk string) {
	name, since := node.Name, ""
	if node.Kind != "" {
		name = node.Kind + "/" + name
	}
	if !node.Since.IsZero() {
		since = duration.HumanDuration(max(l.now.Sub(node.Since), 0))
	}
	gutter := trunk + "    "
	if len(node.Children) > 0 {
		gutter = trunk + "│   "
	}
	l.rows = append(l.rows, row{
		cells: []string{branch + Printable(name), Printable(node.Status), since, Printable(node.Message)},
		notes: l.wrap(node.Notes, gutter),
	})

	for i, child := range node.Children {
		if i < len(node.Children)-1 {
			l.add(child, trunk+"├─", trunk+"│ ")
		} else {
			l.add(child, trunk+"└─", trunk+"  ")
		}
	}
}

func (l *layout) wrap(notes []string, gutter string) []string {
	var lines []string
	for _, note := range notes {
		for line := range strings.Lines(note) {
			line = Printable(strings.TrimRight(line, "\r\n"))
			if room := l.width - utf8.RuneCountInString(gutter); room >= minNoteWidth {
				line = wordwrap.WrapString(line, uint(room))
			}
			for part := range strings.SplitSeq(line, "\n") {
				lines = append(lines, gutter+part)
			}
		}
	}
	return lines
}

// Printable spells out control characters, so that text from a user or a spoke
// stays on its line and cannot drive the terminal.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\t':
			out.WriteByte(' ')
		case unicode.IsGraphic(r):
			out.WriteRune(r)
		default:
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
