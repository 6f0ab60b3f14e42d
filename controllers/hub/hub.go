// Package hub wires the hub's controllers together.
package hub

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/transport"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"capstan.dev/capstan/controllers/hub/agentless"
	"capstan.dev/capstan/controllers/hub/agents"
	"capstan.dev/capstan/controllers/hub/cluster"
	"capstan.dev/capstan/controllers/hub/configuration"
	"capstan.dev/capstan/controllers/hub/delivery"
	"capstan.dev/capstan/controllers/hub/directory"
	"capstan.dev/capstan/controllers/hub/fairness"
	"capstan.dev/capstan/controllers/hub/garbage"
	"capstan.dev/capstan/controllers/hub/inputs"
	"capstan.dev/capstan/controllers/hub/local"
	"capstan.dev/capstan/controllers/hub/onboarding"
	"capstan.dev/capstan/controllers/hub/profile"
	"capstan.dev/capstan/controllers/hub/promotion"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/controllers/hub/reports"
	"capstan.dev/capstan/controllers/hub/revisions"
	"capstan.dev/capstan/controllers/hub/set"
	"capstan.dev/capstan/controllers/hub/sight"
	"capstan.dev/capstan/controllers/hub/summary"
	"capstan.dev/capstan/controllers/hub/wire"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/helm"
	"capstan.dev/capstan/pkg/kustomize"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/metrics"
	"capstan.dev/capstan/pkg/render"
	"capstan.dev/capstan/pkg/selection"
	"capstan.dev/capstan/pkg/source"
)

// Options are the hub's settings and dependencies.
type Options struct {
	// SilenceTimeout is how long after its last heartbeat a cluster stops being ready.
	SilenceTimeout time.Duration

	// ContentGrace is the least time for which unused content is kept.
	ContentGrace time.Duration

	// TrustKubeconfigs allows clusters' kubeconfigs that run programs or read files.
	TrustKubeconfigs bool

	// AutoDeployDependencies has prerequisites follow their dependants to every cluster.
	AutoDeployDependencies bool

	// RequireProfileIdentity stalls every Profile that names no ServiceAccount.
	RequireProfileIdentity bool

	// ProfileFetchHosts limits where namespaced Profiles may have the hub fetch from.
	ProfileFetchHosts source.Hosts

	// Fence, if set, keeps a hub that is no longer the leader from writing to the clusters that it serves.
	Fence transport.WrapperFunc

	// LeadingSince, if set, returns since when the hub has been the leader without a break.
	LeadingSince func() time.Time

	// Sight is the one that CacheOptions was given.
	Sight *sight.Sight

	Kustomize *kustomize.Builder
	Charts    *helm.Renderer
	Metrics   *metrics.Hub
	Version   string
}

// Setup adds the hub's controllers to a manager whose cache has CacheOptions.
func Setup(ctx context.Context, mgr manager.Manager, options Options) error {
	clientset, err := kubernetes.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	core := clientset.CoreV1()
	key, err := loadKey(ctx, core.Secrets(mailbox.SystemNamespace))
	if err != nil {
		return err
	}
	summaries, err := reconciling.IndexSummaries(ctx, mgr.GetCache())
	if err != nil {
		return fmt.Errorf("indexing the cache: %w", err)
	}

	uncached, err := client.New(mgr.GetConfig(), client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
	if err != nil {
		return err
	}
	writer, err := wire.NewWriter(mgr.GetConfig(), mgr.GetHTTPClient(), mgr.GetScheme(), mgr.GetRESTMapper())
	if err != nil {
		return err
	}
	clusters, err := directory.New(ctx, mgr)
	if err != nil {
		return err
	}
	depot := content.NewDepot(core, key.Name, clock.RealClock{})
	live, err := inputs.NewLive(ctx, mgr, core, depot, key)
	if err != nil {
		return err
	}
	live.ProfileHosts = options.ProfileFetchHosts
	live.OnFetch(options.Metrics.Fetched)

	c, recorder, board := mgr.GetClient(), mgr.GetEventRecorder(reconciling.EventSource), &cluster.Board{}
	library := revisions.NewLibrary(core, key, clock.RealClock{})
	decoder := &reports.Decoder{}
	office := delivery.NewOffice(c, core, depot, decoder)
	onHub := local.NewDeployer(mgr.GetConfig(), core, office.Progressed.Wake, mgr.GetLogger())
	features := render.Features(options.Kustomize)
	rules := selection.Rules{ManualDependencies: !options.AutoDeployDependencies, Stalled: profile.Stalls(options.RequireProfileIdentity), Memo: selection.NewMemo()}
	profiles, err := reconciling.CacheProfiles(ctx, mgr.GetCache(), rules)
	if err != nil {
		return err
	}
	ofProfiles := &profile.Reconciler{
		Client: c, APIReader: uncached, Wire: writer, Clusters: clusters, Recorder: recorder, Revisions: library, Inputs: live,
		Summaries: summaries, Features: features, Profiles: profiles, RequireIdentity: options.RequireProfileIdentity, Sight: options.Sight,
		AtWorkSince: options.atWorkSince("Report", "ClusterSummary"),
	}
	if err := ofProfiles.SetupWithManager(mgr); err != nil {
		return err
	}
	// Profiles go first: a change that is waiting starts with one, and no summary is rendered before its profile has vouched for it.
	afterProfiles := reconciling.After(mgr, ofProfiles.AwaitOpening)
	for _, controller := range []interface{ SetupWithManager(manager.Manager) error }{
		&cluster.Reconciler{
			Client: c, Clusters: clusters, Summaries: summaries, Board: board, Reports: decoder, SilenceTimeout: options.SilenceTimeout,
			AtWorkSince: options.atWorkSince("Lease"),
		},
		&onboarding.Reconciler{Client: uncached, Summaries: summaries, Clusters: clusters, Board: board, TrustKubeconfigs: options.TrustKubeconfigs, Fence: options.Fence},
		&agentless.Reconciler{
			Client: uncached, Hub: clientset, Clusters: clusters, Board: board, Inputs: live, Recorder: recorder,
			Charts: options.Charts, TrustKubeconfigs: options.TrustKubeconfigs, Version: options.Version, Fence: options.Fence,
		},
		&agents.Reconciler{Cache: c, APIReader: uncached, Clusters: clusters, Office: office, Board: board, Inputs: live},
		&fairness.Reconciler{Client: c},
		&set.Reconciler{Client: c, Clusters: clusters, Profiles: profiles},
		&promotion.Reconciler{Client: uncached, Clusters: clusters, Recorder: recorder},
		&local.Orphans{Cache: c, Deployer: onHub},
		&summary.Reconciler{
			Client: c, APIReader: uncached, Wire: writer, Clusters: clusters, Recorder: recorder, Office: office, Revisions: library, Inputs: live,
			Summaries: summaries, Features: features, Key: key, Profiles: profiles, Local: onHub,
		},
		&delivery.Reconciler{
			Client: c, APIReader: uncached, Clusters: clusters, Office: office, Revisions: library, Profiles: profiles, Inputs: live, Features: features,
			Summaries: summaries, Sight: options.Sight,
		},
		&configuration.Reconciler{Client: c, Wire: writer, Clusters: clusters, Summaries: summaries, Local: onHub},
	} {
		if err := controller.SetupWithManager(afterProfiles); err != nil {
			return err
		}
	}
	return errors.Join(
		preload(ctx, mgr.GetCache()),
		live.Watch(ctx, mgr.GetCache(), depot, library.Depot),
		mgr.Add(onHub),
		addObservers(mgr, options),
		mgr.Add(&garbage.Collector{Cache: c, Clusters: clusters, Profiles: profiles, Summaries: summaries, Office: office, Revisions: library, Depot: depot, Interval: options.ContentGrace}),
	)
}

// atWorkSince is for one controller, which is at work from when it first asks, and anew after a break in the hub's lead or in its watch of some kinds.
func (o Options) atWorkSince(kinds ...string) func() time.Time {
	started := sync.OnceValue(time.Now)
	return func() time.Time {
		times := []time.Time{started(), o.Sight.Since(kinds...)}
		if o.LeadingSince != nil {
			times = append(times, o.LeadingSince())
		}
		return slices.MaxFunc(times, time.Time.Compare)
	}
}
