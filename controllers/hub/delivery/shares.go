package delivery

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/rollout"
	"capstan.dev/capstan/pkg/selection"
)

// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get

// WithdrawalID returns the id of the withdrawal that ends a summary.
func WithdrawalID(summary *configv1.ClusterSummary) string { return string(summary.UID) }

// Prerequisites returns the profiles that a spec depends on, which are of its own profile's kind.
func Prerequisites(profile plan.Profile, spec *configv1.ProfileSpec) (prerequisites []plan.Profile) {
	for _, name := range spec.DependsOn {
		prerequisites = append(prerequisites, plan.Profile{Kind: profile.Kind, Name: name})
	}
	return prerequisites
}

// sharesOf judges every profile against one reading of the cluster. A withdrawal
// takes two: the profile must not want the cluster, and must have deleted its summary.
func (r *Reconciler) sharesOf(ctx context.Context, cluster *fleet.Cluster, summaries []*configv1.ClusterSummary, old *plan.Plan, renders map[plan.Profile]*Render) ([]share, error) {
	catalog := r.Profiles.Catalog(cluster.ID.Namespace)
	byProfile := make(map[fleet.ProfileID]*configv1.ClusterSummary, len(summaries))
	for _, summary := range summaries {
		if id, _, genuine := fleet.PairOf(summary); genuine && summary.Spec.ClusterUID == cluster.Object.GetUID() {
			byProfile[id] = summary
		}
	}

	shares := make([]share, 0, len(catalog.Profiles()))
	teardown := teardownCheck{reader: r.APIReader, deleting: map[string]bool{}}
	for _, profile := range catalog.Profiles() {
		id, judge := fleet.ProfileIDOf(profile), catalog.Judging(profile)
		summary := byProfile[id]
		s := share{profile: id.InPlan(), verdict: judge(cluster, summary), hasSummary: summary != nil}
		s.selects = func(labels map[string]string) bool {
			relabelled := *cluster
			relabelled.Labels = labels
			return judge(&relabelled, nil) != selection.Unwanted
		}
		if published := old.Withdrawal(s.profile); s.verdict == selection.Held && published != nil && published.ID == WithdrawalID(summary) {
			s.verdict = selection.Unwanted // It is too late to hold it.
		}
		s.identity, _ = fleet.IdentityOf(profile) // A bad one stalls the profile.
		s.dryRun = profile.GetSpec().SyncMode == configv1.SyncModeDryRun
		s.protected = profile.GetSpec().Removal.Protected
		deleted := summary != nil && summary.DeletionTimestamp != nil
		s.paused = selection.IsSuspended(profile, summary) && (!deleted || !selection.IsAbandoned(profile, summary))
		switch {
		case s.paused && old.Withdrawal(s.profile) == nil:
		case s.verdict == selection.Wanted && reconciling.IsStalled(profile):
			if !s.dryRun {
				s.reserved = releasesOf(profile.GetSpec())
			}
		case s.verdict == selection.Wanted:
			if summary != nil && !deleted {
				s.render = renders[s.profile]
			}
			if s.pending, s.waiting = r.delayOf(profile, summary, s.render); s.waiting && !s.dryRun {
				s.upcomingRevision = r.Revisions.Running(profile)
			} else if s.render != nil && s.render.Withheld {
				s.upcomingRevision = s.render.Revision
			}
		case s.verdict == selection.Unwanted && deleted:
			s.withdrawal = withdrawalOf(profile, summary, old)
			if published := old.Withdrawal(s.profile); !s.withdrawal.Leave && (published == nil || published.ID != s.withdrawal.ID) {
				var err error
				if s.withdrawal.Leave, err = teardown.covers(ctx, id, cluster.ID); err != nil {
					return nil, err
				}
			}
		case summary != nil && renders[s.profile] != nil && renders[s.profile].Leaving:
			s.render = renders[s.profile]
		}
		shares = append(shares, s)
	}
	return shares, nil
}

func releasesOf(spec *configv1.ProfileSpec) (releases []plan.ReleaseName) {
	for _, chart := range spec.HelmCharts {
		releases = append(releases, plan.ReleaseName{Namespace: chart.ReleaseNamespace, Name: chart.ReleaseName})
	}
	return releases
}

// withdrawalOf takes the order of removal from what was deployed, and the checks
// from the profile as it is now, so that one that can never pass can be mended.
func withdrawalOf(profile configv1.AnyProfile, summary *configv1.ClusterSummary, old *plan.Plan) *plan.Withdrawal {
	spec, id := profile.GetSpec(), fleet.ProfileIDOf(profile).InPlan()
	withdrawal := &plan.Withdrawal{
		ID: WithdrawalID(summary), Profile: id, DependsOn: Prerequisites(id, spec),
		Leave:  spec.StopMatchingBehavior == configv1.LeavePolicies || spec.SyncMode == configv1.SyncModeDryRun || selection.IsAbandoned(profile, summary),
		Checks: plan.Checks{PreDelete: spec.PreDeleteChecks, PostDelete: spec.PostDeleteChecks},
	}
	if entry := old.Entry(id); entry != nil && len(entry.DependsOn) > 0 {
		withdrawal.DependsOn = entry.DependsOn
	}
	if published := old.Withdrawal(id); published != nil && published.ID == withdrawal.ID {
		withdrawal.Leave, withdrawal.DependsOn = withdrawal.Leave || published.Leave, published.DependsOn
	}
	return withdrawal
}

// delayOf says why the render, which may be nil, is not of the profile's latest revision:
// a newer one is on its way, or the profile is holding that back from this cluster.
func (r *Reconciler) delayOf(profile configv1.AnyProfile, summary *configv1.ClusterSummary, render *Render) (pending, waiting bool) {
	_, upToDate := r.Revisions.Current(profile)
	assigned := summary != nil && summary.DeletionTimestamp == nil && summary.Spec.Revision != ""
	behind := !assigned || summary.Spec.Revision != r.Revisions.Running(profile) && summary.Spec.ClusterProfileSpec.SyncMode != configv1.SyncModeOneTime
	rendering := assigned && r.Revisions.Vouches(profile, summary) && (render == nil || render.Pending ||
		render.Revision != summary.Spec.Revision || render.ClusterContent != summary.Spec.ClusterContent || render.Leaving != summary.Spec.Leaving)

	waiting = behind && rollout.HoldsBack(profile)
	return !upToDate && !rollout.IsPaused(profile) || behind && !waiting || rendering, waiting
}

// teardownCheck tells when profiles are being deleted because the hub is being
// taken apart: with their CRD, or with their cluster's namespace. That orders no uninstall.
type teardownCheck struct {
	reader   client.Reader
	deleting map[string]bool
}

func (t teardownCheck) covers(ctx context.Context, profile fleet.ProfileID, cluster fleet.ClusterID) (bool, error) {
	crd := strings.ToLower(profile.Kind()) + "s." + configv1.GroupVersion.Group
	for name, kind := range map[string]schema.GroupVersionKind{
		crd:               apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"),
		cluster.Namespace: corev1.SchemeGroupVersion.WithKind("Namespace"),
	} {
		if _, known := t.deleting[name]; !known {
			object := &metav1.PartialObjectMetadata{}
			object.SetGroupVersionKind(kind)
			if err := t.reader.Get(ctx, client.ObjectKey{Name: name}, object); err != nil {
				return false, fmt.Errorf("checking that %s %s is not being deleted: %w", kind.Kind, name, err)
			}
			t.deleting[name] = object.DeletionTimestamp != nil
		}
		if t.deleting[name] {
			return true, nil
		}
	}
	return false, nil
}
