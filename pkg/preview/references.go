package preview

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"capstan.dev/capstan/pkg/render"
	"capstan.dev/capstan/pkg/template"
)

// references is a generous guess at the objects that some specs name. It spares
// a plan from rendering the profiles that an edit cannot reach.
type references struct {
	exact sets.Set[reference]
	// templated holds those whose names depend on the cluster, and urls the repositories, which may be Flux sources.
	templated sets.Set[reference]
	urls      sets.Set[string]
}

type reference struct{ kind, name string }

func referencesOf(objects ...*unstructured.Unstructured) references {
	r := references{exact: sets.New[reference](), templated: sets.New[reference](), urls: sets.New[string]()}
	for _, object := range objects {
		if object != nil {
			r.collect(object.Object["spec"])
		}
	}
	return r
}

func (r references) collect(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			r.collect(item)
		}
	case map[string]any:
		if url, found := value["repositoryURL"].(string); found {
			r.urls.Insert(url)
		}
		if name, found := value["name"].(string); found {
			// A reference that does not say its kind is to a Secret.
			ref := reference{kind: render.SecretKind, name: name}
			if kind, found := value["kind"].(string); found {
				ref.kind = kind
			}
			if template.HasActions(ref.name) || template.HasActions(ref.kind) {
				r.templated.Insert(ref)
			} else {
				r.exact.Insert(ref)
			}
		}
		for _, field := range value {
			r.collect(field)
		}
	}
}

func (r references) include(key Key) bool {
	for ref := range r.templated {
		if mayExpandTo(ref.kind, key.Kind) && mayExpandTo(ref.name, key.Name) {
			return true
		}
	}
	for url := range r.urls {
		if key.Group == fluxGroup && (template.HasActions(url) || strings.Contains(url, "/"+key.Name+"/")) {
			return true
		}
	}
	return r.exact.Has(reference{kind: key.Kind, name: key.Name})
}

const fluxGroup = "source.toolkit.fluxcd.io"

// mayExpandTo compares what stands before the first action and after the last.
func mayExpandTo(text, result string) bool {
	prefix, _, hasActions := strings.Cut(text, "{{")
	end := strings.LastIndex(text, "}}")
	if !hasActions || end < 0 {
		return text == result
	}
	return strings.HasPrefix(result, strings.TrimSpace(prefix)) && strings.HasSuffix(result, strings.TrimSpace(text[end+len("}}"):]))
}
