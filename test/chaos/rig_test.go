package chaos

import (
	"context"
	"fmt"
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"capstan.dev/capstan/test/sandbox"
)

const (
	hubName        = "hub"
	agentlessName  = "gamma"
	fleetNamespace = "fleet"
)

var (
	agentNames   = []string{"alpha", "beta"}
	spokeNames   = append([]string{agentlessName}, agentNames...)
	clusterNames = append([]string{hubName}, spokeNames...)
)

// route is the way from a program, named after its cluster, to an API server.
type route struct{ from, to string }

func (r route) String() string { return r.from + "→" + r.to }

func routes() []route {
	all := []route{{hubName, hubName}, {hubName, agentlessName}}
	for _, agent := range agentNames {
		all = append(all, route{agent, agent}, route{agent, hubName})
	}
	return all
}

// rig is the control planes and the links between them, which one seed after another can use.
type rig struct {
	box      *sandbox.Sandbox
	clusters map[string]*sandbox.Cluster
	links    map[route]*link

	runs int
	// spoilt is set when a run has left something behind, and kept when its files are evidence.
	spoilt, kept bool
}

// rigs provides one rig at a time to a test's subtests.
type rigs struct {
	owner   *testing.T
	current *rig
}

// next starts a rig only if the last one cannot be used again.
func (rs *rigs) next(t *testing.T) *rig {
	t.Helper()
	if rs.current != nil && !rs.current.spoilt {
		return rs.current
	}
	if rs.current != nil {
		rs.current.box.Stop()
	}
	log.SetLogger(logr.Discard())
	g := NewWithT(t)
	box, err := sandbox.Start(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	r := &rig{box: box, clusters: map[string]*sandbox.Cluster{}, links: map[route]*link{}}
	rs.owner.Cleanup(func() {
		if box.Stop(); !r.kept {
			NewWithT(rs.owner).Expect(box.Close()).To(Succeed())
		}
	})
	g.Expect(r.assemble(t.Context())).To(Succeed())
	rs.current = r
	return r
}

func (r *rig) assemble(ctx context.Context) error {
	clusters, err := r.box.StartClusters(ctx, sandbox.ClusterOptions{Bare: true, KeepHistory: true}, clusterNames...)
	if err != nil {
		return err
	}
	for _, cluster := range clusters {
		r.clusters[cluster.Name] = cluster
	}
	for _, route := range routes() {
		front, err := r.box.StartFront(r.clusters[route.to], nil)
		if err != nil {
			return err
		}
		r.links[route] = newLink(front)
	}
	_, err = r.clusters[hubName].Capstanctl(ctx, "init", "--hub-url", r.clusters[hubName].Config.Host)
	if err != nil {
		return err
	}

	// Registering needs a hub at work.
	hub, err := r.startHub(ctx, "")
	if err != nil {
		return err
	}
	defer hub.Kill()
	group, ctx := errgroup.WithContext(ctx)
	for _, name := range spokeNames {
		group.Go(func() error { return r.register(ctx, name) })
	}
	return group.Wait()
}

func (r *rig) register(ctx context.Context, name string) error {
	hub, spoke, as := r.clusters[hubName], r.clusters[name], sandbox.Registration{Namespace: fleetNamespace, Name: name}
	if name == agentlessName {
		if err := spoke.KubectlApply(ctx, widgetCRD); err != nil {
			return err
		}
		return hub.RegisterAgentless(ctx, r.links[route{hubName, name}].front.Cluster(), as)
	}
	manifest, err := hub.Register(ctx, as)
	if err != nil {
		return err
	}
	return spoke.KubectlApply(ctx, manifest+"\n---\n"+widgetCRD)
}

// startHub runs the build at a path, or else the one in bin/. Short times let a
// run see clusters fall silent and content collected, and no kill wait for a Lease.
func (r *rig) startHub(ctx context.Context, path string) (*sandbox.Process, error) {
	hub, err := r.box.StartPod(ctx, r.links[route{hubName, hubName}].front.Cluster(), sandbox.Pod{
		Program: sandbox.HubProgram, Name: sandbox.HubProgram, Path: path,
		Flags: []string{"--leader-elect=false", "--silence-timeout=3s", "--content-grace=2s"},
	})
	return hub.Program, err
}

// startPrograms returns the hub and the agents, by their clusters' names.
func (r *rig) startPrograms(ctx context.Context, hubPath string) (map[string]*service, error) {
	hub, err := r.startHub(ctx, hubPath)
	if err != nil {
		return nil, err
	}
	programs := map[string]*service{hubName: {process: hub}}
	for _, name := range agentNames {
		// All agents are told one URL, so each finds its own link to the hub by proxy.
		agent, err := r.box.StartPod(ctx, r.links[route{name, name}].front.Cluster(), sandbox.Pod{
			Program: sandbox.AgentProgram, Name: sandbox.AgentProgram,
			Env: []string{"CAPSTAN_HUB_PROXY=" + r.box.StartProxy(r.links[route{name, hubName}].front)},
		})
		if err != nil {
			return nil, fmt.Errorf("starting the agent of %s: %w", name, err)
		}
		programs[name] = &service{process: agent.Program}
	}
	return programs, nil
}
