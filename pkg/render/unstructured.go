package render

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// SourceOf returns a ConfigMap or Secret as a Source. It may come from a file, and so have stringData.
func SourceOf(object *unstructured.Unstructured) (*Source, error) {
	if object.GetKind() != SecretKind {
		var configMap corev1.ConfigMap
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &configMap)
		return FromConfigMap(&configMap), err
	}
	var secret corev1.Secret
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &secret)
	for key, text := range secret.StringData {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		secret.Data[key] = []byte(text)
	}
	return FromSecret(&secret), err
}
