package selfupdate

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
)

const (
	firstRetry = time.Second
	lastRetry  = time.Minute
)

// Updater carries out updates of the agent's Deployment in one spoke.
type Updater struct {
	spoke kubernetes.Interface
	clock clock.Clock

	// probation is how long a new pod must last, and proven when this one will have.
	probation time.Duration
	proven    time.Time

	wanted atomic.Pointer[plan.Workload]
	wakeUp chan struct{}

	// unswept is set while a change may have left pull secrets that no pod needs.
	unswept bool
}

// New returns an Updater that has been asked for nothing.
func New(spoke kubernetes.Interface, clock clock.Clock, probation time.Duration) *Updater {
	return &Updater{spoke: spoke, clock: clock, probation: probation, wakeUp: make(chan struct{}, 1)}
}

// Want asks for a Workload, which must not be changed afterwards, and never
// blocks. With nil nothing is asked, but an update under way is seen through.
func (u *Updater) Want(workload *plan.Workload) {
	if hashOf(u.wanted.Swap(workload)) != hashOf(workload) {
		u.wake()
	}
}

// Run works until the context ends, and logs to its logger. It reports the state
// at once and on each change. Only the agent that holds the spoke's Lease may call it.
func (u *Updater) Run(ctx context.Context, report func(plan.WorkloadState)) {
	var watching sync.WaitGroup
	defer watching.Wait()
	watch := u.newWatch()
	watching.Go(func() { watch.RunWithContext(ctx) })
	if !cache.WaitForCacheSync(ctx.Done(), watch.HasSynced) {
		return
	}

	var reported *plan.WorkloadState
	var retry time.Duration
	for ctx.Err() == nil {
		state, due, err := u.advance(ctx)
		if state != nil && (reported == nil || *state != *reported) {
			reported = state
			report(*state)
		}
		switch {
		case err == nil:
			retry = 0
		case apierrors.IsConflict(err), ctx.Err() != nil:
			// The version that won is on its way by watch.
			due = u.clock.Now().Add(firstRetry)
		default:
			if retry == 0 {
				logr.FromContextOrDiscard(ctx).Error(err, "Cannot update the agent's Deployment; trying again")
			}
			retry = min(max(2*retry, firstRetry), lastRetry)
			due = u.clock.Now().Add(retry)
		}
		u.sleep(ctx, due)
	}
}

// newWatch only wakes the Updater, which reads afresh so that it never acts twice on one version.
func (u *Updater) newWatch() cache.Controller {
	_, watch := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(u.spoke.AppsV1().RESTClient(), "deployments", mailbox.SystemNamespace,
			fields.OneTermEqualSelector(metav1.ObjectNameField, DeploymentName)),
		ObjectType: &appsv1.Deployment{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(any) { u.wake() },
			UpdateFunc: func(_, _ any) { u.wake() },
			DeleteFunc: func(any) { u.wake() },
		},
	})
	return watch
}

func (u *Updater) wake() {
	select {
	case u.wakeUp <- struct{}{}:
	default:
	}
}

// sleep returns when there is news, or at due unless that is zero.
func (u *Updater) sleep(ctx context.Context, due time.Time) {
	var alarm <-chan time.Time
	if !due.IsZero() {
		timer := u.clock.NewTimer(due.Sub(u.clock.Now()))
		defer timer.Stop()
		alarm = timer.C()
	}
	select {
	case <-ctx.Done():
	case <-u.wakeUp:
	case <-alarm:
	}
}

func hashOf(workload *plan.Workload) string {
	if workload == nil || workload.Deployment == nil {
		return ""
	}
	return workload.Hash
}
