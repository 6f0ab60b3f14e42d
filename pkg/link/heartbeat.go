package link

import (
	"context"
	"errors"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/task"
)

// Until the hub has said how long it waits, each heartbeat comes later than
// the last. A hub that is taking on a whole fleet would otherwise be held up by them.
const (
	firstInterval = 2 * time.Second
	lastInterval  = 20 * time.Second
)

// beatInterval leaves room for two heartbeats to be lost.
func beatInterval(lease *coordinationv1.Lease, unbriefedFor time.Duration) time.Duration {
	if seconds := lease.Spec.LeaseDurationSeconds; seconds != nil {
		return time.Duration(max(1, *seconds)) * time.Second / 3
	}
	return min(max(unbriefedFor/2, firstInterval), lastInterval)
}

var errAnotherCluster = errors.New("the mailbox is bound to another cluster")

// Pulse is what a heartbeat vouches for.
type Pulse struct {
	// ClusterID is the UID of the cluster's kube-system namespace. A mailbox is bound to the first that beats.
	ClusterID string

	// Rebind takes the mailbox even if it is bound to another cluster.
	Rebind bool

	// Check says whether the cluster's own API server answers. While it does not, the cluster is silent.
	Check func(context.Context) error
}

// Beat renews the Lease, and keeps the annexes current, until ctx ends.
func (l *Link) Beat(ctx context.Context, pulse Pulse) {
	defer task.Start(ctx, func(ctx context.Context) { l.keepCurrent(ctx, &l.holdings) })()
	defer task.Start(ctx, func(ctx context.Context) { l.keepCurrent(ctx, &l.predictions) })()

	// leaseUID is empty while the hub is not being reached.
	var leaseUID types.UID
	var reports string
	var connectedAt time.Time
	interval := firstInterval
	for delays := reconnectDelays(); ; {
		if pulse.Check(ctx) != nil {
			if !task.Pause(ctx, min(interval, delays.Step())) {
				return
			}
			continue
		}
		lease, err := l.renew(ctx, pulse)
		if err == nil || errors.Is(err, errAnotherCluster) {
			l.setAdmitted(err == nil)
		}
		// A hub that was away, or whose mailbox is new, may have been restored without the latest Report.
		if err == nil && (lease.UID != leaseUID || lease.Annotations[mailbox.ReportsAnnotation] != reports) {
			reports, err = lease.Annotations[mailbox.ReportsAnnotation], l.resend(ctx)
		}
		if ctx.Err() != nil {
			return
		}

		changed := l.changed.Next()
		var next time.Duration
		if l.noteTrouble(err); err != nil {
			leaseUID, next = "", delays.Step()
		} else {
			if leaseUID == "" {
				connectedAt = time.Now()
				l.log.Info("Connected", "mailbox", l.mailbox)
			}
			interval = beatInterval(lease, time.Since(connectedAt))
			leaseUID, next, delays = lease.UID, interval, reconnectDelays()
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-time.After(next):
		}
	}
}

func (l *Link) renew(ctx context.Context, pulse Pulse) (*coordinationv1.Lease, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	hub, _ := l.state()
	leases, now := hub.CoordinationV1().Leases(l.mailbox), time.Now().UTC().Format(metav1.RFC3339Micro)

	patch := fmt.Appendf(nil, `[{"op":"test","path":"/spec/holderIdentity","value":%q},{"op":"add","path":"/spec/renewTime","value":%q}]`, pulse.ClusterID, now)
	lease, err := leases.Patch(ctx, mailbox.LeaseName, types.JSONPatchType, patch, metav1.PatchOptions{})
	if !apierrors.IsInvalid(err) {
		return lease, err
	}

	if lease, err = leases.Get(ctx, mailbox.LeaseName, metav1.GetOptions{}); err != nil {
		return nil, err
	}
	if holder := ptr.Deref(lease.Spec.HolderIdentity, ""); holder != "" && holder != pulse.ClusterID && !pulse.Rebind {
		return nil, fmt.Errorf("%w, whose kube-system namespace has the UID %q", errAnotherCluster, holder)
	}
	patch = fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{"holderIdentity":%q,"renewTime":%q}}`, lease.ResourceVersion, pulse.ClusterID, now)
	return leases.Patch(ctx, mailbox.LeaseName, types.MergePatchType, patch, metav1.PatchOptions{})
}

// AwaitHub returns true once the hub answers, and false if ctx ends first. It writes nothing.
func (l *Link) AwaitHub(ctx context.Context) bool {
	for delays := reconnectDelays(); ; {
		hub, _ := l.state()
		err := Reach(ctx, hub, l.mailbox)
		if err == nil {
			return true
		}
		if ctx.Err() == nil {
			l.noteTrouble(err)
		}
		if !task.Pause(ctx, delays.Step()) {
			return false
		}
	}
}

// Reach tries a client on a mailbox.
func Reach(ctx context.Context, hub kubernetes.Interface, name string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err := hub.CoordinationV1().Leases(name).Get(ctx, mailbox.LeaseName, metav1.GetOptions{})
	return err
}
