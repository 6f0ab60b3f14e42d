package directory

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

func TestAReadingHoldsUntilItsObjectsOrItsWindowChange(t *testing.T) {
	g, noon := NewWithT(t), time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)
	object, agent := &libv1.SveltosCluster{}, &capstanv1.ClusterAgent{}
	plain := reading{fleet.NewCluster(object, agent, noon), agent}
	g.Expect(plain.holdsFor(object, agent, noon.AddDate(1, 0, 0))).To(BeTrue())
	g.Expect(plain.holdsFor(object.DeepCopy(), agent, noon)).To(BeFalse())
	g.Expect(plain.holdsFor(object, agent.DeepCopy(), noon)).To(BeFalse())
	g.Expect(plain.holdsFor(object, nil, noon)).To(BeFalse())

	object.Spec.ActiveWindow = &libv1.ActiveWindow{From: "0 13 * * *", To: "0 14 * * *"}
	closed := reading{fleet.NewCluster(object, agent, noon), agent}
	g.Expect(closed.holdsFor(object, agent, noon.Add(time.Hour-time.Nanosecond))).To(BeTrue())
	g.Expect(closed.holdsFor(object, agent, noon.Add(time.Hour))).To(BeFalse())
}
