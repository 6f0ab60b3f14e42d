package render

import (
	"cmp"
	"context"
	"fmt"

	"capstan.dev/capstan/pkg/redact"
)

// resources are the objects that templateResourceRefs offers to templates and scripts.
type resources struct {
	// objects is keyed by identifier, and nil until all have been read.
	objects map[string]any
	// confidential is set if one is a Secret, and secrets holds their data.
	confidential bool
	secrets      []string
	err          error
}

// loadResources reads them once. It goes on after a failure, so that all are watched.
func (p *Pass) loadResources(ctx context.Context) *resources {
	if p.resources != nil {
		return p.resources
	}
	// It is set first, since a name may be a template that mentions them.
	p.resources = &resources{}
	loaded := resources{objects: map[string]any{}}
	for _, ref := range p.revision.Spec.TemplateResourceRefs {
		object, err := (&reading{Pass: p}).templateResource(ctx, ref)
		if err != nil {
			loaded.err = cmp.Or(loaded.err, fmt.Errorf("templateResourceRefs, %s: %w", ref.Identifier, err))
		}
		if object == nil {
			continue
		}
		if loaded.objects[ref.Identifier] = object.Object; isSecret(ref) {
			loaded.confidential, loaded.secrets = true, union(loaded.secrets, redact.Pieces(object.Object["data"]))
		}
	}
	*p.resources = loaded
	return p.resources
}
