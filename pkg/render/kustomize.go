package render

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/kustomize"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
)

const archiveKey = "kustomize.tar.gz"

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
	key, source, err := r.content(ctx, reference{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name, Optional: ref.Optional})
	if err != nil {
		return plan.Part{}, err
	}
	if source == nil {
		return r.finishEmpty(ctx, key.String())
	}

	request := kustomize.Request{Archive: source.Data[archiveKey], Path: ref.Path, Components: slices.Clone(ref.Components)}
	if len(request.Archive) == 0 {
		return plan.Part{}, invalid("%s has no key %q", key, archiveKey)
	}
	fields := map[string]*string{"path": &request.Path}
	for i := range request.Components {
		fields[fmt.Sprintf("components[%d]", i)] = &request.Components[i]
	}
	if err := r.expandAll(ctx, fields); err != nil {
		return plan.Part{}, fmt.Errorf("kustomizationRefs[%d]: %w", index, err)
	}
	r.note(ref.TargetNamespace)

	origin := fmt.Sprintf("%s, key %q", key, archiveKey)
	if request.Path != "" {
		origin += fmt.Sprintf(", path %q", request.Path)
	}
	confidential := key.Kind == SecretKind
	return r.finish(ctx, origin, confidential, func() ([]byte, error) {
		return f.memo.get(append([]string{origin, source.Digest, ref.TargetNamespace}, request.Components...), func() ([]byte, error) {
			objects, err := f.build(ctx, request, ref.TargetNamespace)
			switch {
			case err == nil:
				return json.Marshal(plan.Objects{Items: objects, Confidential: confidential})
			case ctx.Err() != nil || errors.Is(err, kustomize.ErrWorkerUnavailable):
				return nil, err
			case confidential:
				err = redact.Quotations(err)
			}
			_, cutShort := errors.AsType[kustomize.CutShortError](err)
			return nil, &Error{Reason: plan.ReasonRenderFailed, Cause: fmt.Errorf("%s: %w", origin, err), Retry: cutShort}
		})
	})
}

func (f kustomizeFeature) build(ctx context.Context, request kustomize.Request, targetNamespace string) ([]plan.Object, error) {
	built, err := f.builder.Build(ctx, request)
	if err != nil {
		return nil, err
	}
	documents, err := parse(built)
	if err != nil {
		return nil, fmt.Errorf("the output's %w", err)
	}
	var objects []plan.Object
	for _, document := range documents {
		// The agent takes it off again where the kind has no namespace.
		if targetNamespace != "" {
			document.Object.SetNamespace(targetNamespace)
		}
		objects = append(objects, plan.Object{Manifest: document.Object})
	}
	return objects, nil
}
