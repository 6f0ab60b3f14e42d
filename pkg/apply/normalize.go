package apply

import (
	"encoding/base64"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"capstan.dev/capstan/pkg/redact"
)

// Normalize turns a manifest into the fields that Capstan means to set.
func Normalize(object *unstructured.Unstructured) {
	delete(object.Object, "status")
	unstructured.RemoveNestedField(object.Object, "metadata", "creationTimestamp")
	DropPlaceholders(object)

	// The server never returns stringData, so a baseline could not cover it.
	if text, ok := object.Object["stringData"].(map[string]any); ok && isSecret(object) {
		data, _ := object.Object["data"].(map[string]any)
		if data == nil {
			data = map[string]any{}
		}
		for key, value := range text {
			value, _ := value.(string)
			data[key] = base64.StdEncoding.EncodeToString([]byte(value))
		}
		object.Object["data"] = data
		delete(object.Object, "stringData")
	}
}

// DropPlaceholders removes the fields that manifests leave empty for a
// controller to fill in. Setting them would start a fight with that controller.
func DropPlaceholders(object *unstructured.Unstructured) {
	gvk := object.GroupVersionKind()
	switch {
	case gvk.Group == "admissionregistration.k8s.io":
		webhooks, _ := object.Object["webhooks"].([]any)
		for _, webhook := range webhooks {
			if webhook, ok := webhook.(map[string]any); ok {
				dropEmptyCABundle(webhook, "clientConfig")
			}
		}
	case gvk.Group == "apiextensions.k8s.io":
		dropEmptyCABundle(object.Object, "spec", "conversion", "webhook", "clientConfig")
	case gvk.Group == "apiregistration.k8s.io":
		dropEmptyCABundle(object.Object, "spec")
	case gvk.Group == "rbac.authorization.k8s.io" && object.Object["aggregationRule"] != nil:
		delete(object.Object, "rules")
	}
}

func dropEmptyCABundle(object map[string]any, path ...string) {
	path = append(path, "caBundle")
	// "Cg==" is a lone newline, which generators write where the field was once required.
	if bundle, _, _ := unstructured.NestedString(object, path...); bundle == "" || bundle == "Cg==" {
		unstructured.RemoveNestedField(object, path...)
	}
}

// SecretValues lists the values of a Secret's data, which no error may show. Any other object has none.
func SecretValues(object *unstructured.Unstructured) []string {
	if !isSecret(object) {
		return nil
	}
	return redact.Leaves([]any{object.Object["data"], object.Object["stringData"]})
}

func isSecret(object *unstructured.Unstructured) bool {
	return object.GroupVersionKind().GroupKind() == schema.GroupKind{Kind: "Secret"}
}
