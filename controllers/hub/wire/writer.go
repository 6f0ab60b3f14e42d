// Package wire carries what the hub reads and writes by the thousand, with less work on both sides than the usual client makes.
package wire

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

const metadataOnly = runtime.ContentTypeProtobuf + ";as=PartialObjectMetadata;g=" + metav1.GroupName + ";v=v1"

// Writer writes custom resources without having them sent back. Of the object that it is given, it sets only the kind and the resource version.
type Writer struct {
	client rest.Interface
	scheme *runtime.Scheme
	mapper meta.RESTMapper

	// mappings holds a *meta.RESTMapping for each Go type, since the mapper searches all groups each time.
	mappings sync.Map
}

// NewWriter returns a Writer.
func NewWriter(config *rest.Config, httpClient *http.Client, scheme *runtime.Scheme, mapper meta.RESTMapper) (*Writer, error) {
	restClient, err := rest.UnversionedRESTClientForConfigAndClient(metadata.ConfigFor(config), httpClient)
	return &Writer{client: restClient, scheme: scheme, mapper: mapper}, err
}

// Create is that of client.Writer.
func (w *Writer) Create(ctx context.Context, object client.Object) error {
	return w.sendWhole(ctx, w.client.Post(), object)
}

// Update is that of client.Writer.
func (w *Writer) Update(ctx context.Context, object client.Object) error {
	return w.sendWhole(ctx, w.client.Put().Name(object.GetName()), object)
}

// UpdateStatus is Update for the status subresource.
func (w *Writer) UpdateStatus(ctx context.Context, object client.Object) error {
	return w.sendWhole(ctx, w.client.Put().Name(object.GetName()).SubResource("status"), object)
}

// Patch is that of client.Writer.
func (w *Writer) Patch(ctx context.Context, object client.Object, patch client.Patch) error {
	mapping, err := w.mappingOf(object)
	if err != nil {
		return err
	}
	body, err := patch.Data(object)
	if err != nil {
		return err
	}
	return send(ctx, w.client.Patch(patch.Type()).Name(object.GetName()).Body(body), mapping, object)
}

func (w *Writer) sendWhole(ctx context.Context, request *rest.Request, object client.Object) error {
	mapping, err := w.mappingOf(object)
	if err != nil {
		return err
	}
	object.GetObjectKind().SetGroupVersionKind(mapping.GroupVersionKind)
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}
	return send(ctx, request.SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body), mapping, object)
}

func (w *Writer) mappingOf(object client.Object) (*meta.RESTMapping, error) {
	if known, found := w.mappings.Load(reflect.TypeOf(object)); found {
		return known.(*meta.RESTMapping), nil
	}
	kind, err := apiutil.GVKForObject(object, w.scheme)
	if err != nil {
		return nil, err
	}
	mapping, err := w.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err == nil {
		w.mappings.Store(reflect.TypeOf(object), mapping)
	}
	return mapping, err
}

func send(ctx context.Context, request *rest.Request, mapping *meta.RESTMapping, object client.Object) error {
	var answer metav1.PartialObjectMetadata
	resource := mapping.Resource
	err := request.AbsPath("/apis", resource.Group, resource.Version).Resource(resource.Resource).
		NamespaceIfScoped(object.GetNamespace(), mapping.Scope.Name() == meta.RESTScopeNameNamespace).
		// The search for unknown fields could end only in a warning, which nobody reads.
		Param("fieldValidation", metav1.FieldValidationIgnore).
		SetHeader("Accept", metadataOnly).Do(ctx).Into(&answer)
	if err == nil {
		object.SetResourceVersion(answer.ResourceVersion)
	}
	return err
}
