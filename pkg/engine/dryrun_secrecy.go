package engine

import (
	"context"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/diff"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

// secrecy is what may not be shown of one feature's objects.
type secrecy struct {
	// unknown is set if its content cannot be read, and so hides everything.
	unknown bool
	objects claims
	values  []string
}

// maskOf covers what is proposed for an object and what is deployed, whose secrets the live object still holds.
func (p *proposal) maskOf(ctx context.Context, id inventory.ID) (mask diff.Mask) {
	features := []plan.Feature{*p.feature}
	p.locked(func() {
		for _, holding := range p.inventory.Holdings(id) {
			features = append(features, p.inventory.Records[holding.Owner].Feature)
		}
	})
	for _, feature := range features {
		s, known := p.secrecies[feature.Hash]
		if !known {
			s = p.secrecyOf(ctx, feature)
			p.secrecies[feature.Hash] = s
		}
		mask.Confidential, mask.Secrets = mask.Confidential || s.unknown || s.objects[id], append(mask.Secrets, s.values...)
	}
	return mask
}

func (e *Engine) secrecyOf(ctx context.Context, feature plan.Feature) secrecy {
	s := secrecy{objects: claims{}}
	for _, part := range feature.Parts {
		if feature.ID == configv1.FeatureHelm {
			release, err := decodePart[plan.Release](ctx, e.contents, part)
			if err != nil {
				return secrecy{unknown: true}
			}
			s.values = append(s.values, release.Confidential...)
			continue
		}
		objects, err := decodePart[plan.Objects](ctx, e.contents, part)
		if err != nil {
			return secrecy{unknown: true}
		}
		s.values = append(s.values, objects.Secrets...)
		for _, item := range objects.Items {
			if objects.Confidential {
				s.objects.addManifest(inventory.IDOf(item.Manifest), defaultNamespace)
			}
		}
	}
	return s
}
