package profile

import (
	"context"
	"time"

	"golang.org/x/time/rate"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/fleet"
)

// Each edit has all of a profile's status written, which costs by the clusters that it lists.
const (
	editedClustersPerSecond = maxMatchingClusters / 2
	editedClustersBurst     = 3 * maxMatchingClusters
)

// editBudget keeps edits to many large profiles from taking all of the API server.
type editBudget struct{ clusters *rate.Limiter }

func newEditBudget() editBudget {
	return editBudget{rate.NewLimiter(editedClustersPerSecond, editedClustersBurst)}
}

// admits reports whether a change is taken up at once. Only an edit to what is deployed may have to wait.
func (b editBudget) admits(e event.UpdateEvent, now time.Time) bool {
	return e.ObjectOld.GetGeneration() == e.ObjectNew.GetGeneration() || reconciling.TermsChanged().Update(e) ||
		b.clusters.AllowN(now, len(e.ObjectNew.(configv1.AnyProfile).GetStatus().MatchingClusters))
}

// edits is the handler for changes to a profile's standing. One that has to wait writes nothing more of what it had decided.
func (r *Reconciler) edits() handler.TypedEventHandler[client.Object, fleet.ProfileID] {
	budget, atOnce := newEditBudget(), reconciling.Enqueue(func(_ context.Context, profile client.Object) []fleet.ProfileID {
		return append(itself(profile), r.relatives(profile)...)
	})
	return handler.TypedFuncs[client.Object, fleet.ProfileID]{
		CreateFunc: atOnce.Create, DeleteFunc: atOnce.Delete,
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			if budget.admits(e, time.Now()) {
				atOnce.Update(ctx, e, q)
				return
			}
			id := fleet.ProfileIDOf(e.ObjectNew)
			r.writer.halt(id)
			for _, id := range append(r.relatives(e.ObjectNew), id) {
				r.addBy(&r.progress, q, id)
			}
		},
	}
}

// relatives returns a profile's prerequisites, which follow its clusters, and its dependants, which report on it.
func (r *Reconciler) relatives(profile client.Object) []fleet.ProfileID {
	catalog := r.Profiles.Catalog(profile.GetNamespace())
	return append(catalog.Prerequisites(profile.(configv1.AnyProfile)), catalog.Dependants(fleet.ProfileIDOf(profile))...)
}
