package summary

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/delivery"
	"capstan.dev/capstan/controllers/hub/local"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/selection"
)

// pair is a summary, with the profile and the cluster that back it. All three share memory with the cache.
type pair struct {
	summary *configv1.ClusterSummary
	profile configv1.AnyProfile
	cluster *fleet.Cluster

	// box leads to the cluster, and share to the hub itself. They are set by open.
	box   *delivery.Box
	share *local.Share
}

func (r *Reconciler) open(ctx context.Context, p *pair) (err error) {
	if p.box, err = r.Office.Open(ctx, p.cluster); err == nil {
		p.share, err = r.Local.Open(ctx, p.profileID(), p.cluster.ID)
	}
	return err
}

func (p pair) profileID() fleet.ProfileID { return fleet.ProfileIDOf(p.profile) }

func (p pair) inPlan() plan.Profile { return p.profileID().InPlan() }

// suspension says why the summary's share of the Plan is not being changed, if that is so.
func (p pair) suspension() string {
	switch {
	case p.cluster.Problem != nil:
		return "the cluster is frozen: " + p.cluster.Problem.Message
	case p.cluster.Paused != "":
		return "the cluster is paused: " + p.cluster.Paused
	case metav1.HasAnnotation(p.summary.ObjectMeta, configv1.ClusterPausedAnnotation):
		return "the summary has the annotation " + configv1.ClusterPausedAnnotation
	case selection.IsSuspended(p.profile, nil):
		return "the profile has the annotation " + configv1.ClusterPausedAnnotation
	default:
		return ""
	}
}
