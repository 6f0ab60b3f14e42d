package drift

import (
	"testing"

	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

func TestExclusionTargets(t *testing.T) {
	g := NewWithT(t)
	object := parsed(g, "apiVersion: apps/v1, kind: Deployment, metadata: {namespace: web, name: frontend, labels: {tier: edge}, annotations: {scaled: auto}}")
	for target, selects := range map[*configv1.PatchSelector]bool{
		nil: true,
		{Group: "apps", Version: "v1", Kind: "Deployment", Namespace: "web", Name: "front.*"}: true,
		{Kind: "StatefulSet|Deployment"}:                                true,
		{LabelSelector: "tier in (edge)", AnnotationSelector: "scaled"}: true,
		{Name: "front"}:                       false,
		{Name: "front|end"}:                   false,
		{Kind: "Deployment", Group: "batch"}:  false,
		{LabelSelector: "scaled"}:             false,
		{AnnotationSelector: "scaled=manual"}: false,
	} {
		exclusions, err := ParseExclusions([]configv1.DriftExclusion{{Paths: []string{"/spec/replicas"}, Target: target}})
		g.Expect(err).NotTo(HaveOccurred())
		selected := len(exclusions.For(object)) == 1
		g.Expect(selected).To(Equal(selects), "%+v", target)
	}
}

func TestBadExclusionsNameTheirPlace(t *testing.T) {
	for place, exclusion := range map[string]configv1.DriftExclusion{
		"paths":                     {Paths: []string{"spec.replicas"}},
		"target":                    {Target: &configv1.PatchSelector{Name: "["}},
		"target.labelSelector":      {Target: &configv1.PatchSelector{LabelSelector: "a in ("}},
		"target.annotationSelector": {Target: &configv1.PatchSelector{AnnotationSelector: "a in ("}},
	} {
		NewWithT(t).Expect(ParseExclusions([]configv1.DriftExclusion{{}, exclusion})).Error().To(MatchError(HavePrefix("spec.driftExclusions[1]." + place + ":")))
	}
}
