package fleet

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

// ProfileID names a Profile or, without a namespace, a ClusterProfile.
type ProfileID struct {
	Namespace string
	Name      string
}

// ProfileIDOf returns a profile's ID.
func ProfileIDOf(profile client.Object) ProfileID {
	return ProfileID{Namespace: profile.GetNamespace(), Name: profile.GetName()}
}

// Kind returns ClusterProfile or Profile.
func (id ProfileID) Kind() string {
	if id.Namespace == "" {
		return configv1.ClusterProfileKind
	}
	return configv1.ProfileKind
}

// InPlan returns the name by which a cluster's Plan knows the profile.
func (id ProfileID) InPlan() plan.Profile { return plan.Profile{Kind: id.Kind(), Name: id.Name} }

// ProfileInPlan undoes InPlan. A Profile reaches only the clusters of its own namespace.
func ProfileInPlan(profile plan.Profile, clusterNamespace string) ProfileID {
	if profile.Kind == configv1.ProfileKind {
		return ProfileID{Namespace: clusterNamespace, Name: profile.Name}
	}
	return ProfileID{Name: profile.Name}
}

func (id ProfileID) String() string {
	return id.Kind() + "/" + strings.TrimPrefix(id.Namespace+"/"+id.Name, "/")
}

// SummaryLabels returns the label that the profile's summaries have. It does not say in which namespace a Profile is.
func (id ProfileID) SummaryLabels() client.MatchingLabels {
	if id.Namespace == "" {
		return client.MatchingLabels{configv1.ClusterProfileNameLabel: LabelValue(id.Name)}
	}
	return client.MatchingLabels{configv1.ProfileNameLabel: LabelValue(id.Name)}
}

// Prerequisites returns the profiles that one of this profile's specs depends on, which are of its own kind and namespace.
func (id ProfileID) Prerequisites(spec *configv1.ProfileSpec) (ids []ProfileID) {
	for _, name := range spec.DependsOn {
		ids = append(ids, ProfileID{Namespace: id.Namespace, Name: name})
	}
	return ids
}

// GetProfile returns a profile, or nil if there is none.
func GetProfile(ctx context.Context, reader client.Reader, id ProfileID) (configv1.AnyProfile, error) {
	var profile configv1.AnyProfile = &configv1.Profile{}
	if id.Namespace == "" {
		profile = &configv1.ClusterProfile{}
	}
	if err := reader.Get(ctx, client.ObjectKey(id), profile); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return profile, nil
}

// ListProfiles returns the profiles that can reach the clusters of a namespace,
// or all profiles if it is empty.
func ListProfiles(ctx context.Context, reader client.Reader, namespace string) ([]configv1.AnyProfile, error) {
	var clusterWide configv1.ClusterProfileList
	if err := reader.List(ctx, &clusterWide); err != nil {
		return nil, err
	}
	var namespaced configv1.ProfileList
	if err := reader.List(ctx, &namespaced, client.InNamespace(namespace)); err != nil {
		return nil, err
	}
	var profiles []configv1.AnyProfile
	for i := range clusterWide.Items {
		profiles = append(profiles, &clusterWide.Items[i])
	}
	for i := range namespaced.Items {
		profiles = append(profiles, &namespaced.Items[i])
	}
	return profiles, nil
}

func hasTypeWord(name string) bool {
	for word := range strings.SplitSeq(name, "-") {
		if word == "sveltos" || word == "capi" {
			return true
		}
	}
	return false
}

// SummaryKey returns where the summary of a profile and a cluster is. The name is
// Sveltos's, unless that is too long or another pair could have it too.
func SummaryKey(profile ProfileID, cluster ClusterID) client.ObjectKey {
	name := profile.Name + "-" + strings.ToLower(string(cluster.Type)) + "-" + cluster.Name
	ambiguous := hasTypeWord(profile.Name) || strings.HasPrefix(name, "p--")
	if profile.Namespace != "" {
		name = "p--" + name
	}
	if ambiguous || len(name) > validation.DNS1123SubdomainMaxLength {
		name = Unique(name, validation.DNS1123SubdomainMaxLength, profile.Kind(), profile.Name, string(cluster.Type), cluster.Name)
	}
	return client.ObjectKey{Namespace: cluster.Namespace, Name: name}
}

// PairOf returns the profile and the cluster that a summary says it is for, and
// whether its own name bears that out.
func PairOf(summary *configv1.ClusterSummary) (profile ProfileID, cluster ClusterID, genuine bool) {
	profile = ProfileInPlan(plan.Profile{Kind: summary.Spec.Profile.Kind, Name: summary.Spec.Profile.Name}, summary.Namespace)
	cluster = ClusterID{Type: summary.Spec.ClusterType, Namespace: summary.Spec.ClusterNamespace, Name: summary.Spec.ClusterName}
	return profile, cluster, SummaryKey(profile, cluster) == client.ObjectKeyFromObject(summary)
}
