package agent

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"capstan.dev/capstan/pkg/mailbox"
)

// defaultLeaseSeconds holds until the hub has said how long it waits.
const defaultLeaseSeconds = 6

// beat renews the Lease until ctx ends. It is also the one place that logs trouble with the hub, when that changes.
func (l *hubLink) beat(ctx context.Context) {
	var leaseUID types.UID
	trouble := "not connected yet"
	for delays := reconnectDelays(); ; {
		interval, uid, err := l.renew(ctx)
		// A hub that was away, or whose mailbox is new, may have been restored without the latest Report.
		if err == nil && (trouble != "" || uid != leaseUID) {
			err = l.resend(ctx)
		}
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			if interval = delays.Step(); adviceFor(err) != trouble {
				trouble = adviceFor(err)
				l.log.Error(err, "Cannot reach the hub; add-ons stay as they are", "hub", l.credential.HubURL, "advice", trouble)
			}
		default:
			if trouble != "" {
				l.log.Info("Connected", "hub", l.credential.HubURL, "mailbox", l.credential.Mailbox)
			}
			trouble, leaseUID, delays = "", uid, reconnectDelays()
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
	}
}

// renew returns when to renew next, which leaves room for two heartbeats to be lost.
func (l *hubLink) renew(ctx context.Context) (time.Duration, types.UID, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	patch := fmt.Appendf(nil, `{"spec":{"renewTime":%q}}`, time.Now().UTC().Format(metav1.RFC3339Micro))
	lease, err := l.hub.CoordinationV1().Leases(l.credential.Mailbox).Patch(ctx, mailbox.LeaseName, types.MergePatchType, patch, metav1.PatchOptions{})
	if err != nil {
		return 0, "", err
	}
	return time.Duration(max(1, ptr.Deref(lease.Spec.LeaseDurationSeconds, defaultLeaseSeconds))) * time.Second / 3, lease.UID, nil
}

func adviceFor(err error) string {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, unreachable := errors.AsType[*net.OpError](err)
	switch {
	case untrusted:
		return "its certificate is not trusted: check the CA given to capstanctl init, and register the cluster again"
	case apierrors.IsUnauthorized(err), apierrors.IsForbidden(err), apierrors.IsNotFound(err):
		return "it refuses this agent's credential, which may have been revoked: register the cluster again"
	case unreachable:
		return "check that it is up, and that this cluster has a route to the URL given to capstanctl init"
	default:
		return "it is not answering properly; the agent keeps trying"
	}
}
