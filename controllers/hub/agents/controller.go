// Package agents tells each agent, through its Plan, where the hub is and how it should itself run, and paces the change.
package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/controllers/hub/cluster"
	"capstan.dev/capstan/controllers/hub/delivery"
	"capstan.dev/capstan/controllers/hub/directory"
	"capstan.dev/capstan/controllers/hub/inputs"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
)

// +kubebuilder:rbac:groups=capstan.dev,resources=agentconfigs,verbs=get;list;watch

// restPerCluster is the pause after a reconcile, so that their share of the hub is the same in a fleet of any size.
const restPerCluster = 500 * time.Microsecond

// Reconciler reconciles the whole fleet at once, since pacing is about all of it.
type Reconciler struct {
	Cache, APIReader client.Reader
	Clusters         *directory.Directory
	Office           *delivery.Office
	Board            *cluster.Board
	Inputs           *inputs.Live

	// reader has read settings, and the pull secrets of resolved.
	reader   *inputs.Reader
	settings install.Settings
	resolved map[string]resolved
	// unread is set if one of those reads failed.
	unread bool

	restUntil time.Time
}

// resolved is an agent as it should be. Clusters that differ in nothing that matters share one.
type resolved struct {
	agent install.Agent
	err   error
}

// SetupWithManager adds the controller.
func (r *Reconciler) SetupWithManager(mgr manager.Manager) error {
	wholeFleet := []delivery.Fleet{{}}
	return reconciling.NewController[delivery.Fleet](mgr, "agents", 1).
		WatchesRawSource(&r.Office.AgentsChanged).
		WatchesRawSource(directory.Source(r.Clusters, func(context.Context, *fleet.Cluster) []delivery.Fleet { return wholeFleet })).
		Watches(&capstanv1.AgentConfig{}, reconciling.Enqueue(func(context.Context, client.Object) []delivery.Fleet { return wholeFleet })).
		Complete(reconciling.Quiet(r))
}

// Reconcile implements reconcile.TypedReconciler.
func (r *Reconciler) Reconcile(ctx context.Context, _ delivery.Fleet) (reconcile.Result, error) {
	if rest := time.Until(r.restUntil); rest > 0 {
		return reconcile.Result{RequeueAfter: rest}, nil
	}
	if err := r.readSettings(ctx); err != nil {
		return reconcile.Result{}, err
	}
	var list capstanv1.AgentConfigList
	if err := r.Cache.List(ctx, &list); err != nil {
		return reconcile.Result{}, err
	}
	configs := map[client.ObjectKey]*capstanv1.AgentConfig{}
	for i := range list.Items {
		configs[client.ObjectKeyFromObject(&list.Items[i])] = &list.Items[i]
	}
	fleetConfig := configs[client.ObjectKey{Namespace: mailbox.SystemNamespace, Name: capstanv1.FleetAgentConfigName}]
	clusters := r.Clusters.List("")
	r.restUntil = time.Now().Add(time.Duration(len(clusters)) * restPerCluster)

	var base plan.Steering
	if at := r.settings.RestoreConfirmedAt; !at.IsZero() {
		base.ConfirmedAt = at.UnixMilli()
	}
	var members []*member
	var errs []error
	boxes, used := map[*member]*delivery.Box{}, map[string]resolved{}
	for _, c := range clusters {
		if c.Agent == nil || c.Deleting() {
			continue
		}
		box, err := r.Office.Open(ctx, c)
		switch {
		case err != nil:
			errs = append(errs, fmt.Errorf("cluster %s: %w", c.ID, err))
		case c.Mode == capstanv1.ModeAgentless:
			box.Steer(base)
		default:
			m := r.memberOf(ctx, c, fleetConfig, configs[client.ObjectKey{Namespace: c.ID.Namespace, Name: c.ID.Name}], used)
			m.offered, m.reported = box.Steering().Agent, box.Agent()
			members, boxes[m] = append(members, m), box
		}
	}
	r.resolved = used

	maxUpdate := defaultMaxUpdate
	if fleetConfig != nil && fleetConfig.Spec.MaxUpdate != nil {
		maxUpdate = *fleetConfig.Spec.MaxUpdate
	}
	pace(members, maxUpdate)
	for _, m := range members {
		steering := base
		steering.Agent, steering.Hub = m.offered, new(m.wanted.Endpoint)
		if m.invalid != nil {
			steering.Hub = boxes[m].Steering().Hub
		}
		boxes[m].Steer(steering)
		if m.reported.ClusterID != "" {
			r.Board.SetUpToDate(m.cluster, m.condition())
		}
	}
	if r.unread {
		errs = append(errs, errors.New("a pull secret could not be read"))
	}
	return reconcile.Result{}, errors.Join(errs...)
}

func (r *Reconciler) readSettings(ctx context.Context) error {
	if r.reader != nil && !r.reader.Stale() && !r.unread {
		return nil
	}
	r.reader.Close()
	r.reader, r.resolved, r.unread = r.Inputs.NewReader(func() { r.Office.AgentsChanged.Wake(delivery.Fleet{}) }), nil, true
	r.reader.Note(render.SourceKey{Kind: render.ConfigMapKind, Namespace: mailbox.SystemNamespace, Name: install.SettingsName})
	var err error
	r.settings, err = install.ReadSettings(ctx, r.APIReader)
	r.unread = err != nil
	return err
}

func (r *Reconciler) memberOf(ctx context.Context, c *fleet.Cluster, fleetConfig, own *capstanv1.AgentConfig, used map[string]resolved) *member {
	m := &member{cluster: c}
	if own != nil {
		m.group = content.DigestOf(own.Spec)
	}
	key := fmt.Sprint(c.ID.Type, " ", c.Endpoint, " ", versionOf(fleetConfig), " ", versionOf(own))
	result, found := used[key]
	if !found {
		if result, found = r.resolved[key]; !found {
			result.agent, result.err = install.NewAgent(ctx, install.AgentSources{Settings: r.settings, Fleet: fleetConfig, Own: own, Secret: r.pullSecret}, c)
		}
		used[key] = result
	}
	m.wanted, m.invalid = result.agent, result.err
	return m
}

func versionOf(config *capstanv1.AgentConfig) string {
	return cmp.Or(config, &capstanv1.AgentConfig{}).ResourceVersion
}

func (r *Reconciler) pullSecret(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
	r.reader.Note(render.SourceKey{Kind: render.SecretKind, Namespace: key.Namespace, Name: key.Name})
	secret := &corev1.Secret{}
	if err := r.APIReader.Get(ctx, key, secret); err != nil {
		err = client.IgnoreNotFound(err)
		r.unread = r.unread || err != nil
		return nil, err
	}
	return secret, nil
}
