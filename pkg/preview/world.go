package preview

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/clusterset"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/render"
	"capstan.dev/capstan/pkg/selection"
	"capstan.dev/capstan/pkg/validation"
)

var (
	clusterProfileKind = configv1.GroupVersion.WithKind(configv1.ClusterProfileKind)
	profileKind        = configv1.GroupVersion.WithKind(configv1.ProfileKind)
	promotionKind      = configv1.GroupVersion.WithKind(configv1.ClusterPromotionKind)
	summaryKind        = configv1.GroupVersion.WithKind("ClusterSummary")
	sveltosClusterKind = libv1.GroupVersion.WithKind(libv1.SveltosClusterKind)
	clusterSetKind     = libv1.GroupVersion.WithKind("ClusterSet")
	setKind            = libv1.GroupVersion.WithKind("Set")
	clusterAPIKind     = clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind)
	agentKind          = capstanv1.GroupVersion.WithKind("ClusterAgent")

	secretKind = schema.GroupKind{Kind: render.SecretKind}

	// listedKinds decide which cluster gets which profile.
	listedKinds = []schema.GroupVersionKind{clusterProfileKind, profileKind, promotionKind, sveltosClusterKind, clusterAPIKind, clusterSetKind, setKind}
)

// listedKind returns the version in which a kind is listed, or nil if it is not.
func listedKind(kind schema.GroupKind) *schema.GroupVersionKind {
	for _, listed := range listedKinds {
		if listed.GroupKind() == kind {
			return &listed
		}
	}
	return nil
}

func isCluster(kind schema.GroupKind) bool {
	return kind == sveltosClusterKind.GroupKind() || kind == clusterAPIKind.GroupKind()
}

func keyOfProfile(id fleet.ProfileID) Key {
	return Key{GroupKind: schema.GroupKind{Group: configv1.GroupVersion.Group, Kind: id.Kind()}, Namespace: id.Namespace, Name: id.Name}
}

func keyOfCluster(id fleet.ClusterID) Key {
	reference := id.Reference()
	return Key{GroupKind: reference.GroupVersionKind().GroupKind(), Namespace: id.Namespace, Name: id.Name}
}

// world is a fleet as it is, or as it would be.
type world struct {
	store
	profiles map[fleet.ProfileID]*worldProfile
	clusters map[fleet.ClusterID]*fleet.Cluster
	catalog  *selection.Catalog
}

type worldProfile struct {
	configv1.AnyProfile
	judge func(*fleet.Cluster, *configv1.ClusterSummary) selection.Verdict

	// stalled is why the profile changes nothing, if that is so.
	stalled *validation.Problem
	// matched holds the clusters in its status.
	matched sets.Set[Key]
}

func newWorld(ctx context.Context, s store, rules selection.Rules) (*world, error) {
	w := &world{store: s, profiles: map[fleet.ProfileID]*worldProfile{}, clusters: map[fleet.ClusterID]*fleet.Cluster{}}
	clusters, err := s.clusters(ctx)
	if err != nil {
		return nil, err
	}
	for _, cluster := range clusters {
		w.clusters[cluster.ID] = cluster
	}
	clusterSets, err := decodeBoth[libv1.AnySet, libv1.ClusterSet, libv1.Set](ctx, s, clusterSetKind, setKind)
	if err != nil {
		return nil, err
	}
	for _, set := range clusterSets {
		if picks, err := clusterset.Evaluate(set, clusters); err == nil {
			*set.GetStatus() = libv1.SetStatus{ObservedGeneration: set.GetGeneration(), SelectedClusterRefs: clusterset.References(picks.Selected)}
		}
	}
	profiles, err := decodeBoth[configv1.AnyProfile, configv1.ClusterProfile, configv1.Profile](ctx, s, clusterProfileKind, profileKind)
	if err != nil {
		return nil, err
	}

	rules.Stalled = func(profile configv1.AnyProfile) bool { return validation.Check(profile) != nil }
	w.catalog = selection.NewCatalog(profiles, clusterSets, rules)
	for _, profile := range profiles {
		p := &worldProfile{AnyProfile: profile, judge: w.catalog.Judging(profile), stalled: validation.Check(profile), matched: sets.New[Key]()}
		for _, ref := range profile.GetStatus().MatchingClusters {
			p.matched.Insert(Key{GroupKind: ref.GroupVersionKind().GroupKind(), Namespace: ref.Namespace, Name: ref.Name})
		}
		w.profiles[fleet.ProfileIDOf(profile)] = p
	}
	return w, nil
}

// decodeBoth returns the objects of two kinds that share an interface.
func decodeBoth[Any, A, B any](ctx context.Context, s store, a, b schema.GroupVersionKind) (all []Any, _ error) {
	first, firstErr := decodeAll[A](ctx, s, a)
	second, secondErr := decodeAll[B](ctx, s, b)
	for _, object := range first {
		all = append(all, any(object).(Any))
	}
	for _, object := range second {
		all = append(all, any(object).(Any))
	}
	return all, cmp.Or(firstErr, secondErr)
}

func (s store) clusters(ctx context.Context) ([]*fleet.Cluster, error) {
	objects, err := decodeBoth[client.Object, libv1.SveltosCluster, clusterv1.Cluster](ctx, s, sveltosClusterKind, clusterAPIKind)
	if err != nil {
		return nil, err
	}
	agents, err := decodeAll[capstanv1.ClusterAgent](ctx, s, agentKind)
	if err != nil {
		return nil, err
	}
	agentAt := map[client.ObjectKey]*capstanv1.ClusterAgent{}
	for _, agent := range agents {
		agentAt[client.ObjectKeyFromObject(agent)] = agent
	}
	var clusters []*fleet.Cluster
	for _, object := range objects {
		cluster := fleet.NewCluster(object, agentAt[fleet.IDOf(object).AgentKey()], time.Now())
		// Offline no agent has connected, and sets would pick nothing.
		cluster.Ready = cluster.Ready || s.hub == nil
		clusters = append(clusters, cluster)
	}
	return slices.DeleteFunc(clusters, (*fleet.Cluster).Deleting), nil
}

// has reports whether a cluster has a profile, either of which may not exist. A profile that cannot decide stays where it is.
func (w *world) has(profile fleet.ProfileID, cluster fleet.ClusterID) bool {
	p, c := w.profiles[profile], w.clusters[cluster]
	if p == nil || c == nil {
		return false
	}
	verdict := p.judge(c, nil)
	return verdict == selection.Wanted || verdict == selection.Undecided && p.matched.Has(keyOfCluster(cluster))
}

// problem says why a profile would deploy nothing, or is "".
func (w *world) problem(id fleet.ProfileID) string {
	p := w.profiles[id]
	if p == nil {
		return ""
	}
	if p.stalled != nil {
		return p.stalled.Message
	}
	if err := cmp.Or(w.catalog.CheckPrerequisites(p.AnyProfile), w.catalog.CheckSets(p.AnyProfile)); err != nil {
		return err.Error()
	}
	return ""
}

// unlisted names the kinds of which the user may not see all.
func (w *world) unlisted(ctx context.Context) (kinds []string) {
	for _, kind := range listedKinds {
		if kind == promotionKind {
			continue
		}
		if listed, err := w.list(ctx, kind); err == nil && listed.refusal != nil {
			kinds = append(kinds, kind.Kind)
		}
	}
	return kinds
}

func (p *worldProfile) isDryRun() bool { return p.GetSpec().SyncMode == configv1.SyncModeDryRun }

func (p *worldProfile) hasNeverRun() bool { return p.stalled != nil && p.GetStatus().Revision == "" }

// kubernetesVersion is "" for a cluster that has not told its own.
func kubernetesVersion(cluster *fleet.Cluster) string {
	if cluster.Agent != nil && fleet.VersionLabel(cluster.Agent.Status.KubernetesVersion) != "" {
		return cluster.Agent.Status.KubernetesVersion
	}
	return fleet.VersionLabel(cluster.Labels[capstanv1.KubernetesVersionLabel])
}
