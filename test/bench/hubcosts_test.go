package bench

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

var costClusters = flag.Int("cost-clusters", 40, "How many simulated clusters the tests of the hub's costs have.")

// TestTheHubsCosts counts requests, objects and reconciles, which unlike times are the same on any machine.
func TestTheHubsCosts(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	silence := max(12*time.Second, time.Duration(*costClusters)*60*time.Millisecond)
	f, err := startSimulatedFleet(ctx, *costClusters, "--silence-timeout", silence.String())
	t.Cleanup(func() { g.Expect(f.close()).To(Succeed()) })
	g.Expect(err).NotTo(HaveOccurred())

	t.Run("profiles that change together share Plans and Reports", func(t *testing.T) { changeTogether(t, f) })
	t.Run("a change wakes only what it bears on", func(t *testing.T) { wakeLittle(t, f) })
	t.Run("a failure on every cluster keeps status small", func(t *testing.T) { failEverywhere(t, f) })
	t.Run("clusters that are not ready cause no work", func(t *testing.T) { stayNotReady(t, f) })
}

// requestsOf returns the requests of some work, and of all that follows from it.
func (f *simulatedFleet) requestsOf(ctx context.Context, g Gomega, work func()) requests {
	before, err := requestsServed(ctx, f.hub.Cluster)
	g.Expect(err).NotTo(HaveOccurred())
	work()
	g.Expect(f.awaitRest(ctx)).To(Succeed())
	after, err := requestsServed(ctx, f.hub.Cluster)
	g.Expect(err).NotTo(HaveOccurred())
	return after.since(before)
}

func (f *simulatedFleet) remove(ctx context.Context, g Gomega, w workload) {
	g.Expect(w.removeAll(ctx)).To(Succeed())
	g.Expect(f.summaries.await(ctx, f.limit, noSummaries)).To(Succeed())
	g.Expect(f.awaitProfiles(ctx, func(configv1.ProfileStatus) bool { return false })).To(Succeed())
}

func changeTogether(t *testing.T, f *simulatedFleet) {
	g, ctx, w, clusters := NewWithT(t), t.Context(), f.workload(20), len(f.agents)
	pairs := clusters * w.profiles
	g.Expect(f.connect(ctx, trouble{})).To(Succeed())
	g.Expect(f.awaitClusters(ctx, capstanv1.ConnectedReason)).To(Succeed())
	before, err := f.box.Stored(ctx, f.hub.Cluster)
	g.Expect(err).NotTo(HaveOccurred())

	for round, change := range []func() error{func() error { return w.install(ctx, 0) }, func() error { return w.changeAll(ctx, 1) }} {
		served := f.requestsOf(ctx, g, func() {
			g.Expect(change()).To(Succeed())
			g.Expect(f.summaries.await(ctx, f.limit, w.allProvisioned(clusters, round))).To(Succeed())
			g.Expect(f.awaitProfiles(ctx, isReady)).To(Succeed())
		})
		t.Log(served)
		g.Expect(f.checkValues(w, func(int) int { return round })).To(Succeed())
		g.Expect(served.writes()).To(BeNumerically("<=", 4*pairs), "all writes")
		g.Expect(served[request{"POST", "clustersummaries"}] + served[request{"PATCH", "clustersummaries"}]).To(Equal(pairs))
		g.Expect(served[request{"PUT", "clustersummaries/status"}]).To(BeNumerically("<=", pairs*3/2), "status writes")
		g.Expect(served[request{"PUT", "secrets"}]).To(BeNumerically("<=", pairs/3), "Plans")
		g.Expect(served.count(func(kind request) bool { return !kind.isWrite() })).To(BeNumerically("<=", pairs/2), "reads")
	}

	after, err := f.box.Stored(ctx, f.hub.Cluster)
	g.Expect(err).NotTo(HaveOccurred())
	added := 0
	for resource, volume := range after {
		added += volume.Objects - before[resource].Objects
	}
	// Each cluster also has a Plan and a ClusterConfiguration, and each profile two revisions.
	g.Expect(added).To(BeNumerically("<=", pairs+2*clusters+4*w.profiles), "objects")
	f.remove(ctx, g, w)
}

// wakeLittle uses OneTime profiles, whose edits change no summary.
func wakeLittle(t *testing.T, f *simulatedFleet) {
	g, ctx, w := NewWithT(t), t.Context(), f.workload(3)
	g.Expect(f.connect(ctx, trouble{})).To(Succeed())
	for i := range w.profiles {
		profile := w.profile(i, 0)
		profile.Spec.SyncMode = configv1.SyncModeOneTime
		g.Expect(f.hub.Create(ctx, profile)).To(Succeed())
	}
	reconcilesOf := func(change error) map[string]int {
		g.Expect(errors.Join(change, f.awaitProfiles(ctx, isReady), f.awaitRest(ctx))).To(Succeed())
		counts, err := f.metrics.reconciles(ctx)
		g.Expect(err).NotTo(HaveOccurred())
		return counts
	}
	atRest := reconcilesOf(f.summaries.await(ctx, f.limit, w.allProvisioned(len(f.agents), 0)))

	edited := reconcilesOf(w.changeAll(ctx, 1))
	g.Expect(edited["profile"]).To(BeNumerically(">", atRest["profile"]))
	g.Expect(edited).To(And(HaveKeyWithValue("summary", atRest["summary"]), HaveKeyWithValue("delivery", atRest["delivery"])))

	labelled := reconcilesOf(f.addLabel(ctx, f.agents[0], "unread"))
	g.Expect(labelled["summary"]).To(BeNumerically(">", edited["summary"]))
	g.Expect(labelled).To(HaveKeyWithValue("profile", edited["profile"]))
	f.remove(ctx, g, w)
}

// failEverywhere has every cluster refuse several hundred objects, in words of its own.
func failEverywhere(t *testing.T, f *simulatedFleet) {
	g, ctx, w, clusters := NewWithT(t), t.Context(), f.workload(1), int32(len(f.agents))
	g.Expect(f.connect(ctx, trouble{refuse: func(cluster string, _ plan.ReleaseName) error {
		refusals := make([]error, 400)
		for i := range refusals {
			refusals[i] = fmt.Errorf("ConfigMap %d is forbidden in %s: %s", i, cluster, strings.Repeat("quota ", 20))
		}
		return errors.Join(refusals...)
	}})).To(Succeed())
	g.Expect(f.awaitClusters(ctx, capstanv1.ConnectedReason)).To(Succeed())
	served := f.requestsOf(ctx, g, func() {
		g.Expect(w.install(ctx, 0)).To(Succeed())
		g.Expect(f.awaitProfiles(ctx, func(status configv1.ProfileStatus) bool { return status.Clusters.Failed == clusters })).To(Succeed())
	})

	var profile configv1.ClusterProfile
	g.Expect(f.hub.Get(ctx, client.ObjectKey{Name: appName(0)}, &profile)).To(Succeed())
	g.Expect(profile.Status.Failures).To(And(HaveLen(5), HaveEach(HaveField("Message", ContainSubstring("is forbidden in edge-")))))
	// That list is capped too, and is as long whether or not anything fails.
	g.Expect(len(profile.Status.MatchingClusters)).To(BeNumerically("<=", 1000))
	profile.Status.MatchingClusters = nil
	status, err := json.Marshal(profile.Status)
	g.Expect(err).NotTo(HaveOccurred())
	t.Log(len(status), "bytes of status;", served)
	g.Expect(len(status)).To(BeNumerically("<", 20<<10), "the bytes of status")
	g.Expect(served[request{"PUT", "clusterprofiles/status"}]).To(BeNumerically("<", clusters/2), "status writes")
	f.remove(ctx, g, w)
}

// stayNotReady waits for a heartbeat from each of the clusters, whose agents say that they cannot follow their Plans.
func stayNotReady(t *testing.T, f *simulatedFleet) {
	g, ctx, w := NewWithT(t), t.Context(), f.workload(2)
	g.Expect(f.connect(ctx, trouble{problem: "the spoke refuses every write"})).To(Succeed())
	g.Expect(f.awaitClusters(ctx, capstanv1.AgentFailingReason)).To(Succeed())
	g.Expect(w.install(ctx, 0)).To(Succeed())
	g.Expect(f.awaitProfiles(ctx, func(status configv1.ProfileStatus) bool { return int(status.Clusters.Silent) == len(f.agents) })).To(Succeed())
	g.Expect(f.summaries.await(ctx, f.limit, func(c census) bool { return c.total == w.profiles*len(f.agents) })).To(Succeed())
	g.Expect(f.awaitRest(ctx)).To(Succeed())

	before, err := f.metrics.reconciles(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(before["summary"]).To(BeNumerically(">", 0))
	idle, err := f.meter.measure(ctx, "not ready", func() error {
		start, err := requestsServed(ctx, f.hub.Cluster)
		return errors.Join(err, f.poll(ctx, time.Second, func(ctx context.Context) error {
			now, err := requestsServed(ctx, f.hub.Cluster)
			beats := now.since(start)[request{"PATCH", "leases"}]
			return errors.Join(err, allOf(min(beats, len(f.agents)), len(f.agents), "heartbeats have come"))
		}))
	})
	g.Expect(err).NotTo(HaveOccurred())
	after, err := f.metrics.reconciles(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	t.Logf("%s of the hub's CPU in %s", idle.usage["hub"].CPU, idle.wall)

	g.Expect(idle.requests["hub"].writes()).To(BeZero(), "of %v", idle.requests)
	beats := idle.requests["hub"][request{"PATCH", "leases"}]
	g.Expect(after["cluster"]-before["cluster"]).To(BeNumerically("<=", beats+len(f.agents)), "looks at a deadline")
	after["cluster"] = before["cluster"]
	g.Expect(after).To(Equal(before), "the reconciles")
}
