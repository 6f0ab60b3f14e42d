// Package bench measures Capstan from the outside. The scale tests start fleets of their own, run once and print
// their phases. The other benchmarks report the median and the 95th percentile of their iterations.
package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

const (
	spokeCount = 3
	patience   = time.Minute
)

var (
	box *sandbox.Sandbox
	// sharedFleet starts on first use, so that a plain "go test" starts nothing.
	sharedFleet = sync.OnceValues(startFleet)
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	code := m.Run()
	if box != nil {
		if err := box.Close(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}

func startFleet() (_ *sandbox.Fleet, err error) {
	if box, err = sandbox.Start(context.Background()); err != nil {
		return nil, err
	}
	options := sandbox.FleetOptions{Hub: "hub"}
	for i := range spokeCount {
		name := fmt.Sprint("spoke-", i)
		options.Spokes = append(options.Spokes, sandbox.Registration{Namespace: "fleet", Name: name, Labels: map[string]string{"name": name}})
	}
	return box.StartFleet(context.Background(), options)
}

// provision applies manifests that hold the named profile, waits until it is
// ready, and deletes it after the benchmark.
func provision(b *testing.B, profile, manifests string) *sandbox.Fleet {
	b.Helper()
	g := NewWithT(b)
	fleet, err := sharedFleet()
	g.Expect(err).NotTo(HaveOccurred())

	g.Expect(fleet.Hub.KubectlApply(b.Context(), manifests, "--server-side")).To(Succeed())
	b.Cleanup(func() {
		g.Expect(fleet.Hub.Kubectl(context.Background(), "delete", "clusterprofile", profile, "--timeout=1m")).Error().NotTo(HaveOccurred())
	})
	g.Expect(fleet.Hub.Kubectl(b.Context(), "wait", "clusterprofile", profile, "--for=condition=Ready", "--timeout=1m")).Error().NotTo(HaveOccurred())
	return fleet
}

// await reads a watch until it shows an object that is done.
func await[T client.Object](events watch.Interface, done func(T) bool) error {
	deadline := time.After(patience)
	for {
		select {
		case event, open := <-events.ResultChan():
			if !open {
				return errors.New("the watch has ended")
			}
			if object, ok := event.Object.(T); ok && done(object) {
				return nil
			}
		case <-deadline:
			return fmt.Errorf("nothing came of it in %s", patience)
		}
	}
}

func isProvisioned(profile *configv1.ClusterProfile, generation int64, clusters int) bool {
	status := profile.Status
	return status.ObservedGeneration == generation && int(status.Clusters.Ready) == clusters &&
		meta.IsStatusConditionTrue(status.Conditions, configv1.ReadyCondition)
}

// report replaces the mean, which hides a tail, with percentiles.
func report(b *testing.B, samples []time.Duration) {
	b.Helper()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(percentile(samples, 0.5), "median-ms")
	b.ReportMetric(percentile(samples, 0.95), "p95-ms")
}

// percentile is by nearest rank, in milliseconds.
func percentile(samples []time.Duration, share float64) float64 {
	rank := int(math.Ceil(share * float64(len(samples))))
	return float64(slices.Sorted(slices.Values(samples))[rank-1]) / float64(time.Millisecond)
}
