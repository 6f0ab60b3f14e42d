package preview

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
)

// These stand for each cluster's own name and namespace, in a group whose members differ by nothing else.
const (
	namePlaceholder      = "<cluster>"
	namespacePlaceholder = "<cluster-namespace>"
)

// maxPatterns bounds the work of trying one group's text on the others.
const maxPatterns = 8

// A reading is an outcome with nothing, the cluster's name, or also its namespace replaced.
type reading int

const (
	literally reading = iota
	byName
	byNamespace
)

func (r reading) of(id fleet.ClusterID, o Outcome) Outcome {
	if r >= byName {
		o = o.rewritten(func(text string) string { return replaceWord(text, id.Name, namePlaceholder) })
	}
	if r >= byNamespace {
		o = o.rewritten(func(text string) string { return replaceWord(text, id.Namespace, namespacePlaceholder) })
	}
	return o
}

// fold groups the clusters whose outcomes are the same. It reads outcomes ever more loosely,
// and a group is shown by the most literal reading under which its members agree.
func fold(outcomes map[fleet.ClusterID]Outcome) []Group {
	var folded []*folding
	for _, id := range slices.SortedFunc(maps.Keys(outcomes), fleet.ClusterID.Compare) {
		folded = append(folded, &folding{members: []fleet.ClusterID{id}})
	}
	known := essences{}
	for level := literally; level <= byNamespace && len(folded) > 1; level++ {
		folded = merge(folded, level, func(id fleet.ClusterID) string { return known.of(level.of(id, outcomes[id])) })
	}
	for level := byName; level <= byNamespace && len(folded) > 1; level++ {
		folded = adopt(folded, level, outcomes, known)
	}

	groups := make([]Group, len(folded))
	for i, f := range folded {
		groups[i] = f.group(outcomes)
	}
	slices.SortFunc(groups, compareGroups)
	return groups
}

// folding is a group in the making, and the reading under which it was last added to. It is shown by its first member.
type folding struct {
	members []fleet.ClusterID
	level   reading
}

func (f *folding) group(outcomes map[fleet.ClusterID]Outcome) Group {
	first := f.members[0]
	group := Group{Outcome: f.level.of(first, outcomes[first])}
	group.Changes = slices.Clone(group.Changes)
	for _, id := range slices.SortedFunc(slices.Values(f.members), fleet.ClusterID.Compare) {
		group.Clusters = append(group.Clusters, id.String())
		for i, shown := range group.filledIn(id).Changes {
			switch own := outcomes[id].Changes[i]; {
			case own.Diff == shown.Diff || own.Diff == group.Changes[i].Diff:
			case own.Action == ActionDelete:
				group.Changes[i].Diff = ""
			default:
				group.ContextFrom = first.String()
			}
		}
	}
	return group
}

// adopt has a group take in those that its text also describes. Their names stand in their
// texts by chance as well, as "dev" does in example.dev, and so were replaced too often.
func adopt(groups []*folding, level reading, outcomes map[fleet.ClusterID]Outcome, known essences) []*folding {
	patternOf := func(f *folding) Outcome { return level.of(f.members[0], outcomes[f.members[0]]) }
	blanks := map[*folding]int{}
	for _, f := range groups {
		patternOf(f).rewritten(func(text string) string {
			blanks[f] += strings.Count(text, namePlaceholder) + strings.Count(text, namespacePlaceholder)
			return text
		})
	}
	models := slices.DeleteFunc(slices.Clone(groups), func(f *folding) bool { return blanks[f] == 0 || f.level > level })
	slices.SortStableFunc(models, func(a, b *folding) int { return cmp.Or(len(b.members)-len(a.members), blanks[a]-blanks[b]) })
	for _, model := range models[:min(len(models), maxPatterns)] {
		if model.members == nil {
			continue
		}
		pattern := patternOf(model)
		differs := func(id fleet.ClusterID) bool { return known.of(pattern.filledIn(id)) != known.of(outcomes[id]) }
		fits := sync.OnceValue(func() bool { return !slices.ContainsFunc(model.members, differs) })
		for _, other := range groups {
			if other.members != nil && blanks[other] > blanks[model] && !slices.ContainsFunc(other.members, differs) && fits() {
				model.members, model.level, other.members = append(model.members, other.members...), level, nil
			}
		}
	}
	return slices.DeleteFunc(groups, func(f *folding) bool { return f.members == nil })
}

// merge joins the groups whose members all have one key.
func merge(groups []*folding, level reading, keyOf func(fleet.ClusterID) string) (merged []*folding) {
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
// so that one edit to clusters with different settings is one group. What a deleted object held does not count either.
type essences map[string]string

func (e essences) of(o Outcome) string {
	o.Changes = slices.Clone(o.Changes)
	for i, change := range o.Changes {
		if change.Action == ActionDelete {
			change.Diff = ""
		}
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

// filledIn returns a reading as it is for one cluster.
func (o Outcome) filledIn(id fleet.ClusterID) Outcome {
	return o.rewritten(func(text string) string {
		return strings.ReplaceAll(strings.ReplaceAll(text, namePlaceholder, id.Name), namespacePlaceholder, id.Namespace)
	})
}

// rewritten returns the outcome with each of its texts replaced.
func (o Outcome) rewritten(replace func(string) string) Outcome {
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
