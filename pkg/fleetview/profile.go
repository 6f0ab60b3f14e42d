package fleetview

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

// ProfileName is a profile as a user has named it. Its zero value stands for any.
type ProfileName struct {
	// Kind is empty if it was not given.
	Kind, Name string
}

// ParseProfileName reads NAME or KIND/NAME.
func ParseProfileName(argument string) (ProfileName, error) {
	written, name, qualified := strings.Cut(argument, "/")
	if !qualified {
		return ProfileName{Name: argument}, nil
	}
	kinds := kindsCalled(written, configv1.ClusterProfileKind, configv1.ProfileKind)
	if len(kinds) == 0 || name == "" || strings.Contains(name, "/") {
		return ProfileName{}, fmt.Errorf("cannot read %q; give NAME, ClusterProfile/NAME or Profile/NAME", argument)
	}
	return ProfileName{Kind: kinds[0], Name: name}, nil
}

// kindsCalled allows for how kubectl prints a kind, with its group, and for a plural.
func kindsCalled(written string, kinds ...string) []string {
	kind, _, _ := strings.Cut(strings.ToLower(written), ".")
	return slices.DeleteFunc(kinds, func(known string) bool { return !strings.EqualFold(known, strings.TrimSuffix(kind, "s")) })
}

// Matches reports whether a profile could be the one that is meant.
func (n ProfileName) Matches(profile configv1.ProfileReference) bool {
	return cmp.Or(n.Kind, profile.Kind) == profile.Kind && cmp.Or(n.Name, profile.Name) == profile.Name
}

// FindProfile returns the first profile of a name in the given namespaces, where "" stands for the ClusterProfiles.
func FindProfile(ctx context.Context, c client.Reader, name ProfileName, namespaces ...string) (configv1.AnyProfile, error) {
	var forbidden error
	var hidden string
	var searched []string
	for _, namespace := range namespaces {
		id := fleet.ProfileID{Namespace: namespace, Name: name.Name}
		if cmp.Or(name.Kind, id.Kind()) != id.Kind() {
			continue
		}
		switch profile, err := fleet.GetProfile(ctx, c, id); {
		case profile != nil:
			return profile, nil
		case err == nil:
			searched = append(searched, namespace)
		case apierrors.IsForbidden(err):
			// A tenant may read its Profiles and no ClusterProfile.
			forbidden, hidden = fmt.Errorf("reading %s: %w", id, err), id.Kind()+"s"
		default:
			return nil, fmt.Errorf("reading %s: %w", id, err)
		}
	}
	if len(searched) == 0 {
		return nil, forbidden
	}

	var promotion configv1.ClusterPromotion
	if c.Get(ctx, client.ObjectKey{Name: name.Name}, &promotion) == nil {
		var stages []string
		for _, stage := range promotion.Status.Stages {
			stages = append(stages, cmp.Or(stage.ClusterProfile, "none yet for stage "+stage.Name))
		}
		return nil, fmt.Errorf("%q is a ClusterPromotion; give the profile of one of its stages: %s", name.Name, strings.Join(stages, ", "))
	}
	known := slices.Concat(ProfileKeys(ctx, c, ""), ProfileKeys(ctx, c, slices.Max(searched)))
	return nil, fmt.Errorf("there is no %s %q; %s%s", cmp.Or(name.Kind, "profile"), name.Name, suggest(name.Name, known, "capstanctl get profiles -A"), notSearched(hidden))
}

func notSearched(kind string) string {
	if kind == "" {
		return ""
	}
	return "\nYou may not read " + kind + ", so they were not searched."
}
