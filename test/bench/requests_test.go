package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"k8s.io/client-go/discovery"

	"capstan.dev/capstan/test/sandbox"
)

// request is a kind of request, as an API server's metrics name it: "PUT" and "clustersummaries/status".
type request struct{ verb, resource string }

func (r request) String() string { return r.verb + " " + r.resource }

func (r request) isWrite() bool {
	return slices.Contains([]string{"POST", "PUT", "PATCH", "APPLY", "DELETE", "DELETECOLLECTION"}, r.verb)
}

// isHeartbeat also holds for the Leases of locks, and for those of the API servers themselves.
func (r request) isHeartbeat() bool {
	return r.resource == "leases" || r.resource == "serviceaccounts/token"
}

// requests counts what API servers have answered, whoever asked and whatever the answer. A watch counts when it ends.
type requests map[request]int

func (r requests) count(keep func(request) bool) (total int) {
	for kind, count := range r {
		if keep(kind) {
			total += count
		}
	}
	return total
}

// writes leaves out heartbeats.
func (r requests) writes() int {
	return r.count(func(kind request) bool { return kind.isWrite() && !kind.isHeartbeat() })
}

func (r requests) since(earlier requests) requests {
	more := requests{}
	for kind, count := range r {
		if count > earlier[kind] {
			more[kind] = count - earlier[kind]
		}
	}
	return more
}

// requestsServed adds up apiserver_request_total over clusters.
func requestsServed(ctx context.Context, clusters ...*sandbox.Cluster) (requests, error) {
	served := requests{}
	for _, cluster := range clusters {
		family, err := scrape(ctx, cluster, "apiserver_request_total")
		if err != nil {
			return nil, fmt.Errorf("reading the metrics of %s: %w", cluster.Name, err)
		}
		for _, metric := range family.GetMetric() {
			labels := map[string]string{}
			for _, label := range metric.GetLabel() {
				labels[label.GetName()] = label.GetValue()
			}
			// Paths without a resource, as of discovery, are given as a subresource.
			if resource := path.Join(labels["resource"], labels["subresource"]); !strings.HasSuffix(resource, "/metrics") {
				served[request{labels["verb"], resource}] += int(metric.GetCounter().GetValue())
			}
		}
	}
	return served, nil
}

func scrape(ctx context.Context, cluster *sandbox.Cluster, name string) (*dto.MetricFamily, error) {
	api, err := discovery.NewDiscoveryClientForConfig(cluster.Config)
	if err != nil {
		return nil, err
	}
	format := expfmt.NewFormat(expfmt.TypeProtoDelim)
	body, err := api.RESTClient().Get().AbsPath("/metrics").SetHeader("Accept", string(format)).DoRaw(ctx)
	if err != nil {
		return nil, err
	}
	for decoder := expfmt.NewDecoder(bytes.NewReader(body), format); ; {
		family := &dto.MetricFamily{}
		switch err := decoder.Decode(family); {
		case errors.Is(err, io.EOF):
			return nil, fmt.Errorf("%s is missing", name)
		case err != nil:
			return nil, err
		case family.GetName() == name:
			return family, nil
		}
	}
}
