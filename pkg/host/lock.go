package host

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/utils/ptr"
)

const (
	lockName = "capstan-agent"

	lockDuration   = 12 * time.Second
	renewInterval  = 4 * time.Second
	acquireRetry   = time.Second
	requestTimeout = 4 * time.Second
)

// lock is the Lease that lets one engine at a time act on a cluster.
//
// client-go's leader election gives up when it cannot write. This lock is kept
// for as long as nobody else is seen to hold it: a webhook that refuses every
// write keeps rivals out too, and its repair needs an engine.
type lock struct {
	leases   coordinationclient.LeaseInterface
	identity string

	// seenVersion is the Lease as last read, and seenAt when it was first read so.
	seenVersion string
	seenAt      time.Time
}

// try takes or renews the lock. With an error, it is not known who holds it.
func (l *lock) try(ctx context.Context) (held bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	lease, err := l.leases.Get(ctx, lockName, metav1.GetOptions{})
	missing := apierrors.IsNotFound(err)
	if missing {
		lease = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: lockName}}
	} else if err != nil {
		return false, err
	}
	if lease.ResourceVersion != l.seenVersion || l.seenAt.IsZero() {
		l.seenVersion, l.seenAt = lease.ResourceVersion, time.Now()
	}
	holder, idle := ptr.Deref(lease.Spec.HolderIdentity, ""), time.Since(l.seenAt) >= lockDuration
	if holder != "" && holder != l.identity && !idle {
		return false, nil
	}

	lease.Spec = coordinationv1.LeaseSpec{
		HolderIdentity: &l.identity, LeaseDurationSeconds: new(int32(lockDuration.Seconds())), RenewTime: new(metav1.NowMicro()),
	}
	if missing {
		_, err = l.leases.Create(ctx, lease, metav1.CreateOptions{})
	} else {
		_, err = l.leases.Update(ctx, lease, metav1.UpdateOptions{})
	}
	switch {
	case err == nil, holder == l.identity && !apierrors.IsConflict(err):
		return true, nil
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), !idle, missing:
		return false, err
	default:
		return true, nil // The holder is gone, and writes are refused.
	}
}

// check reports whether the cluster's API server answers.
func (l *lock) check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err := l.leases.Get(ctx, lockName, metav1.GetOptions{})
	return err
}

// release lets a successor start at once. If it fails, the successor waits for the lock to lapse.
func (l *lock) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	if lease, err := l.leases.Get(ctx, lockName, metav1.GetOptions{}); err == nil && ptr.Deref(lease.Spec.HolderIdentity, "") == l.identity {
		lease.Spec.HolderIdentity = nil
		_, _ = l.leases.Update(ctx, lease, metav1.UpdateOptions{})
	}
}
