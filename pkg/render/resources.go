package render

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/manifest"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/script"
)

// resourcesFeature renders policyRefs.
type resourcesFeature struct{ memo *memo }

func (resourcesFeature) ID() configv1.FeatureID { return configv1.FeatureResources }

func (resourcesFeature) Items(spec *configv1.ProfileSpec) int { return len(spec.PolicyRefs) }

func (f resourcesFeature) LocalItems(spec *configv1.ProfileSpec) int { return countLocal(f, spec) }

func (resourcesFeature) isLocal(spec *configv1.ProfileSpec, index int) bool {
	return spec.PolicyRefs[index].DeploymentType == configv1.DeploymentTypeLocal
}

func (f resourcesFeature) part(ctx context.Context, r *reading, index int) (plan.Part, error) {
	ref := r.revision.Spec.PolicyRefs[index]
	source, err := r.files(ctx, policyFiles(&ref))
	if err != nil {
		return plan.Part{}, err
	}
	if source.Source == nil {
		return r.finishEmpty(ctx, source.origin)
	}
	out := output{origin: source.origin, confidential: source.confidential, options: objectOptions(ref.Tier, ref.Force, ref.SkipNamespaceCreation)}
	if out.options.Subresources, err = parseSubresources(source.Subresources); err != nil {
		return plan.Part{}, invalid("%s: %w", source.origin, err)
	}

	names, texts := source.DocumentKeys(), map[string][]byte{}
	for _, name := range names {
		if texts[name], err = r.expandEntry(ctx, source.origin+", "+source.entry(name), source.Source, name, source.confidential); err != nil {
			return plan.Part{}, err
		}
	}
	scripted := source.isLua() && !source.isTemplate()
	switch {
	case source.isTemplate():
		r.private = true
	case scripted && r.loadResources(ctx).err != nil:
		return plan.Part{}, r.resources.err
	case scripted:
		// A script cannot be followed as a template is, so all that it sees counts as read.
		// Clusters do not share a run, or they would share the passwords that it makes up.
		r.note(content.DigestOf(r.resources.objects))
		r.private, out.confidential = true, out.confidential || r.resources.confidential
	default:
		out.sameFor = []string{source.Digest}
	}

	return r.finishObjects(ctx, f.memo, out, func() (objects []plan.Object, err error) {
		for _, name := range names {
			text := texts[name]
			if scripted {
				if text, err = r.runLua(ctx, source.origin+", "+source.entry(name), text, out.confidential); err != nil {
					return nil, err
				}
			}
			documents, err := manifest.Parse(text)
			if err != nil {
				return nil, invalid("%s, %s, %w", source.origin, source.entry(name), err)
			}
			for _, document := range documents {
				if document.Status != nil && slices.Contains(out.options.Subresources, "status") {
					document.Object.Object["status"] = document.Status
				}
				origin := fmt.Sprintf("%s, document %d", source.entry(name), document.Index)
				objects = append(objects, plan.Object{Origin: origin, Manifest: document.Object})
			}
		}
		return objects, nil
	})
}

func (r *reading) runLua(ctx context.Context, place string, text []byte, confidential bool) ([]byte, error) {
	var manifests string
	text, err := manifest.DecodeText(text)
	if err != nil {
		return nil, invalid("script %s: %w", place, err)
	}
	compiled, err := script.CompileLua(string(text))
	if err == nil {
		manifests, err = compiled.Content(ctx, r.resources.objects)
	}
	fault, quotes := errors.AsType[*script.Error](err)
	switch {
	case err == nil || ctx.Err() != nil:
		return []byte(manifests), ctx.Err()
	case quotes && confidential:
		err = &script.Error{Line: fault.Line, Message: "it failed, and the message is withheld since it could quote a Secret"}
	}
	return nil, invalid("script %s, %w", place, err)
}

func parseSubresources(list string) (names []string, err error) {
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name == "" || slices.Contains(names, name) {
			continue
		}
		if len(validation.IsDNS1123Label(name)) > 0 {
			return nil, fmt.Errorf("annotation %s: %q is not the name of a subresource, such as status", configv1.SubresourcesAnnotation, name)
		}
		names = append(names, name)
	}
	return names, nil
}
