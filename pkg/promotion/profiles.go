// Package promotion decides how a change moves through the stages of a ClusterPromotion.
package promotion

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
)

const (
	// checkedChangeAnnotation marks the profile that runs a stage's checks, and says for which change.
	checkedChangeAnnotation = "capstan.dev/checked-change"
	checksSuffix            = "-checks"
)

// The labels and annotations of a profile that its promotion decides. Others are left to whoever set them.
var (
	ownLabels      = []string{configv1.PromotionLabel, configv1.ServiceAccountNameLabel, configv1.ServiceAccountNamespaceLabel}
	ownAnnotations = []string{capstanv1.PinnedRevisionAnnotation, capstanv1.PromotedAnnotation, capstanv1.KeepClustersAnnotation, checkedChangeAnnotation}
)

// Validate finds what is wrong with a promotion that the API server cannot see.
func Validate(p *configv1.ClusterPromotion) error {
	spec := &p.Spec.ProfileSpec
	if selector := spec.ClusterSelector; selector.Raw != "" || len(selector.MatchLabels)+len(selector.MatchExpressions)+len(spec.ClusterRefs)+len(spec.SetRefs) > 0 {
		return errors.New("spec.profileSpec cannot have clusterSelector, clusterRefs or setRefs: the stages choose the clusters")
	}
	if spec.SyncMode == configv1.SyncModeDryRun {
		return errors.New("spec.profileSpec.syncMode: a dry run provisions nothing, so it would never be promoted")
	}
	if len(p.Name) > validation.LabelValueMaxLength {
		return fmt.Errorf("metadata.name has %d characters, and the limit is %d", len(p.Name), validation.LabelValueMaxLength)
	}
	taken := map[string]bool{}
	for i, stage := range p.Spec.Stages {
		if taken[stage.Name] || taken[stage.Name+checksSuffix] {
			return fmt.Errorf("spec.stages[%d].name: %q clashes with an earlier stage, or with the profile that runs its checks", i, stage.Name)
		}
		taken[stage.Name], taken[stage.Name+checksSuffix] = true, true
		if _, err := stage.ClusterSelector.Parse(); err != nil {
			return fmt.Errorf("spec.stages[%d].clusterSelector: %w", i, err)
		}
		if _, err := windowOf(stage, time.Now()); err != nil {
			return fmt.Errorf("spec.stages[%d].trigger.auto.promotionWindow.%w", i, err)
		}
	}
	return nil
}

// StageProfile returns what a stage runs once the promotion's present spec has reached it.
func StageProfile(p *configv1.ClusterPromotion, stage int) *configv1.ClusterProfile {
	return newProfile(p, profileName(p, stage), stage, p, &p.Spec.ProfileSpec)
}

func profileName(p *configv1.ClusterPromotion, stage int) string {
	return p.Name + "-" + p.Spec.Stages[stage].Name
}

// newProfile returns a profile for a stage's clusters, with the spec and the identity of what it is made from.
func newProfile(p *configv1.ClusterPromotion, name string, stage int, from metav1.Object, spec *configv1.ProfileSpec) *configv1.ClusterProfile {
	profile := &configv1.ClusterProfile{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: *spec.DeepCopy()}
	profile.Spec.ClusterSelector = p.Spec.Stages[stage].ClusterSelector
	copyKeys(&profile.Labels, from.GetLabels(), ownLabels)
	metav1.SetMetaDataLabel(&profile.ObjectMeta, configv1.PromotionLabel, p.Name)
	return profile
}

// pinnedProfile returns a later stage's profile: a copy of another, held at that one's revision.
// What is no part of a revision, such as maxUpdate or protection, is the promotion's at once.
func pinnedProfile(p *configv1.ClusterPromotion, stage int, from *configv1.ClusterProfile, promoted string) *configv1.ClusterProfile {
	profile := newProfile(p, profileName(p, stage), stage, from, new(from.Spec.WithReachOf(&p.Spec.ProfileSpec)))
	profile.Annotations = map[string]string{capstanv1.PinnedRevisionAnnotation: revisionOf(from), capstanv1.PromotedAnnotation: promoted}
	return profile
}

// revisionOf returns the first stage's name for the revision that a profile has.
func revisionOf(profile *configv1.ClusterProfile) string {
	return cmp.Or(profile.Annotations[capstanv1.PinnedRevisionAnnotation], profile.Status.Revision)
}

// checksProfile returns the profile that runs a stage's checks on one change, or nil if there are none.
func checksProfile(p *configv1.ClusterPromotion, stage int, running *configv1.ClusterProfile, change string) *configv1.ClusterProfile {
	trial := trialOf(p.Spec.Stages[stage])
	if len(trial.PreHealthCheckDeployment)+len(trial.PostDelayHealthChecks) == 0 {
		return nil
	}
	spec := &configv1.ProfileSpec{
		SyncMode: configv1.SyncModeContinuous, Tier: configv1.DefaultTier, StopMatchingBehavior: configv1.WithdrawPolicies,
		PolicyRefs: trial.PreHealthCheckDeployment, ValidateHealths: slices.Clone(trial.PostDelayHealthChecks),
	}
	for i := range spec.ValidateHealths {
		spec.ValidateHealths[i].FeatureID = configv1.FeatureResources
	}
	if len(spec.PolicyRefs) == 0 {
		// Checks run with a feature, and a source that is optional and absent makes one that deploys nothing.
		spec.PolicyRefs = []configv1.PolicyRef{{Kind: "ConfigMap", Namespace: mailbox.SystemNamespace, Name: "capstan-nothing", Optional: true}}
	} else {
		spec.TemplateResourceRefs = running.Spec.TemplateResourceRefs
	}
	profile := newProfile(p, profileName(p, stage)+checksSuffix, stage, running, spec)
	profile.Annotations = map[string]string{checkedChangeAnnotation: change}
	return profile
}

// Conform makes an existing profile what its promotion wants, and leaves the rest of it as it is.
func Conform(existing, wanted *configv1.ClusterProfile) {
	existing.Spec = wanted.Spec
	copyKeys(&existing.Labels, wanted.Labels, ownLabels)
	copyKeys(&existing.Annotations, wanted.Annotations, ownAnnotations)
}

func copyKeys(to *map[string]string, from map[string]string, keys []string) {
	for _, key := range keys {
		value, set := from[key]
		switch {
		case !set:
			delete(*to, key)
		case *to == nil:
			*to = map[string]string{key: value}
		default:
			(*to)[key] = value
		}
	}
}

func trialOf(stage configv1.Stage) configv1.Trial {
	switch trigger := stage.Trigger; {
	case trigger != nil && trigger.Auto != nil:
		return trigger.Auto.Trial
	case trigger != nil && trigger.Manual != nil:
		return trigger.Manual.Trial
	default:
		return configv1.Trial{}
	}
}

// windowOf returns the zero Window, which is open, for a stage that has none.
func windowOf(stage configv1.Stage, now time.Time) (fleet.Window, error) {
	if stage.Trigger == nil || stage.Trigger.Auto == nil || stage.Trigger.Auto.PromotionWindow == nil {
		return fleet.Window{}, nil
	}
	window := stage.Trigger.Auto.PromotionWindow
	return fleet.WindowAt(&libv1.ActiveWindow{From: window.From, To: window.To}, now)
}

// RunsChecks tells the profile that runs a stage's checks from a stage's own.
func RunsChecks(profile *configv1.ClusterProfile) bool {
	return metav1.HasAnnotation(profile.ObjectMeta, checkedChangeAnnotation)
}
