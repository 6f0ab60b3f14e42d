package preview

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"capstan.dev/capstan/pkg/render"
)

// Key names an object of the hub, whatever its version.
type Key struct {
	schema.GroupKind
	Namespace, Name string
}

// KeyOf returns an object's Key.
func KeyOf(object *unstructured.Unstructured) Key {
	return Key{GroupKind: object.GroupVersionKind().GroupKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

func (k Key) String() string {
	return k.Kind + " " + strings.TrimPrefix(k.Namespace+"/"+k.Name, "/")
}

func compareKeys(a, b Key) int { return strings.Compare(a.String(), b.String()) }

// FindKey returns the Key of the hub's object that a person has named as KIND/NAME or KIND/NAMESPACE/NAME.
func FindKey(ctx context.Context, hub Hub, argument, namespace string) (Key, error) {
	parts := strings.Split(argument, "/")
	if len(parts) < 2 || len(parts) > 3 || parts[len(parts)-1] == "" {
		return Key{}, errors.New("write KIND/NAME or KIND/NAMESPACE/NAME")
	}
	key := Key{Namespace: namespace, Name: parts[len(parts)-1]}
	if len(parts) == 3 {
		key.Namespace = parts[1]
	}
	kinds := []schema.GroupKind{{Kind: render.ConfigMapKind}, secretKind}
	for _, kind := range listedKinds {
		kinds = append(kinds, kind.GroupKind())
	}
	var names []string
	for _, kind := range kinds {
		if names = append(names, strings.ToLower(kind.Kind)); strings.EqualFold(strings.TrimSuffix(parts[0], "s"), kind.Kind) {
			key.GroupKind = kind
		}
	}
	if key.Kind == "" {
		return key, fmt.Errorf("the kind must be one of %s", strings.Join(names, ", "))
	}

	objects := newLive(hub, namespace)
	if objects.isClusterScoped(key.GroupKind) {
		key.Namespace = ""
	}
	object, err := objects.get(ctx, key, "")
	if object == nil && (err == nil || key.GroupKind == clusterAPIKind.GroupKind() && meta.IsNoMatchError(err)) {
		err = fmt.Errorf("the hub has no %s", key)
	}
	return key, err
}
