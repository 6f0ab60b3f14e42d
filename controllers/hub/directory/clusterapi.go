package directory

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/tools/events"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/reconciling"
)

// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get;list;watch

// clusterCRD names the CRD whose presence means that Cluster API is installed.
const clusterCRD = "clusters.cluster.x-k8s.io"

const syncTimeout = 30 * time.Second

// clusterAPI starts and stops following Cluster API's clusters as their CRD comes and goes.
type clusterAPI struct {
	*Directory
	recorder events.EventRecorder

	// warned is set once an old version has been reported.
	warned bool
}

func (d *Directory) followClusterAPI(ctx context.Context, mgr manager.Manager) error {
	// If it is there already, no controller may start without its clusters: they would seem to be gone.
	crd, err := readClusterCRD(ctx, d.apiReader)
	if err != nil {
		return err
	}
	if isSupported(crd) {
		if err := d.follow(ctx, &clusterv1.Cluster{}); err != nil {
			return err
		}
	}
	return reconciling.NewController[string](mgr, "cluster-api", 1).
		Watches(&apiextensionsv1.CustomResourceDefinition{}, reconciling.Enqueue(func(context.Context, client.Object) []string {
			return []string{clusterCRD}
		}), builder.OnlyMetadata).
		Complete(reconciling.Quiet(&clusterAPI{Directory: d, recorder: mgr.GetEventRecorder(reconciling.EventSource)}))
}

// Reconcile implements reconcile.TypedReconciler.
func (c *clusterAPI) Reconcile(ctx context.Context, _ string) (reconcile.Result, error) {
	crd, err := readClusterCRD(ctx, c.apiReader)
	if err != nil {
		return reconcile.Result{}, err
	}
	tooOld := crd != nil && !apihelpers.HasServedCRDVersion(crd, clusterv1.GroupVersion.Version)
	if tooOld && !c.warned {
		const news = "Cluster API is installed but does not serve v1beta2, so its clusters are ignored: upgrade it to v1.11 or later"
		log.FromContext(ctx).Info(news)
		c.recorder.Eventf(crd, nil, corev1.EventTypeWarning, "UnsupportedVersion", "Discover", news)
	}
	c.warned = tooOld

	switch following := c.follows(configv1.ClusterTypeCapi); {
	case isSupported(crd) && !following:
		return reconcile.Result{}, c.start(ctx)
	case crd == nil && following:
		clusters := c.List("")
		c.drop(configv1.ClusterTypeCapi)
		for _, cluster := range clusters {
			c.announce(nil, cluster)
		}
		return reconcile.Result{}, c.cache.RemoveInformer(ctx, &clusterv1.Cluster{})
	}
	return reconcile.Result{}, nil
}

func (c *clusterAPI) start(ctx context.Context) error {
	syncCtx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	if err := c.follow(syncCtx, &clusterv1.Cluster{}); err != nil {
		// The next try starts from nothing. There may be nothing to remove.
		_ = c.cache.RemoveInformer(ctx, &clusterv1.Cluster{})
		return err
	}
	log.FromContext(ctx).Info("Following Cluster API")

	for _, cluster := range c.List("") {
		c.announce(nil, cluster)
	}
	return nil
}

// readClusterCRD returns nil if there is none.
func readClusterCRD(ctx context.Context, reader client.Reader) (*apiextensionsv1.CustomResourceDefinition, error) {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := reader.Get(ctx, client.ObjectKey{Name: clusterCRD}, crd); err != nil {
		if client.IgnoreNotFound(err) == nil {
			return nil, nil
		}
		return nil, fmt.Errorf("looking for Cluster API: %w", err)
	}
	return crd, nil
}

func isSupported(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return crd != nil && apihelpers.HasServedCRDVersion(crd, clusterv1.GroupVersion.Version) && apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established)
}
