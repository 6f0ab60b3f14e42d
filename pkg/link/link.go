// Package link is a cluster's end of its mailbox: Plans and content in, Reports and heartbeats out.
package link

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"capstan.dev/capstan/pkg/broadcast"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/task"
)

const requestTimeout = 30 * time.Second

// Link reaches one mailbox. It implements engine.Mailbox and engine.Annexes.
type Link struct {
	mailbox string
	log     logr.Logger

	// changed is notified when hub or admitted changes.
	changed broadcast.Signal

	mu  sync.Mutex
	hub kubernetes.Interface
	// admitted is set once the mailbox is known to be this cluster's. Until then nothing is read from it or written to it.
	admitted bool
	// advice is that of the trouble last logged.
	advice string

	report                outbox
	holdings, predictions annex
}

// New returns a Link, which carries nothing until Beat has had an answer.
func New(name string, hub kubernetes.Interface, log logr.Logger) *Link {
	l := &Link{mailbox: name, hub: hub, log: log}
	l.report.name, l.holdings.name, l.predictions.name = mailbox.ReportName, mailbox.HoldingsName, mailbox.PredictionsName
	return l
}

// SetHub moves the Link to another address or credential of the same hub.
func (l *Link) SetHub(hub kubernetes.Interface) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.hub = hub
	l.changed.Notify()
}

func (l *Link) state() (hub kubernetes.Interface, admitted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.hub, l.admitted
}

func (l *Link) setAdmitted(admitted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.admitted != admitted {
		l.admitted = admitted
		l.changed.Notify()
	}
}

// Follow implements engine.Mailbox.
func (l *Link) Follow(ctx context.Context, receive func(*plan.Plan, error)) {
	for ctx.Err() == nil {
		changed := l.changed.Next()
		hub, admitted := l.state()
		stop := task.Start(ctx, func(ctx context.Context) {
			if admitted {
				followPlan(ctx, hub.CoreV1().Secrets(l.mailbox), receive)
			}
		})
		select {
		case <-changed:
		case <-ctx.Done():
		}
		stop()
	}
}

func followPlan(ctx context.Context, secrets corev1client.SecretInterface, receive func(*plan.Plan, error)) {
	document := content.NewDocument[plan.Plan](secrets, mailbox.PlanName, plan.Format)
	stopReading := func() {}
	defer func() { stopReading() }()

	FollowSecret(ctx, secrets, mailbox.PlanName, func(root *corev1.Secret) {
		stopReading()
		if root == nil {
			receive(nil, nil)
			return
		}
		stopReading = task.Start(ctx, func(ctx context.Context) {
			for delays, again := reconnectDelays(), false; ; again = true {
				next, err := document.Decode(ctx, root)
				// Pages go as soon as a newer root is written, so one miss is no news.
				if err == nil || again && ctx.Err() == nil {
					receive(next, err)
				}
				if err == nil || !task.Pause(ctx, delays.Step()) {
					return
				}
			}
		})
	})
}

// Content implements engine.Mailbox.
func (l *Link) Content(ctx context.Context, ref content.Ref) ([]byte, error) {
	hub, _ := l.state()
	return content.NewStore(hub.CoreV1().Secrets(mailbox.NamespaceOf(ref, l.mailbox)), content.Loose).Get(ctx, ref)
}
