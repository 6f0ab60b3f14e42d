// Package chaos edits profiles, sources and labels at random while it breaks
// everything around a real hub and real agents, and has package checker judge what happened.
//
// A seed fixes the schedule: each edit and fault, its target and its time.
// How the programs interleave with it is up to the machine.
package chaos

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"capstan.dev/capstan/test/chaos/checker"
)

// The defaults make the short run of "make test".
var (
	seedList   = flag.String("seeds", "1", "the seeds to run, such as 1-10 or 3,7")
	faultCount = flag.Int("faults", 12, "how many faults each seed schedules")
	patience   = flag.Duration("patience", 3*time.Minute, "how long the fleet may take to converge once faults stop")
	quietTime  = flag.Duration("quiet", 2*time.Second, "how long it must then make no write")

	keepSandbox = flag.Bool("keep-sandbox", false, "leave the logs and the history behind, even without a violation")
)

func TestChaos(t *testing.T) {
	seeds, err := parseSeeds(*seedList)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())

	rigs, total := &rigs{owner: t}, outcome{struck: map[faultKind]int{}}
	for name, ordeal := range regressions {
		t.Run(name, func(t *testing.T) { rigs.next(t).play(t, trial{ordeal: ordeal, patience: *patience}).report(t) })
	}
	for _, seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			result := rigs.next(t).play(t, trial{seed: seed, ordeal: storm(*faultCount), patience: *patience, quiet: *quietTime})
			total.add(result)
			if len(seeds) > 1 {
				t.Logf("This seed:\n%s", result)
			}
			if result.report(t); t.Failed() {
				t.Logf("To replay: make chaos SEEDS=%d FAULTS=%d", seed, *faultCount)
			}
		})
	}
	t.Logf("Over seeds %s:\n%s", *seedList, total)
}

func parseSeeds(list string) (seeds []uint64, _ error) {
	for span := range strings.SplitSeq(list, ",") {
		from, to, _ := strings.Cut(span, "-")
		first, firstErr := strconv.ParseUint(from, 10, 32)
		last, lastErr := strconv.ParseUint(cmp.Or(to, from), 10, 32)
		if firstErr != nil || lastErr != nil || last < first {
			return nil, fmt.Errorf("-seeds: %q is neither a number nor a range such as 1-10", span)
		}
		for seed := first; seed <= last; seed++ {
			seeds = append(seeds, seed)
		}
	}
	return seeds, nil
}

// outcome is what came of one seed, or of several.
type outcome struct {
	violations []checker.Violation
	counts     checker.Counts
	// struck counts the faults that hit something.
	struck map[faultKind]int
	// recovery is the longest time from the last fault to convergence.
	recovery time.Duration
}

func (o outcome) report(t *testing.T) {
	t.Helper()
	for _, violation := range o.violations {
		t.Error(violation)
	}
}

func (o *outcome) add(other outcome) {
	o.violations, o.recovery = append(o.violations, other.violations...), max(o.recovery, other.recovery)
	o.counts.Add(other.counts)
	for kind, count := range other.struck {
		o.struck[kind] += count
	}
}

func (o outcome) faults() (total int) {
	for _, count := range o.struck {
		total += count
	}
	return total
}

func (o outcome) String() string {
	var text strings.Builder
	row := func(count int, what string) { fmt.Fprintf(&text, "%6d  %s\n", count, what) }
	row(o.faults(), "faults struck")
	for _, kind := range slices.Sorted(maps.Keys(o.struck)) {
		row(o.struck[kind], "  "+string(kind))
	}
	row(o.counts.Edits, "edits")
	row(o.counts.Writes, "writes of objects checked")
	row(o.counts.Handovers, "  of them handovers in place")
	row(o.counts.Deletions, "deletions checked")
	row(100*o.counts.Guarded/max(1, o.counts.Present), "percent of objects, at an edit, whose deletion would have been a violation")
	row(o.counts.Releases, "Helm revisions checked")
	row(o.counts.Claims, "claims of Provisioned checked")
	row(int(o.recovery.Round(time.Second).Seconds()), "seconds from the last fault to convergence, at most")
	row(len(o.violations), "violations")
	return text.String()
}
