package fleetview

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

// ClusterKeys names the clusters of a namespace, or of all if it is empty. Like the
// other Keys functions, it leaves out what cannot be listed: a suggestion is not worth an error.
func ClusterKeys(ctx context.Context, c client.Reader, namespace string) []client.ObjectKey {
	return slices.Concat(keysOf(ctx, c, kindOf(configv1.ClusterTypeSveltos), namespace), keysOf(ctx, c, kindOf(configv1.ClusterTypeCapi), namespace))
}

// ProfileKeys names the ClusterProfiles, and the Profiles of a namespace.
func ProfileKeys(ctx context.Context, c client.Reader, namespace string) []client.ObjectKey {
	return slices.Concat(
		keysOf(ctx, c, configv1.GroupVersion.WithKind(configv1.ClusterProfileKind), ""),
		keysOf(ctx, c, configv1.GroupVersion.WithKind(configv1.ProfileKind), namespace))
}

// RolloutKeys is ProfileKeys with the ClusterPromotions.
func RolloutKeys(ctx context.Context, c client.Reader, namespace string) []client.ObjectKey {
	return append(ProfileKeys(ctx, c, namespace), keysOf(ctx, c, configv1.GroupVersion.WithKind(configv1.ClusterPromotionKind), "")...)
}

func keysOf(ctx context.Context, c client.Reader, kind schema.GroupVersionKind, namespace string) []client.ObjectKey {
	objects := fleet.MetadataList(kind)
	if c.List(ctx, objects, client.InNamespace(namespace)) != nil {
		return nil
	}
	keys := make([]client.ObjectKey, len(objects.Items))
	for i := range objects.Items {
		keys[i] = client.ObjectKeyFromObject(&objects.Items[i])
	}
	return keys
}
