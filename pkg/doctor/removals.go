package doctor

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/fleetview"
)

// removals is all that is on its way out, or may be.
type removals struct {
	profiles []configv1.AnyProfile
	// summaries has those of the profiles that are being withdrawn from anywhere.
	summaries []configv1.ClusterSummary
	mailboxes []corev1.Namespace
}

func (e *examination) checkRemovals(ctx context.Context) (Check, error) {
	profiles, err := fleet.ListProfiles(ctx, e.client, "")
	if err != nil {
		return Check{}, err
	}
	var mailboxes corev1.NamespaceList
	if err := e.client.List(ctx, &mailboxes, client.HasLabels{capstanv1.MailboxLabel}); err != nil {
		return Check{}, err
	}
	found := removals{profiles: profiles, mailboxes: mailboxes.Items}
	for _, profile := range profiles {
		if profile.GetDeletionTimestamp() == nil && profile.GetStatus().Clusters.Removing == 0 {
			continue
		}
		var summaries configv1.ClusterSummaryList
		if err := e.client.List(ctx, &summaries, client.InNamespace(profile.GetNamespace()), fleet.ProfileIDOf(profile).SummaryLabels()); err != nil {
			return Check{}, err
		}
		found.summaries = append(found.summaries, summaries.Items...)
	}
	return judgeRemovals(found, e.Now, e.StuckAfter), nil
}

func judgeRemovals(found removals, now time.Time, stuckAfter time.Duration) Check {
	isStuck := func(object metav1.Object) bool {
		return object.GetDeletionTimestamp() != nil && now.Sub(object.GetDeletionTimestamp().Time) >= stuckAfter
	}
	var check Check
	underWay, held, stuck := 0, map[fleet.ProfileID]bool{}, map[fleet.ProfileID]bool{}
	for _, profile := range found.profiles {
		for _, removal := range profile.GetStatus().HeldRemovals {
			held[fleet.ProfileIDOf(profile)] = true
			check.add(Finding{
				Status: Warning, Reason: configv1.RemovalHeldReason, Message: "Removals wait for a confirmation.",
				Advice: "Undo what caused each, or confirm it. This confirms the first:", Command: removal.Command,
			}, fmt.Sprintf("%s: %s, in %d of its clusters", fleet.ProfileIDOf(profile), removal.Reason, removal.Count))
		}
	}
	for i := range found.summaries {
		summary := &found.summaries[i]
		profile, cluster, _ := fleet.PairOf(summary)
		if summary.DeletionTimestamp == nil || held[profile] && summary.Spec.Leaving {
			continue
		}
		if underWay++; isStuck(summary) {
			stuck[profile] = true
			check.add(Finding{
				Status: Failed, Reason: "RemovalStuck", Message: "Removals have not ended.",
				Advice:  "Clear what each waits for, or abandon it and leave the rest in the cluster. This abandons the first:",
				Command: fmt.Sprintf("kubectl annotate clustersummary %s -n %s %s=true", summary.Name, summary.Namespace, capstanv1.AbandonRemovalAnnotation),
			}, fmt.Sprintf("%s on %s, for %s: %s", profile, cluster, fleetview.Age(summary.DeletionTimestamp.Time, now), readyMessage(summary.Status.Conditions)))
		}
	}
	for _, profile := range found.profiles {
		if id := fleet.ProfileIDOf(profile); isStuck(profile) && !held[id] && !stuck[id] {
			check.add(Finding{
				Status: Failed, Reason: "DeletionStuck", Message: "Deleted profiles have not gone.",
				Advice: "One waits for a hub that is at work, for its dependants, for the end of a pause, and for the finalizers of others.",
			}, fmt.Sprintf("%s, for %s, with finalizers %v: %s", id, fleetview.Age(profile.GetDeletionTimestamp().Time, now), profile.GetFinalizers(), readyMessage(profile.GetStatus().Conditions)))
		}
	}
	for i := range found.mailboxes {
		if mailbox := &found.mailboxes[i]; isStuck(mailbox) {
			check.add(Finding{
				Status: Warning, Reason: "MailboxStuck", Message: "The namespaces of deleted clusters have not gone.",
				Advice: "Their conditions say why; most often an APIService of the hub does not answer.", Command: "kubectl describe namespace " + mailbox.Name,
			}, mailbox.Name)
		}
	}
	check.Summary = fmt.Sprintf("%d under way", underWay)
	return check
}

func readyMessage(conditions []metav1.Condition) string {
	return cmp.Or(fleet.Condition(conditions, configv1.ReadyCondition).Message, "the hub has not said why")
}
