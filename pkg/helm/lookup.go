package helm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"helm.sh/helm/v3/pkg/engine"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

const (
	// maxLookups stands in for a limit on their time, which is the cluster's and not the chart's.
	maxLookups = 5000
	// lookupTimeout keeps a cluster that does not answer from holding a worker that others share.
	lookupTimeout = 30 * time.Second
)

// query is a call of a chart's lookup function. Without a name it is for a list.
type query struct{ APIVersion, Kind, Namespace, Name string }

// finder answers queries, with an empty map for what does not exist.
type finder func(query) (map[string]any, error)

// finderFor returns Helm's own lookup, whose requests end with ctx.
func finderFor(ctx context.Context, config *rest.Config) finder {
	return func(q query) (map[string]any, error) {
		ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
		config := rest.CopyConfig(config)
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(request *http.Request) (*http.Response, error) { return next.RoundTrip(request.WithContext(ctx)) })
		})
		return engine.NewLookupFunction(config)(q.APIVersion, q.Kind, q.Namespace, q.Name)
	}
}

// finding is the answer to a query, on its way to a worker, which holds no credential.
type finding struct {
	Object  map[string]any
	Failure string
}

// answer is the parent's end of a worker's lookups.
func (find finder) answer(question []byte) []byte {
	var q query
	var found finding
	err := json.Unmarshal(question, &q)
	if err == nil {
		found.Object, err = find(q)
	}
	if err != nil {
		found.Failure = err.Error()
	}
	answer, _ := json.Marshal(found) // It was read from JSON.
	return answer
}

// finderAsking is the worker's end.
func finderAsking(ask func([]byte) []byte) finder {
	return func(q query) (map[string]any, error) {
		question, _ := json.Marshal(q) // Strings always encode.
		var found finding
		if err := json.Unmarshal(ask(question), &found); err != nil {
			return nil, err
		}
		if found.Failure != "" {
			return nil, errors.New(found.Failure)
		}
		return found.Object, nil
	}
}

// lookups offers a finder to one render, in the form that Helm takes.
type lookups struct {
	dynamic.NamespaceableResourceInterface
	find  finder
	query query
	count int
}

func (l *lookups) GetClientFor(apiVersion, kind string) (_ dynamic.NamespaceableResourceInterface, namespaced bool, _ error) {
	if l.count++; l.count > maxLookups {
		return nil, false, fmt.Errorf("this is lookup %d, over the limit of %d", l.count, maxLookups)
	}
	l.query = query{APIVersion: apiVersion, Kind: kind}
	return l, true, nil
}

func (l *lookups) Namespace(namespace string) dynamic.ResourceInterface {
	l.query.Namespace = namespace
	return l
}

func (l *lookups) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	l.query.Name = name
	object, err := l.find(l.query)
	if err == nil && len(object) == 0 {
		err = apierrors.NewNotFound(schema.GroupResource{}, name)
	}
	return &unstructured.Unstructured{Object: object}, err
}

func (l *lookups) List(ctx context.Context, _ metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	list, err := l.Get(ctx, "", metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return list.ToList()
}
