// Package agent joins a cluster to its hub, hosts the engine that serves it, and keeps itself up to date.
package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"capstan.dev/capstan/pkg/broadcast"
	"capstan.dev/capstan/pkg/engine"
	"capstan.dev/capstan/pkg/helm"
	"capstan.dev/capstan/pkg/host"
	"capstan.dev/capstan/pkg/link"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/metrics"
	"capstan.dev/capstan/pkg/task"
)

// Options are the agent's settings.
type Options struct {
	Dialer link.Dialer

	// Identity tells this agent from another in the same cluster, as during an update.
	Identity string

	// ReadyFile, if set, is created once the hub has been reached.
	ReadyFile string

	// Probation is how long an updated agent must work before the update stands.
	Probation time.Duration

	// Charts bounds the rendering of charts.
	Charts *helm.Renderer

	// MaxActive bounds the features and releases that are worked on at once.
	MaxActive int
	Version   string
	Log       logr.Logger
	Metrics   *metrics.Agent
}

// Agent serves the cluster that it runs in.
type Agent struct {
	config  *rest.Config
	client  kubernetes.Interface
	options Options

	credential        atomic.Pointer[mailbox.Credential]
	credentialChanged broadcast.Signal
}

// New returns an Agent for the cluster behind config.
func New(config *rest.Config, options Options) (*Agent, error) {
	// The API server is close by, so compressing its large answers would only cost both ends time.
	config = rest.CopyConfig(config)
	config.DisableCompression = true
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	return &Agent{config: config, client: client, options: options}, nil
}

// Start waits for a credential, and serves the cluster until ctx ends. A new
// token or address disturbs nothing. A new mailbox starts a new engine, which
// finds all that the old one stored.
func (a *Agent) Start(ctx context.Context) error {
	// The file outlives a crash of the container.
	if err := os.Remove(a.options.ReadyFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}

	var current *link.Link
	stop := func() {}
	defer func() { stop() }()

	link.FollowSecret(ctx, a.client.CoreV1().Secrets(mailbox.SystemNamespace), mailbox.CredentialName, func(secret *corev1.Secret) {
		previous := a.credential.Load()
		if secret == nil {
			// One that goes missing later changes nothing: the agent goes on with what it has.
			if previous == nil {
				a.options.Log.Info("Waiting for a credential: apply the manifest that capstanctl register cluster prints",
					"secret", mailbox.SystemNamespace+"/"+mailbox.CredentialName)
			}
			return
		}
		credential, err := mailbox.ReadCredential(secret)
		if err == nil && reflect.DeepEqual(previous, &credential) {
			return
		}
		var hub kubernetes.Interface
		if err == nil {
			hub, err = a.options.Dialer.Dial(credential)
		}
		if err != nil {
			a.options.Log.Error(err, "The credential cannot be used")
			return
		}

		if previous != nil && previous.Mailbox == credential.Mailbox {
			a.credential.Store(&credential)
			current.SetHub(hub)
			a.credentialChanged.Notify()
			return
		}
		stop()
		a.credential.Store(&credential)
		next := link.New(credential.Mailbox, hub, a.options.Log)
		current, stop = next, task.Start(ctx, func(ctx context.Context) { a.serve(ctx, next) })
	})
	return nil
}

func (a *Agent) serve(ctx context.Context, hub *link.Link) {
	log := a.options.Log
	// Readiness is what lets the Deployment stop the old agent, so it must not need the lock.
	defer task.Start(ctx, func(ctx context.Context) {
		if a.options.ReadyFile != "" && hub.AwaitHub(ctx) {
			if err := os.WriteFile(a.options.ReadyFile, nil, 0o600); err != nil {
				log.Error(err, "Cannot say that the agent is ready")
			}
		}
	})()

	reachable := true
	err := host.Run(ctx, host.Options{
		Cluster: a.config, Link: hub, Identity: a.options.Identity,
		Charts: a.options.Charts, MaxActive: a.options.MaxActive, Version: a.options.Version, Log: log,
		Escort: func(ctx context.Context, e *engine.Engine, cluster kubernetes.Interface) {
			e.Observe(a.options.Metrics)
			defer a.options.Metrics.Serve(func() metrics.AgentState { return metrics.AgentState{Report: e.Report(), Connected: hub.Connected()} })()
			a.escort(ctx, e, cluster)
		},
		Reached: func(err error) {
			if err != nil && reachable {
				log.Error(err, "Cannot reach the cluster's own API server")
			}
			reachable = err == nil
		},
	})
	if err != nil {
		log.Error(err, "Cannot serve the cluster")
	}
}
