package profile

import (
	"cmp"
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/untracked"
)

// change creates a summary if from is nil, deletes one if edit is nil, and otherwise updates it.
// It holds an edit and not its result, since tens of thousands can wait to be written.
type change struct {
	cluster fleet.ClusterID
	from    *configv1.ClusterSummary

	// edit is given a shallow copy, so it must replace the maps and slices that it changes.
	edit func(*configv1.ClusterSummary)

	// turn is set if it gives a cluster a slot.
	turn bool
}

func deletion(summary *configv1.ClusterSummary) change {
	_, cluster, _ := fleet.PairOf(summary)
	return change{cluster: cluster, from: summary}
}

// result returns the summary as it is to be written, or as it is if it is to be deleted.
func (c change) result() *configv1.ClusterSummary {
	result := &configv1.ClusterSummary{}
	if c.from != nil {
		*result = *c.from
	}
	if c.edit != nil {
		c.edit(result)
	}
	return result
}

// write returns what the cache should come to show, if anything.
func (r *Reconciler) write(ctx context.Context, c change) (*write, error) {
	if c.edit == nil {
		if err := r.Client.Delete(ctx, c.from.DeepCopy(), client.Preconditions{UID: &c.from.UID}); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		return &write{key: client.ObjectKeyFromObject(c.from), at: time.Now()}, nil
	}
	if c.from != nil {
		// A status is long, and would be encoded and compared only to be found the same.
		from, written := *c.from, c.result()
		from.Status, written.Status, written.ManagedFields = configv1.ClusterSummaryStatus{}, configv1.ClusterSummaryStatus{}, untracked.Fields()
		if err := r.Wire.Patch(ctx, written, client.MergeFrom(&from)); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		return wrote(written), nil
	}
	written := c.result()
	err := r.Wire.Create(ctx, written)
	if err == nil {
		return wrote(written), nil
	}
	// If the cache has it all the same, then someone has made it name another profile.
	squatter := &configv1.ClusterSummary{}
	if apierrors.IsAlreadyExists(err) && r.Client.Get(ctx, client.ObjectKeyFromObject(written), squatter) == nil && squatter.Spec.Profile != written.Spec.Profile {
		_, deleteErr := r.write(ctx, deletion(squatter))
		return nil, cmp.Or(deleteErr, err)
	}
	return nil, client.IgnoreAlreadyExists(err)
}
