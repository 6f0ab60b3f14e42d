package terminal

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"

	"capstan.dev/capstan/pkg/printable"
)

const (
	columnGap = 2

	// No column is squeezed below this, so a very narrow terminal wraps the rows itself.
	minColumnWidth = 8
)

// Fit says how a column gives way when its table is too wide.
type Fit int

const (
	// Wrap columns give way last, the widest first, by breaking their cells into lines.
	Wrap Fit = iota
	// Drop columns are left out, from the right, for as long as the Wrap columns lack room.
	Drop
	// Beneath is for a last column of prose. A cell that does not fit moves under its row.
	Beneath
)

// Column is one column of a table.
type Column struct {
	Title string
	Fit   Fit
}

// Columns returns Wrap columns.
func Columns(titles ...string) []Column {
	columns := make([]Column, len(titles))
	for i, title := range titles {
		columns[i].Title = title
	}
	return columns
}

// Row has a cell for each column.
type Row struct {
	Cells []Span

	// Notes are paragraphs that run on under the cells. They are never cut.
	Notes []Span

	// In a tree, Branch comes before the first cell, and Gutter before all other lines.
	Branch, Gutter string
}

// Cells returns a row of plain cells.
func Cells(texts ...string) Row {
	cells := make([]Span, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return Row{Cells: cells}
}

// Table is rows under a header, which is left out if no column has a title.
type Table struct {
	Indent  int
	Columns []Column
	Rows    []Row
}

// Table adds a table. No text is ever cut short to make it fit.
func (p *Page) Table(t Table) {
	rows := t.printableRows()
	if len(rows) == 0 {
		return
	}
	widths := t.fit(rows, p.Width)

	grid := table.NewWriter()
	style := table.StyleDefault
	style.Options, style.Box.PaddingLeft, style.Box.PaddingRight = table.OptionsNoBordersAndSeparators, "", spaces(columnGap)
	grid.SetStyle(style)
	heights := make([]int, len(rows))
	for i := range rows {
		var cells table.Row
		cells, heights[i] = p.set(&rows[i], t.Columns, widths)
		grid.AppendRow(cells)
	}

	lines := strings.Split(grid.Render(), "\n")
	for i, row := range rows {
		height := min(heights[i], len(lines))
		for _, line := range lines[:height] {
			p.add(spaces(t.Indent) + line)
		}
		lines = lines[height:]
		margin := spaces(t.Indent) + cmp.Or(row.Gutter, spaces(columnGap))
		for _, note := range row.Notes {
			p.flow(margin, margin, note)
		}
	}
}

// printableRows returns a copy of the rows, with the header as the first.
func (t Table) printableRows() []Row {
	var rows []Row
	if slices.ContainsFunc(t.Columns, func(column Column) bool { return column.Title != "" }) {
		var header Row
		for _, column := range t.Columns {
			header.Cells = append(header.Cells, Strong.Of(column.Title))
		}
		rows = append(rows, header)
	}
	for _, row := range t.Rows {
		cells := make([]Span, len(t.Columns))
		for i, cell := range row.Cells {
			cells[i] = cell.Tone.Of(printable.Line(cell.Text))
		}
		row.Cells = cells
		rows = append(rows, row)
	}
	return rows
}

// dropped is the width of a column that is left out.
const dropped = -1

// fit returns the room that each column gets on a page of some width.
func (t Table) fit(rows []Row, pageWidth int) []int {
	widths := make([]int, len(t.Columns))
	for _, row := range rows {
		widths[0] = max(widths[0], widthOf(row.Branch+row.Cells[0].Text))
		for i, cell := range row.Cells {
			widths[i] = max(widths[i], widthOf(cell.Text))
		}
	}
	if pageWidth == 0 {
		return widths
	}

	fixed := widths
	if t.Columns[len(widths)-1].Fit == Beneath {
		fixed = widths[:len(widths)-1]
	}
	spare := func() int {
		spare := pageWidth - t.Indent + columnGap
		for _, width := range fixed {
			if width != dropped {
				spare -= width + columnGap
			}
		}
		return spare
	}
	for i := len(fixed) - 1; i > 0 && spare() < 0; i-- {
		if t.Columns[i].Fit == Drop {
			fixed[i] = dropped
		}
	}
	for spare() < 0 && slices.Max(fixed) > minColumnWidth {
		fixed[slices.Index(fixed, slices.Max(fixed))]--
	}
	if len(fixed) < len(widths) {
		widths[len(fixed)] = max(spare()-columnGap, 0)
	}
	return widths
}

// set returns a row's cells, each within its width, and how many lines they take. It moves prose that does not fit to the notes.
func (p *Page) set(row *Row, columns []Column, widths []int) (cells table.Row, height int) {
	for i, cell := range row.Cells {
		branch, gutter := "", ""
		if i == 0 {
			branch, gutter = row.Branch, row.Gutter
		}
		lines := []string{cell.Text}
		switch {
		case widths[i] == dropped:
			continue
		case widthOf(branch+cell.Text) <= widths[i]:
		case columns[i].Fit != Beneath:
			lines = wrap(cell.Text, max(widths[i]-widthOf(gutter), 1))
		case cell == Strong.Of(columns[i].Title):
			lines = []string{""}
		default:
			lines, row.Notes = []string{""}, slices.Concat([]Span{cell}, row.Notes)
		}
		for j, line := range lines {
			lines[j], branch = branch+p.paint(cell.Tone, line), gutter
		}
		cells, height = append(cells, strings.Join(lines, "\n")), max(height, len(lines))
	}
	return cells, height
}
