package host

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/utils/ptr"

	"capstan.dev/capstan/pkg/fence"
)

const (
	lockName = "capstan-agent"

	lockDuration   = 12 * time.Second
	renewInterval  = 4 * time.Second
	acquireRetry   = time.Second
	requestTimeout = 4 * time.Second

	// renewedTrust is how long a renewal is relied on, which leaves a write time to land before a rival may begin.
	renewedTrust = lockDuration - requestTimeout
	// unrenewedTrust is how long it is relied on that nobody else was seen to hold the lock.
	unrenewedTrust = time.Second
)

// lock is the Lease that lets one engine at a time act on a cluster.
//
// client-go's leader election gives up when it cannot write. This lock is kept
// for as long as nobody else is seen to hold it: a webhook that refuses every
// write keeps rivals out too, and its repair needs an engine.
type lock struct {
	leases   coordinationclient.LeaseInterface
	identity string
	term     fence.Term

	// seenVersion is the Lease as last read, and seenAt when it was first read so.
	seenVersion string
	seenAt      time.Time
}

// take tries to get the lock. With an error, it is not known who holds it.
func (l *lock) take(ctx context.Context) (held bool, err error) { return l.write(ctx, false) }

// renew keeps the lock only if nobody else can have had it meanwhile, even if it is free again.
func (l *lock) renew(ctx context.Context) (held bool, err error) {
	if held, err = l.write(ctx, true); !held && err == nil {
		l.term.EndAt(time.Time{})
	}
	return held, err
}

func (l *lock) write(parent context.Context, renewing bool) (held bool, err error) {
	asked := time.Now()
	ctx, cancel := context.WithTimeout(parent, requestTimeout)
	defer cancel()
	lease, err := l.leases.Get(ctx, lockName, metav1.GetOptions{})
	missing := apierrors.IsNotFound(err)
	if missing {
		lease = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: lockName}}
	} else if err != nil {
		return false, err
	}
	changed := lease.ResourceVersion != l.seenVersion || l.seenAt.IsZero()
	if changed {
		l.seenVersion, l.seenAt = lease.ResourceVersion, time.Now()
	}
	holder, idle := ptr.Deref(lease.Spec.HolderIdentity, ""), time.Since(l.seenAt) >= lockDuration
	if holder != l.identity && (holder != "" && !idle || renewing && (changed || missing)) {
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
	case err == nil:
		l.term.EndAt(asked.Add(renewedTrust))
	case apierrors.IsConflict(err), missing, holder != l.identity && !idle:
		return false, err
	default:
		return l.keepUnrenewed(parent)
	}
	return true, nil
}

// keepUnrenewed is for when writes are refused, and the holder was this one or was gone.
// It looks again, since the refusal may have taken long enough for a rival to get through.
func (l *lock) keepUnrenewed(ctx context.Context) (held bool, err error) {
	asked := time.Now()
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	lease, err := l.leases.Get(ctx, lockName, metav1.GetOptions{})
	if err != nil || ptr.Deref(lease.Spec.HolderIdentity, "") != l.identity && lease.ResourceVersion != l.seenVersion {
		return false, err
	}
	l.term.EndAt(asked.Add(unrenewedTrust))
	return true, nil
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
