package bench

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"
)

// lap is the workload once by Capstan, and then once by the floor.
type lap struct{ capstan, floor floorPhases }

// comparison is one phase of all laps. A single lap says little: whether the API servers
// happen to collect their garbage during it can double its time.
type comparison struct {
	name string
	// target is the most that the ratio should be.
	target         float64
	capstan, floor []phase
}

func compare(laps []lap) []comparison {
	of := func(name string, target float64, pick func(floorPhases) phase) comparison {
		c := comparison{name: name, target: target}
		for _, l := range laps {
			c.capstan, c.floor = append(c.capstan, pick(l.capstan)), append(c.floor, pick(l.floor))
		}
		return c
	}
	return []comparison{
		of("install", 2, func(p floorPhases) phase { return p.install }),
		of("change-all", 1.5, func(p floorPhases) phase { return p.change }),
		of("remove-all", 1.5, func(p floorPhases) phase { return p.remove }),
	}
}

func (c comparison) ratio() float64 { return mean(c.capstan, wallTime) / mean(c.floor, wallTime) }

// mean is in seconds.
func mean(phases []phase, part func(phase) time.Duration) float64 {
	var sum time.Duration
	for _, p := range phases {
		sum += part(p)
	}
	return sum.Seconds() / float64(len(phases))
}

func wallTime(p phase) time.Duration { return p.wall }

func cpuOf(programs string) func(phase) time.Duration {
	return func(p phase) time.Duration { return p.usage[programs].CPU }
}

func printComparisons(out io.Writer, comparisons []comparison) {
	fmt.Fprintf(out, "\nThe means of %d laps, in seconds of the clock and then of CPU time\n", len(comparisons[0].capstan))
	columns := []string{hubServer, spokeServers, etcdProgram, hubProgram, agentPrograms}
	table := newTable(out)
	fmt.Fprint(table, "\tclock\trange\t")
	for _, programs := range columns {
		fmt.Fprint(table, programs, "\t")
	}
	fmt.Fprintln(table, "the benchmark\t")
	row := func(name string, phases []phase) {
		byWall := func(a, b phase) int { return cmp.Compare(a.wall, b.wall) }
		fmt.Fprintf(table, "%s\t%.1f\t%.1f to %.1f\t", name, mean(phases, wallTime),
			slices.MinFunc(phases, byWall).wall.Seconds(), slices.MaxFunc(phases, byWall).wall.Seconds())
		for _, programs := range columns {
			fmt.Fprintf(table, "%.1f\t", mean(phases, cpuOf(programs)))
		}
		fmt.Fprintf(table, "%.1f\t\n", mean(phases, func(p phase) time.Duration { return p.ownCPU }))
	}
	for _, c := range comparisons {
		row(c.name, c.capstan)
		row("  its floor", c.floor)
	}
	_ = table.Flush()
}
