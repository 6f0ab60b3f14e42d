package profile

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/rollout"
	"capstan.dev/capstan/pkg/selection"
)

// world is a profile and all that its controller would read.
type world struct {
	profile   *configv1.ClusterProfile
	clusters  []*fleet.Cluster
	summaries []*configv1.ClusterSummary

	// latest is empty while it is being fetched.
	latest string

	now, lastDeparture time.Time
}

// provisionedOn returns a world of so many clusters, all provisioned and healthy at the revision "old".
func provisionedOn(count int) *world {
	w := &world{profile: &configv1.ClusterProfile{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "web"}}, latest: "old", now: time.Now()}
	w.profile.Spec.ClusterSelector.MatchLabels = map[string]string{"web": "yes"}
	for i := range count {
		object := &libv1.SveltosCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: fmt.Sprintf("edge-%04d", i), UID: "first"}}
		cluster := &fleet.Cluster{ID: fleet.IDOf(object), Object: object, Labels: map[string]string{"web": "yes"}, Ready: true}
		summary := ownerOf(w.profile).assign(member{cluster: cluster}, &w.profile.Spec, rollout.Place{Version: rollout.Version{Revision: w.latest}}).result()
		summary.UID = types.UID(object.Name)
		summary.Status.Conditions = []metav1.Condition{
			{Type: configv1.ReadyCondition, Status: metav1.ConditionTrue, Reason: configv1.ProvisionedReason},
			{Type: configv1.HealthyCondition, Status: metav1.ConditionTrue, Reason: configv1.HealthyReason},
		}
		w.clusters, w.summaries = append(w.clusters, cluster), append(w.summaries, summary)
	}
	w.profile.Status = rollUp(w.profile, w.observe())
	return w
}

func (w *world) unlabel(from, to int) {
	for _, cluster := range w.clusters[from:to] {
		cluster.Labels = nil
	}
}

func (w *world) annotate(key, value string) {
	metav1.SetMetaDataAnnotation(&w.profile.ObjectMeta, key, value)
}

func (w *world) judge() func(*fleet.Cluster, *configv1.ClusterSummary) selection.Verdict {
	return selection.NewCatalog(nil, nil, selection.Rules{}).Judging(w.profile)
}

func (w *world) observe() *observation {
	seen := &observation{roster: newRoster(fleet.ProfileIDOf(w.profile), w.clusters, w.summaries, w.judge()), fetching: w.latest == ""}
	if w.latest != "" && w.profile.DeletionTimestamp == nil {
		mode := w.profile.Spec.SyncMode
		input := rollout.Input{Profile: w.profile, Latest: w.latest, DryRun: mode == configv1.SyncModeDryRun, Facts: noContent{}, Now: w.now}
		for _, m := range seen.members {
			input.Members = append(input.Members, m.standing(w.profile, mode))
		}
		seen.latest, seen.decision, seen.spec = &frozen{id: w.latest}, rollout.Decide(input), w.profile.Spec
	}
	seen.withdrawal = planWithdrawal(w.profile, seen, &w.lastDeparture, w.now)
	return seen
}

// reconcile writes status and summaries, and returns the changes to the latter. A deleted summary stays, as if for its finalizer.
func (w *world) reconcile() []change {
	seen := w.observe()
	changes := fanOut(w.profile, seen)
	w.profile.Status = rollUp(w.profile, seen)
	for _, c := range changes {
		switch {
		case c.edit == nil:
			c.from.DeletionTimestamp = new(metav1.Now())
		case c.from != nil:
			*c.from = *c.result()
		}
	}
	return changes
}

// settle reconciles for long enough that all is done that will be.
func (w *world) settle() {
	for range 4 {
		w.reconcile()
		w.now = w.now.Add(settleTime)
	}
}

// withdrawn counts the clusters whose Plans would get a withdrawal.
func (w *world) withdrawn() (count int) {
	for i := range w.summaries {
		if w.summaries[i].DeletionTimestamp != nil && w.judge()(w.clusters[i], w.summaries[i]) == selection.Unwanted {
			count++
		}
	}
	return count
}

func (w *world) ready() metav1.Condition {
	return fleet.Condition(w.profile.Status.Conditions, configv1.ReadyCondition)
}

// noContent is the facts of revisions that name nothing per cluster, and drop nothing.
type noContent struct{}

func (noContent) Content(fleet.ClusterID, string) (string, bool) { return "", true }
func (noContent) Check(string) error                             { return nil }
func (noContent) Drops(fleet.ClusterID, rollout.Version, rollout.Version) ([]string, bool) {
	return nil, true
}
