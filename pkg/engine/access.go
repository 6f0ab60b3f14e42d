package engine

import (
	"fmt"
	"net/http"
	"sync"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/discovery"
	"capstan.dev/capstan/pkg/helm"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

// access is the cluster as one identity may use it. There is one for each
// identity, so it and its clients can be the keys of shared watches.
type access struct {
	identity plan.Identity

	typed    kubernetes.Interface
	dynamic  dynamic.Interface
	metadata metadata.Interface
	objects  *apply.Client
	releases *helm.Client
}

// connection is what all identities share: the sockets, and the view of the APIs, which anyone may read.
type connection struct {
	config *rest.Config
	http   *http.Client
	view   *discovery.View
	charts *helm.Renderer

	mu       sync.Mutex
	accesses map[plan.Identity]*access
}

func connect(cluster *rest.Config, charts *helm.Renderer) (*connection, error) {
	config := rest.CopyConfig(cluster)
	// The work slots bound the load, and the server has its own fairness.
	config.QPS = -1
	config.WarningHandlerWithContext = rest.NoWarnings{}

	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	c := &connection{charts: charts, config: config, http: httpClient, accesses: map[plan.Identity]*access{}}
	typed, err := kubernetes.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	dynamicClient, err := dynamic.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	metadataClient, err := metadata.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	c.view = discovery.NewView(typed.Discovery(), dynamicClient, metadataClient)
	return c, nil
}

// as returns the clients of an identity, or the engine's own for the zero one.
// It makes no request, and may be called with the engine locked.
func (e *Engine) as(identity plan.Identity) *access {
	c := e.connection
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.accesses[identity] == nil {
		c.accesses[identity] = c.open(identity)
	}
	return c.accesses[identity]
}

func (c *connection) open(identity plan.Identity) *access {
	config, httpClient := c.config, c.http
	if !identity.IsZero() {
		// Helm's lookup makes its own client from the config, so both say who is acting.
		config = rest.CopyConfig(config)
		config.Impersonate = rest.ImpersonationConfig{UserName: identity.User()}
		httpClient = new(*httpClient)
		base := httpClient.Transport
		if base == nil {
			base = http.DefaultTransport
		}
		httpClient.Transport = transport.NewImpersonatingRoundTripper(transport.ImpersonationConfig{UserName: identity.User()}, base)
	}

	// These fail only on a bad address, and connect has made the same clients for this one.
	typed, _ := kubernetes.NewForConfigAndClient(config, httpClient)
	dynamicClient, _ := dynamic.NewForConfigAndClient(config, httpClient)
	metadataClient, _ := metadata.NewForConfigAndClient(config, httpClient)

	objects := apply.NewClient(dynamicClient, metadataClient, typed.Discovery().RESTClient(), c.view)
	return &access{
		identity: identity, typed: typed, dynamic: dynamicClient, metadata: metadataClient,
		objects: objects, releases: helm.NewClient(config, httpClient, typed.CoreV1(), objects, c.view, c.charts),
	}
}

// identityOf returns whose rights a run has. One that only keeps or removes has
// those with which its feature was deployed. The engine must be locked.
func (e *Engine) identityOf(r *run) plan.Identity {
	if feature := r.order.feature; feature != nil && len(feature.Parts) > 0 {
		return feature.Settings.Identity
	}
	return e.deployedIdentity(r.owner)
}

// deployedIdentity returns the identity that the inventory has for an owner. The engine must be locked.
func (e *Engine) deployedIdentity(owner inventory.Owner) plan.Identity {
	if record := e.inventory.Records[owner]; record != nil {
		return record.Feature.Settings.Identity
	}
	return plan.Identity{}
}
