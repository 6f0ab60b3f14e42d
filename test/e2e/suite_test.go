// Package e2e drives Capstan as a user would: through the API servers, kubectl,
// helm and capstanctl, with the real hub and agent programs behind them.
//
// All specs share one hub and three spokes. Each has an id of its own, which
// is its namespace in every cluster and the label by which it selects clusters,
// so specs run in parallel. Those that stop a program, break an API group or
// need a quiet fleet are Serial. Those about joining and leaving have a hub of
// their own (see withOwnClusters). The files named dsl_* hold the vocabulary.
package e2e

import (
	"context"
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"capstan.dev/capstan/test/sandbox"
)

const (
	fleetNamespace  = "fleet"
	tenantNamespace = "tenant"

	// patience bounds every wait for the fleet. It is far more than a healthy one needs.
	patience = 45 * time.Second
)

var keepSandbox = flag.Bool("keep-sandbox", false, "leave the sandbox's directory, with its logs, behind")

var (
	hub *cluster
	// alpha and beta are registered in fleetNamespace and pull. gamma is in tenantNamespace, and agentless.
	alpha, beta, gamma *cluster
	spokes             []*cluster

	// box and fleet are set in Ginkgo's first process only, which runs the Serial specs.
	box   *sandbox.Sandbox
	fleet *sandbox.Fleet
)

func TestEndToEnd(t *testing.T) {
	log.SetLogger(logr.Discard())
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(patience)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	SetDefaultConsistentlyDuration(time.Second)
	SetDefaultConsistentlyPollingInterval(100 * time.Millisecond)
	RunSpecs(t, "End to end")
}

var _ = SynchronizedBeforeSuite(func(ctx context.Context) []byte {
	box, fleet = startFleet(ctx, sandbox.FleetOptions{
		Hub: "hub",
		Spokes: []sandbox.Registration{
			{Namespace: fleetNamespace, Name: "alpha", Labels: map[string]string{"env": "dev"}},
			{Namespace: fleetNamespace, Name: "beta", Labels: map[string]string{"env": "prod"}},
			{Namespace: tenantNamespace, Name: "gamma", Labels: map[string]string{"env": "prod"}, Agentless: true},
		},
		HubFlags: []string{"--leader-elect=false", "--silence-timeout=9s", "--profile-fetch-hosts=127.0.0.1"},
	})
	return []byte(box.Dir)
}, func(dir []byte) {
	open := func(namespace, name string) *cluster {
		opened, err := sandbox.Open(string(dir), name)
		Expect(err).NotTo(HaveOccurred())
		return &cluster{Cluster: opened, registeredIn: namespace}
	}
	hub = open("", "hub")
	alpha, beta, gamma = open(fleetNamespace, "alpha"), open(fleetNamespace, "beta"), open(tenantNamespace, "gamma")
	gamma.agentless = true
	spokes = []*cluster{alpha, beta, gamma}

	if fleet != nil {
		hub.program = fleet.Hub.Program
		for i, spoke := range spokes {
			spoke.program = fleet.Spokes[i].Program
		}
	}
})

// With this node, the first process keeps the sandbox until the others have finished.
var _ = SynchronizedAfterSuite(func() {}, func() {
	if fleet != nil {
		Expect(fleet.Check()).To(Succeed())
	}
})

// startFleet runs a fleet in a sandbox of its own, until the calling spec or suite ends.
func startFleet(ctx context.Context, options sandbox.FleetOptions) (*sandbox.Sandbox, *sandbox.Fleet) {
	GinkgoHelper()
	started := startSandbox(ctx)
	return started, succeeding(started.StartFleet(ctx, options))
}

func startSandbox(ctx context.Context) *sandbox.Sandbox {
	GinkgoHelper()
	started, err := sandbox.Start(ctx)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() error {
		if !*keepSandbox {
			return started.Close()
		}
		started.Stop()
		fmt.Println("The sandbox's files are kept in", started.Dir)
		return nil
	})
	return started
}
