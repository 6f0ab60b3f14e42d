// Package onboarding installs the agent in Cluster API clusters.
package onboarding

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/cluster"
	"capstan.dev/capstan/controllers/hub/directory"
	"capstan.dev/capstan/controllers/hub/inputs"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/pkg/kubeconfig"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/redact"
	"capstan.dev/capstan/pkg/render"
)

// +kubebuilder:rbac:groups="",resources=serviceaccounts/token,verbs=create

const (
	// An unreachable cluster holds a worker for this long, so there are many.
	requestTimeout = 5 * time.Second
	workers        = 32

	// silentRetry paces the attempts on a cluster that had an agent, and is most likely just switched off.
	silentRetry = time.Minute
)

// Reconciler installs an agent wherever one is needed and none is heard.
type Reconciler struct {
	// Client must not read from the cache.
	Client    client.Client
	Clusters  *directory.Directory
	Summaries *reconciling.Summaries
	Board     *cluster.Board

	// TrustKubeconfigs allows those that run programs or read files.
	TrustKubeconfigs bool

	// Fence, if set, keeps a hub that is no longer the leader from installing agents.
	Fence transport.WrapperFunc

	hub *rest.Config
	// installed holds, by cluster, the digest of what was last installed and why.
	installed sync.Map
}

// SetupWithManager adds the controller.
func (r *Reconciler) SetupWithManager(mgr manager.Manager) error {
	r.hub = mgr.GetConfig()
	unheard := func() (ids []fleet.ClusterID) {
		for _, c := range r.Clusters.List("") {
			if needsAgent(c) {
				ids = append(ids, c.ID)
			}
		}
		return ids
	}
	return reconciling.NewController[fleet.ClusterID](mgr, "onboarding", workers).
		WatchesRawSource(directory.Source(r.Clusters, directory.Itself)).
		Watches(inputs.Metadata(render.SecretKind), reconciling.Enqueue(func(_ context.Context, secret client.Object) []fleet.ClusterID {
			if name, found := strings.CutSuffix(secret.GetName(), "-kubeconfig"); found {
				return []fleet.ClusterID{{Type: configv1.ClusterTypeCapi, Namespace: secret.GetNamespace(), Name: name}}
			}
			return nil
		})).
		Watches(inputs.Metadata(render.ConfigMapKind), reconciling.Enqueue(func(_ context.Context, settings client.Object) []fleet.ClusterID {
			if settings.GetNamespace() != mailbox.SystemNamespace || settings.GetName() != install.SettingsName {
				return nil
			}
			return unheard()
		})).
		Watches(&configv1.ClusterSummary{}, reconciling.Enqueue(directory.ClusterAPIOfSummary), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&capstanv1.AgentConfig{}, reconciling.Enqueue(func(context.Context, client.Object) []fleet.ClusterID { return unheard() })).
		Complete(reconciling.Quiet(r))
}

// needsAgent is true of a silent cluster too: its agent may have been deleted, or have missed a change of the hub's CA.
func needsAgent(c *fleet.Cluster) bool {
	if c == nil || c.ID.Type != configv1.ClusterTypeCapi || c.Deleting() || c.Frozen() || c.Uninitialized {
		return false
	}
	reason := c.ReadyReason()
	return reason == capstanv1.NeverConnectedReason || reason == capstanv1.JoinFailedReason || reason == capstanv1.SilentReason
}

// Reconcile implements reconcile.TypedReconciler.
func (r *Reconciler) Reconcile(ctx context.Context, id fleet.ClusterID) (reconcile.Result, error) {
	c := r.Clusters.Get(id)
	if !needsAgent(c) {
		if r.installed.Delete(id); c != nil && c.Ready && id.Type == configv1.ClusterTypeCapi {
			r.Board.SetJoinFailure(c, nil)
		}
		return reconcile.Result{}, nil
	}

	// A cluster that no profile selects any more is left alone, like one that none ever did.
	if len(r.Summaries.OfCluster(id)) == 0 {
		return reconcile.Result{}, nil
	}

	err := redact.LocalPorts(r.install(ctx, c))
	if ctx.Err() == nil {
		r.Board.SetJoinFailure(c, err)
	}
	if err != nil && c.ReadyReason() == capstanv1.SilentReason {
		return reconcile.Result{RequeueAfter: silentRetry}, nil
	}
	return reconcile.Result{}, err
}

func (r *Reconciler) install(ctx context.Context, c *fleet.Cluster) error {
	sources, err := install.ReadAgentSources(ctx, r.Client, c.ID)
	if err != nil {
		return err
	}
	agent, err := install.NewAgent(ctx, sources, c)
	if err != nil {
		return err
	}
	name, silent := mailbox.Name(c.Object), c.ReadyReason() == capstanv1.SilentReason
	digest := content.DigestOf([]string{name, agent.Workload.Hash, agent.Endpoint.Digest(), fmt.Sprint(silent)})
	if installed, _ := r.installed.Load(c.ID); installed == digest {
		return nil
	}

	// The Secret is read for each attempt and no client is kept, since the token in it may last only minutes.
	access, err := kubeconfig.Of(c.Object).Read(ctx, r.Client, r.TrustKubeconfigs)
	if err != nil {
		return err
	}
	access.REST.Timeout = requestTimeout
	access.REST.Wrap(r.Fence)
	spoke, err := client.New(access.REST, client.Options{Scheme: r.Client.Scheme()})
	var token string
	if err == nil {
		token, err = presentToken(ctx, spoke, name, silent)
	}
	if err != nil {
		return fmt.Errorf("installing the agent through Secret %s: %w", client.ObjectKeyFromObject(access.Secret), err)
	}

	if token, err = r.workingToken(ctx, c, token); err == nil {
		err = agent.Install(ctx, spoke, name, token)
	}
	if err != nil {
		return fmt.Errorf("installing the agent: %w", err)
	}
	r.installed.Store(c.ID, digest)
	log.FromContext(ctx).Info("Agent installed")
	return nil
}
