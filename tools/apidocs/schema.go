package main

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
)

// document is one schema for all kinds. It lets any other pass, so that it suits a file that holds a ConfigMap too.
type document struct {
	Schema      string            `json:"$schema"`
	Title       string            `json:"title"`
	AllOf       []conditional     `json:"allOf"`
	Definitions map[string]schema `json:"definitions"`
}

type conditional struct {
	If   schema `json:"if"`
	Then schema `json:"then"`
}

func (a *api) jsonSchema() ([]byte, error) {
	d := document{Schema: "http://json-schema.org/draft-07/schema#", Title: "Capstan", Definitions: map[string]schema{}}
	kindsOf := map[string][]string{}
	for _, k := range a.kinds {
		name := k.Spec.Names.Kind
		d.AllOf = append(d.AllOf, conditional{
			If:   objectWith(map[string]schema{"apiVersion": oneOf(k.apiVersions()...), "kind": oneOf(name)}),
			Then: portable("", schema{Ref: &name}),
		})
		for _, version := range k.apiVersions() {
			kindsOf[version] = append(kindsOf[version], name)
		}
		for _, t := range k.types {
			d.Definitions[t.name] = portable("", t.schema)
		}
	}
	for _, version := range slices.Sorted(maps.Keys(kindsOf)) {
		d.AllOf = append(d.AllOf, conditional{
			If:   objectWith(map[string]schema{"apiVersion": oneOf(version)}),
			Then: objectWith(map[string]schema{"kind": oneOf(kindsOf[version]...)}),
		})
	}
	text, err := json.MarshalIndent(d, "", " ")
	return append(text, '\n'), err
}

// portable says in JSON Schema what a CRD says in Kubernetes's dialect of it. Rules in CEL are lost.
func portable(name string, s schema) schema {
	out := schema{
		Description: oneLine(s.Description), Type: s.Type, Default: s.Default, Enum: s.Enum, Pattern: s.Pattern, Required: s.Required, AnyOf: s.AnyOf,
		Minimum: s.Minimum, Maximum: s.Maximum, MinLength: s.MinLength, MaxLength: s.MaxLength,
		MinItems: s.MinItems, MaxItems: s.MaxItems, MinProperties: s.MinProperties, MaxProperties: s.MaxProperties,
	}
	switch {
	case s.Ref != nil:
		out.Ref = new("#/definitions/" + *s.Ref)
	case name == "clusterSelector" && s.Type == "":
		out.AnyOf = []schema{{Type: "string"}, labelSelector()}
	case s.Items != nil:
		out.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(portable("", *s.Items.Schema))}
	case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		out.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(portable("", *s.AdditionalProperties.Schema))}
	case len(s.Properties) > 0:
		out.Properties = map[string]schema{}
		for name, field := range s.Properties {
			out.Properties[name] = portable(name, field)
		}
		out.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: ptr.Deref(s.XPreserveUnknownFields, false)}
	}
	return out
}

// labelSelector is what the CRDs must leave open, since the same field takes a string.
func labelSelector() schema {
	text := schema{Type: "string"}
	listOf := func(item schema) schema {
		return schema{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &item}}
	}
	return portable("", schema{Type: "object", Properties: map[string]schema{
		"matchLabels": {Type: "object", AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Schema: &text}},
		"matchExpressions": listOf(schema{Type: "object", Required: []string{"key", "operator"}, Properties: map[string]schema{
			"key": text, "operator": oneOf("In", "NotIn", "Exists", "DoesNotExist"), "values": listOf(text),
		}}),
	}})
}

func objectWith(fields map[string]schema) schema {
	return schema{Type: "object", Properties: fields, Required: slices.Sorted(maps.Keys(fields))}
}

func oneOf(values ...string) (s schema) {
	for _, value := range values {
		s.Enum = append(s.Enum, apiextensionsv1.JSON{Raw: []byte(strconv.Quote(value))})
	}
	return s
}
