package bench

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/task"
	"capstan.dev/capstan/test/sandbox"
)

var (
	realClusters = flag.Int("clusters", 10, "How many real clusters BenchmarkRealFleet starts. Each needs 400 MB.")
	realReleases = flag.Int("releases", 50, "How many profiles, each of one release, it deploys to them.")
	realLaps     = flag.Int("laps", 5, "How many times it installs, changes and removes them, by turns with the floor.")
	idleTime     = flag.Duration("idle", time.Minute, "How long it leaves them idle.")
	allDrifting  = flag.Bool("drift-detection", false, "Have all of its profiles detect drift, and not only those that are meddled with.")
)

// sampledProfiles are changed alone, and then meddled with, one after the other.
const sampledProfiles = 10

// BenchmarkRealFleet runs the workload on real clusters, and then the floor on the same ones.
// It fails for a wrong result. Times depend on the machine, so it only prints how they compare with their targets.
func BenchmarkRealFleet(b *testing.B) {
	for b.Loop() {
		r, ctx := startRig(b, *realClusters), b.Context()
		r.charts.Add(workloadChart)
		fmt.Printf("\n%d real clusters, %d releases on each\n", *realClusters, *realReleases)

		// An API server is slow at the first request of each kind, which neither side should pay for.
		warmUp := r.newFloor(workloadChart, floorWorkers)
		for _, act := range []func() error{warmUp.install, warmUp.change, warmUp.remove} {
			r.Expect(act()).To(Succeed())
		}

		run := r.newRealRun(ctx)
		results := run.firstLap(ctx)
		for len(results.laps) < *realLaps {
			results.laps = append(results.laps, run.laterLap(ctx))
		}
		results.print(os.Stdout)
		results.report(b)
	}
}

// realRun takes the workload through its phases.
type realRun struct {
	*rig
	workload  workload
	summaries *summaries
	// rounds holds each profile's latest.
	rounds    []int
	lastRound int
}

func (r *rig) newRealRun(ctx context.Context) *realRun {
	run := &realRun{
		rig: r, rounds: make([]int, *realReleases),
		workload: workload{hub: r.hub.Cluster, profiles: *realReleases, repository: r.charts.URL()},
	}
	if *allDrifting {
		run.workload.syncMode = configv1.SyncModeContinuousWithDriftDetection
	}
	var err error
	run.summaries, err = followSummaries(ctx, r.hub.Cluster)
	r.Expect(err).NotTo(HaveOccurred())
	return run
}

// firstLap has every phase.
func (r *realRun) firstLap(ctx context.Context) realResults {
	results := realResults{pairs: len(r.spokes) * len(r.rounds)}
	var took floorPhases
	before := r.stored(ctx)
	took.install = r.install(ctx)
	results.stored = printGrowth(os.Stdout, "stored on the hub by the install", before, r.stored(ctx))

	results.idle = r.phase(ctx, "idle", func() error {
		task.Pause(ctx, *idleTime)
		return nil
	})
	r.Expect(results.idleWrites()).To(BeZero(), "writes while idle")

	took.change = r.changeAll(ctx)
	results.others = append(results.others, r.phase(ctx, "change one at a time", func() (err error) {
		results.changeOne, err = r.changeOneByOne(ctx, r.newRound())
		return err
	}))

	r.Expect(r.detectDrift(ctx, r.newRound())).To(Succeed())
	results.others = append(results.others, r.phase(ctx, "repair drift", func() (err error) {
		results.repair, err = r.meddle(ctx)
		return err
	}))

	took.remove = r.removeAll(ctx)
	results.laps = []lap{{capstan: took, floor: r.floor(ctx)}}
	return results
}

// laterLap has only the phases that are compared with the floor.
func (r *realRun) laterLap(ctx context.Context) lap {
	return lap{capstan: floorPhases{install: r.install(ctx), change: r.changeAll(ctx), remove: r.removeAll(ctx)}, floor: r.floor(ctx)}
}

// newRound returns one whose values the hub has not seen, and so has not stored.
func (r *realRun) newRound() int {
	r.lastRound++
	return r.lastRound
}

func (r *realRun) install(ctx context.Context) phase {
	round := r.newRound()
	return r.phase(ctx, "install", func() error { return r.deployAll(ctx, round, r.workload.install(ctx, round)) })
}

func (r *realRun) changeAll(ctx context.Context) phase {
	round := r.newRound()
	return r.phase(ctx, "change all", func() error { return r.deployAll(ctx, round, r.workload.changeAll(ctx, round)) })
}

func (r *realRun) removeAll(ctx context.Context) phase {
	measured := r.measure(ctx, "remove all", func() error {
		if err := r.workload.removeAll(ctx); err != nil {
			return err
		}
		return r.summaries.await(ctx, *phaseLimit, noSummaries)
	})
	r.expectNothingDeployed(ctx)
	return measured
}

func (r *realRun) floor(ctx context.Context) floorPhases {
	return r.runFloor(ctx, r.newFloor(workloadChart, len(r.rounds)), func(round int) map[string]string {
		r.setRounds(round)
		return r.due()
	})
}

// phase measures work, and then checks every ConfigMap.
func (r *realRun) phase(ctx context.Context, name string, work func() error) phase {
	measured := r.measure(ctx, name, work)
	r.expectDeployed(ctx, r.due(), len(r.rounds))
	return measured
}

func (r *realRun) setRounds(round int) {
	for profile := range r.rounds {
		r.rounds[profile] = round
	}
}

func (r *realRun) due() map[string]string {
	values := map[string]string{}
	for profile, round := range r.rounds {
		values[appName(profile)] = appValue(profile, round)
	}
	return values
}

func (r *realRun) stored(ctx context.Context) map[string]sandbox.Volume {
	stored, err := r.box.Stored(ctx, r.hub.Cluster)
	r.Expect(err).NotTo(HaveOccurred())
	return stored
}

// deployAll awaits a round of all profiles, unless writing it failed.
func (r *realRun) deployAll(ctx context.Context, round int, writeErr error) error {
	if writeErr != nil {
		return writeErr
	}
	r.setRounds(round)
	return r.summaries.await(ctx, *phaseLimit, r.workload.allProvisioned(len(r.spokes), round))
}

func (r *realRun) sampled() int { return min(sampledProfiles, len(r.rounds)) }

func (r *realRun) change(ctx context.Context, profile, round int) error {
	if err := r.workload.change(ctx, profile, round); err != nil {
		return err
	}
	r.rounds[profile] = round
	return r.summaries.await(ctx, *phaseLimit, func(c census) bool { return c.provisioned(profile, round) == len(r.spokes) })
}

// changeOneByOne lets the aftermath of each change pass before it makes the next.
func (r *realRun) changeOneByOne(ctx context.Context, round int) (samples []time.Duration, _ error) {
	for profile := range r.sampled() {
		start := time.Now()
		if err := r.change(ctx, profile, round); err != nil {
			return nil, err
		}
		samples = append(samples, time.Since(start))
		task.Pause(ctx, aftermath/2)
	}
	return samples, nil
}

// detectDrift switches detection on for the sampled profiles. The round that follows shows when it has arrived.
func (r *realRun) detectDrift(ctx context.Context, round int) error {
	detecting := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"syncMode": %q}}`, configv1.SyncModeContinuousWithDriftDetection))
	for profile := range r.sampled() {
		if err := r.hub.Patch(ctx, &configv1.ClusterProfile{ObjectMeta: metav1.ObjectMeta{Name: appName(profile)}}, detecting); err != nil {
			return err
		}
		if err := r.change(ctx, profile, round); err != nil {
			return err
		}
	}
	return nil
}

// meddle edits each sampled profile's ConfigMap in one spoke, and times the repair.
func (r *realRun) meddle(ctx context.Context) (samples []time.Duration, _ error) {
	for profile := range r.sampled() {
		took, err := timeRepair(ctx, r.spokes[profile%len(r.spokes)].Cluster, appName(profile), appValue(profile, r.rounds[profile]))
		if err != nil {
			return nil, err
		}
		samples = append(samples, took)
	}
	return samples, nil
}

// timeRepair runs from sending an edit of a deployed ConfigMap to seeing that it has been undone.
func timeRepair(ctx context.Context, spoke *sandbox.Cluster, name, wanted string) (time.Duration, error) {
	target := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: workloadNamespace, Name: name}}
	changes, err := spoke.Watch(ctx, &corev1.ConfigMapList{}, client.InNamespace(target.Namespace), client.MatchingFields{"metadata.name": name})
	if err != nil {
		return 0, err
	}
	defer changes.Stop()
	isWanted := func(seen *corev1.ConfigMap) bool { return seen.Data["value"] == wanted }
	// A watch begins with what exists.
	if err := await(changes, isWanted); err != nil {
		return 0, err
	}

	start := time.Now()
	if err := spoke.Patch(ctx, target, client.RawPatch(types.MergePatchType, []byte(`{"data": {"value": "meddled"}}`))); err != nil {
		return 0, err
	}
	if err := await(changes, func(seen *corev1.ConfigMap) bool { return !isWanted(seen) }); err != nil {
		return 0, err
	}
	err = await(changes, isWanted)
	return time.Since(start), err
}
