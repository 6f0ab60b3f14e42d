package reload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Annotation is the mark on a pod template whose change restarts the pods.
const Annotation = "capstan.dev/reloaded-for"

const (
	configMaps = "configmaps"
	secrets    = "secrets"
)

var markPath = []string{"spec", "template", "metadata", "annotations", Annotation}

// Covers reports whether workloads of a kind can be restarted.
func Covers(gk schema.GroupKind) bool {
	return gk.Group == "apps" && slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, gk.Kind)
}

// KeepMark gives a workload's manifest the live one's mark, if that has one.
func KeepMark(desired, live *unstructured.Unstructured) {
	mark, found, _ := unstructured.NestedString(live.Object, markPath...)
	if !found {
		return
	}
	annotations := markPath[:len(markPath)-1]
	if current, _, _ := unstructured.NestedFieldNoCopy(desired.Object, annotations...); current == nil {
		unstructured.RemoveNestedField(desired.Object, annotations...)
	}
	// This fails only on a manifest that the API server will refuse.
	_ = unstructured.SetNestedField(desired.Object, mark, markPath...)
}

// mount is a ConfigMap or a Secret that a workload has as a volume.
type mount struct {
	resource, name string
	optional       bool
}

func (m mount) key() string { return m.resource + "/" + m.name }

func mountsOf(workload *unstructured.Unstructured) ([]mount, error) {
	fields, _, _ := unstructured.NestedFieldNoCopy(workload.Object, "spec", "template", "spec")
	podFields, _ := fields.(map[string]any)
	var pod corev1.PodSpec
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(map[string]any{"volumes": podFields["volumes"]}, &pod); err != nil {
		return nil, err
	}

	var mounts []mount
	add := func(resource, name string, optional *bool) {
		if name != "" && !slices.ContainsFunc(mounts, func(m mount) bool { return m.resource == resource && m.name == name }) {
			mounts = append(mounts, mount{resource, name, optional != nil && *optional})
		}
	}
	for _, volume := range pod.Volumes {
		switch {
		case volume.ConfigMap != nil:
			add(configMaps, volume.ConfigMap.Name, volume.ConfigMap.Optional)
		case volume.Secret != nil:
			add(secrets, volume.Secret.SecretName, volume.Secret.Optional)
		case volume.Projected != nil:
			for _, source := range volume.Projected.Sources {
				if source.ConfigMap != nil {
					add(configMaps, source.ConfigMap.Name, source.ConfigMap.Optional)
				}
				if source.Secret != nil {
					add(secrets, source.Secret.Name, source.Secret.Optional)
				}
			}
		}
	}
	return mounts, nil
}
