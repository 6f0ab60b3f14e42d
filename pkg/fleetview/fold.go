package fleetview

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// Up to this many healthy siblings are worth their rows.
	maxUnfolded = 3

	maxNamed = 20
)

// Fold merges children of the root into rows such as "3 Clusters...". Those
// that differ only in name and time keep what is below them, so no cause is
// lost. Healthy ones, when there are many, merge even if they differ.
func Fold(root Node) Node {
	healthy := 0
	for _, child := range root.Children {
		if child.healthy {
			healthy++
		}
	}

	var groups [][]Node
	indexes := map[string]int{}
	for _, child := range root.Children {
		key := child.Kind
		if !child.healthy || healthy <= maxUnfolded {
			key = child.state()
		}
		if _, found := indexes[key]; !found {
			indexes[key], groups = len(groups), append(groups, nil)
		}
		groups[indexes[key]] = append(groups[indexes[key]], child)
	}

	root.Children = make([]Node, len(groups))
	for i, group := range groups {
		root.Children[i] = merge(group)
	}
	return root
}

// state is all that a node says, but for its own name and any times.
func (n *Node) state() string {
	var state strings.Builder
	fmt.Fprintf(&state, "%q %q %q %q", n.Kind, n.Status, n.Message, n.Notes)
	for _, child := range n.Children {
		fmt.Fprintf(&state, "(%q %s)", child.Name, child.state())
	}
	return state.String()
}

// merge shows a group as the member that changed last.
func merge(group []Node) Node {
	if len(group) == 1 {
		return group[0]
	}
	merged := slices.MaxFunc(group, func(a, b Node) int { return a.Since.Compare(b.Since) })
	if state := merged.state(); slices.ContainsFunc(group, func(node Node) bool { return node.state() != state }) {
		merged.Message, merged.Notes, merged.Children = "", nil, nil
	}

	var names []string
	for _, node := range group[:min(len(group), maxNamed)] {
		names = append(names, node.Name)
	}
	members := strings.Join(names, ", ")
	if len(group) > maxNamed {
		members += fmt.Sprintf(" and %d more", len(group)-maxNamed)
	}
	merged.Kind, merged.Name = "", fmt.Sprintf("%d %ss...", len(group), merged.Kind)
	merged.Notes = append([]string{members}, merged.Notes...)
	return merged
}
