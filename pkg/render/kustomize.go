package render

import (
	"context"
	"errors"
	"fmt"
	"slices"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/kustomize"
	"capstan.dev/capstan/pkg/manifest"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
	"capstan.dev/capstan/pkg/template"
)

// kustomizeFeature renders kustomizationRefs.
type kustomizeFeature struct {
	memo    *memo
	builder *kustomize.Builder
}

func (kustomizeFeature) ID() configv1.FeatureID { return configv1.FeatureKustomize }

func (kustomizeFeature) Items(spec *configv1.ProfileSpec) int { return len(spec.KustomizationRefs) }

func (f kustomizeFeature) LocalItems(spec *configv1.ProfileSpec) int { return countLocal(f, spec) }

func (kustomizeFeature) isLocal(spec *configv1.ProfileSpec, index int) bool {
	return spec.KustomizationRefs[index].DeploymentType == configv1.DeploymentTypeLocal
}

func (f kustomizeFeature) part(ctx context.Context, r *reading, index int) (plan.Part, error) {
	ref := r.revision.Spec.KustomizationRefs[index]
	source, err := r.files(ctx, kustomizeFiles(&ref))
	if err != nil {
		return plan.Part{}, err
	}
	if source.Source == nil {
		return r.finishEmpty(ctx, source.origin)
	}

	request := kustomize.Request{Path: ref.Path, Components: slices.Clone(ref.Components)}
	fields := map[string]*string{"path": &request.Path}
	for i := range request.Components {
		fields[fmt.Sprintf("components[%d]", i)] = &request.Components[i]
	}
	if err := r.expandAll(ctx, fields); err != nil {
		return plan.Part{}, fmt.Errorf("kustomizationRefs[%d]: %w", index, err)
	}
	r.note(ref.TargetNamespace)
	variables, err := r.variables(ctx, &ref)
	if err != nil {
		return plan.Part{}, fmt.Errorf("kustomizationRefs[%d]: %w", index, err)
	}

	out := output{origin: source.origin, confidential: source.confidential, options: objectOptions(ref.Tier, ref.Force, ref.SkipNamespaceCreation)}
	if source.fetched == nil {
		out.origin += ", " + source.entry(tarballKey)
	}
	if request.Path != "" {
		out.origin += fmt.Sprintf(", path %q", request.Path)
	}
	buildKey := append([]string{"build", out.origin, source.Digest}, request.Components...)
	if len(variables) > 0 {
		r.private = true
	} else {
		out.sameFor = append([]string{ref.TargetNamespace}, buildKey...)
	}

	return r.finishObjects(ctx, f.memo, out, func() ([]plan.Object, error) {
		built, err := f.memo.get(buildKey, func() (_ []byte, err error) {
			if request.Archive, err = source.tarball(ctx, r.inputs); err != nil {
				return nil, err
			}
			return f.build(ctx, request, out)
		})
		if err != nil {
			return nil, err
		}
		objects, err := r.builtObjects(built, variables, ref.TargetNamespace, out.confidential)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", out.origin, err)
		}
		return objects, nil
	})
}

func (f kustomizeFeature) build(ctx context.Context, request kustomize.Request, out output) ([]byte, error) {
	built, err := f.builder.Build(ctx, request)
	switch {
	case err == nil:
		return built, nil
	case ctx.Err() != nil || errors.Is(err, kustomize.ErrWorkerUnavailable):
		return nil, err
	case out.confidential:
		err = redact.Quotations(err)
	}
	_, cutShort := errors.AsType[kustomize.CutShortError](err)
	return nil, &Error{Reason: plan.ReasonRenderFailed, Cause: fmt.Errorf("%s: %w", out.origin, err), Retry: cutShort}
}

func (r *reading) builtObjects(built []byte, variables template.Context, targetNamespace string, confidential bool) (objects []plan.Object, err error) {
	fragments, err := manifest.ParseFragments(built)
	if err != nil {
		return nil, invalid("the output's %w", err)
	}
	substitution := r.newSubstitution(variables, confidential)
	for i, fragment := range fragments {
		if fragment, err = substitution.inObject(fragment); err != nil {
			return nil, err
		}
		documents, err := manifest.Objects(fragment)
		if err != nil {
			return nil, invalid("the output's document %d: %w", i+1, err)
		}
		for _, document := range documents {
			// The agent takes it off again where the kind has no namespace.
			if targetNamespace != "" {
				document.Object.SetNamespace(targetNamespace)
			}
			objects = append(objects, plan.Object{Manifest: document.Object})
		}
	}
	return objects, nil
}
