package bench

import (
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"capstan.dev/capstan/test/sandbox"
)

// realResults are those of BenchmarkRealFleet.
type realResults struct {
	pairs  int
	laps   []lap
	idle   phase
	others []phase

	changeOne, repair []time.Duration
	// stored is what the install added to the hub.
	stored sandbox.Volume
}

// figure is a result, and the most that it should be at 10 clusters with 50 releases each.
type figure struct {
	name, unit    string
	value, target float64
}

func (r realResults) idleWrites() int {
	return r.idle.requests[hubServer].writes() + r.idle.requests[spokeServers].writes()
}

func (r realResults) figures() []figure {
	var figures []figure
	var peak uint64
	phases := slices.Concat(r.others, []phase{r.idle})
	for _, c := range compare(r.laps) {
		figures, phases = append(figures, figure{c.name, "floors", c.ratio(), c.target}), append(phases, c.capstan...)
	}
	for _, p := range phases {
		peak = max(peak, p.usage[agentPrograms].Peak)
	}
	return append(figures, []figure{
		{"change-one", "median-ms", percentile(r.changeOne, 0.5), 500},
		{"repair-drift", "median-ms", percentile(r.repair, 0.5), 250},
		{"install", "hub-writes/pair", float64(r.laps[0].capstan.install.requests[hubServer].writes()) / float64(r.pairs), 4},
		{"idle-agent", "resident-MB", float64(r.idle.usage[agentPrograms].Resident) / megabyte, 80},
		{"agent", "peak-MB", float64(peak) / megabyte, 120},
		{"idle", "writes", float64(r.idleWrites()), 0},
	}...)
}

func (r realResults) print(out io.Writer) {
	printComparisons(out, compare(r.laps))
	fmt.Fprintln(out)
	table := newTable(out)
	fmt.Fprintln(table, "figure\tvalue\tunit\ttarget\t")
	for _, f := range r.figures() {
		verdict := "met"
		if f.value > f.target {
			verdict = "MISSED"
		}
		fmt.Fprintf(table, "%s\t%.2f\t%s\t%g\t%s\n", f.name, f.value, f.unit, f.target, verdict)
	}
	_ = table.Flush()
	fmt.Fprintf(out, "The slowest single change took %.0f ms, and the slowest repair %.0f ms.\n", percentile(r.changeOne, 1), percentile(r.repair, 1))
	fmt.Fprintf(out, "For each profile and cluster the hub stores %.2f objects and %d bytes, all included.\n",
		float64(r.stored.Objects)/float64(r.pairs), r.stored.Bytes/r.pairs)
}

func (r realResults) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for _, f := range r.figures() {
		b.ReportMetric(f.value, f.name+"-"+f.unit)
	}
}
