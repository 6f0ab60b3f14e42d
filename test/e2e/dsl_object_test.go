package e2e

import (
	"encoding/json"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// meddler is the field manager of the edits that specs make behind Capstan's back.
const meddler = "meddler"

// object names an object that may or may not exist. Its methods read it afresh, so they suit Eventually.
type object struct {
	cluster                           *cluster
	apiVersion, kind, namespace, name string
}

func (c *cluster) object(apiVersion, kind, namespace, name string) object {
	return object{c, text(apiVersion), kind, text(namespace), text(name)}
}

func (c *cluster) configMap(name string) object  { return c.object("v1", "ConfigMap", id, name) }
func (c *cluster) secret(name string) object     { return c.object("v1", "Secret", id, name) }
func (c *cluster) deployment(name string) object { return c.object("apps/v1", "Deployment", id, name) }
func (c *cluster) job(name string) object        { return c.object("batch/v1", "Job", id, name) }
func (c *cluster) namespace(name string) object  { return c.object("v1", "Namespace", "", name) }

// widget and widgetCRD name what the manifests of the same names make.
func (c *cluster) widget(name string) object {
	return c.object("$ID.example.com/v1", "Widget", id, name)
}

func (c *cluster) widgetCRD() object {
	return c.object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "widgets.$ID.example.com")
}

func (o object) reference() *unstructured.Unstructured {
	reference := &unstructured.Unstructured{}
	reference.SetAPIVersion(o.apiVersion)
	reference.SetKind(o.kind)
	reference.SetNamespace(o.namespace)
	reference.SetName(o.name)
	return reference
}

// read returns an empty object when there is none.
func (o object) read() *unstructured.Unstructured {
	GinkgoHelper()
	live := o.reference()
	err := o.cluster.Get(ctx, client.ObjectKeyFromObject(live), live)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return &unstructured.Unstructured{Object: map[string]any{}}
	}
	Expect(err).NotTo(HaveOccurred())
	return live
}

// exists is false for an object that is being deleted, too.
func (o object) exists() bool {
	live := o.read()
	return live.GetUID() != "" && live.GetDeletionTimestamp() == nil
}

func (o object) uid() types.UID {
	GinkgoHelper()
	uid := o.read().GetUID()
	Expect(uid).NotTo(BeEmpty(), "%s %s should exist in %s", o.kind, o.name, o.cluster.Name)
	return uid
}

// field returns the value at a dotted path, or nil.
func (o object) field(path string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(o.read().Object, strings.Split(path, ".")...)
	return value
}

// value is what the settings manifest sets, or empty.
func (o object) value() string {
	value, _ := o.field("data.value").(string)
	return value
}

func (o object) replicas() int64 {
	replicas, _ := o.field("spec.replicas").(int64)
	return replicas
}

func (o object) patch(mergePatch string) {
	GinkgoHelper()
	patch := client.RawPatch(types.MergePatchType, succeeding(json.Marshal(merged(mergePatch))))
	Expect(o.cluster.Patch(ctx, o.reference(), patch, client.FieldOwner(meddler))).To(Succeed())
}

func (o object) meddle() {
	GinkgoHelper()
	o.patch(`data: {value: meddled}`)
}

func (o object) delete() {
	GinkgoHelper()
	err := o.cluster.Delete(ctx, o.reference(), client.PropagationPolicy("Background"))
	Expect(client.IgnoreNotFound(err)).To(Succeed())
}

// isGone is false for an object that is still being deleted.
func (o object) isGone() bool {
	return len(o.read().Object) == 0
}

// erase takes an object away unseen by its controller, which must not be running.
func (o object) erase() {
	GinkgoHelper()
	o.patch(`metadata: {finalizers: null}`)
	o.delete()
}
