package inventory

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

// The colon keeps this apart from every real API group.
var releaseKind = schema.GroupKind{Group: "helm:", Kind: "release"}

// ID identifies an object, whatever its API version, or a Helm release.
type ID struct {
	Group, Kind, Namespace, Name string
}

// IDOf returns an object's ID.
func IDOf(object *unstructured.Unstructured) ID {
	gvk := object.GroupVersionKind()
	return ID{Group: gvk.Group, Kind: gvk.Kind, Namespace: object.GetNamespace(), Name: object.GetName()}
}

// ReleaseID returns a Helm release's ID.
func ReleaseID(release plan.ReleaseName) ID {
	return ID{Group: releaseKind.Group, Kind: releaseKind.Kind, Namespace: release.Namespace, Name: release.Name}
}

// NamespaceID returns a Namespace's ID.
func NamespaceID(name string) ID { return ID{Kind: "Namespace", Name: name} }

// GroupKind returns the kind of object that id names.
func (id ID) GroupKind() schema.GroupKind { return schema.GroupKind{Group: id.Group, Kind: id.Kind} }

// ReleaseName undoes ReleaseID.
func (id ID) ReleaseName() plan.ReleaseName {
	return plan.ReleaseName{Namespace: id.Namespace, Name: id.Name}
}

// IsRelease reports whether id names a Helm release.
func (id ID) IsRelease() bool { return id.GroupKind() == releaseKind }

// IsNamespace reports whether id names a Namespace.
func (id ID) IsNamespace() bool { return id.Group == "" && id.Kind == "Namespace" }

// IsCRD reports whether id names a CustomResourceDefinition.
func (id ID) IsCRD() bool {
	return id.Group == "apiextensions.k8s.io" && id.Kind == "CustomResourceDefinition"
}

// String is for people: "Deployment web/frontend".
func (id ID) String() string {
	if id.Namespace == "" {
		return id.Kind + " " + id.Name
	}
	return id.Kind + " " + id.Namespace + "/" + id.Name
}

// MarshalText lets an ID be a key in JSON.
func (id ID) MarshalText() ([]byte, error) {
	return []byte(strings.Join([]string{id.Group, id.Kind, id.Namespace, id.Name}, "/")), nil
}

// UnmarshalText undoes MarshalText.
func (id *ID) UnmarshalText(text []byte) error {
	return split(string(text), &id.Group, &id.Kind, &id.Namespace, &id.Name)
}

// Owner is one feature of one profile.
type Owner struct {
	Profile plan.Profile
	Feature configv1.FeatureID
}

func (o Owner) String() string { return fmt.Sprintf("%s (%s)", o.Profile, o.Feature) }

// MarshalText lets an Owner be a key in JSON.
func (o Owner) MarshalText() ([]byte, error) {
	return []byte(o.Profile.String() + "/" + string(o.Feature)), nil
}

// UnmarshalText undoes MarshalText.
func (o *Owner) UnmarshalText(text []byte) error {
	return split(string(text), &o.Profile.Kind, &o.Profile.Name, (*string)(&o.Feature))
}

func split(text string, fields ...*string) error {
	values := strings.SplitN(text, "/", len(fields))
	if len(values) != len(fields) {
		return fmt.Errorf("key %q does not have %d parts", text, len(fields))
	}
	for i, field := range fields {
		*field = values[i]
	}
	return nil
}
