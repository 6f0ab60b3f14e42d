package validation

import (
	"fmt"
	"strings"

	"k8s.io/utils/ptr"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// findings collects the fields that are set to something other than what this release does anyway.
type findings struct {
	prefix string
	fields *[]string
}

func (f findings) note(set bool, field string) {
	if set {
		*f.fields = append(*f.fields, f.prefix+field)
	}
}

func (f findings) in(format string, args ...any) findings {
	return findings{prefix: f.prefix + fmt.Sprintf(format, args...) + ".", fields: f.fields}
}

func unsupported(profile configv1.AnyProfile) (fields []string) {
	top := findings{fields: &fields}
	for _, key := range []string{configv1.ServiceAccountNameLabel, configv1.ServiceAccountNamespaceLabel} {
		_, set := profile.GetLabels()[key]
		top.note(set, "label "+key)
	}
	for _, key := range []string{configv1.ProfilePausedAnnotation, configv1.ClusterPausedAnnotation} {
		_, set := profile.GetAnnotations()[key]
		top.note(set, "annotation "+key)
	}

	spec, f := profile.GetSpec(), top.in("spec")
	f.note(len(spec.SetRefs) > 0, "setRefs")
	f.note(spec.SyncMode == configv1.SyncModeDryRun, "syncMode: DryRun")
	f.note(spec.ContinueOnConflict, "continueOnConflict")
	f.note(spec.ContinueOnError, "continueOnError")
	f.note(spec.MaxUpdate != nil && strings.TrimSuffix(spec.MaxUpdate.String(), "%") != "0", "maxUpdate")
	f.note(spec.Reloader, "reloader")
	f.note(spec.MaxConsecutiveFailures != nil, "maxConsecutiveFailures")
	f.note(len(spec.DependsOn) > 0, "dependsOn")
	f.note(len(spec.TemplateResourceRefs) > 0, "templateResourceRefs")
	f.note(len(spec.Patches) > 0, "patches")
	f.note(len(spec.PatchesFrom) > 0, "patchesFrom")
	f.note(len(spec.PreDeployChecks) > 0, "preDeployChecks")
	f.note(len(spec.ValidateHealths) > 0, "validateHealths")
	f.note(len(spec.PreDeleteChecks) > 0, "preDeleteChecks")
	f.note(len(spec.PostDeleteChecks) > 0, "postDeleteChecks")
	f.note(len(spec.ExtraLabels) > 0, "extraLabels")
	f.note(len(spec.ExtraAnnotations) > 0, "extraAnnotations")
	for i, ref := range spec.PolicyRefs {
		f.in("policyRefs[%d]", i).reference(ref)
	}
	for i, ref := range spec.KustomizationRefs {
		item := f.in("kustomizationRefs[%d]", i)
		item.reference(configv1.PolicyRef{
			Kind: ref.Kind, RemoteURL: ref.RemoteURL, DeploymentType: ref.DeploymentType,
			Tier: ref.Tier, SkipNamespaceCreation: ref.SkipNamespaceCreation, Force: ref.Force,
		})
		item.note(len(ref.Values) > 0, "values")
		item.note(len(ref.ValuesFrom) > 0, "valuesFrom")
	}
	for i := range spec.HelmCharts {
		f.in("helmCharts[%d]", i).chart(&spec.HelmCharts[i])
	}
	return fields
}

func (f findings) reference(ref configv1.PolicyRef) {
	f.note(ref.Kind != "" && ref.Kind != "ConfigMap" && ref.Kind != "Secret", "kind: "+ref.Kind)
	f.note(ref.RemoteURL != nil, "remoteURL")
	f.note(ref.DeploymentType == configv1.DeploymentTypeLocal, "deploymentType: Local")
	f.note(ref.Tier != 0 && ref.Tier != configv1.DefaultTier, "tier")
	f.note(ref.SkipNamespaceCreation, "skipNamespaceCreation")
	f.note(ref.Force, "force")
}

func (f findings) chart(chart *configv1.HelmChart) {
	scheme, _, _ := strings.Cut(strings.ToLower(chart.RepositoryURL), "://")
	f.note(scheme == "gitrepository" || scheme == "ocirepository" || scheme == "bucket", "repositoryURL: a Flux source")
	f.note(chart.HelmChartAction == configv1.HelmChartActionUninstall, "helmChartAction: Uninstall")
	f.note(chart.SignatureVerification != nil, "signatureVerification")
	f.note(chart.ProvenanceVerification != nil, "provenanceVerification")
	if chart.Options == nil {
		return
	}

	options, f := chart.Options, f.in("options")
	f.note(options.SkipSchemaValidation, "skipSchemaValidation")
	f.note(options.DependencyUpdate, "dependencyUpdate")
	f.note(options.EnableClientCache, "enableClientCache")
	f.note(options.PassCredentialsAll, "passCredentialsAll")
	f.note(options.RunTests, "runTests")
	f.note(options.PostRenderStrategy != "" && options.PostRenderStrategy != "combined", "postRenderStrategy")

	install := options.InstallOptions
	f.note(!ptr.Deref(install.Replace, true), "installOptions.replace: false")
	f.note(install.TakeOwnership, "installOptions.takeOwnership")
	f.note(ptr.Deref(install.RecoverAfterConsecutiveFailures, 5) != 5, "installOptions.recoverAfterConsecutiveFailures")

	upgrade := options.UpgradeOptions
	f.note(upgrade.TakeOwnership, "upgradeOptions.takeOwnership")
	f.note(upgrade.UpgradeCRDs, "upgradeOptions.upgradeCRDs")
	f.note(upgrade.Force, "upgradeOptions.force")
	f.note(upgrade.ReuseValues, "upgradeOptions.reuseValues")
	f.note(upgrade.ResetThenReuseValues, "upgradeOptions.resetThenReuseValues")
	f.note(upgrade.CleanupOnFail, "upgradeOptions.cleanupOnFail")
	f.note(upgrade.SubNotes, "upgradeOptions.subNotes")

	uninstall := options.UninstallOptions
	f.note(uninstall.KeepHistory, "uninstallOptions.keepHistory")
	f.note(uninstall.DeletionPropagation != "" && uninstall.DeletionPropagation != "background", "uninstallOptions.deletionPropagation")
}
