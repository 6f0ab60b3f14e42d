package main

import (
	"cmp"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"capstan.dev/capstan/pkg/content"
)

type schema = apiextensionsv1.JSONSchemaProps

// leadingKinds are those that people write. They come first, and so give their names to the types that others share.
var leadingKinds = []string{"ClusterProfile", "Profile", "ClusterPromotion", "SveltosCluster", "ClusterSet", "Set", "AgentConfig"}

// api is the kinds, with each type of object in them described once. A CRD repeats a type wherever it is used, and does not name it.
type api struct {
	kinds []kind
	// names has, by digest, the path at which each type first appears.
	names map[string]string
}

type kind struct {
	*apiextensionsv1.CustomResourceDefinition
	// types are those that first appear in this kind. The first is the kind itself.
	types []objectType
}

// objectType is an object with named fields. Those that are such objects in turn hold only a description and a Ref, which is a type's name.
type objectType struct {
	name string
	schema
}

func newAPI(crds map[string]*apiextensionsv1.CustomResourceDefinition) *api {
	rank := func(crd *apiextensionsv1.CustomResourceDefinition) uint {
		return uint(slices.Index(leadingKinds, crd.Spec.Names.Kind)) // The others wrap round to the end.
	}
	a := &api{names: map[string]string{}}
	for _, crd := range slices.SortedFunc(maps.Values(crds), func(a, b *apiextensionsv1.CustomResourceDefinition) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Spec.Names.Kind, b.Spec.Names.Kind))
	}) {
		k := kind{CustomResourceDefinition: crd}
		for _, version := range crd.Spec.Versions {
			if version.Storage {
				a.define(&k, crd.Spec.Names.Kind, *version.Schema.OpenAPIV3Schema)
			}
		}
		a.kinds = append(a.kinds, k)
	}
	return a
}

func (a *api) define(k *kind, name string, object schema) {
	i := len(k.types)
	k.types = append(k.types, objectType{})
	fields := map[string]schema{}
	for _, field := range slices.Sorted(maps.Keys(object.Properties)) {
		fields[field] = a.refer(k, name+"."+field, object.Properties[field])
	}
	object.Properties = fields
	k.types[i] = objectType{name, object}
}

// refer returns a field with references in the place of its objects.
func (a *api) refer(k *kind, path string, field schema) schema {
	switch {
	case field.Items != nil:
		field.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(a.refer(k, path, *field.Items.Schema))}
	case field.AdditionalProperties != nil && field.AdditionalProperties.Schema != nil:
		field.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(a.refer(k, path, *field.AdditionalProperties.Schema))}
	case len(field.Properties) > 0:
		description := field.Description
		field.Description, field.Default = "", nil
		digest := content.DigestOf(field)
		if a.names[digest] == "" {
			a.names[digest] = path
			a.define(k, path, field)
		}
		return schema{Description: description, Ref: new(a.names[digest])}
	}
	return field
}

func (k kind) apiVersions() (versions []string) {
	for _, version := range k.Spec.Versions {
		if version.Served {
			versions = append(versions, k.Spec.Group+"/"+version.Name)
		}
	}
	return versions
}
