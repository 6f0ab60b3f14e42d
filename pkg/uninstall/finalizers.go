package uninstall

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

const (
	pageSize = 1000

	clusterProfilesCRD = "clusterprofiles.config.projectsveltos.io"
	profilesCRD        = "profiles.config.projectsveltos.io"
)

var (
	// finalizedKinds has, by CRD, the kinds on which the hub puts hubFinalizers.
	finalizedKinds = map[string]string{
		clusterProfilesCRD: configv1.ClusterProfileKind,
		profilesCRD:        configv1.ProfileKind,
		"clusterpromotions.config.projectsveltos.io": configv1.ClusterPromotionKind,
		"clustersummaries.config.projectsveltos.io":  configv1.ClusterSummaryKind,
	}
	hubFinalizers = []string{configv1.ClusterProfileFinalizer, configv1.ProfileFinalizer, configv1.ClusterPromotionFinalizer, configv1.ClusterSummaryFinalizer}
)

func isTheHubs(finalizer string) bool { return slices.Contains(hubFinalizers, finalizer) }

// releaseAll takes off the finalizers that nobody would answer any more. A hub that is installed later puts them back.
func releaseAll(ctx context.Context, c client.Client, kinds []schema.GroupVersionKind) error {
	for _, kind := range kinds {
		// All pages are read first, since the token for the next one expires.
		var held []*metav1.PartialObjectMetadata
		for next, more := "", true; more; more = next != "" {
			page := fleet.MetadataList(kind)
			if err := c.List(ctx, page, client.Limit(pageSize), client.Continue(next)); fleet.IgnoreMissingKind(err) != nil {
				return fmt.Errorf("listing each %s: %w", kind.Kind, err)
			}
			for _, object := range page.Items {
				if slices.ContainsFunc(object.Finalizers, isTheHubs) {
					held = append(held, &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
						Namespace: object.Namespace, Name: object.Name, ResourceVersion: object.ResourceVersion, Finalizers: object.Finalizers,
					}})
				}
			}
			next = page.Continue
		}
		err := each(ctx, held, func(ctx context.Context, object *metav1.PartialObjectMetadata) error {
			object.SetGroupVersionKind(kind)
			if err := release(ctx, c, object); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("taking the finalizer off %s %s: %w", kind.Kind, client.ObjectKeyFromObject(object), err)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func release(ctx context.Context, c client.Client, object *metav1.PartialObjectMetadata) error {
	current := true
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if !current {
			if err := c.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
				return err
			}
		}
		current = false
		released := object.DeepCopy()
		released.Finalizers = slices.DeleteFunc(released.Finalizers, isTheHubs)
		return c.Patch(ctx, released, client.MergeFromWithOptions(object, client.MergeFromWithOptimisticLock{}))
	})
}
