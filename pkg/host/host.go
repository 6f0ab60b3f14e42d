// Package host runs an engine for a cluster: in the agent, or in the hub for a cluster without one.
package host

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"capstan.dev/capstan/pkg/engine"
	"capstan.dev/capstan/pkg/fence"
	"capstan.dev/capstan/pkg/helm"
	"capstan.dev/capstan/pkg/link"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/task"
)

// Options are what Run needs.
type Options struct {
	Cluster *rest.Config
	Link    *link.Link

	// Identity tells this host from others. One that restarts under the same identity need not wait for the lock.
	Identity string

	// Agentless is set in the hub. The mailbox then follows Cluster, wherever that leads, and no Plan that the cluster has stored is trusted.
	Agentless bool

	// Fence, if set, is passed by each request to Cluster. It may hold a write for longer than the lock lasts, so the lock is checked after it.
	Fence transport.WrapperFunc

	Charts    *helm.Renderer
	MaxActive int
	Version   string
	Log       logr.Logger

	// Reached is told the outcome of each attempt to reach the cluster, one at a time.
	Reached func(error)

	// Escort, if set, runs in place of the engine's own Run, which it must call. Its client writes only while the lock is held.
	Escort func(context.Context, *engine.Engine, kubernetes.Interface)
}

// Run serves the cluster, whenever no other engine does, until ctx ends.
func Run(ctx context.Context, options Options) error {
	cluster := rest.CopyConfig(options.Cluster)
	cluster.Wrap(options.Fence)
	client, err := kubernetes.NewForConfig(cluster)
	if err != nil {
		return fmt.Errorf("connecting to the cluster: %w", err)
	}
	h := &host{Options: options, client: client}
	h.lock = &lock{leases: client.CoordinationV1().Leases(mailbox.SystemNamespace), identity: options.Identity}
	for h.acquire(ctx) {
		if err := h.serve(ctx); err != nil {
			return err
		}
	}
	return nil
}

type host struct {
	Options
	client    kubernetes.Interface
	lock      *lock
	clusterID string

	reaching sync.Mutex
}

func (h *host) reached(ctx context.Context, err error) error {
	h.reaching.Lock()
	defer h.reaching.Unlock()
	if ctx.Err() == nil {
		h.Reached(err)
	}
	return err
}

// acquire returns true once it holds the lock, and false if ctx ends first.
func (h *host) acquire(ctx context.Context) bool {
	for delays, waiting := task.Delays(acquireRetry/4, 10*time.Second), false; ctx.Err() == nil; {
		held, err := false, h.prepare(ctx)
		if err == nil {
			held, err = h.lock.take(ctx)
		}
		if h.reached(ctx, err) != nil {
			task.Pause(ctx, delays.Step())
			continue
		}
		if held {
			return true
		}
		if !waiting {
			waiting = true
			h.Log.Info("Waiting for another engine to stop", "lease", mailbox.SystemNamespace+"/"+lockName)
		}
		task.Pause(ctx, acquireRetry)
	}
	return false
}

// prepare identifies the cluster, and makes the namespace for the engine's state.
func (h *host) prepare(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	namespaces := h.client.CoreV1().Namespaces()
	system, err := namespaces.Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return err
	}
	h.clusterID = string(system.UID)
	if _, err = namespaces.Get(ctx, mailbox.SystemNamespace, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		_, err = namespaces.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: mailbox.SystemNamespace}}, metav1.CreateOptions{})
	}
	return err
}

// serve runs an engine until ctx ends or the lock is lost.
func (h *host) serve(ctx context.Context) error {
	serving, stop := context.WithCancel(ctx)
	defer stop()
	held := &tenure{lock: h.lock, ended: func() {
		h.Log.Info("Lost the lock; stopping the engine")
		stop()
	}}
	// The lock is renewed until the engine has really stopped.
	defer h.lock.release(ctx)
	defer task.Start(context.WithoutCancel(ctx), held.keep)()

	cluster := rest.CopyConfig(h.Cluster)
	cluster.Wrap(fence.Writes(held.permit))
	cluster.Wrap(h.Fence)
	client, err := kubernetes.NewForConfig(cluster)
	if err != nil {
		return fmt.Errorf("connecting to the cluster: %w", err)
	}
	e, err := engine.New(engine.Options{
		Cluster: cluster, Mailbox: fencedMailbox{h.Link, held}, Store: client.CoreV1().Secrets(mailbox.SystemNamespace),
		Charts: h.Charts, MaxActive: h.MaxActive, Agent: plan.Agent{Version: h.Version, ClusterID: h.clusterID}, Log: h.Log,
		WithoutStoredPlan: h.Agentless,
	})
	if err != nil {
		return err
	}
	defer task.Start(serving, func(ctx context.Context) {
		check := func(ctx context.Context) error { return h.reached(ctx, h.lock.check(ctx)) }
		h.Link.Beat(ctx, link.Pulse{ClusterID: h.clusterID, Rebind: h.Agentless, Check: check})
	})()

	defer task.Start(serving, func(ctx context.Context) { e.KeepAnnexes(ctx, h.Link) })()

	if h.Escort != nil {
		h.Escort(serving, e, client)
	} else {
		e.Run(serving)
	}
	return nil
}
