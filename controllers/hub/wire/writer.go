// Package wire carries what the hub reads and writes by the thousand, with less work on both sides than the usual client makes.
package wire

import (
	"context"
	"encoding/json"
	"net/http"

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
}

// NewWriter returns a Writer.
func NewWriter(config *rest.Config, httpClient *http.Client, scheme *runtime.Scheme, mapper meta.RESTMapper) (*Writer, error) {
	restClient, err := rest.UnversionedRESTClientForConfigAndClient(metadata.ConfigFor(config), httpClient)
	return &Writer{client: restClient, scheme: scheme, mapper: mapper}, err
}

// Create is that of client.Writer.
func (w *Writer) Create(ctx context.Context, object client.Object) error {
	return w.send(ctx, w.client.Post(), object)
}

// Update is that of client.Writer.
func (w *Writer) Update(ctx context.Context, object client.Object) error {
	return w.send(ctx, w.client.Put().Name(object.GetName()), object)
}

// UpdateStatus is Update for the status subresource.
func (w *Writer) UpdateStatus(ctx context.Context, object client.Object) error {
	return w.send(ctx, w.client.Put().Name(object.GetName()).SubResource("status"), object)
}

func (w *Writer) send(ctx context.Context, request *rest.Request, object client.Object) error {
	kind, err := apiutil.GVKForObject(object, w.scheme)
	if err != nil {
		return err
	}
	mapping, err := w.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return err
	}
	object.GetObjectKind().SetGroupVersionKind(kind)
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}

	var answer metav1.PartialObjectMetadata
	err = request.AbsPath("/apis", kind.Group, kind.Version).Resource(mapping.Resource.Resource).
		NamespaceIfScoped(object.GetNamespace(), mapping.Scope.Name() == meta.RESTScopeNameNamespace).
		// The search for unknown fields could end only in a warning, which nobody reads.
		Param("fieldValidation", metav1.FieldValidationIgnore).
		SetHeader("Content-Type", runtime.ContentTypeJSON).SetHeader("Accept", metadataOnly).
		Body(body).Do(ctx).Into(&answer)
	if err == nil {
		object.SetResourceVersion(answer.ResourceVersion)
	}
	return err
}
