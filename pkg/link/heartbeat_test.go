package link

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
)

func TestHeartbeatsSlowDownUntilTheHubSetsTheirPace(t *testing.T) {
	g, lease := NewWithT(t), &coordinationv1.Lease{}
	g.Expect(beatInterval(lease, 0)).To(Equal(2 * time.Second))
	g.Expect(beatInterval(lease, 10*time.Second)).To(Equal(5 * time.Second))
	g.Expect(beatInterval(lease, time.Hour)).To(Equal(20 * time.Second))

	lease.Spec.LeaseDurationSeconds = new(int32(9))
	g.Expect(beatInterval(lease, time.Hour)).To(Equal(3 * time.Second))
}
