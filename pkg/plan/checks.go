package plan

import (
	"slices"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/content"
)

// Checks are a profile's four lists of checks.
type Checks struct {
	PreDeploy  []configv1.Check `json:"preDeploy,omitempty"`
	Health     []configv1.Check `json:"health,omitempty"`
	PreDelete  []configv1.Check `json:"preDelete,omitempty"`
	PostDelete []configv1.Check `json:"postDelete,omitempty"`
}

// ChecksOf returns all of a spec's checks.
func ChecksOf(spec *configv1.ProfileSpec) Checks {
	return Checks{PreDeploy: spec.PreDeployChecks, Health: spec.ValidateHealths, PreDelete: spec.PreDeleteChecks, PostDelete: spec.PostDeleteChecks}
}

// For returns the checks that run with one feature.
func (c Checks) For(feature configv1.FeatureID) Checks {
	of := func(checks []configv1.Check) []configv1.Check {
		if checks = slices.DeleteFunc(slices.Clone(checks), func(check configv1.Check) bool { return check.FeatureID != feature }); len(checks) == 0 {
			return nil
		}
		return checks
	}
	return Checks{PreDeploy: of(c.PreDeploy), Health: of(c.Health), PreDelete: of(c.PreDelete), PostDelete: of(c.PostDelete)}
}

// ClusterChecks are those of a SveltosCluster.
type ClusterChecks struct {
	Readiness []libv1.ClusterCheck `json:"readiness,omitempty"`
	Liveness  []libv1.ClusterCheck `json:"liveness,omitempty"`
}

// Digest identifies the checks. It is empty if there are none.
func (c ClusterChecks) Digest() string {
	if len(c.Readiness)+len(c.Liveness) == 0 {
		return ""
	}
	return content.DigestOf(c)
}

// ClusterVerdict is the outcome of a cluster's own checks.
type ClusterVerdict struct {
	// Checks is the digest of the ClusterChecks that were run.
	Checks string `json:"checks,omitempty"`

	// Readiness and Liveness each say which check does not pass, and why.
	Readiness string `json:"readiness,omitempty"`
	Liveness  string `json:"liveness,omitempty"`
}
