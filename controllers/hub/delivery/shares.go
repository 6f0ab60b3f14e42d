package delivery

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/selection"
)

// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get

// WithdrawalID returns the id of the withdrawal that ends a summary.
func WithdrawalID(summary *configv1.ClusterSummary) string { return string(summary.UID) }

// IsAbandoned reports whether someone has asked to end a removal where it stands.
func IsAbandoned(profile configv1.AnyProfile, summary *configv1.ClusterSummary) bool {
	_, byProfile := profile.GetAnnotations()[capstanv1.AbandonRemovalAnnotation]
	return byProfile || metav1.HasAnnotation(summary.ObjectMeta, capstanv1.AbandonRemovalAnnotation)
}

// IsPaused reports whether a summary's share of the Plan is to stay as it is.
func IsPaused(summary *configv1.ClusterSummary) bool {
	return metav1.HasAnnotation(summary.ObjectMeta, configv1.ClusterPausedAnnotation)
}

func isStalled(profile configv1.AnyProfile) bool {
	stalled := meta.FindStatusCondition(profile.GetStatus().Conditions, configv1.StalledCondition)
	return stalled != nil && stalled.Status == metav1.ConditionTrue && stalled.ObservedGeneration == profile.GetGeneration()
}

// sharesOf judges every profile against one reading of the cluster. A withdrawal
// takes two: the profile must not want the cluster, and must have deleted its summary.
func (r *Reconciler) sharesOf(ctx context.Context, cluster *fleet.Cluster, summaries []configv1.ClusterSummary, old *plan.Plan, renders map[plan.Profile]*Render) ([]share, error) {
	profiles, err := fleet.ListProfiles(ctx, r.Client, cluster.ID.Namespace)
	if err != nil {
		return nil, err
	}
	byProfile := map[fleet.ProfileID]*configv1.ClusterSummary{}
	for i := range summaries {
		if id, _, genuine := fleet.PairOf(&summaries[i]); genuine && summaries[i].Spec.ClusterUID == cluster.Object.GetUID() {
			byProfile[id] = &summaries[i]
		}
	}

	var shares []share
	asItWas := *cluster
	asItWas.Labels = old.Labels
	teardown := teardownCheck{reader: r.APIReader, deleting: map[string]bool{}}
	for _, profile := range profiles {
		id := fleet.ProfileIDOf(profile)
		summary := byProfile[id]
		s := share{profile: id.InPlan(), verdict: selection.Judge(profile, cluster), hasSummary: summary != nil}
		s.moved = selection.Judge(profile, &asItWas) != s.verdict
		deleted := summary != nil && summary.DeletionTimestamp != nil
		switch {
		case summary != nil && IsPaused(summary) && old.Withdrawal(s.profile) == nil:
		case s.verdict == selection.Wanted && isStalled(profile):
			for _, chart := range profile.GetSpec().HelmCharts {
				s.reserved = append(s.reserved, plan.ReleaseName{Namespace: chart.ReleaseNamespace, Name: chart.ReleaseName})
			}
		case s.verdict == selection.Wanted && (summary == nil || deleted):
			s.pending = true
		case s.verdict == selection.Wanted:
			s.render = renders[s.profile]
			s.pending = r.isPending(profile, summary, s.render)
		case s.verdict == selection.Unwanted && deleted:
			spec := profile.GetSpec()
			s.withdrawal = &plan.Withdrawal{
				ID: WithdrawalID(summary), Profile: s.profile,
				Leave: spec.StopMatchingBehavior == configv1.LeavePolicies || spec.SyncMode == configv1.SyncModeDryRun || IsAbandoned(profile, summary),
			}
			if published := old.Withdrawal(s.profile); published != nil && published.ID == s.withdrawal.ID {
				s.withdrawal.Leave = s.withdrawal.Leave || published.Leave
			} else if !s.withdrawal.Leave {
				if s.withdrawal.Leave, err = teardown.covers(ctx, id, cluster.ID); err != nil {
					return nil, err
				}
			}
		}
		shares = append(shares, s)
	}
	return shares, nil
}

func (r *Reconciler) isPending(profile configv1.AnyProfile, summary *configv1.ClusterSummary, render *Render) bool {
	current, upToDate := r.Revisions.Current(profile)
	behind := current != summary.Spec.Revision && summary.Spec.ClusterProfileSpec.SyncMode != configv1.SyncModeOneTime
	return !upToDate || behind || render == nil || render.Pending || render.Revision != summary.Spec.Revision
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
