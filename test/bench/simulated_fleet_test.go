package bench

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/pkg/link"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/task"
	"capstan.dev/capstan/test/repository"
	"capstan.dev/capstan/test/sandbox"
)

const simulatedNamespace = "fleet"

// simulatedFleet is a real API server, etcd and hub program, with simulated agents in this process.
type simulatedFleet struct {
	box       *sandbox.Sandbox
	hub       sandbox.Member
	agents    []*simulatedAgent
	charts    *repository.Helm
	summaries *summaries
	meter     meter
	metrics   hubMetrics

	// limit is how long anything is waited for.
	limit time.Duration

	disconnect func()
}

// startSimulatedFleet registers clusters and starts the hub. No agent is connected yet. It must be closed, even with an error.
func startSimulatedFleet(ctx context.Context, clusters int, hubFlags ...string) (f *simulatedFleet, err error) {
	f = &simulatedFleet{
		agents: make([]*simulatedAgent, clusters), charts: repository.StartHelm(repository.Options{}),
		limit: 2*time.Minute + time.Duration(clusters)*time.Second, disconnect: func() {},
	}
	f.charts.Add(workloadChart)
	if f.box, err = sandbox.Start(ctx); err != nil {
		return f, err
	}
	started, err := f.box.StartClusters(ctx, sandbox.ClusterOptions{Bare: true, NoAudit: true}, "hub")
	if err != nil {
		return f, err
	}
	hub := started[0]
	if _, err := hub.Capstanctl(ctx, "init", "--hub-url", hub.Config.Host); err != nil {
		return f, err
	}
	if err := f.register(ctx, hub); err != nil {
		return f, err
	}

	profiler, profilerFlags, err := newProfiler(ctx, "hub")
	if err != nil {
		return f, err
	}
	if f.metrics.address, err = freeAddress(ctx); err != nil {
		return f, err
	}
	hubFlags = slices.Concat(hubFlags, profilerFlags, []string{"--metrics-bind-address", f.metrics.address})
	if f.hub, err = f.box.StartProgram(ctx, hub, sandbox.HubProgram, hubFlags...); err != nil {
		return f, err
	}
	f.meter.programs = []programs{
		{"hub", []*sandbox.Process{f.hub.Program}}, {"API server", []*sandbox.Process{hub.Server}}, {"etcd", []*sandbox.Process{f.box.Etcd}},
	}
	f.meter.servers = []servers{{"hub", started}}
	serverProfiler, err := profilerOf("API server", hub)
	if err != nil {
		return f, err
	}
	f.meter.profilers = append(f.meter.profilers, profiler, serverProfiler)
	f.summaries, err = followSummaries(ctx, hub)
	return f, err
}

func (f *simulatedFleet) register(ctx context.Context, hub *sandbox.Cluster) error {
	var group errgroup.Group
	group.SetLimit(writers)
	for i := range f.agents {
		group.Go(func() error {
			name := fmt.Sprintf("edge-%04d", i)
			invitation, err := install.Register(ctx, hub, install.Registration{
				Namespace: simulatedNamespace, Name: name, Labels: map[string]string{workloadLabel: "true"},
			})
			f.agents[i] = &simulatedAgent{
				name: name, features: map[featureKey]*simulatedFeature{}, charts: map[string]bool{},
				credential: mailbox.Credential{HubURL: invitation.Endpoint.URL, CA: invitation.Endpoint.CA, Mailbox: invitation.Mailbox, Token: invitation.Token},
			}
			return err
		})
	}
	return group.Wait()
}

func (f *simulatedFleet) close() error {
	f.disconnect()
	f.charts.Close()
	if f.box == nil {
		return nil
	}
	return f.box.Close()
}

func (f *simulatedFleet) workload(profiles int) workload {
	return workload{hub: f.hub.Cluster, profiles: profiles, repository: f.charts.URL()}
}

func (f *simulatedFleet) addLabel(ctx context.Context, agent *simulatedAgent, label string) error {
	cluster := &libv1.SveltosCluster{}
	cluster.Namespace, cluster.Name = simulatedNamespace, agent.name
	return f.hub.Patch(ctx, cluster, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{%q:"true"}}}`, label)))
}

// connect starts every agent at the same moment, with a new connection and no token, and returns once each has answered its Plan.
func (f *simulatedFleet) connect(ctx context.Context, with trouble) error {
	return f.connectInTurn(ctx, with, 0)
}

// connectInTurn is connect with an interval between one agent and the next.
func (f *simulatedFleet) connectInTurn(ctx context.Context, with trouble, interval time.Duration) error {
	f.disconnect()
	links := make([]*link.Link, len(f.agents))
	for i, agent := range f.agents {
		var err error
		if links[i], err = agent.dial(); err != nil {
			return err
		}
		agent.trouble = with
	}
	var connected atomic.Int64
	f.disconnect = task.Start(context.WithoutCancel(ctx), func(ctx context.Context) {
		var serving sync.WaitGroup
		for i, agent := range f.agents {
			serving.Go(func() { agent.serve(ctx, links[i], sync.OnceFunc(func() { connected.Add(1) })) })
			task.Pause(ctx, interval)
		}
		serving.Wait()
	})
	return f.poll(ctx, 50*time.Millisecond, func(context.Context) error {
		return allOf(int(connected.Load()), len(f.agents), "agents have connected")
	})
}

// poll returns once check passes, or with its last word.
func (f *simulatedFleet) poll(ctx context.Context, interval time.Duration, check func(context.Context) error) error {
	var obstacle error
	err := wait.PollUntilContextTimeout(ctx, interval, f.limit, true, func(ctx context.Context) (bool, error) {
		obstacle = check(ctx)
		return obstacle == nil, f.hub.Program.Check()
	})
	if err != nil {
		return errors.Join(err, obstacle)
	}
	return nil
}

func allOf(count, all int, what string) error {
	if count != all {
		return fmt.Errorf("%d of %d %s", count, all, what)
	}
	return nil
}

// listInterval keeps the lists of a poll from being a load of their own.
func (f *simulatedFleet) listInterval() time.Duration {
	return 100*time.Millisecond + time.Duration(len(f.agents))*time.Millisecond
}

// awaitClusters returns once every cluster's Ready condition has a reason.
func (f *simulatedFleet) awaitClusters(ctx context.Context, reason string) error {
	return f.poll(ctx, f.listInterval(), func(ctx context.Context) error {
		var clusters libv1.SveltosClusterList
		if err := f.hub.List(ctx, &clusters); err != nil {
			return err
		}
		others := slices.DeleteFunc(clusters.Items, func(cluster libv1.SveltosCluster) bool {
			return fleet.Condition(cluster.Status.Conditions, configv1.ReadyCondition).Reason == reason
		})
		return allOf(len(f.agents)-len(others), len(f.agents), "clusters are "+reason)
	})
}

// awaitProfiles returns once every profile's status is of its latest generation, and is done.
func (f *simulatedFleet) awaitProfiles(ctx context.Context, done func(configv1.ProfileStatus) bool) error {
	return f.poll(ctx, f.listInterval(), func(ctx context.Context) error {
		var profiles configv1.ClusterProfileList
		if err := f.hub.List(ctx, &profiles); err != nil {
			return err
		}
		for _, profile := range profiles.Items {
			if profile.Status.ObservedGeneration != profile.Generation || !done(profile.Status) {
				return fmt.Errorf("profile %s has the counts %+v", profile.Name, profile.Status.Clusters)
			}
		}
		return nil
	})
}

func isReady(status configv1.ProfileStatus) bool {
	return meta.IsStatusConditionTrue(status.Conditions, configv1.ReadyCondition)
}

// awaitRest waits out the tail of some work, until the hub has had nothing to do for longer than any of its delays.
func (f *simulatedFleet) awaitRest(ctx context.Context) error {
	var before map[string]int
	return f.poll(ctx, 1500*time.Millisecond+time.Duration(len(f.agents))*time.Millisecond, func(ctx context.Context) error {
		now, err := f.metrics.reconciles(ctx)
		// That one looks at each cluster whose heartbeat might be overdue.
		delete(now, "cluster")
		if err == nil && !maps.Equal(before, now) {
			err = fmt.Errorf("the hub's reconciles have gone from %v to %v", before, now)
		}
		before = now
		return err
	})
}

// checkValues compares each of the workload's releases, in every cluster, with what it should be.
func (f *simulatedFleet) checkValues(w workload, roundOf func(profile int) int) error {
	for _, agent := range f.agents {
		values := agent.values()
		for profile := range w.profiles {
			release := plan.ReleaseName{Namespace: workloadNamespace, Name: appName(profile)}
			if want := fmt.Sprintf(`{"value":%q}`, appValue(profile, roundOf(profile))); values[release] != want {
				return fmt.Errorf("release %s of cluster %s has the values %q, not %q", release, agent.name, values[release], want)
			}
		}
	}
	return nil
}
