package lint

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	crvalidation "k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"capstan.dev/capstan/manifests"
	"capstan.dev/capstan/pkg/fleetview"
)

// schemas holds the embedded CRDs by the name of their files. Each is parsed when it is first needed.
type schemas map[string]func() (*definition, error)

// definition is one CRD.
type definition struct {
	kind       schema.GroupKind
	namespaced bool
	versions   map[string]func() (*versionSchema, error)
	// deprecations holds the warning of each version that has one.
	deprecations map[string]string
}

// versionSchema is what an API server holds to admit one version of a kind.
type versionSchema struct {
	structure *structural.Structural
	fields    crvalidation.SchemaValidator
	rules     *cel.Validator
}

var loadSchemas = sync.OnceValues(func() (schemas, error) {
	names, err := fs.Glob(manifests.Hub, "crds/*.yaml")
	loaded := schemas{}
	for _, name := range names {
		loaded[name] = sync.OnceValues(func() (*definition, error) { return loadDefinition(name) })
	}
	return loaded, err
})

func loadDefinition(name string) (*definition, error) {
	data, err := manifests.Hub.ReadFile(name)
	if err != nil {
		return nil, err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(data, &crd); err != nil {
		return nil, fmt.Errorf("embedded manifest %s: %w", name, err)
	}
	d := &definition{
		kind:       schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind},
		namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped,
		versions:   map[string]func() (*versionSchema, error){}, deprecations: map[string]string{},
	}
	for _, version := range crd.Spec.Versions {
		d.versions[version.Name] = sync.OnceValues(func() (*versionSchema, error) { return compile(version.Schema.OpenAPIV3Schema) })
		if version.DeprecationWarning != nil {
			d.deprecations[version.Name] = *version.DeprecationWarning
		}
	}
	return d, nil
}

func compile(external *apiextensionsv1.JSONSchemaProps) (*versionSchema, error) {
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(external, &internal, nil); err != nil {
		return nil, err
	}
	delete(internal.Properties, "status")
	structure, err := structural.NewStructural(&internal)
	if err != nil {
		return nil, err
	}
	fields, _, err := crvalidation.NewSchemaValidator(&internal)
	return &versionSchema{structure: structure, fields: fields, rules: cel.NewValidator(structure, true, celconfig.PerCallLimit)}, err
}

// find returns the CRD of a kind, or nil. A file is named for its group and its plural.
func (s schemas) find(kind schema.GroupKind) (*definition, error) {
	stem := strings.TrimSuffix(strings.ToLower(kind.Kind), "y")
	for name, load := range s {
		if !strings.HasPrefix(name, "crds/"+kind.Group+"_"+stem) {
			continue
		}
		if d, err := load(); err != nil || d.kind == kind {
			return d, err
		}
	}
	return nil, nil
}

// admit does to an object what an API server would, and reports what it would refuse.
func (s schemas) admit(d *document, namespace string) error {
	kind := d.Object.GroupVersionKind()
	definition, err := s.find(kind.GroupKind())
	if err != nil {
		return err
	}
	isCluster := kind.GroupKind() == clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind).GroupKind()
	if d.Object.GetNamespace() == "" && (d.isSource() || isCluster || definition != nil && definition.namespaced) {
		d.Object.SetNamespace(namespace)
	}
	switch {
	case d.isSource():
		checkSource(d)
		return nil
	case isCluster && kind.Version != clusterv1.GroupVersion.Version:
		d.warn("apiVersion", "Capstan reads clusters as %s, and of this one only its metadata", clusterv1.GroupVersion)
		return nil
	case definition == nil:
		return s.checkKind(d)
	}

	d.ours = true
	if !definition.namespaced {
		d.Object.SetNamespace("")
	}
	load := definition.versions[kind.Version]
	if load == nil {
		d.malformed = true
		d.fail("apiVersion", "there is no version %s; use %s/%s", kind.Version, kind.Group, slices.Max(slices.Collect(maps.Keys(definition.versions))))
		return nil
	}
	if warning := definition.deprecations[kind.Version]; warning != "" {
		d.warn("apiVersion", "%s", warning)
	}
	version, err := load()
	if err == nil {
		version.admit(d, definition.namespaced)
	}
	return err
}

func (v *versionSchema) admit(d *document, namespaced bool) {
	// An API server ignores the status of what is applied.
	object := d.Object.Object
	if status, has := object["status"]; has {
		delete(object, "status")
		defer func() { object["status"] = status }()
	}
	checkFieldNames(d, v.structure)
	defaulting.PruneNonNullableNullsWithoutDefaults(object, v.structure)
	defaulting.Default(object, v.structure)

	refusals := crvalidation.ValidateCustomResource(nil, object, v.fields)
	d.malformed = slices.ContainsFunc(refusals, func(e *field.Error) bool { return e.Type == field.ErrorTypeTypeInvalid })
	// The rules take the rest of the schema for granted.
	if len(refusals) == 0 {
		refusals, _ = v.rules.Validate(context.Background(), nil, v.structure, object, nil, celconfig.RuntimeCELCostBudget)
	}
	refusals = append(refusals, listtype.ValidateListSetsAndMaps(nil, v.structure, object)...)
	d.refuse(append(refusals, checkMetadata(d, namespaced)...))
}

func checkMetadata(d *document, namespaced bool) field.ErrorList {
	return apivalidation.ValidateObjectMetaAccessor(d.Object, namespaced, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
}

func (d *document) refuse(refusals field.ErrorList) {
	slices.SortStableFunc(refusals, func(a, b *field.Error) int { return strings.Compare(a.Field, b.Field) })
	for _, refusal := range refusals {
		// The validator repeats, also with no field, what it has said of a field that may have two types.
		if !d.hasFailed(refusal.Field) && (refusal.Field != (*field.Path)(nil).String() || len(refusals) == 1) {
			d.fail(refusal.Field, "%s", explain(refusal))
		}
	}
}

var typeNames = strings.NewReplacer(
	"string", "text", "object", "a map", "array", "a list", "boolean", "true or false", "integer", "a whole number", "number", "a number", ",", " or ")

// explain speaks of the user's YAML rather than of OpenAPI.
func explain(refusal *field.Error) string {
	detail := refusal.Detail
	if _, after, found := strings.Cut(detail, " in body "); found {
		detail = after
	}
	// A rule that cannot be evaluated still has the message that says what is wanted.
	if _, after, found := strings.Cut(detail, " evaluating rule: "); found {
		detail = after
	}
	switch refusal.Type {
	case field.ErrorTypeRequired:
		return strings.TrimSuffix("this field is required: "+detail, ": ")
	case field.ErrorTypeNotSupported:
		return fmt.Sprintf("%q is not one of %s", fmt.Sprint(refusal.BadValue), strings.TrimPrefix(detail, "supported values: "))
	case field.ErrorTypeTypeInvalid:
		wanted, _, _ := strings.Cut(strings.TrimPrefix(detail, "must be of type "), ":")
		found := fmt.Sprint(refusal.BadValue)
		message := fmt.Sprintf("found %s, want %s", typeNames.Replace(found), typeNames.Replace(wanted))
		switch {
		case wanted != "string":
			return message
		case found == "object" || found == "array":
			return message + `; put "|" after the colon`
		default:
			return message + "; quote it"
		}
	case field.ErrorTypeInvalid:
		if text, isText := refusal.BadValue.(string); isText && text != "" && text != "object" && text != "string" {
			return fmt.Sprintf("%.80q: %s", text, detail)
		}
		return detail
	default:
		return refusal.ErrorBody()
	}
}

// checkKind reports a kind that seems meant for Capstan. Any other may be one that templates read.
func (s schemas) checkKind(d *document) error {
	kind := d.Object.GroupVersionKind()
	groups := map[string]string{"ConfigMap": "", "Secret": ""}
	if kind.Group == "" {
		if near := fleetview.Nearest(kind.Kind, slices.Sorted(maps.Keys(groups))); len(near) > 0 {
			d.fail("kind", "there is no kind %s in %s; did you mean %s in v1?", kind.Kind, d.Object.GetAPIVersion(), near[0])
		}
		return nil
	}
	var ourGroups []string
	for name := range s {
		group, _, _ := strings.Cut(strings.TrimPrefix(name, "crds/"), "_")
		ourGroups = append(ourGroups, group)
	}
	if !strings.Contains(kind.Group, "projectsveltos") && len(fleetview.Nearest(kind.Group, ourGroups)) == 0 {
		return nil
	}

	for _, load := range s {
		definition, err := load()
		if err != nil {
			return err
		}
		groups[definition.kind.Kind] = definition.kind.Group
	}
	switch near := fleetview.Nearest(kind.Kind, slices.Sorted(maps.Keys(groups))); {
	case len(near) == 0:
		d.fail("kind", "Capstan does not support the kind %s", kind.GroupKind())
	case near[0] == kind.Kind:
		d.fail("apiVersion", "did you mean the group %q?", groups[kind.Kind])
	default:
		d.fail("kind", "there is no kind %s; did you mean %s?", kind.Kind, near[0])
	}
	return nil
}
