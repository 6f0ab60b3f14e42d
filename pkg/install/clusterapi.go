package install

import (
	"context"
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ClusterAPIIsTooOld reports whether the hub has Cluster API, but not the version of it that Capstan reads.
func ClusterAPIIsTooOld(ctx context.Context, hub client.Reader) (bool, error) {
	var crd apiextensionsv1.CustomResourceDefinition
	err := hub.Get(ctx, client.ObjectKey{Name: "clusters." + clusterv1.GroupVersion.Group}, &crd)
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("looking for Cluster API: %w", err)
	}
	return !apihelpers.HasServedCRDVersion(&crd, clusterv1.GroupVersion.Version), nil
}
