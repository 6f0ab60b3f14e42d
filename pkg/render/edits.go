package render

import (
	"context"
	"fmt"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/patch"
	"capstan.dev/capstan/pkg/redact"
	"capstan.dev/capstan/pkg/template"
)

// edits are the profile's for one cluster, and the reading that went into them. All parts share them.
type edits struct {
	patch.Edits
	*reading
	err error
}

// readEdits returns the edits, and counts what went into them as gone into the part.
func (r *reading) readEdits(ctx context.Context) (*edits, error) {
	if r.edits == nil {
		spec := &r.revision.Spec
		e := &edits{reading: &reading{Pass: r.Pass}, Edits: patch.Edits{Labels: spec.ExtraLabels, Annotations: spec.ExtraAnnotations}}
		if e.Patches, e.err = e.readPatches(ctx); e.err == nil {
			e.err = e.check()
		}
		r.edits = e
	}
	if r.edits.err == nil && !r.edits.IsZero() {
		r.note(r.edits.noted...)
		r.note(content.DigestOf(patch.Edits{Labels: r.edits.Labels, Annotations: r.edits.Annotations}))
		r.addSecrets(r.edits.secrets)
		r.volatile = r.volatile || r.edits.volatile
	}
	return r.edits, r.edits.err
}

func (e *edits) check() error {
	if err := e.Validate(); err != nil {
		return invalid("%w", err)
	}
	return nil
}

func (r *reading) readPatches(ctx context.Context) (patches []patch.Patch, err error) {
	for i, inline := range r.revision.Spec.Patches {
		origin := fmt.Sprintf("patches[%d]", i)
		r.private = r.private || template.HasActions(inline.Patch)
		r.note(content.DigestOf(inline.Target))
		if inline.Patch, err = r.expand(ctx, origin, inline.Patch, false); err != nil {
			return nil, err
		}
		patches = append(patches, patch.Patch{Patch: inline, Origin: origin})
	}

	entries, err := r.entriesOf(ctx, r.revision.Spec.PatchesFrom, (*Source).DocumentKeys)
	if err != nil {
		return nil, fmt.Errorf("patchesFrom: %w", err)
	}
	for _, entry := range entries {
		pair, err := patch.ParsePair(entry.text)
		if err != nil {
			return nil, invalid("patchesFrom: %s: %w", entry.place, err)
		}
		found := patch.Patch{Patch: pair, Origin: entry.place}
		if entry.confidential {
			r.addSecrets(redact.Pieces(found.Values()))
		}
		r.private = r.private || entry.confidential || entry.templated
		patches = append(patches, found)
	}
	return patches, nil
}

// keyText is one key of a ConfigMap or Secret, expanded.
type keyText struct {
	key, place              string
	text                    []byte
	templated, confidential bool
}

func placeOf(key SourceKey, dataKey string) string { return fmt.Sprintf("%s, key %q", key, dataKey) }

// entriesOf returns the keys of sources, weakest first: those of templates and then those of
// plain ones, each in list order. That is the order of patchesFrom and of a kustomization's valuesFrom.
func (r *reading) entriesOf(ctx context.Context, refs []configv1.ValueFrom, keysOf func(*Source) []string) ([]keyText, error) {
	var templated, plain []keyText
	for _, ref := range refs {
		key, source, err := r.content(ctx, ref)
		if err != nil {
			return nil, err
		}
		if source == nil {
			continue
		}
		r.note(key.String())
		for _, dataKey := range keysOf(source) {
			entry := keyText{key: dataKey, place: placeOf(key, dataKey), templated: source.isTemplate(), confidential: key.Kind == SecretKind}
			if entry.text, err = r.expandEntry(ctx, entry.place, source, dataKey, entry.confidential); err != nil {
				return nil, err
			}
			if entry.templated {
				templated = append(templated, entry)
			} else {
				plain = append(plain, entry)
			}
		}
	}
	return append(templated, plain...), nil
}
