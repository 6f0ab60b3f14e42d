package profile

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/task"
)

var relabelled = lane{fleet.ProfileID{Name: "extra"}, fleet.ClusterID{Name: "0007"}}

func TestTheSweepGivesWayBrieflyAndSeldom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, written := NewWithT(t), make(chan string, 200)
		w := newWriter(func(_ context.Context, c change) (*write, error) {
			written <- c.result().Name
			return wrote(c.result()), nil
		}, func(fleet.ProfileID) {})
		defer task.Start(t.Context(), func(ctx context.Context) { _ = w.Start(ctx) })()
		// timeOfSweep returns how long a fleet-wide change takes, when writes take no time.
		timeOfSweep := func(meanwhile func()) time.Duration {
			start := time.Now()
			w.giveWay(relabelled)
			w.stop(fleet.ProfileID{Name: "all"})
			g.Expect(w.submit(fleet.ProfileID{Name: "all"}, creations("all", 0, 40))).To(Succeed())
			meanwhile()
			for range 40 {
				<-written
			}
			return time.Since(start)
		}

		g.Expect(timeOfSweep(func() {
			g.Expect(w.submit(relabelled.profile, creations("extra", 7, 8))).To(Succeed())
			synctest.Wait()
			g.Expect(<-written).To(Equal("extra:7"))
			g.Expect(written).To(BeEmpty())
			w.landed(relabelled)
		})).To(BeZero())
		g.Expect(timeOfSweep(func() {})).To(BeZero(), "it has only just given way")

		time.Sleep(giveWayInterval)
		g.Expect(timeOfSweep(func() {})).To(Equal(giveWayFor), "the cluster never answers")
	})
}

func TestOnlyLargeProfilesThatTheClusterDoesNotWaitForGiveWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, d := NewWithT(t), newDesk(t)
		profileOf := func(name string, clusters int) *configv1.ClusterProfile {
			profile := &configv1.ClusterProfile{Status: configv1.ProfileStatus{MatchingClusters: make([]corev1.ObjectReference, clusters)}}
			profile.Name = name
			return profile
		}
		d.expedite(relabelled.profile, relabelled.cluster)
		d.giveWay(relabelled)
		g.Expect(d.mustGiveWay(profileOf("large", maxMatchingClusters))).To(BeTrue())
		g.Expect(d.mustGiveWay(profileOf("small", 10))).To(BeFalse())
		g.Expect(d.mustGiveWay(profileOf("extra", maxMatchingClusters))).To(BeFalse())
		d.landed(relabelled)
		g.Expect(d.mustGiveWay(profileOf("large", maxMatchingClusters))).To(BeFalse())
	})
}
