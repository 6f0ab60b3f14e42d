package summary

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/property"
)

func TestReportNamesAreValidAndDistinct(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		reports, names := property.Taken[[4]string]{}, property.Names(t)
		summary := &configv1.ClusterSummary{}
		summary.Namespace, summary.Spec.ClusterNamespace = "fleet", "fleet"
		spec := &summary.Spec
		for _, spec.Profile.Kind = range []string{configv1.ClusterProfileKind, configv1.ProfileKind} {
			for _, spec.ClusterType = range []configv1.ClusterType{configv1.ClusterTypeSveltos, configv1.ClusterTypeCapi} {
				for _, spec.Profile.Name = range names {
					for _, spec.ClusterName = range names {
						pair := [4]string{spec.Profile.Kind, spec.Profile.Name, string(spec.ClusterType), spec.ClusterName}
						reports.Claim(t, reportKey(summary).Name, pair, validation.IsDNS1123Subdomain)
					}
				}
			}
		}
	})
}
