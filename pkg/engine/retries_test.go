package engine

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

func retriesOfARelease() retries {
	return newRun(inventory.Owner{Feature: configv1.FeatureHelm}, order{}).newRetries()
}

func TestRetriesOfAReleaseSlowDownToACapAndGoOn(t *testing.T) {
	g, retries := NewWithT(t), retriesOfARelease()
	g.Expect(retries.delay(plan.ReasonDeployFailed)).To(BeNumerically("<=", 3*time.Second))
	for range 10 {
		retries.waited(plan.ReasonDeployFailed)
	}
	for range 1000 {
		g.Expect(retries.delay(plan.ReasonDeployFailed)).To(And(BeNumerically(">=", 3*time.Minute), BeNumerically("<=", 270*time.Second)))
		retries.waited(plan.ReasonDeployFailed)
	}
}

func TestAFailureAfterALongConflictIsRetriedSoon(t *testing.T) {
	g, retries := NewWithT(t), retriesOfARelease()
	for range 20 {
		g.Expect(retries.delay(plan.ReasonConflict)).To(BeNumerically("<=", 3*time.Second), "an attempt that comes early costs nothing")
	}
	for range 20 {
		retries.waited(plan.ReasonConflict)
	}
	g.Expect(retries.delay(plan.ReasonDeployFailed)).To(BeNumerically("<=", 3*time.Second))
}
