package bench

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"capstan.dev/capstan/test/sandbox"
)

const megabyte = 1 << 20

func newTable(out io.Writer) *tabwriter.Writer {
	return tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
}

// print writes a phase's time, what each program took, and the requests, most frequent first.
func (p phase) print(out io.Writer) {
	fmt.Fprintf(out, "\n%s: %.2f s\n", p.name, p.wall.Seconds())
	table := newTable(out)
	for _, name := range slices.Sorted(maps.Keys(p.usage)) {
		usage := p.usage[name]
		fmt.Fprintf(table, "  %s\t%.2f s CPU\t%d MB resident\t%d MB private\t%d MB at peak\n",
			name, usage.CPU.Seconds(), usage.Resident/megabyte, usage.Private/megabyte, usage.Peak/megabyte)
	}
	fmt.Fprintf(table, "  the benchmark\t%.2f s CPU\n", p.ownCPU.Seconds())
	_ = table.Flush()
	for _, name := range slices.Sorted(maps.Keys(p.requests)) {
		served := p.requests[name]
		var counts []string
		for _, kind := range slices.SortedFunc(maps.Keys(served), func(a, b request) int {
			return cmp.Or(served[b]-served[a], strings.Compare(a.String(), b.String()))
		}) {
			counts = append(counts, fmt.Sprint(served[kind], " ", kind))
		}
		fmt.Fprintf(out, "  requests to %s (%d writes, heartbeats aside): %s\n", name, served.writes(), cmp.Or(strings.Join(counts, ", "), "none"))
	}
}

// printGrowth writes what a cluster stores more than before, and returns the sum. Leases and Events count too.
func printGrowth(out io.Writer, title string, before, after map[string]sandbox.Volume) (total sandbox.Volume) {
	fmt.Fprintf(out, "\n%s\n", title)
	table := newTable(out)
	for _, resource := range slices.Sorted(maps.Keys(after)) {
		objects, bytes := after[resource].Objects-before[resource].Objects, after[resource].Bytes-before[resource].Bytes
		if objects != 0 || bytes != 0 {
			fmt.Fprintf(table, "  %s\t%+d objects\t%+d bytes\n", resource, objects, bytes)
			total.Objects, total.Bytes = total.Objects+objects, total.Bytes+bytes
		}
	}
	fmt.Fprintf(table, "  all\t%+d objects\t%+d bytes\n", total.Objects, total.Bytes)
	_ = table.Flush()
	return total
}
