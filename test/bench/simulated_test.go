package bench

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/task"
)

var (
	simulatedClusters = flag.Int("simulated-clusters", 200, "How many clusters the simulated fleet has.")
	simulatedProfiles = flag.Int("simulated-profiles", 50, "How many profiles each simulated cluster gets.")
	simulatedIdle     = flag.Duration("simulated-idle", time.Minute, "How long the simulated fleet is left idle.")
	simulatedSkip     = flag.String("simulated-skip", "^$", "Leave out the phases, after the install, whose names match this `expression`.")
)

const (
	// extraLabel brings a cluster one more profile.
	extraLabel = "extra"

	// joinInterval has a fleet built up cluster by cluster. All agents at once is a phase of its own.
	joinInterval = 35 * time.Millisecond

	maxLabelSamples  = 50
	commandSamples   = 3
	restartSamples   = 3
	progressInterval = 15 * time.Second
)

// BenchmarkSimulatedFleet takes a simulated fleet through its phases, once. It fails
// if the outcome is wrong. A target that is missed is only said to be, since times vary.
func BenchmarkSimulatedFleet(b *testing.B) {
	g, ctx := NewWithT(b), b.Context()
	skip, err := regexp.Compile(*simulatedSkip)
	g.Expect(err).NotTo(HaveOccurred())
	fmt.Printf("\nA simulated fleet of %d clusters and %d profiles. Registering the clusters.\n", *simulatedClusters, *simulatedProfiles)
	f, err := startSimulatedFleet(ctx, *simulatedClusters)
	b.Cleanup(func() { g.Expect(f.close()).To(Succeed()) })
	g.Expect(err).NotTo(HaveOccurred())

	t := &trial{simulatedFleet: f, work: f.workload(*simulatedProfiles), rounds: make([]int, *simulatedProfiles)}
	g.Expect(t.join(ctx)).To(Succeed())
	g.Expect(t.install(ctx)).To(Succeed())
	for _, next := range []struct {
		name string
		run  func(context.Context) error
	}{
		{"idle", t.idle}, {"inspect", t.inspect}, {"label", t.label}, {"change one", t.changeOne}, {"change all", t.changeAll},
		{"restart", t.restart}, {"reconnect", t.reconnect}, {"remove all", t.removeAll}, {"bare writes", t.bareWrites},
	} {
		if !skip.MatchString(next.name) {
			g.Expect(next.run(ctx)).To(Succeed())
		}
	}
	b.ReportMetric(0, "ns/op")
}

// trial is one run of the benchmark.
type trial struct {
	*simulatedFleet
	work workload

	// rounds holds each profile's present round, and labelled counts the clusters that have extraLabel.
	rounds   []int
	labelled int

	// sample is a summary as the install left it.
	sample configv1.ClusterSummary
}

func (t *trial) pairs() int { return len(t.agents) * t.work.profiles }

// labelSamples shares the clusters out between the four phases that label some.
func (t *trial) labelSamples() int { return min(maxLabelSamples, max(1, len(t.agents)/4)) }

// judge prints a figure beside its target.
func judge[N int | float64](what string, got, most N, unit string) {
	verdict := "met"
	if got > most {
		verdict = "MISSED"
	}
	fmt.Printf("  %s: %.5g%s (target %.5g%s, %s)\n", what, float64(got), unit, float64(most), unit, verdict)
}

// measure runs a phase, and tells how it is going meanwhile.
func (t *trial) measure(ctx context.Context, name string, work func() error) (phase, error) {
	stop := task.Start(ctx, func(ctx context.Context) {
		for start := time.Now(); task.Pause(ctx, progressInterval); {
			used, _ := t.meter.used() // It is empty during a restart.
			t.summaries.mu.Lock()
			done := 0
			for profile, round := range t.rounds {
				done += t.summaries.census.provisioned(profile, round)
			}
			fmt.Printf("... %s, %.0f s: %d summaries, %d provisioned; the hub has %d MB, and its API server %d MB\n",
				name, time.Since(start).Seconds(), t.summaries.census.total, done, used["hub"].Resident/megabyte, used["API server"].Resident/megabyte)
			t.summaries.mu.Unlock()
		}
	})
	measured, err := t.meter.measure(ctx, name, work)
	if stop(); err != nil {
		return measured, fmt.Errorf("%w\n%s", err, t.hub.Program.Log.Tail(20))
	}
	measured.print(os.Stdout)
	judge("the hub's peak memory", int(measured.usage["hub"].Peak/megabyte), 1500, " MB")
	return measured, nil
}

func (t *trial) join(ctx context.Context) error {
	_, err := t.measure(ctx, "join", func() error {
		return errors.Join(t.connectInTurn(ctx, trouble{}, joinInterval), t.awaitClusters(ctx, capstanv1.ConnectedReason))
	})
	if err != nil {
		return err
	}
	extra := t.work.profile(t.work.profiles, 0)
	extra.Spec.ClusterSelector.MatchLabels = map[string]string{extraLabel: "true"}
	return errors.Join(t.hub.Create(ctx, extra), t.awaitRest(ctx))
}

// converge measures a change until every summary says that it is done. Its writes are counted until the hub is at rest.
func (t *trial) converge(ctx context.Context, name string, pairs int, change func() error) (wall time.Duration, writesPerPair float64, _ error) {
	before, err := requestsServed(ctx, t.hub.Cluster)
	if err != nil {
		return 0, 0, err
	}
	measured, err := t.measure(ctx, name, change)
	if err != nil {
		return 0, 0, err
	}
	if err := errors.Join(t.awaitProfiles(ctx, isReady), t.awaitRest(ctx)); err != nil {
		return 0, 0, err
	}
	after, err := requestsServed(ctx, t.hub.Cluster)
	per := func(d time.Duration) float64 { return d.Seconds() * 1000 / float64(pairs) }
	writesPerPair = float64(after.since(before).writes()) / float64(pairs)
	fmt.Printf("  per pair: %.2f ms, of CPU %.2f ms in the hub and %.2f ms in the API server; %.2f writes\n",
		per(measured.wall), per(measured.usage["hub"].CPU), per(measured.usage["API server"].CPU), writesPerPair)
	return measured.wall, writesPerPair, err
}

// rollOut is converge for a change to all profiles, during which single clusters are labelled.
func (t *trial) rollOut(ctx context.Context, name string, change func() error) (wall time.Duration, writesPerPair float64, err error) {
	var samples []time.Duration
	var labelErr error
	wall, writesPerPair, err = t.converge(ctx, name, t.pairs(), func() error {
		if err := change(); err != nil {
			return err
		}
		// The first sample finds the hub with every profile to take up, and the pauses spread the rest over half of the rollout or more.
		pause := time.Duration(t.pairs()) * 5 * time.Millisecond / time.Duration(t.labelSamples())
		defer task.Start(ctx, func(ctx context.Context) { samples, labelErr = t.labelSome(ctx, pause) })()
		return t.awaitRounds(ctx)
	})
	judgeLabels("one cluster's label change meanwhile", samples)
	return wall, writesPerPair, errors.Join(err, labelErr)
}

// awaitRounds returns once every summary is provisioned with its profile's present values.
func (t *trial) awaitRounds(ctx context.Context) error {
	return t.summaries.await(ctx, t.limit, func(c census) bool {
		for profile, round := range t.rounds {
			if c.provisioned(profile, round) != len(t.agents) {
				return false
			}
		}
		return true
	})
}

func (t *trial) checkRounds() error {
	return t.checkValues(t.work, func(profile int) int { return t.rounds[profile] })
}

func (t *trial) install(ctx context.Context) error {
	before, err := t.box.Stored(ctx, t.hub.Cluster)
	if err != nil {
		return err
	}
	wall, writes, err := t.rollOut(ctx, "install", func() error { return t.work.install(ctx, 0) })
	if err != nil {
		return err
	}
	judge("time", wall.Seconds(), 600, " s")
	judge("writes per pair", writes, 4, "")
	after, err := t.box.Stored(ctx, t.hub.Cluster)
	if err != nil {
		return err
	}
	grown := printGrowth(os.Stdout, "stored by the install", before, after)
	fmt.Printf("  per pair: %.3f objects, %d bytes\n", float64(grown.Objects)/float64(t.pairs()), grown.Bytes/t.pairs())
	cluster := fleet.ClusterID{Type: configv1.ClusterTypeSveltos, Namespace: simulatedNamespace, Name: t.agents[0].name}
	return errors.Join(t.checkRounds(), t.hub.Get(ctx, fleet.SummaryKey(fleet.ProfileID{Name: appName(0)}, cluster), &t.sample))
}

func (t *trial) idle(ctx context.Context) error {
	measured, err := t.measure(ctx, "idle", func() error {
		task.Pause(ctx, *simulatedIdle)
		return ctx.Err()
	})
	if err == nil {
		judge("writes", measured.requests["hub"].writes(), 0, "")
		judge("the hub's share of a core", 100*measured.usage["hub"].CPU.Seconds()/measured.wall.Seconds(), 5, "%")
	}
	return err
}

// inspect times commands from start to exit.
func (t *trial) inspect(ctx context.Context) error {
	fmt.Println("\ninspect")
	for _, command := range []struct {
		args    []string
		seconds float64
	}{
		{[]string{"describe", "cluster", t.agents[0].name, "-n", simulatedNamespace}, 1},
		{[]string{"status"}, 3},
	} {
		var samples []time.Duration
		for range commandSamples {
			start := time.Now()
			if _, err := t.hub.Capstanctl(ctx, command.args...); err != nil {
				return err
			}
			samples = append(samples, time.Since(start))
		}
		judge("the median of capstanctl "+strings.Join(command.args, " "), percentile(samples, 0.5)/1000, command.seconds, " s")
	}
	return nil
}

// labelOne runs from sending a label that brings a cluster one more profile to seeing that summary ready.
func (t *trial) labelOne(ctx context.Context) (time.Duration, error) {
	// They are taken from the far end, which a rollout reaches last.
	t.labelled++
	start := time.Now()
	if err := t.addLabel(ctx, t.agents[len(t.agents)-t.labelled], extraLabel); err != nil {
		return 0, err
	}
	err := t.summaries.await(ctx, t.limit, func(c census) bool { return c.provisioned(t.work.profiles, 0) == t.labelled })
	return time.Since(start), err
}

// labelSome labels one cluster after another, with a pause after each, until ctx ends.
func (t *trial) labelSome(ctx context.Context, pause time.Duration) (samples []time.Duration, _ error) {
	for len(samples) < t.labelSamples() && t.labelled < len(t.agents) && ctx.Err() == nil {
		took, err := t.labelOne(context.WithoutCancel(ctx))
		if err != nil {
			return nil, err
		}
		samples = append(samples, took)
		task.Pause(ctx, pause)
	}
	return samples, nil
}

func judgeLabels(what string, samples []time.Duration) {
	if len(samples) > 0 {
		fmt.Printf("  %s: %d samples, median %.0f ms\n", what, len(samples), percentile(samples, 0.5))
		judge("the slowest", slices.Max(samples).Seconds(), 1, " s")
	}
}

func (t *trial) label(ctx context.Context) error {
	var samples []time.Duration
	_, err := t.measure(ctx, "label", func() (err error) {
		samples, err = t.labelSome(ctx, 500*time.Millisecond)
		return err
	})
	judgeLabels("one cluster's label change", samples)
	return errors.Join(err, t.awaitRest(ctx))
}

func (t *trial) changeOne(ctx context.Context) error {
	t.rounds[0] = slices.Max(t.rounds) + 1
	_, _, err := t.converge(ctx, "change one", len(t.agents), func() error {
		if err := t.work.change(ctx, 0, t.rounds[0]); err != nil {
			return err
		}
		return t.awaitRounds(ctx)
	})
	return errors.Join(err, t.checkRounds())
}

func (t *trial) changeAll(ctx context.Context) error {
	t.rounds = slices.Repeat([]int{slices.Max(t.rounds) + 1}, len(t.rounds))
	_, _, err := t.rollOut(ctx, "change all", func() error { return t.work.changeAll(ctx, t.rounds[0]) })
	return errors.Join(err, t.checkRounds())
}

// restart kills the hub, so its successor has to wait for the leader's Lease to run out.
func (t *trial) restart(ctx context.Context) error {
	before, err := requestsServed(ctx, t.hub.Cluster)
	if err != nil {
		return err
	}
	t.hub.Program.Kill()
	start := time.Now()
	if err := t.hub.Program.Start(); err != nil {
		return err
	}
	var working, through time.Duration
	_, err = t.measure(ctx, "restart", func() error {
		err := t.poll(ctx, 250*time.Millisecond, func(ctx context.Context) error {
			counts, err := t.metrics.reconciles(ctx)
			if working == 0 && counts["profile"] > 0 && counts["summary"] > 0 && counts["delivery"] > 0 {
				working = time.Since(start)
			}
			return errors.Join(err, allOf(min(counts["summary"], t.pairs()), t.pairs(), "summaries have been reconciled"))
		})
		through = time.Since(start)
		return errors.Join(err, t.awaitRest(ctx))
	})
	if err != nil {
		return err
	}
	after, err := requestsServed(ctx, t.hub.Cluster)
	fmt.Printf("  until its first reconciles: %.1f s\n", working.Seconds())
	fmt.Printf("  until it has reconciled as many summaries as there are: %.1f s\n", through.Seconds())
	// Becoming the leader is recorded as an Event.
	judge("writes but Events", after.since(before).count(isRewrite), 0, "")
	if err != nil {
		return err
	}

	// Real work would have spoilt that count, so it has restarts of its own.
	for range restartSamples {
		if err := t.restartWithWork(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) restartWithWork(ctx context.Context) error {
	t.hub.Program.Kill()
	start := time.Now()
	if err := t.hub.Program.Start(); err != nil {
		return err
	}
	if _, err := t.labelOne(ctx); err != nil {
		return err
	}
	judge("from another restart until a label's change has landed", time.Since(start).Seconds(), 60, " s")
	return t.awaitRest(ctx)
}

func isRewrite(kind request) bool {
	return kind.isWrite() && !kind.isHeartbeat() && kind.resource != "events"
}

func (t *trial) reconnect(ctx context.Context) error {
	other, err := newOtherClient(ctx, t.hub.Cluster)
	if err != nil {
		return err
	}
	calm, err := other.during(ctx, func() error { return t.awaitRest(ctx) })
	if err != nil {
		return err
	}
	var storm []time.Duration
	_, err = t.measure(ctx, "reconnect", func() (err error) {
		storm, err = other.during(ctx, func() error { return t.connect(ctx, trouble{}) })
		return err
	})
	if err != nil {
		return err
	}
	for _, reads := range []struct {
		when    string
		samples []time.Duration
	}{{"before", calm}, {"meanwhile", storm}} {
		fmt.Printf("  another client's reads %s: %d, none refused; median %.0f ms, 95th percentile %.0f ms, slowest %.0f ms\n",
			reads.when, len(reads.samples), percentile(reads.samples, 0.5), percentile(reads.samples, 0.95), percentile(reads.samples, 1))
	}
	return t.awaitRest(ctx)
}

func (t *trial) removeAll(ctx context.Context) error {
	_, _, err := t.converge(ctx, "remove all", t.pairs(), func() error {
		if err := t.work.removeAll(ctx); err != nil {
			return err
		}
		return t.summaries.await(ctx, t.limit, func(c census) bool { return c.total == t.labelled })
	})
	left := 0
	for _, agent := range t.agents {
		left += len(agent.values())
	}
	if err == nil && left != t.labelled {
		return fmt.Errorf("%d releases are left, and only those of the %d labelled clusters should be", left, t.labelled)
	}
	return err
}
