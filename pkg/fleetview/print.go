package fleetview

import (
	"strings"
	"time"

	"capstan.dev/capstan/pkg/terminal"
)

// Write adds a tree as a table. Notes are never cut: they run beneath their row.
func (n Node) Write(page *terminal.Page, now time.Time) {
	columns := append(terminal.Columns("NAME", "STATUS", "SINCE"), terminal.Column{Title: "MESSAGE", Fit: terminal.Beneath})
	page.Table(terminal.Table{Columns: columns, Rows: n.rows(now, "", "")})
}

// rows lays out a node after branch, and all that is below it after trunk.
func (n Node) rows(now time.Time, branch, trunk string) []terminal.Row {
	row := terminal.Cells(strings.TrimPrefix(n.Kind+"/"+n.Name, "/"), "", Age(n.Since, now), n.Message)
	row.Cells[1], row.Branch, row.Gutter = colored(n.Status), branch, trunk+"    "
	if len(n.Children) > 0 {
		row.Gutter = trunk + "│   "
	}
	for _, note := range n.Notes {
		row.Notes = append(row.Notes, terminal.Plain.Of(note))
	}

	rows := []terminal.Row{row}
	for i, child := range n.Children {
		if i < len(n.Children)-1 {
			rows = append(rows, child.rows(now, trunk+"├─", trunk+"│ ")...)
		} else {
			rows = append(rows, child.rows(now, trunk+"└─", trunk+"  ")...)
		}
	}
	return rows
}
