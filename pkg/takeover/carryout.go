package takeover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/install"
)

const concurrency = 16

// Capstan's hub releases these itself.
var sharedFinalizers = []string{configv1.ClusterProfileFinalizer, configv1.ProfileFinalizer}

// CarryOut deletes what Sveltos derived, takes its finalizers off the rest, and replaces
// its CRDs in place. The caller has seen to it that no controller runs and no note forbids it.
func (s *Survey) CarryOut(ctx context.Context, c client.Client) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	for _, kind := range s.Kinds {
		for i := range kind.objects {
			group.Go(func() error {
				object := &kind.objects[i]
				if err := client.IgnoreNotFound(kind.release(groupCtx, c, object.DeepCopy())); err != nil {
					return fmt.Errorf("taking over %s: %w", nameOf(object), err)
				}
				return nil
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}

	// Last, since a CRD of Sveltos is what says that there is work left.
	for _, kind := range s.Kinds {
		if !kind.Implemented() {
			continue
		}
		if err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return kind.replace(ctx, c) }); err != nil {
			return fmt.Errorf("replacing CRD %s: %w", kind.definition.Name, err)
		}
	}
	return nil
}

func (k Kind) release(ctx context.Context, c client.Client, object *metav1.PartialObjectMetadata) error {
	if slices.ContainsFunc(object.GetFinalizers(), isOrphaned) {
		if err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return dropFinalizers(ctx, c, object) }); err != nil {
			return err
		}
	}
	switch {
	case !k.Implemented():
		return nil
	case k.Derived():
		return c.Delete(ctx, object)
	case len(k.definition.Status.StoredVersions) > 1:
		// An empty patch stores the object in today's version, which alone can be read without Sveltos's webhook.
		return c.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte("{}")))
	default:
		return nil
	}
}

func isOrphaned(finalizer string) bool {
	owner, _, _ := strings.Cut(finalizer, "/")
	return strings.HasSuffix("."+owner, "."+domain) && !slices.Contains(sharedFinalizers, finalizer)
}

func dropFinalizers(ctx context.Context, c client.Client, object *metav1.PartialObjectMetadata) error {
	if err := c.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return err
	}
	before := object.DeepCopy()
	object.SetFinalizers(slices.DeleteFunc(object.GetFinalizers(), isOrphaned))
	return c.Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// replace updates the CRD whole. Applying would keep what Capstan's does not mention, such as a conversion webhook.
func (k Kind) replace(ctx context.Context, c client.Client) error {
	crd := k.definition.DeepCopy()
	if err := c.Get(ctx, client.ObjectKeyFromObject(crd), crd); err != nil {
		return err
	}
	if len(crd.Status.StoredVersions) > 1 {
		crd.Status.StoredVersions = []string{storageVersion(crd)}
		if err := c.Status().Update(ctx, crd); err != nil {
			return err
		}
	}
	crd.Spec, crd.Labels = *k.successor.Spec.DeepCopy(), labels.Merge(crd.Labels, k.successor.Labels)
	// The annotations tie it to whatever installed Sveltos: a Helm release, a GitOps tool, a CA injector.
	crd.Annotations, crd.OwnerReferences = k.successor.Annotations, nil
	crd.ManagedFields = []metav1.ManagedFieldsEntry{{
		Manager: install.FieldOwner, Operation: metav1.ManagedFieldsOperationApply, APIVersion: "apiextensions.k8s.io/v1",
		FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1("{}"),
	}}
	return c.Update(ctx, crd, client.FieldOwner(install.FieldOwner))
}
