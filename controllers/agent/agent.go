// Package agent joins a cluster to its hub, and hosts the engine that serves it.
package agent

import (
	"context"
	"fmt"
	"reflect"
	"sync"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"capstan.dev/capstan/pkg/engine"
	"capstan.dev/capstan/pkg/mailbox"
)

// Options are the agent's settings.
type Options struct {
	// MaxActive bounds the features and releases that are worked on at once.
	MaxActive int
	Version   string
	Log       logr.Logger
}

// Agent serves the cluster that it runs in.
type Agent struct {
	config  *rest.Config
	client  kubernetes.Interface
	options Options
}

// New returns an Agent for the cluster behind config.
func New(config *rest.Config, options Options) (*Agent, error) {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	return &Agent{config: config, client: client, options: options}, nil
}

// Start waits for a credential, and serves the cluster until ctx ends. A new
// credential starts a new engine, which finds all that the old one stored.
func (a *Agent) Start(ctx context.Context) error {
	secrets := make(chan *corev1.Secret)
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() {
		followSecret(ctx, a.client.CoreV1().Secrets(mailbox.SystemNamespace), mailbox.CredentialName, func(secret *corev1.Secret) {
			select {
			case secrets <- secret:
			case <-ctx.Done():
			}
		})
	})

	var current mailbox.Credential
	stop := func() {}
	defer func() { stop() }()
	for {
		var secret *corev1.Secret
		select {
		case <-ctx.Done():
			return nil
		case secret = <-secrets:
		}
		if secret == nil {
			// One that goes missing later changes nothing: the engine keeps the cluster as it is.
			if current.Token == "" {
				a.options.Log.Info("Waiting for a credential: apply the manifest that capstanctl register cluster prints",
					"secret", mailbox.SystemNamespace+"/"+mailbox.CredentialName)
			}
			continue
		}
		credential, err := mailbox.ReadCredential(secret)
		if err == nil && reflect.DeepEqual(credential, current) {
			continue
		}
		var serve func(context.Context)
		if err == nil {
			serve, err = a.prepare(credential)
		}
		if err != nil {
			a.options.Log.Error(err, "The credential cannot be used")
			continue
		}
		stop()
		current, stop = credential, inBackground(ctx, serve)
	}
}

func (a *Agent) prepare(credential mailbox.Credential) (serve func(context.Context), err error) {
	link, err := newHubLink(credential, a.options.Log)
	if err != nil {
		return nil, err
	}
	e, err := engine.New(engine.Options{
		Cluster: a.config, Mailbox: link, Store: a.client.CoreV1().Secrets(mailbox.SystemNamespace),
		MaxActive: a.options.MaxActive, Version: a.options.Version, Log: a.options.Log,
	})
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) {
		defer inBackground(ctx, link.beat)()
		e.Run(ctx)
	}, nil
}

// inBackground runs a task, and returns a function that cancels it and waits for its end.
func inBackground(ctx context.Context, task func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { task(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}
