// Package agentless serves clusters that have no agent, by hosting an engine for each inside the hub.
// The engine uses the same mailbox and keeps the same state in the cluster as an agent's, so either can follow the other.
package agentless

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/controllers/hub/cluster"
	"capstan.dev/capstan/controllers/hub/directory"
	"capstan.dev/capstan/controllers/hub/inputs"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/helm"
	"capstan.dev/capstan/pkg/host"
	"capstan.dev/capstan/pkg/kubeconfig"
	"capstan.dev/capstan/pkg/link"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/redact"
	"capstan.dev/capstan/pkg/render"
	"capstan.dev/capstan/pkg/task"
)

// maxActive bounds each engine's active work. It is less than an agent's, since they all share the hub.
const maxActive = 4

// Reconciler starts and stops the engines.
type Reconciler struct {
	// Client must not read from the cache.
	Client   client.Client
	Hub      kubernetes.Interface
	Clusters *directory.Directory
	Board    *cluster.Board
	Inputs   *inputs.Live
	Recorder events.EventRecorder
	Charts   *helm.Renderer

	// TrustKubeconfigs allows those that run programs or read files.
	TrustKubeconfigs bool
	Version          string
	// Fence may be nil. All replicas of the hub hold a cluster's lock under one name, so only this keeps them apart.
	Fence transport.WrapperFunc

	log           logr.Logger
	secretChanged reconciling.Trigger[fleet.ClusterID]

	mu      sync.Mutex
	served  map[fleet.ClusterID]*served
	stopped bool
}

// served is one agentless cluster. Only that cluster's reconcile changes it.
type served struct {
	reader *inputs.Reader

	// stop is nil while no engine runs, and connection is the digest of all that would take a new one.
	stop       func()
	connection string
	token      atomic.Pointer[string]

	// renewalFailure is why the token could not be renewed at the last try.
	renewalFailure string
}

// SetupWithManager adds the controller.
func (r *Reconciler) SetupWithManager(mgr manager.Manager) error {
	r.log, r.served = mgr.GetLogger(), map[fleet.ClusterID]*served{}
	if err := mgr.Add(manager.RunnableFunc(r.stopAllAtEnd)); err != nil {
		return err
	}
	return reconciling.NewController[fleet.ClusterID](mgr, "agentless", 8).
		WatchesRawSource(directory.Source(r.Clusters, directory.Itself)).
		WatchesRawSource(&r.secretChanged).
		Complete(reconciling.Quiet(r))
}

// stopAllAtEnd keeps the hub from exiting, and from giving up its leadership, while an engine still runs.
func (r *Reconciler) stopAllAtEnd(ctx context.Context) error {
	<-ctx.Done()
	var stopping sync.WaitGroup
	defer stopping.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopped = true
	for _, s := range r.served {
		if s.stop != nil {
			stopping.Go(s.stop)
		}
	}
	return nil
}

// Reconcile implements reconcile.TypedReconciler.
func (r *Reconciler) Reconcile(ctx context.Context, id fleet.ClusterID) (reconcile.Result, error) {
	c := r.Clusters.Get(id)
	// The ClusterAgent is written once the mailbox is there.
	wanted := c != nil && c.Mode == capstanv1.ModeAgentless && c.Agent != nil && c.Problem == nil && !c.Deleting()
	s := r.entry(id, wanted)
	if s == nil {
		return reconcile.Result{}, nil
	}
	s.reader.Close()
	if !wanted {
		if r.stop(s); c != nil {
			r.Board.SetJoinFailure(c, nil)
		}
		return reconcile.Result{}, nil
	}

	location := kubeconfig.Of(c.Object)
	s.reader = r.Inputs.NewReader(func() { r.secretChanged.Wake(id) })
	s.reader.Note(render.SourceKey{Kind: render.SecretKind, Namespace: location.Secret.Namespace, Name: location.Secret.Name})
	access, err := location.Read(ctx, r.Client, r.TrustKubeconfigs)
	if kubeconfig.IsUnusable(err) {
		r.stop(s)
		r.Board.SetJoinFailure(c, err)
		return reconcile.Result{}, nil
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	r.serve(ctx, c, s, access)

	return r.renewToken(ctx, c, s, location, access)
}

// entry returns a cluster's record, and drops it unless it is wanted.
func (r *Reconciler) entry(id fleet.ClusterID, wanted bool) *served {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.served[id]
	if s == nil && wanted {
		s = &served{}
	}
	if r.served[id] = s; !wanted {
		delete(r.served, id)
	}
	return s
}

func (r *Reconciler) stop(s *served) {
	r.mu.Lock()
	stop := s.stop
	s.stop, s.connection = nil, ""
	r.mu.Unlock()
	if stop != nil {
		stop()
	}
}

// serve makes sure that an engine runs with this kubeconfig. A new token alone does not disturb it.
func (r *Reconciler) serve(ctx context.Context, c *fleet.Cluster, s *served, access *kubeconfig.Kubeconfig) {
	file, config, name := access.File.DeepCopy(), rest.CopyConfig(access.REST), mailbox.Name(c.Object)
	for _, user := range file.AuthInfos {
		user.Token = ""
	}
	if token := config.BearerToken; token != "" && config.BearerTokenFile == "" {
		s.token.Store(&token)
		config.BearerToken = ""
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return bearer{next: next, token: &s.token} })
	}
	connection := fmt.Sprint(name, access.REST.BearerToken != "", content.DigestOf(file))
	if s.connection == connection {
		return
	}
	r.stop(s)

	log := r.log.WithValues("cluster", c.ID.String())
	options := host.Options{
		Cluster: config, Link: link.New(name, r.Hub, log), Identity: "hub/" + name, Agentless: true, Fence: r.Fence,
		Charts: r.Charts, MaxActive: maxActive, Version: r.Version, Log: log,
		Reached: func(err error) {
			if err != nil {
				err = fmt.Errorf("the hub cannot reach it with the kubeconfig in Secret %s: %w; check that it is up, and that the kubeconfig is current",
					client.ObjectKeyFromObject(access.Secret), redact.LocalPorts(err))
			}
			r.Board.SetJoinFailure(c, err)
		},
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.stopped {
		s.connection, s.stop = connection, task.Start(context.WithoutCancel(ctx), func(ctx context.Context) {
			if err := host.Run(ctx, options); err != nil {
				options.Reached(err)
			}
		})
	}
}

// bearer authenticates with whatever the token is at the time.
type bearer struct {
	next  http.RoundTripper
	token *atomic.Pointer[string]
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	return transport.NewBearerAuthRoundTripper(*b.token.Load(), b.next).RoundTrip(request)
}
