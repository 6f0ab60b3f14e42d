package doctor

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/redact"
)

const (
	dialTimeout = 5 * time.Second
	// expiryNotice leaves time for a new CA to reach clusters that are seldom on.
	expiryNotice = 30 * 24 * time.Hour
)

var errNoAPIServer = errors.New("it does not answer as a Kubernetes API server does")

// checkEndpoint tries the fleet's URL, and none that a single cluster's AgentConfig names: a tenant may have written that.
func (e *examination) checkEndpoint(ctx context.Context) (Check, error) {
	settings, err := e.settings()
	if err != nil && !errors.Is(err, install.ErrNotInstalled) {
		return Check{}, err
	}
	var config capstanv1.AgentConfig
	if err := e.client.Get(ctx, client.ObjectKey{Namespace: mailbox.SystemNamespace, Name: capstanv1.FleetAgentConfigName}, &config); fleet.IgnoreMissingKind(err) != nil {
		return Check{}, fmt.Errorf("reading the fleet's AgentConfig: %w", err)
	}
	settings.HubURL = cmp.Or(config.Spec.HubURL, settings.HubURL)
	return examineEndpoint(ctx, settings, e.Now), nil
}

func examineEndpoint(ctx context.Context, settings install.Settings, now time.Time) Check {
	if err := settings.Validate(); err != nil {
		return Check{Findings: []Finding{{
			Status: Failed, Reason: "SettingsInvalid", Message: fmt.Sprintf("No agent can join: %v.", err), Advice: "Record the settings again.", Command: initCommand,
		}}}
	}
	check := Check{Summary: "agents dial " + settings.HubURL}
	if judgeCA(&check, settings.CA, now); !slices.ContainsFunc(check.Findings, func(f Finding) bool { return f.Status == Failed }) {
		judgeAnswer(&check, dial(ctx, settings))
	}
	if isLocal(settings.HubURL) {
		check.add(Finding{
			Status: Warning, Reason: "URLLocal", Message: "The URL leads to the hub only from its own machine or cluster.",
			Advice: "For agents that run elsewhere, record one that they can reach.", Command: initCommand,
		})
	}
	return check
}

func isLocal(hubURL string) bool {
	address, _ := url.Parse(hubURL) // It has been validated.
	host := address.Hostname()
	ip := net.ParseIP(host)
	return host == "localhost" || ip.IsLoopback() || ip.IsUnspecified() || strings.HasPrefix(host+".", "kubernetes.default.")
}

func judgeCA(check *Check, ca []byte, now time.Time) {
	if len(ca) == 0 {
		return
	}
	authorities, err := cert.ParseCertsPEM(ca)
	if err != nil {
		check.add(Finding{Status: Failed, Reason: "CAInvalid", Message: fmt.Sprintf("The CA cannot be read: %v.", err), Advice: "Record it again.", Command: initCommand})
		return
	}
	expires := slices.MaxFunc(authorities, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }).NotAfter
	switch date := expires.UTC().Format(time.DateOnly); {
	case expires.Before(now):
		check.add(Finding{
			Status: Failed, Reason: "CAExpired", Message: "The CA expired on " + date + ".",
			Advice: "Record a new one. Agents cannot fetch it any more, so register each cluster again.", Command: initCommand,
		})
	case expires.Before(now.Add(expiryNotice)):
		check.add(Finding{
			Status: Warning, Reason: "CAExpiring", Message: "The CA expires on " + date + ".",
			Advice: "Record a file with both the old and the new one, while agents can still fetch it.", Command: initCommand,
		})
	}
}

// dial trusts what an agent would, and sends no credential.
func dial(ctx context.Context, settings install.Settings) error {
	transport, err := rest.TransportFor(&rest.Config{Host: settings.HubURL, TLSClientConfig: rest.TLSClientConfig{CAData: settings.CA}})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(settings.HubURL, "/")+"/version", nil)
	if err != nil {
		return err
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var info version.Info
	refused := response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden
	if !refused && (json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&info) != nil || info.GitVersion == "") {
		return fmt.Errorf("%w (status %d)", errNoAPIServer, response.StatusCode)
	}
	return nil
}

func judgeAnswer(check *Check, err error) {
	switch untrusted, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err); {
	case err == nil:
	case isUntrusted:
		check.add(Finding{
			Status: Failed, Reason: "CertificateUntrusted", Message: fmt.Sprintf("With the recorded CA, the certificate at the URL is refused: %v.", untrusted.Err),
			Advice: "Record the CA that signed it, and a URL whose host it names.", Command: initCommand,
		})
	case errors.Is(err, errNoAPIServer):
		check.add(Finding{
			Status: Failed, Reason: "NotAnAPIServer", Message: fmt.Sprintf("Something is at the URL, but %v.", err),
			Advice: "Mend what stands in front of the API server, or record the right URL.", Command: initCommand,
		})
	default:
		check.add(Finding{
			Status: Warning, Reason: "URLUnreachable", Message: fmt.Sprintf("This machine cannot reach the URL: %v.", redact.LocalPorts(err)),
			Advice: "That does no harm if the clusters can. If they are silent too, mend the route or record the right URL.", Command: initCommand,
		})
	}
}
