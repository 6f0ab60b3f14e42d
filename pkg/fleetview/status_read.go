package fleetview

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/presence"
)

// Fleet reads what a Status is made from. For the whole fleet that is no summary at all, since the profiles have them rolled up.
func (s Scope) Fleet(ctx context.Context, now time.Time) (Fleet, error) {
	f := Fleet{Namespace: s.Namespace}
	var reads errgroup.Group
	reads.Go(func() (err error) {
		f.Clusters, err = s.Clusters(ctx, now)
		return err
	})
	reads.Go(func() (err error) {
		if s.Namespace == "" {
			f.Profiles, err = s.Profiles(ctx)
		} else {
			f.Profiles, err = s.profilesWithin(ctx)
		}
		return err
	})
	reads.Go(func() error {
		hub, _ := presence.Read(ctx, s.Hub) // A tenant may not read it.
		f.HubSeen = hub.Seen
		return nil
	})
	if err := reads.Wait(); err != nil || s.Namespace != "" {
		return f, err
	}
	err := EachPage(ctx, s.Hub, func(page *configv1.ClusterPromotionList) { f.Promotions = append(f.Promotions, page.Items...) })
	return f, s.without("ClusterPromotions", err)
}

// profilesWithin returns the profiles that reach the namespace. A ClusterProfile's status is about the whole
// fleet, and a tenant cannot read it, so it is made from the namespace's summaries unless it says that all is well.
func (s Scope) profilesWithin(ctx context.Context) ([]configv1.AnyProfile, error) {
	s.LeftOut = nil
	all, err := s.Profiles(ctx)
	if err != nil {
		return nil, err
	}
	var profiles []configv1.AnyProfile
	var calm []string
	originals := map[string]configv1.AnyProfile{}
	for _, profile := range all {
		reaches := slices.ContainsFunc(profile.GetStatus().MatchingClusters, func(cluster corev1.ObjectReference) bool { return cluster.Namespace == s.Namespace })
		switch {
		case profile.GetNamespace() != "":
			profiles = append(profiles, profile)
		case reaches && profileRow(profile).Status == configv1.ProvisionedReason:
			profiles, calm = append(profiles, profile), append(calm, fleet.LabelValue(profile.GetName()))
		default:
			originals[profile.GetName()] = profile
		}
	}

	shares := map[string]*share{}
	err = EachPage(ctx, s.Hub, func(page *configv1.ClusterSummaryList) {
		for i := range page.Items {
			name := page.Items[i].Spec.Profile.Name
			if shares[name] == nil {
				shares[name] = newShare(name, originals[name])
			}
			shares[name].add(&page.Items[i])
		}
	}, client.InNamespace(s.Namespace), ofClusterProfilesBut(calm))
	if err != nil {
		return nil, fmt.Errorf("listing ClusterSummaries: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(shares)) {
		profiles = append(profiles, shares[name].finish())
	}
	return profiles, nil
}

func ofClusterProfilesBut(values []string) client.ListOption {
	selector := labels.NewSelector()
	if exists, err := labels.NewRequirement(configv1.ClusterProfileNameLabel, selection.Exists, nil); err == nil {
		selector = selector.Add(*exists)
	}
	// Without values there is no such requirement, and none is needed.
	if others, err := labels.NewRequirement(configv1.ClusterProfileNameLabel, selection.NotIn, values); err == nil {
		selector = selector.Add(*others)
	}
	return client.MatchingLabelsSelector{Selector: selector}
}
