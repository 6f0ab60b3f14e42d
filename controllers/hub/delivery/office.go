// Package delivery writes each cluster's Plan and reads its Report. It is the Plan's only writer.
package delivery

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/controllers/hub/reports"
	"capstan.dev/capstan/controllers/hub/sharing"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
)

// A lone change is written at once. A stream of them shares one write per planInterval.
const (
	planInterval = 200 * time.Millisecond
	planBurst    = 2
)

// Fleet is the one request of a controller that reconciles all clusters at once.
type Fleet struct{}

// Office holds the Box of every cluster.
type Office struct {
	cache    client.Reader
	secrets  corev1client.SecretsGetter
	depot    *content.Depot
	reports  *reports.Decoder
	features sharing.Pool[[]plan.Feature]

	// Progressed wakes the summary whose Progress has changed.
	Progressed reconciling.Trigger[client.ObjectKey]

	// AgentsChanged is woken when an agent says something new about itself.
	AgentsChanged reconciling.Trigger[Fleet]

	staged reconciling.Trigger[fleet.ClusterID]

	mu    sync.Mutex
	boxes map[fleet.ClusterID]*Box
}

// NewOffice returns an Office.
func NewOffice(cache client.Reader, secrets corev1client.SecretsGetter, depot *content.Depot, decoder *reports.Decoder) *Office {
	return &Office{cache: cache, secrets: secrets, depot: depot, reports: decoder, features: sharing.NewPool[[]plan.Feature](), boxes: map[fleet.ClusterID]*Box{}}
}

// Open returns a cluster's Box, with its stored Plan and Report read.
func (o *Office) Open(ctx context.Context, cluster *fleet.Cluster) (*Box, error) {
	id, uid := cluster.ID, cluster.Object.GetUID()
	o.mu.Lock()
	box := o.boxes[id]
	if box == nil || box.clusterUID != uid {
		name := mailbox.Name(cluster.Object)
		box = &Box{
			name: name, clusterUID: uid, depot: o.depot, features: o.features, wake: func() { o.staged.Wake(id) },
			document: content.NewDocument[plan.Plan](o.secrets.Secrets(name), mailbox.PlanName, plan.Format),
			pace:     rate.NewLimiter(rate.Every(planInterval), planBurst), view: view{renders: map[plan.Profile]*Render{}},
		}
		o.boxes[id] = box
	}
	o.mu.Unlock()

	box.mu.Lock()
	unread := box.report == nil
	box.mu.Unlock()
	if unread {
		if _, err := o.readReport(ctx, box); err != nil {
			return nil, err
		}
	}
	return box, box.load(ctx)
}

// readReport reports whether there is a Report, and so a mailbox.
func (o *Office) readReport(ctx context.Context, box *Box) (bool, error) {
	predictions, report := &capstanv1.Report{}, &capstanv1.Report{}
	err := o.cache.Get(ctx, client.ObjectKey{Namespace: box.name, Name: mailbox.PredictionsName}, predictions, client.UnsafeDisableDeepCopy)
	if client.IgnoreNotFound(err) != nil {
		return false, err
	}
	box.readPredictions(predictions)

	err = o.cache.Get(ctx, client.ObjectKey{Namespace: box.name, Name: mailbox.ReportName}, report, client.UnsafeDisableDeepCopy)
	if client.IgnoreNotFound(err) != nil {
		return false, err
	}
	if box.read(report, o.reports) {
		o.AgentsChanged.Wake(Fleet{})
	}
	return err == nil, nil
}

// doubt has the Plan of a mailbox read again, and reports whether there is such a mailbox.
func (o *Office) doubt(name string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, box := range o.boxes {
		if box.name == name {
			box.doubt()
			return true
		}
	}
	return false
}

func (o *Office) close(id fleet.ClusterID) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if box := o.boxes[id]; box != nil {
		box.keepUpcoming(nil)
	}
	delete(o.boxes, id)
}

// where lists the clusters whose boxes, which have a Plan and are locked meanwhile, pass a test.
func (o *Office) where(test func(*Box) bool) (ids []fleet.ClusterID) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for id, box := range o.boxes {
		box.mu.Lock()
		if box.published != nil && test(box) {
			ids = append(ids, id)
		}
		box.mu.Unlock()
	}
	return ids
}
