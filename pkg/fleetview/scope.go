package fleetview

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

// pageSize bounds one answer, for the API server's sake and for that of a view which keeps only counts.
const pageSize = 500

// Scope is the part of a hub that a view covers.
type Scope struct {
	Hub client.Reader

	// Namespace is empty for all.
	Namespace string

	// Selector may be nil.
	Selector labels.Selector

	// LeftOut, if set, is told of each kind that the user may not list and that the view can do without. It must be safe for concurrent use.
	LeftOut func(kind string)
}

// EachPage lists a kind a page at a time.
func EachPage[L any, P interface {
	*L
	client.ObjectList
}](ctx context.Context, c client.Reader, visit func(P), options ...client.ListOption) error {
	for next := ""; ; {
		page := P(new(L))
		if err := c.List(ctx, page, append(slices.Clip(options), client.Limit(pageSize), client.Continue(next))...); err != nil {
			return err
		}
		visit(page)
		if next = page.GetContinue(); next == "" {
			return nil
		}
	}
}

func (s Scope) selected() client.ListOption {
	if s.Selector == nil {
		return client.MatchingLabels{}
	}
	return client.MatchingLabelsSelector{Selector: s.Selector}
}

// without returns nil for a kind that is forbidden, and says that it is left out.
func (s Scope) without(kind string, err error) error {
	switch {
	case err == nil:
		return nil
	case !apierrors.IsForbidden(err):
		return fmt.Errorf("listing %s: %w", kind, err)
	case s.LeftOut != nil:
		s.LeftOut(kind)
	}
	return nil
}

// Clusters returns the clusters in order, each with its agent. A tenant may be able to list one kind only.
func (s Scope) Clusters(ctx context.Context, now time.Time) ([]*fleet.Cluster, error) {
	var registered, provisioned []client.Object
	var registeredErr, provisionedErr error
	agents := map[client.ObjectKey]*capstanv1.ClusterAgent{}

	var reads errgroup.Group
	reads.Go(func() error {
		registeredErr = EachPage(ctx, s.Hub, func(page *libv1.SveltosClusterList) {
			for i := range page.Items {
				registered = append(registered, &page.Items[i])
			}
		}, client.InNamespace(s.Namespace), s.selected())
		return nil
	})
	reads.Go(func() error {
		provisionedErr = EachPage(ctx, s.Hub, func(page *clusterv1.ClusterList) {
			for i := range page.Items {
				provisioned = append(provisioned, &page.Items[i])
			}
		}, client.InNamespace(s.Namespace), s.selected())
		return nil
	})
	reads.Go(func() error {
		return EachPage(ctx, s.Hub, func(page *capstanv1.ClusterAgentList) {
			for i := range page.Items {
				agents[client.ObjectKeyFromObject(&page.Items[i])] = &page.Items[i]
			}
		}, client.InNamespace(s.Namespace))
	})
	agentsErr := reads.Wait()

	switch {
	case registeredErr != nil && provisionedErr != nil:
		return nil, fmt.Errorf("listing clusters: %w", registeredErr)
	case agentsErr != nil:
		return nil, fmt.Errorf("listing ClusterAgents: %w", agentsErr)
	case meta.IsNoMatchError(provisionedErr):
		provisionedErr = nil
	}
	if err := s.without("SveltosClusters", registeredErr); err != nil {
		return nil, err
	}
	if err := s.without("Cluster API's Clusters", provisionedErr); err != nil {
		return nil, err
	}

	var clusters []*fleet.Cluster
	for _, object := range slices.Concat(registered, provisioned) {
		clusters = append(clusters, fleet.NewCluster(object, agents[fleet.IDOf(object).AgentKey()], now))
	}
	slices.SortFunc(clusters, func(a, b *fleet.Cluster) int { return a.ID.Compare(b.ID) })
	return clusters, nil
}

// Profiles returns the ClusterProfiles, unless they are forbidden, and then the Profiles.
func (s Scope) Profiles(ctx context.Context) (profiles []configv1.AnyProfile, _ error) {
	clusterWideErr := EachPage(ctx, s.Hub, func(page *configv1.ClusterProfileList) {
		for i := range page.Items {
			profiles = append(profiles, &page.Items[i])
		}
	}, s.selected())
	err := EachPage(ctx, s.Hub, func(page *configv1.ProfileList) {
		for i := range page.Items {
			profiles = append(profiles, &page.Items[i])
		}
	}, client.InNamespace(s.Namespace), s.selected())
	if err != nil {
		return nil, fmt.Errorf("listing Profiles: %w", err)
	}
	return profiles, s.without("ClusterProfiles", clusterWideErr)
}
