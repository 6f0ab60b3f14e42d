package helm

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// lackOf names the first version, field or allowed value that a chart's CRD has
// and the cluster's has not. So a CRD that is newer than the chart's lacks nothing.
func lackOf(live, wanted *unstructured.Unstructured) string {
	if live == nil {
		return "it is not installed"
	}
	liveSchemas, wantedSchemas := servedSchemas(live), servedSchemas(wanted)
	for _, version := range slices.Sorted(maps.Keys(wantedSchemas)) {
		schema, served := liveSchemas[version]
		if !served {
			return "it lacks version " + version
		}
		if lack := lackInSchema(schema, wantedSchemas[version], ""); lack != "" {
			return fmt.Sprintf("its version %s lacks %s", version, lack)
		}
	}
	return ""
}

func servedSchemas(crd *unstructured.Unstructured) map[string]map[string]any {
	schemas := map[string]map[string]any{}
	versions, _ := fieldsAt(crd.Object, "spec")["versions"].([]any)
	for _, version := range versions {
		if fields, _ := version.(map[string]any); fields["served"] == true {
			schemas[nameOf(version)] = fieldsAt(fields, "schema", "openAPIV3Schema")
		}
	}
	return schemas
}

func lackInSchema(live, wanted map[string]any, path string) string {
	liveValues, limited := live["enum"].([]any)
	wantedValues, _ := wanted["enum"].([]any)
	for _, value := range wantedValues {
		if limited && !slices.ContainsFunc(liveValues, func(v any) bool { return reflect.DeepEqual(v, value) }) {
			return fmt.Sprintf("the value %v of %s", value, path)
		}
	}
	liveFields, wantedFields := fieldsAt(live, "properties"), fieldsAt(wanted, "properties")
	for _, name := range slices.Sorted(maps.Keys(wantedFields)) {
		implicit := path == "" && slices.Contains([]string{"apiVersion", "kind", "metadata"}, name)
		if liveFields[name] == nil {
			if implicit || live["x-kubernetes-preserve-unknown-fields"] == true || live["additionalProperties"] != nil {
				continue
			}
			return "the field " + path + "." + name
		}
		if lack := lackInSchema(fieldsAt(liveFields, name), fieldsAt(wantedFields, name), path+"."+name); lack != "" {
			return lack
		}
	}
	for _, element := range []string{"items", "additionalProperties"} {
		if liveElement, wantedElement := fieldsAt(live, element), fieldsAt(wanted, element); liveElement != nil && wantedElement != nil {
			return lackInSchema(liveElement, wantedElement, path+"[*]")
		}
	}
	return ""
}

func fieldsAt(fields map[string]any, path ...string) map[string]any {
	for _, key := range path {
		fields, _ = fields[key].(map[string]any)
	}
	return fields
}
