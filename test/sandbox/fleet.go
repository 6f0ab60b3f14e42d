package sandbox

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	libv1 "capstan.dev/capstan/api/lib/v1beta1"
)

// The programs under test. Each runs as the ServiceAccount of its own name.
const (
	HubProgram   = "capstan-hub"
	AgentProgram = "capstan-agent"
)

const systemNamespace = "capstan-system"

// Registration is how a spoke is known to its hub.
type Registration struct {
	Namespace, Name string
	Labels          map[string]string
	// Agentless has the hub serve the spoke with a kubeconfig.
	Agentless bool
}

// FleetOptions describe a hub and its spokes.
type FleetOptions struct {
	ClusterOptions
	// Hub and the names of Spokes name their clusters in the sandbox too.
	Hub    string
	Spokes []Registration
	// HubFlags and AgentFlags come after the kubeconfig and the flags that switch off listeners.
	HubFlags, AgentFlags []string
	// Progress, if set, is told of each step as it begins.
	Progress func(step string)
}

// Fleet is a hub and spokes that have joined it.
type Fleet struct {
	Hub    Member
	Spokes []Member
}

// Member is a cluster and the program that runs against it: the hub or
// an agent. An agentless spoke has none.
type Member struct {
	*Cluster
	Program *Process
}

// StartFleet sets up a fleet the way a user would, and returns once every agent has joined.
func (s *Sandbox) StartFleet(ctx context.Context, options FleetOptions) (*Fleet, error) {
	progress := options.Progress
	if progress == nil {
		progress = func(string) {}
	}
	names := []string{options.Hub}
	for _, spoke := range options.Spokes {
		names = append(names, spoke.Name)
	}

	progress(fmt.Sprintf("Starting %d Kubernetes control planes", len(names)))
	clusters, err := s.StartClusters(ctx, options.ClusterOptions, names...)
	if err != nil {
		return nil, err
	}

	progress("Installing Capstan on the hub, and starting " + HubProgram)
	fleet := &Fleet{Spokes: make([]Member, len(options.Spokes))}
	if fleet.Hub, err = s.StartHub(ctx, clusters[0], options.HubFlags...); err != nil {
		return nil, err
	}

	progress("Registering the spokes, and starting " + AgentProgram + " for each")
	group, ctx := errgroup.WithContext(ctx)
	for i, registration := range options.Spokes {
		group.Go(func() (err error) {
			fleet.Spokes[i], err = s.Join(ctx, fleet.Hub, clusters[i+1], registration, options.AgentFlags...)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return fleet, nil
}

// Check returns nil while the hub and every agent are running.
func (f *Fleet) Check() error {
	for _, member := range append([]Member{f.Hub}, f.Spokes...) {
		if member.Program == nil {
			continue
		}
		if err := member.Program.Check(); err != nil {
			return fmt.Errorf("cluster %s: %w", member.Name, err)
		}
	}
	return nil
}

// StartHub installs Capstan in a cluster and runs the hub against it.
func (s *Sandbox) StartHub(ctx context.Context, cluster *Cluster, flags ...string) (Member, error) {
	if _, err := cluster.Capstanctl(ctx, "init", "--hub-url", cluster.Config.Host); err != nil {
		return Member{}, err
	}
	return s.StartProgram(ctx, cluster, HubProgram, flags...)
}

// Join registers a spoke, applies the printed manifest there, runs its agent,
// and returns once the hub calls the cluster ready. An agentless spoke is only registered.
func (s *Sandbox) Join(ctx context.Context, hub Member, spoke *Cluster, as Registration, flags ...string) (Member, error) {
	if as.Agentless {
		if err := hub.RegisterAgentless(ctx, spoke, as); err != nil {
			return Member{}, err
		}
		return Member{Cluster: spoke}, hub.awaitReady(ctx, as, hub.Program)
	}
	manifest, err := hub.Register(ctx, as)
	if err != nil {
		return Member{}, err
	}
	if err := spoke.KubectlApply(ctx, manifest); err != nil {
		return Member{}, err
	}
	agent, err := s.StartProgram(ctx, spoke, AgentProgram, flags...)
	if err != nil {
		return Member{}, err
	}
	return agent, hub.awaitReady(ctx, as, hub.Program, agent.Program)
}

func (c *Cluster) awaitReady(ctx context.Context, as Registration, programs ...*Process) error {
	return await(ctx, as.Name+" to join", func(ctx context.Context) error {
		var registered libv1.SveltosCluster
		if err := c.Get(ctx, client.ObjectKey{Namespace: as.Namespace, Name: as.Name}, &registered); err != nil {
			return err
		}
		if !registered.Status.Ready {
			return fmt.Errorf("the cluster is not ready: %v", registered.Status.Conditions)
		}
		return nil
	}, programs...)
}

// Register makes a spoke known to this hub, and returns the manifest to apply in the spoke.
func (c *Cluster) Register(ctx context.Context, as Registration) (string, error) {
	if err := c.EnsureNamespace(ctx, as.Namespace); err != nil {
		return "", err
	}
	args := []string{"register", "cluster", as.Name, "-n", as.Namespace}
	if len(as.Labels) > 0 {
		args = append(args, "--labels", labels.Set(as.Labels).String())
	}
	return c.Capstanctl(ctx, args...)
}
