package promotion

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/promotion"
)

// profilesOf returns a promotion's profiles by name. They are known by a label and have no owner
// reference, so that no garbage collector withdraws add-ons when a promotion is restored under a new UID.
func (r *Reconciler) profilesOf(ctx context.Context, p *configv1.ClusterPromotion) (map[string]*configv1.ClusterProfile, error) {
	var list configv1.ClusterProfileList
	if err := r.Client.List(ctx, &list, client.MatchingLabels{configv1.PromotionLabel: p.Name}); err != nil {
		return nil, err
	}
	byName := map[string]*configv1.ClusterProfile{}
	for i := range list.Items {
		byName[list.Items[i].Name] = &list.Items[i]
	}
	return byName, nil
}

func (r *Reconciler) writeProfiles(
	ctx context.Context, p *configv1.ClusterPromotion, step promotion.Step, existing map[string]*configv1.ClusterProfile, clusters []*fleet.Cluster,
) error {
	unwanted := maps.Clone(existing)
	for _, wanted := range step.Profiles {
		delete(unwanted, wanted.Name)
		if err := r.writeProfile(ctx, existing[wanted.Name], wanted); err != nil {
			return fmt.Errorf("writing ClusterProfile %s: %w", wanted.Name, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unwanted)) {
		profile := unwanted[name]
		if promotion.AwaitsSuccessor(p, step, profile, clusters) {
			continue
		}
		if err := r.retire(ctx, p, profile); err != nil {
			return fmt.Errorf("deleting ClusterProfile %s: %w", name, err)
		}
	}
	return nil
}

// retire deletes a profile. One that is being deleted still follows the promotion's terms, so that a hold can be lifted.
func (r *Reconciler) retire(ctx context.Context, p *configv1.ClusterPromotion, profile *configv1.ClusterProfile) error {
	if retiring := promotion.Retiring(p, profile); !equality.Semantic.DeepEqual(profile, retiring) {
		if err := r.Client.Update(ctx, retiring); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	if profile.DeletionTimestamp != nil {
		return nil
	}
	return client.IgnoreNotFound(r.Client.Delete(ctx, profile, client.Preconditions{UID: &profile.UID}))
}

func (r *Reconciler) writeProfile(ctx context.Context, existing, wanted *configv1.ClusterProfile) error {
	if existing == nil {
		err := r.Client.Create(ctx, wanted)
		if apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("one of that name exists; to hand it to the promotion, label it %s=%s", configv1.PromotionLabel, wanted.Labels[configv1.PromotionLabel])
		}
		return err
	}
	conformed := existing.DeepCopy()
	if promotion.Conform(conformed, wanted); existing.DeletionTimestamp != nil || equality.Semantic.DeepEqual(existing, conformed) {
		return nil
	}
	return r.Client.Update(ctx, conformed)
}
