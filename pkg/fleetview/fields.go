package fleetview

import (
	"slices"

	"capstan.dev/capstan/pkg/terminal"
)

// Field is a column of a list, and how to fill it: by Text, or by Span if it has a tone.
type Field[T any] struct {
	Title  string
	Fit    terminal.Fit
	Hidden bool
	Text   func(T) string
	Span   func(T) terminal.Span
}

// TableOf returns a row for each item.
func TableOf[T any](items []T, fields []Field[T]) (table terminal.Table) {
	fields = slices.DeleteFunc(fields, func(field Field[T]) bool { return field.Hidden })
	for _, field := range fields {
		table.Columns = append(table.Columns, terminal.Column{Title: field.Title, Fit: field.Fit})
	}
	for _, item := range items {
		cells := make([]terminal.Span, len(fields))
		for i, field := range fields {
			switch {
			case field.Span != nil:
				cells[i] = field.Span(item)
			case field.Fit == terminal.Beneath:
				cells[i] = terminal.Plain.Of(field.Text(item))
			default:
				cells[i] = Cell(field.Text(item))
			}
		}
		table.Rows = append(table.Rows, terminal.Row{Cells: cells})
	}
	return table
}
