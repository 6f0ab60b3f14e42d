package link

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// noteTrouble is the one place that logs trouble with the hub, when its kind changes.
func (l *Link) noteTrouble(err error) {
	advice := ""
	if err != nil {
		advice = adviceFor(err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil && advice != l.advice {
		l.log.Error(err, "Cannot reach the hub; add-ons stay as they are", "advice", advice)
	}
	l.advice = advice
}

// Connected reports whether the last heartbeat reached the hub.
func (l *Link) Connected() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.admitted && l.advice == ""
}

func adviceFor(err error) string {
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, unreachable := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, errAnotherCluster):
		return "another cluster uses this credential: register this one under a name of its own, " +
			"or, if it replaces that one, register the name again once that one is silent"
	case isInvalid && invalid.Reason == x509.Expired:
		return "by this machine's clock its certificate is not valid yet, or has expired: check the clocks of both, and the certificate"
	case untrusted:
		return "its certificate is not trusted: check the URL and the CA given to capstanctl init, and register the cluster again"
	case apierrors.IsUnauthorized(err), apierrors.IsForbidden(err):
		return "it refuses this agent's credential, which may have been revoked: register the cluster again"
	case apierrors.IsNotFound(err):
		return "it has no such mailbox: check that the URL given to capstanctl init is the hub's, and register the cluster again"
	case unreachable:
		return "check that it is up, and that this cluster has a route to the URL given to capstanctl init"
	default:
		return "it is not answering properly; the agent keeps trying"
	}
}
