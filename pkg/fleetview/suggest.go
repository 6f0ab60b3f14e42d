package fleetview

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	maxTypos       = 2
	maxSuggestions = 3
)

// list returns the objects of a kind, or none if they cannot be listed: a
// suggestion is not worth an error.
func list(ctx context.Context, c client.Reader, kind schema.GroupVersionKind) []client.ObjectKey {
	var objects metav1.PartialObjectMetadataList
	objects.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if c.List(ctx, &objects) != nil {
		return nil
	}
	keys := make([]client.ObjectKey, len(objects.Items))
	for i := range objects.Items {
		keys[i] = client.ObjectKeyFromObject(&objects.Items[i])
	}
	return keys
}

// suggest offers the known names nearest to a wrong one, as they would be
// typed, or else the command that lists them all.
func suggest(name string, known []client.ObjectKey, listCommand string) string {
	nearest, fewest := []string(nil), maxTypos
	for _, key := range known {
		typos := editDistance(strings.ToLower(name), key.Name)
		if typos > fewest {
			continue
		}
		if typos < fewest {
			nearest, fewest = nil, typos
		}
		arguments := key.Name
		if key.Namespace != "" {
			arguments += " -n " + key.Namespace
		}
		nearest = append(nearest, fmt.Sprintf("%q", arguments))
	}
	if len(nearest) == 0 {
		return fmt.Sprintf("%q lists them", listCommand)
	}
	nearest = slices.Compact(slices.Sorted(slices.Values(nearest)))
	return "did you mean " + strings.Join(nearest[:min(len(nearest), maxSuggestions)], " or ") + "?"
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
