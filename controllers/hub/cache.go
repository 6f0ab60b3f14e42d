package hub

import (
	"context"
	"fmt"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/fairness"
	"capstan.dev/capstan/controllers/hub/sharing"
	"capstan.dev/capstan/controllers/hub/sight"
	"capstan.dev/capstan/controllers/hub/wire"
	"capstan.dev/capstan/pkg/mailbox"
)

// CacheOptions keeps the cache to what the controllers need. Of ConfigMaps and Secrets that is their names.
func CacheOptions(config *rest.Config, watches *sight.Sight) (cache.Options, error) {
	summaries, err := wire.NewWatcher(config)
	if err != nil {
		return cache.Options{}, err
	}
	ofMailboxes, err := labels.Parse(capstanv1.MailboxLabel)
	stripManagedFields, byRevision := cache.TransformStripManagedFields(), lru.New(1024)
	return cache.Options{
		NewInformer: summaries.Serving(watches.NewInformer),
		DefaultTransform: func(object any) (any, error) {
			switch object := object.(type) {
			case *metav1.PartialObjectMetadata:
				object.Annotations = nil // The last-applied annotation holds a Secret's data.
			case *configv1.ClusterSummary:
				shareText(object)
				if sibling, found := byRevision.Get(object.Spec.Revision); found {
					shareMemory(object, sibling.(*configv1.ClusterSummary))
				}
				byRevision.Add(object.Spec.Revision, object)
			}
			return stripManagedFields(object)
		},
		ByObject: map[client.Object]cache.ByObject{
			&corev1.Namespace{}:         {Label: ofMailboxes},
			&corev1.ServiceAccount{}:    {Label: ofMailboxes},
			&rbacv1.RoleBinding{}:       {Label: ofMailboxes},
			&coordinationv1.Lease{}:     {Field: fields.OneTermEqualSelector("metadata.name", mailbox.LeaseName)},
			&flowcontrolv1.FlowSchema{}: {Field: fields.OneTermEqualSelector("metadata.name", fairness.SchemaName)},
		},
	}, err
}

// preload has the kinds that grow with the fleet read beside the summaries, and by a standby too. A controller would ask for them only once its hub leads.
func preload(ctx context.Context, informers cache.Informers) error {
	for _, kind := range []client.Object{
		&configv1.ClusterConfiguration{}, &capstanv1.Report{},
		&coordinationv1.Lease{}, &corev1.Namespace{}, &corev1.ServiceAccount{}, &rbacv1.RoleBinding{},
	} {
		if _, err := informers.GetInformer(ctx, kind); err != nil {
			return fmt.Errorf("following %T: %w", kind, err)
		}
	}
	return nil
}

// shareMemory has a summary use its sibling's copy of all that is the same in both. The
// profile's spec, whose values may be long, is then held once and not once for each cluster.
func shareMemory(summary, sibling *configv1.ClusterSummary) {
	sharing.With(&summary.OwnerReferences, &sibling.OwnerReferences)
	sharing.With(&summary.Finalizers, &sibling.Finalizers)
	sharing.With(&summary.Spec.Profile, &sibling.Spec.Profile)
	sharing.With(&summary.Spec.ClusterProfileSpec, &sibling.Spec.ClusterProfileSpec)
	sharing.With(&summary.Status.HelmReleaseSummaries, &sibling.Status.HelmReleaseSummaries)
}

// shareText is for the words that summaries of any revision repeat.
func shareText(summary *configv1.ClusterSummary) {
	spec, status := &summary.Spec, &summary.Status
	spec.ClusterName, spec.ClusterUID = sharing.Text(spec.ClusterName), sharing.Text(spec.ClusterUID)
	spec.Revision, status.Revision = sharing.Text(spec.Revision), sharing.Text(status.Revision)
	for label, value := range summary.Labels {
		summary.Labels[sharing.Text(label)] = sharing.Text(value)
	}
	for i := range status.Conditions {
		c := &status.Conditions[i]
		c.Type, c.Status, c.Reason, c.Message = sharing.Text(c.Type), sharing.Text(c.Status), sharing.Text(c.Reason), sharing.Text(c.Message)
	}
}
