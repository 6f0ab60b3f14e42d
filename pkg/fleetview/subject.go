package fleetview

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

// FindRollout returns the ClusterProfile, Profile or ClusterPromotion that NAME or KIND/NAME stands for.
// A bare name is looked for in that order, or only as a Profile if a namespace is given.
func FindRollout(ctx context.Context, c client.Reader, name, namespace, defaultNamespace string) (client.Object, error) {
	kinds := []string{configv1.ClusterProfileKind, configv1.ProfileKind, configv1.ClusterPromotionKind}
	if written, rest, qualified := strings.Cut(name, "/"); qualified {
		kinds = kindsCalled(written, kinds...)
		if name = rest; len(kinds) == 0 || name == "" || strings.Contains(name, "/") {
			return nil, fmt.Errorf("cannot read %q: write NAME, clusterprofile/NAME, profile/NAME or clusterpromotion/NAME", written+"/"+rest)
		}
	} else if namespace != "" {
		kinds = []string{configv1.ProfileKind}
	}

	var forbidden error
	for _, kind := range kinds {
		object, key := client.Object(&configv1.ClusterProfile{}), client.ObjectKey{Name: name}
		switch kind {
		case configv1.ProfileKind:
			object, key.Namespace = &configv1.Profile{}, cmp.Or(namespace, defaultNamespace)
		case configv1.ClusterPromotionKind:
			object = &configv1.ClusterPromotion{}
		}
		switch err := c.Get(ctx, key, object); {
		case err == nil:
			return object, nil
		case apierrors.IsForbidden(err):
			forbidden = cmp.Or(forbidden, err) // A tenant may read its Profiles and nothing else.
		case !apierrors.IsNotFound(err):
			return nil, fmt.Errorf("reading %s %s: %w", kind, name, err)
		}
	}
	if forbidden != nil {
		return nil, forbidden
	}
	known := RolloutKeys(ctx, c, "")
	return nil, fmt.Errorf("there is no %s %q; %s", strings.Join(kinds, " or "), name, suggest(name, known, "kubectl get clusterprofiles,profiles,clusterpromotions -A"))
}

// NameOf names a profile or a promotion for people.
func NameOf(object client.Object) string {
	if _, ok := object.(*configv1.ClusterPromotion); ok {
		return configv1.ClusterPromotionKind + "/" + object.GetName()
	}
	return fleet.ProfileIDOf(object).String()
}

// ProfilesOf returns a profile itself, or those of a promotion's stages that have one.
func ProfilesOf(ctx context.Context, c client.Reader, object client.Object) (profiles []configv1.AnyProfile, err error) {
	promotion, ok := object.(*configv1.ClusterPromotion)
	if !ok {
		return []configv1.AnyProfile{object.(configv1.AnyProfile)}, nil
	}
	for _, stage := range promotion.Status.Stages {
		if stage.ClusterProfile == "" {
			continue
		}
		profile, err := fleet.GetProfile(ctx, c, fleet.ProfileID{Name: stage.ClusterProfile})
		if err != nil {
			return nil, fmt.Errorf("reading the profile of stage %s: %w", stage.Name, err)
		}
		if profile != nil {
			profiles = append(profiles, profile)
		}
	}
	return profiles, nil
}
