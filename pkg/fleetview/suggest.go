package fleetview

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	maxTypos       = 2
	maxSuggestions = 3
)

// Nearest returns the few known words that a word is most likely a misspelling of.
func Nearest(word string, known []string) []string {
	nearest, fewest := []string(nil), maxTypos
	for _, candidate := range known {
		typos := editDistance(strings.ToLower(word), strings.ToLower(candidate))
		if typos < fewest {
			nearest, fewest = nil, typos
		}
		if typos == fewest {
			nearest = append(nearest, candidate)
		}
	}
	nearest = slices.Compact(slices.Sorted(slices.Values(nearest)))
	return nearest[:min(len(nearest), maxSuggestions)]
}

// suggest offers the known names nearest to a wrong one, as they would be
// typed, or else the command that lists them all.
func suggest(name string, known []client.ObjectKey, listCommand string) string {
	names := make([]string, len(known))
	for i, key := range known {
		names[i] = key.Name
	}
	nearest := Nearest(name, names)
	if len(nearest) == 0 {
		return fmt.Sprintf("%q lists them", listCommand)
	}
	var offers []string
	for _, key := range known {
		if slices.Contains(nearest, key.Name) {
			offers = append(offers, strconv.Quote(strings.TrimSuffix(key.Name+" -n "+key.Namespace, " -n ")))
		}
	}
	offers = slices.Compact(slices.Sorted(slices.Values(offers)))
	return "did you mean " + strings.Join(offers[:min(len(offers), maxSuggestions)], " or ") + "?"
}

// editDistance is Levenshtein's, over bytes, which is all that names hold.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			substitution := diagonal
			if a[i] != b[j] {
				substitution++
			}
			diagonal = row[j+1]
			row[j+1] = min(substitution, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
