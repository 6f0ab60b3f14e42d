package preview

import (
	"maps"
	"slices"
	"strings"

	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
)

// These stand for each cluster's own name and namespace, in a group whose members differ by nothing else.
const (
	namePlaceholder      = "<cluster>"
	namespacePlaceholder = "<cluster-namespace>"
)

// fold groups the clusters whose outcomes are the same. It reads outcomes ever more loosely,
// and a group is shown by the most literal reading under which its members agree.
func fold(outcomes map[fleet.ClusterID]Outcome) []Group {
	byName := func(id fleet.ClusterID, o Outcome) Outcome { return o.replacing(id.Name, namePlaceholder) }
	readings := []func(fleet.ClusterID, Outcome) Outcome{
		func(_ fleet.ClusterID, o Outcome) Outcome { return o },
		byName,
		func(id fleet.ClusterID, o Outcome) Outcome {
			return byName(id, o).replacing(id.Namespace, namespacePlaceholder)
		},
	}

	var folded []*folding
	for _, id := range slices.SortedFunc(maps.Keys(outcomes), fleet.ClusterID.Compare) {
		folded = append(folded, &folding{members: []fleet.ClusterID{id}})
	}
	known := essences{}
	for level, read := range readings {
		if len(folded) > 1 {
			folded = merge(folded, level, func(id fleet.ClusterID) string { return known.of(read(id, outcomes[id])) })
		}
	}

	groups := make([]Group, len(folded))
	for i, f := range folded {
		slices.SortFunc(f.members, fleet.ClusterID.Compare)
		first := f.members[0]
		groups[i].Outcome = readings[f.level](first, outcomes[first])
		for _, id := range f.members {
			groups[i].Clusters = append(groups[i].Clusters, id.String())
			if groups[i].ContextFrom == "" && !slices.Equal(readings[f.level](id, outcomes[id]).Changes, groups[i].Changes) {
				groups[i].ContextFrom = first.String()
			}
		}
	}
	slices.SortFunc(groups, compareGroups)
	return groups
}

// folding is a group in the making, and the reading under which it was last added to.
type folding struct {
	members []fleet.ClusterID
	level   int
}

// merge joins the groups whose members all have one key.
func merge(groups []*folding, level int, keyOf func(fleet.ClusterID) string) (merged []*folding) {
	byKey := map[string]*folding{}
	for _, group := range groups {
		key := keyOf(group.members[0])
		switch other := byKey[key]; {
		case slices.ContainsFunc(group.members[1:], func(id fleet.ClusterID) bool { return keyOf(id) != key }):
			merged = append(merged, group)
		case other == nil:
			byKey[key], merged = group, append(merged, group)
		default:
			other.members, other.level = append(other.members, group.members...), level
		}
	}
	return merged
}

// essences holds a digest of each diff without the values on its unchanged lines,
// so that one edit to clusters with different settings is one group.
type essences map[string]string

func (e essences) of(o Outcome) string {
	o.Changes = slices.Clone(o.Changes)
	for i, change := range o.Changes {
		if e[change.Diff] == "" {
			e[change.Diff] = content.Digest(withoutContextValues(change.Diff))
		}
		o.Changes[i].Diff = e[change.Diff]
	}
	return content.DigestOf(o)
}

func withoutContextValues(diff string) (lines []byte) {
	for line := range strings.Lines(diff) {
		key, _, hasValue := strings.Cut(line, ": ")
		switch {
		case strings.HasPrefix(line, "@@"):
			line = "@@\n"
		// In a list, a name says which item is meant.
		case line[0] == ' ' && hasValue && !strings.HasSuffix(key, " name"):
			line = key + "\n"
		}
		lines = append(lines, line...)
	}
	return lines
}

// replacing returns the outcome with a word replaced wherever it stands.
func (o Outcome) replacing(word, by string) Outcome {
	replace := func(text string) string { return replaceWord(text, word, by) }
	o.Held = replace(o.Held)
	for _, texts := range []*[]string{&o.Failures, &o.Conflicts, &o.Approximations} {
		*texts = slices.Clone(*texts)
		for i, text := range *texts {
			(*texts)[i] = replace(text)
		}
	}
	o.Changes = slices.Clone(o.Changes)
	for i, c := range o.Changes {
		o.Changes[i] = Change{Action: c.Action, Object: replace(c.Object), Detail: replace(c.Detail), Diff: replace(c.Diff)}
	}
	return o
}

// replaceWord leaves edge-1 alone inside edge-10.
func replaceWord(text, word, by string) string {
	if word == "" || !strings.Contains(text, word) {
		return text
	}
	joins := func(i int) bool {
		if i < 0 || i >= len(text) {
			return false
		}
		c := text[i]
		return c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c == '<' || c == '>'
	}
	var out strings.Builder
	for done := 0; ; {
		offset := strings.Index(text[done:], word)
		if offset < 0 {
			return out.String() + text[done:]
		}
		start, end := done+offset, done+offset+len(word)
		if joins(start-1) || joins(end) {
			out.WriteString(text[done:end])
		} else {
			out.WriteString(text[done:start] + by)
		}
		done = end
	}
}
