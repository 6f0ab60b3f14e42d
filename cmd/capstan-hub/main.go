// Command capstan-hub runs the hub's controllers.
package main

import (
	"errors"
	"flag"
	"time"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"capstan.dev/capstan/cmd/internal/daemon"
	"capstan.dev/capstan/controllers/hub"
	"capstan.dev/capstan/controllers/hub/sight"
	"capstan.dev/capstan/pkg/fence"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/helm"
	"capstan.dev/capstan/pkg/kustomize"
	"capstan.dev/capstan/pkg/metrics"
	"capstan.dev/capstan/pkg/version"
)

// chartWorkers are shared by all agentless clusters.
const chartWorkers = 4

func main() {
	kustomize.ServeIfWorker()
	helm.ServeIfWorker()
	daemon.Exit(run())
}

func run() error {
	options := hub.Options{Version: version.String()}
	leaderElect := flag.Bool("leader-elect", true, "Let only one replica work at a time.")
	flag.DurationVar(&options.SilenceTimeout, "silence-timeout", 90*time.Second,
		"How long after its last heartbeat a cluster stops being ready. Agents beat at a third of this.")
	flag.DurationVar(&options.ContentGrace, "content-grace", 10*time.Minute,
		"How long content and revisions are kept, at least, once nothing uses them.")
	flag.BoolVar(&options.TrustKubeconfigs, "allow-unsafe-kubeconfigs", false,
		"Accept clusters' kubeconfigs that run a program or read a file. Whoever can write one can then act as the hub.")
	flag.BoolVar(&options.AutoDeployDependencies, "auto-deploy-dependencies", true,
		"Deploy the profiles named in dependsOn to their dependants' clusters, whatever their own selectors say.")
	flag.BoolVar(&options.RequireProfileIdentity, "require-profile-identity", false,
		"Stall every namespaced Profile whose labels name no ServiceAccount.")
	flag.Var(&options.ProfileFetchHosts, "profile-fetch-hosts",
		"The only `hosts` from which namespaced Profiles may have the hub fetch, such as charts.example.com,*.example.org:443. Empty allows all.")
	flags := daemon.Parse()
	if options.SilenceTimeout < time.Second || options.ContentGrace < time.Second {
		return errors.New("--silence-timeout and --content-grace must be at least 1s")
	}

	cluster, err := daemon.ClusterConfig()
	if err != nil {
		return err
	}
	ctx, scheme := signals.SetupSignalHandler(), fleet.NewScheme()
	options.Sight = sight.New(scheme, clock.RealClock{})
	cacheOptions, err := hub.CacheOptions(cluster, options.Sight)
	if err != nil {
		return err
	}
	managerOptions := manager.Options{Scheme: scheme, Cache: cacheOptions}
	var leader *fence.Leader
	if *leaderElect {
		if leader, err = elect(ctx, cluster, &managerOptions); err != nil {
			return err
		}
		options.Fence, options.LeadingSince = fence.Writes(leader.Permit), leader.Since
	}
	mgr, err := flags.NewManager(cluster, managerOptions, options.Fence)
	if err == nil && leader != nil {
		err = mgr.Add(leader)
	}
	if err != nil {
		return err
	}
	if options.Metrics, err = metrics.NewHub(ctrlmetrics.Registry, options.Version, clock.RealClock{}); err != nil {
		return err
	}

	options.Kustomize = kustomize.NewBuilder()
	defer options.Kustomize.Close()
	options.Charts = helm.NewRenderer(chartWorkers)
	defer options.Charts.Close()
	go paceCollection(ctx)
	if err := hub.Setup(ctx, mgr, options); err != nil {
		return err
	}
	log.Log.Info("Starting", "version", options.Version)
	return mgr.Start(ctx)
}
