package fleetview

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

const (
	// Up to this many healthy siblings are worth their rows.
	maxUnfolded = 3

	maxNamed = 20
)

// Fold merges children of the root into rows such as "3 Clusters...". Those that
// differ only in name and time keep what is below them, so no cause is lost. Those
// with nothing of their own to say, when there are many, merge even if they differ.
func Fold(root Node) Node {
	root = foldObjects(root)
	quiet := map[string]int{}
	for _, child := range root.Children {
		quiet[child.quietKind()]++
	}

	var groups [][]Node
	indexes := map[string]int{}
	for _, child := range root.Children {
		key := child.quietKind()
		if key == "" || quiet[key] <= maxUnfolded {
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

// quietKind is shared by nodes that are healthy, and by those that were until their cluster stopped being ready. It is empty for others.
func (n *Node) quietKind() string {
	if n.Healthy || n.Status == configv1.ClusterNotReadyReason && !slices.ContainsFunc(n.Children, func(child Node) bool { return !child.Healthy }) {
		return n.Kind + " " + n.Status
	}
	return ""
}

// foldObjects gives one row to the unremarkable objects of each feature that has many.
func foldObjects(node Node) Node {
	var others, objects []Node
	for _, child := range node.Children {
		if child.Status == statusApplied || child.Status == statusOwned {
			objects = append(objects, child)
		} else {
			others = append(others, foldObjects(child))
		}
	}
	if len(objects) > maxUnfolded {
		kinds := map[string]int32{}
		for _, object := range objects {
			kinds[object.Kind]++
		}
		var counts []count
		for _, kind := range slices.Sorted(maps.Keys(kinds)) {
			counts = append(counts, count{kinds[kind], kind})
		}
		objects = []Node{{Name: fmt.Sprintf("%d objects...", len(objects)), Status: objects[0].Status, Message: tell(counts...), Healthy: true}}
	}
	node.Children = slices.Concat(others, objects)
	return node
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

	names := make([]string, len(group))
	for i, node := range group {
		names[i] = node.Name
	}
	merged.Kind, merged.Name = "", fmt.Sprintf("%d %ss...", len(group), merged.Kind)
	merged.Notes = append([]string{Sample(names, maxNamed, len(names))}, merged.Notes...)
	return merged
}
