package redact

import (
	"slices"
	"strings"
)

// Pieces returns the lines of a value's leaves, by which it is still known once it has been indented.
func Pieces(value any) []string {
	var lines []any
	for _, leaf := range Leaves(value) {
		for line := range strings.Lines(leaf) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return Leaves(lines)
}

// Found returns what is secret in a value: the pieces that occur in its leaves, those leaves, and the
// leaves that were parsed out of a piece. It holds nothing that the value does not, so it may travel with it.
func Found(value any, pieces []string) []string {
	if len(pieces) == 0 {
		return nil
	}
	var found []string
	for _, leaf := range Leaves(value) {
		for _, piece := range pieces {
			if strings.Contains(leaf, piece) {
				found = append(found, leaf, piece)
			} else if strings.Contains(piece, leaf) {
				found = append(found, leaf)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
