package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
)

const requestTimeout = 30 * time.Second

// hubLink is the engine's mailbox, reached over the hub's API server.
type hubLink struct {
	credential mailbox.Credential
	hub        kubernetes.Interface
	log        logr.Logger

	// reports holds the latest Report, and what the hub is known to have.
	reports reportState
}

func newHubLink(credential mailbox.Credential, log logr.Logger) (*hubLink, error) {
	config := &rest.Config{
		Host: credential.HubURL, TLSClientConfig: rest.TLSClientConfig{CAData: credential.CA},
		QPS: -1, WarningHandlerWithContext: rest.NoWarnings{},
	}
	joinConfig := rest.CopyConfig(config)
	joinConfig.BearerToken = credential.Token
	join, err := kubernetes.NewForConfig(joinConfig)
	if err != nil {
		return nil, fmt.Errorf("connecting to the hub: %w", err)
	}
	tokens := transport.NewCachedTokenSource(tokenMinter{join.CoreV1().ServiceAccounts(credential.Mailbox)})
	config.Wrap(transport.ResettableTokenSourceWrapTransport(tokens))
	hub, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the hub: %w", err)
	}
	return &hubLink{credential: credential, hub: hub, log: log}, nil
}

// Follow implements engine.Mailbox.
func (l *hubLink) Follow(ctx context.Context, receive func(*plan.Plan, error)) {
	secrets := l.hub.CoreV1().Secrets(l.credential.Mailbox)
	document := content.NewDocument[plan.Plan](secrets, mailbox.PlanName, plan.Format)
	stopReading := func() {}
	defer func() { stopReading() }()

	followSecret(ctx, secrets, mailbox.PlanName, func(root *corev1.Secret) {
		stopReading()
		if root == nil {
			receive(nil, nil)
			return
		}
		stopReading = inBackground(ctx, func(ctx context.Context) {
			delays := reconnectDelays()
			for attempt := 0; ; attempt++ {
				next, err := document.Decode(ctx, root)
				// Pages go as soon as a newer root is written, so one miss is no news.
				if err == nil || attempt > 0 && ctx.Err() == nil {
					receive(next, err)
				}
				if err == nil {
					return
				}
				select {
				case <-ctx.Done():
					return
				case <-time.After(delays.Step()):
				}
			}
		})
	})
}

// Content implements engine.Mailbox.
func (l *hubLink) Content(ctx context.Context, ref content.Ref) ([]byte, error) {
	return content.NewStore(l.hub.CoreV1().Secrets(mailbox.NamespaceOf(ref, l.credential.Mailbox))).Get(ctx, ref)
}

// Send implements engine.Mailbox.
func (l *hubLink) Send(ctx context.Context, report *plan.Report) error {
	spec, err := report.Encode()
	if err != nil {
		return err
	}
	l.reports.Lock()
	defer l.reports.Unlock()
	l.reports.latest = &spec
	return l.deliver(ctx)
}

// resend makes sure that the hub has the latest Report, after a time in which it may have lost it.
func (l *hubLink) resend(ctx context.Context) error {
	l.reports.Lock()
	defer l.reports.Unlock()
	if l.reports.onHub = nil; l.reports.latest == nil {
		return nil
	}
	return l.deliver(ctx)
}

func (l *hubLink) deliver(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	s, client := &l.reports, l.hub.Discovery().RESTClient()
	path := fmt.Sprintf("/apis/%s/namespaces/%s/reports/%s", capstanv1.GroupVersion, l.credential.Mailbox, mailbox.ReportName)

	if s.onHub == nil {
		var stored capstanv1.Report
		data, err := client.Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(ctx)
		if err == nil {
			err = json.Unmarshal(data, &stored)
		}
		if err != nil {
			return fmt.Errorf("reading the report: %w", err)
		}
		s.onHub = &stored.Spec
	}
	if s.onHub.Format == s.latest.Format && bytes.Equal(s.onHub.Data, s.latest.Data) {
		return nil
	}

	s.onHub = nil
	patch, err := json.Marshal(capstanv1.Report{Spec: *s.latest})
	if err == nil {
		// The answer would echo the whole Report.
		const metadataOnly = "application/json;as=PartialObjectMetadata;g=" + metav1.GroupName + ";v=v1"
		err = client.Patch(types.MergePatchType).AbsPath(path).SetHeader("Accept", metadataOnly).Body(patch).Do(ctx).Error()
	}
	if err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	s.onHub = s.latest
	return nil
}

type reportState struct {
	sync.Mutex
	// onHub is nil when it is not known.
	latest, onHub *capstanv1.ReportSpec
}
