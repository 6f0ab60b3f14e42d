// Package helm runs the Helm SDK against a cluster. It is the only door to
// Helm: none of Helm's types leave it.
package helm

import (
	"context"
	"net/http"
	"sync"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/kube"
	"helm.sh/helm/v3/pkg/storage"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/discovery"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

// Helm's field manager can be set only for the whole process.
func init() { kube.ManagedFieldsManager = apply.FieldManager }

// Host is what an action on one release needs from its caller, who keeps the
// inventory and does all deleting of the release's objects.
type Host interface {
	// Excluded returns the JSON pointers of an object's fields that keep their live value.
	Excluded(object *unstructured.Unstructured) []string

	// Claim is told of a new manifest's objects before Helm checks who owns them. It reports
	// whether the release has been deployed before, or has taken over any that were running.
	Claim(ctx context.Context, objects []apply.Handle) (inUse bool, err error)

	// Adopt is given, as they are live, the objects of others that the release is about to absorb.
	Adopt(ctx context.Context, objects []Object) error

	// Own is told of the release's objects, before they are written.
	Own(ctx context.Context, objects []apply.Handle) error

	// HeldElsewhere reports whether another feature or release deploys an object.
	HeldElsewhere(id inventory.ID) bool

	// Written is given a manifest and the server's answer to writing it.
	Written(desired, live *unstructured.Unstructured)

	// Prune removes the objects that were owned and are not to be kept. Unless
	// told to await it, it only begins their removal.
	Prune(ctx context.Context, keep func(inventory.ID) bool, await bool) error

	// Idle runs a wait, which holds no work slot and says what it is waiting for.
	Idle(wait func(progress func(awaited []string)) error) error
}

// Client acts on the releases of one cluster. The caller lets only one action
// run on a release at a time.
type Client struct {
	config   *rest.Config
	http     *http.Client
	secrets  corev1client.SecretsGetter
	objects  *apply.Client
	view     *discovery.View
	renderer *Renderer

	mu          sync.Mutex
	restClients map[schema.GroupVersion]rest.Interface
}

// NewClient returns a Client whose actions all share connections and discovery.
func NewClient(config *rest.Config, httpClient *http.Client, secrets corev1client.SecretsGetter, objects *apply.Client, view *discovery.View, renderer *Renderer) *Client {
	return &Client{
		config: config, http: httpClient, secrets: secrets, objects: objects, view: view, renderer: renderer,
		restClients: map[schema.GroupVersion]rest.Interface{},
	}
}

func (c *Client) restClient(gv schema.GroupVersion) (rest.Interface, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if client := c.restClients[gv]; client != nil {
		return client, nil
	}
	client, err := c.newRESTClient(gv, c.http)
	if err != nil {
		return nil, err
	}
	c.restClients[gv] = client
	return client, nil
}

func (c *Client) newRESTClient(gv schema.GroupVersion, httpClient *http.Client) (rest.Interface, error) {
	config := rest.CopyConfig(c.config)
	config.ContentConfig = resource.UnstructuredPlusDefaultContentConfig()
	config.GroupVersion, config.APIPath = &gv, "/apis"
	if gv.Group == "" {
		config.APIPath = "/api"
	}
	return rest.RESTClientForConfigAndClient(config, httpClient)
}

// session is the state of the actions that one call makes on one release.
type session struct {
	*Client
	name    plan.ReleaseName
	host    Host
	store   *recordStore
	records *recordDriver
	kube    *kubeClient
	helm    *action.Configuration
	find    finder

	// parsed holds the documents of each manifest that has been decoded, as JSON.
	parsed map[string][][]byte

	// secretValues are those of every Secret that was read or rendered.
	secretValues []string

	// attempted holds what failed revisions have written, which Helm does not look at.
	attempted map[inventory.ID]*unstructured.Unstructured

	// chartCRDs are those of the chart's crds/.
	chartCRDs crds
	// inUse is set if the release's objects were running before this action.
	inUse bool
}

func (c *Client) newSession(ctx context.Context, name plan.ReleaseName, host Host) *session {
	s := &session{Client: c, name: name, host: host, find: finderFor(ctx, c.config), store: newRecordStore(c.secrets.Secrets(name.Namespace), name.Name), parsed: map[string][][]byte{}}
	s.records = &recordDriver{Driver: s.store}
	s.kube = &kubeClient{session: s, ctx: ctx, writer: &kube.Client{Log: discard}}
	s.helm = &action.Configuration{
		Releases:   storage.Init(s.records),
		KubeClient: s.kube,
		Log:        discard,
	}
	return s
}

// idle runs a wait, during which others may act on the release.
func (s *session) idle(wait func(progress func(awaited []string)) error) error {
	s.store.forget()
	clear(s.parsed)
	return s.host.Idle(wait)
}

// useAPIs presets the capabilities, which Helm would otherwise discover afresh for each action.
func (s *session) useAPIs(apis *discovery.APIs, names []string) {
	s.helm.Capabilities = &chartutil.Capabilities{
		KubeVersion: chartutil.KubeVersion{Version: apis.Version.GitVersion, Major: apis.Version.Major, Minor: apis.Version.Minor},
		APIVersions: names,
		HelmVersion: chartutil.DefaultCapabilities.HelmVersion,
	}
}

func discard(string, ...any) {}
