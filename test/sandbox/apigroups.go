package sandbox

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

const gadgetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.%[1]s}
spec:
  group: %[1]s
  names: {kind: Gadget, plural: gadgets}
  scope: Cluster
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

const aggregatedAPIService = `
apiVersion: v1
kind: Service
metadata: {namespace: default, name: %[2]s}
spec: {type: ExternalName, externalName: %[3]s}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.%[1]s}
spec:
  group: %[1]s
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {namespace: default, name: %[2]s, port: %[4]s}
`

// AggregatedAPI is an API group, with the cluster-scoped kind Gadget at v1,
// that a cluster serves through a backend which can go down and come back.
type AggregatedAPI struct {
	group   string
	cluster *Cluster
	backend *httptest.Server
	storage http.Handler

	down, notFound atomic.Bool
	rechecks       int
}

// StartAggregatedAPI adds a working group to the cluster. Its backend keeps
// Gadgets as custom resources in storage, which must be another cluster, so
// that they have watches and server-side apply as any real kind does.
func (c *Cluster) StartAggregatedAPI(ctx context.Context, group string, storage *Cluster) (*AggregatedAPI, error) {
	if err := storage.KubectlApply(ctx, fmt.Sprintf(gadgetCRD, group)); err != nil {
		return nil, err
	}
	proxy, err := proxyTo(storage.Config)
	if err != nil {
		return nil, err
	}
	a := &AggregatedAPI{group: group, cluster: c, storage: proxy}
	a.backend = httptest.NewUnstartedServer(http.HandlerFunc(a.serve))
	a.backend.Config.ErrorLog = proxy.ErrorLog
	a.backend.StartTLS()

	host, port, err := net.SplitHostPort(a.backend.Listener.Addr().String())
	if err == nil {
		err = c.KubectlApply(ctx, fmt.Sprintf(aggregatedAPIService, group, strings.ReplaceAll(group, ".", "-"), host, port))
	}
	if err == nil {
		err = a.BringUp(ctx)
	}
	if err != nil {
		a.backend.Close()
		return nil, err
	}
	return a, nil
}

func (a *AggregatedAPI) serve(w http.ResponseWriter, r *http.Request) {
	inGroup := strings.HasPrefix(path.Clean(r.URL.Path)+"/", "/apis/"+a.group+"/")
	// A backend that fails this check has all its answers replaced with 503.
	availabilityCheck := r.Header.Get("X-Remote-User") == "system:kube-aggregator" && r.Header.Get("Accept") == ""
	switch {
	case a.down.Load():
		panic(http.ErrAbortHandler)
	case !inGroup, a.notFound.Load() && !availabilityCheck:
		http.NotFound(w, r)
	default:
		a.storage.ServeHTTP(w, r)
	}
}

// TakeDown cuts the backend off, and returns once discovery reports the group as failed.
func (a *AggregatedAPI) TakeDown(ctx context.Context) error {
	a.down.Store(true)
	a.backend.CloseClientConnections()
	return a.awaitState(ctx, groupBroken)
}

// AnswerNotFound leaves the group listed and available, but has it answer 404
// to every client. It returns once discovery reports the group as failed.
func (a *AggregatedAPI) AnswerNotFound(ctx context.Context) error {
	a.notFound.Store(true)
	return a.awaitState(ctx, groupBroken)
}

// BringUp ends either fault, and returns once the group is served again.
func (a *AggregatedAPI) BringUp(ctx context.Context) error {
	a.down.Store(false)
	a.notFound.Store(false)
	return a.awaitState(ctx, groupServed)
}

// Close takes the group out of the cluster and stops its backend.
func (a *AggregatedAPI) Close(ctx context.Context) error {
	defer func() {
		a.down.Store(true)
		a.backend.CloseClientConnections()
		a.backend.Close()
	}()
	if _, err := a.cluster.Kubectl(ctx, "delete", "apiservice", "v1."+a.group); err != nil {
		return err
	}
	return await(ctx, a.group+" to be unlisted", func(context.Context) error { return a.cluster.checkGroup(a.group, groupUnlisted) })
}

func (a *AggregatedAPI) awaitState(ctx context.Context, want groupState) error {
	return await(ctx, fmt.Sprintf("%s to be %s", a.group, want), func(ctx context.Context) error {
		// Left alone, the API server looks at a backend only every half minute.
		a.rechecks++
		_, err := a.cluster.Kubectl(ctx, "annotate", "--overwrite", "apiservice", "v1."+a.group,
			fmt.Sprint("sandbox.capstan.dev/recheck=", a.rechecks))
		if err != nil {
			return err
		}
		return a.cluster.checkGroup(a.group, want)
	})
}

type groupState string

const (
	groupServed   groupState = "served"
	groupBroken   groupState = "broken"
	groupUnlisted groupState = "unlisted"
)

// checkGroup asks both forms of discovery, which the API server updates apart.
func (c *Cluster) checkGroup(group string, want groupState) error {
	api, err := discovery.NewDiscoveryClientForConfig(c.Config)
	if err != nil {
		return err
	}
	for _, api.UseLegacyDiscovery = range []bool{false, true} {
		state, err := discoverGroup(api, schema.GroupVersion{Group: group, Version: "v1"})
		if err != nil {
			return err
		}
		if state != want {
			return fmt.Errorf("the group is %s (legacy discovery: %t)", state, api.UseLegacyDiscovery)
		}
	}
	return nil
}

func discoverGroup(api *discovery.DiscoveryClient, version schema.GroupVersion) (groupState, error) {
	_, served, err := api.ServerGroupsAndResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return "", err
	}
	if failed, _ := discovery.GroupDiscoveryFailedErrorGroups(err); failed[version] != nil {
		return groupBroken, nil
	}
	if slices.ContainsFunc(served, func(list *metav1.APIResourceList) bool { return list.GroupVersion == version.String() }) {
		return groupServed, nil
	}
	return groupUnlisted, nil
}

func proxyTo(config *rest.Config) (*httputil.ReverseProxy, error) {
	target, err := url.Parse(config.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	return &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport: transport,
		// Outages cut requests short on purpose.
		ErrorLog: log.New(io.Discard, "", 0),
	}, nil
}
