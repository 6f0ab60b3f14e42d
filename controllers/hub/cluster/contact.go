package cluster

import (
	"cmp"
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/untracked"
)

// silenceAfter is how long a cluster may go unheard. One beat could never be kept to, so that gets half a beat more.
func (r *Reconciler) silenceAfter(missedBeats int32) time.Duration {
	beat := r.SilenceTimeout / fleet.DefaultMissedBeats
	return max(beat*time.Duration(min(missedBeats, 10000)), beat*3/2)
}

// leaseEvents notes heartbeats, and lets through only those that may end a silence. One that is on time causes no work.
func (r *Reconciler) leaseEvents() predicate.Funcs {
	isNews := func(before, after *coordinationv1.Lease) bool {
		if after.Spec.RenewTime == nil || after.Spec.RenewTime.Equal(before.Spec.RenewTime) {
			return false
		}
		now := time.Now()
		return now.Sub(r.heartbeats.beat(after.Namespace, now)) >= r.silenceAfter(1)
	}
	return predicate.Funcs{
		CreateFunc: func(e event.CreateEvent) bool {
			if !e.IsInInitialList {
				isNews(&coordinationv1.Lease{}, e.Object.(*coordinationv1.Lease))
			}
			return true
		},
		UpdateFunc: func(e event.UpdateEvent) bool {
			return isNews(e.ObjectOld.(*coordinationv1.Lease), e.ObjectNew.(*coordinationv1.Lease))
		},
	}
}

func (r *Reconciler) contactWith(ctx context.Context, cluster *fleet.Cluster) (contact, error) {
	agent := contact{mailbox: mailbox.Name(cluster.Object), notes: r.Board.read(cluster)}
	lease, report := &coordinationv1.Lease{}, &capstanv1.Report{}
	if err := r.Client.Get(ctx, client.ObjectKey{Namespace: agent.mailbox, Name: mailbox.LeaseName}, lease); err != nil {
		return agent, err
	}
	if err := r.Client.Get(ctx, client.ObjectKey{Namespace: agent.mailbox, Name: mailbox.ReportName}, report, client.UnsafeDisableDeepCopy); err != nil {
		return agent, err
	}
	if err := r.brief(ctx, lease); err != nil {
		return agent, err
	}
	agent.report, agent.reportErr = r.Reports.Decode(report)

	since, patience := r.AtWorkSince(), r.silenceAfter(cluster.MissedBeats)
	switch agent.last = r.heartbeats.last(agent.mailbox); {
	case agent.last.Before(since) && lease.Spec.RenewTime != nil && isHeard(cluster.ReadyReason()):
		// It was connected when the hub stopped or was cut off, and cannot be blamed for the time since.
		agent.last, agent.deadline = cmp.Or(agent.last, lease.Spec.RenewTime.Time), since.Add(patience)
	case !agent.last.IsZero():
		agent.deadline = agent.last.Add(patience)
	case lease.Spec.RenewTime == nil:
	default:
		// It may have come back while the hub was down. Only its own clock can say.
		if agent.last = lease.Spec.RenewTime.Time; agent.last.Before(time.Now()) {
			agent.deadline = agent.last.Add(patience)
		}
	}
	return agent, nil
}

// brief puts into the Lease what the agent learns with each heartbeat: how often to beat, and whether its Reports are still the same objects.
func (r *Reconciler) brief(ctx context.Context, lease *coordinationv1.Lease) error {
	var uids []types.UID
	for _, name := range []string{mailbox.ReportName, mailbox.HoldingsName, mailbox.PredictionsName} {
		report := &capstanv1.Report{}
		if err := r.Client.Get(ctx, client.ObjectKey{Namespace: lease.Namespace, Name: name}, report, client.UnsafeDisableDeepCopy); err != nil {
			return err
		}
		uids = append(uids, report.UID)
	}
	seconds, reports := int32(r.SilenceTimeout.Seconds()), content.DigestOf(uids)[:12]
	if ptr.Deref(lease.Spec.LeaseDurationSeconds, 0) == seconds && lease.Annotations[mailbox.ReportsAnnotation] == reports {
		return nil
	}
	before := lease.DeepCopy()
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, mailbox.ReportsAnnotation, reports)
	lease.Spec.LeaseDurationSeconds, lease.ManagedFields = &seconds, untracked.Fields()
	return r.Client.Patch(ctx, lease, client.MergeFrom(before))
}
