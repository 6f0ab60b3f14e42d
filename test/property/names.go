package property

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"
)

// Names draws valid names of objects that are easily confused. They are the runs of one sequence of the
// words that derived names are built from, so different pairs join to the same text. The first word may be so
// long that the others fall on either side of a limit.
func Names(t *rapid.T) []string {
	words := rapid.SliceOfN(rapid.SampledFrom([]string{"sveltos", "capi", "p", "a"}), 5, 5).Draw(t, "words")
	separator := rapid.SampledFrom([]string{"-", "--", "."}).Draw(t, "separator")
	filler := rapid.SampledFrom([]string{"a", "a.", "a--"}).Draw(t, "filler")
	padding := rapid.OneOf(rapid.Just(0), rapid.IntRange(35, 64), rapid.IntRange(220, 252)).Draw(t, "padding")
	words[0] = strings.Repeat(filler, padding)[:padding] + words[0]

	var names []string
	for from := range words {
		for to := from + 1; to <= len(words); to++ {
			if name := strings.Join(words[from:to], separator); len(name) <= validation.DNS1123SubdomainMaxLength && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// Taken holds, for each derived name, what it was derived from.
type Taken[T comparable] map[string]T

// Claim fails if validate finds a problem with a name, or something else has that name.
func (taken Taken[T]) Claim(t *rapid.T, name string, owner T, validate func(string) []string) {
	t.Helper()
	if problems := validate(name); len(problems) > 0 {
		t.Fatalf("%v is named %q: %s", owner, name, problems[0])
	}
	if other, found := taken[name]; found && other != owner {
		t.Fatalf("%v and %v are both named %q", owner, other, name)
	}
	taken[name] = owner
}
