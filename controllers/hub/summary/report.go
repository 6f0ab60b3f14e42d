package summary

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

// +kubebuilder:rbac:groups=config.projectsveltos.io,resources=clusterreports,verbs=get;list;watch;create;update;delete

// reportKey returns where a summary's ClusterReport is. The name is Sveltos's, unless that is too long or another pair could have it too.
func reportKey(summary *configv1.ClusterSummary) client.ObjectKey {
	profile, cluster, _ := fleet.PairOf(summary)
	name := profile.Name + "--" + strings.ToLower(string(cluster.Type)) + "--" + cluster.Name
	if profile.Namespace != "" {
		name = "p--" + name
	}
	if strings.Contains(profile.Name, "--") || strings.Contains(cluster.Name, "--") || len(name) > validation.DNS1123SubdomainMaxLength {
		name = fleet.Unique(name, validation.DNS1123SubdomainMaxLength, profile.Kind(), profile.Name, string(cluster.Type), cluster.Name)
	}
	return client.ObjectKey{Namespace: summary.Namespace, Name: name}
}

// summaryOfReport maps a ClusterReport to its owner.
func summaryOfReport(_ context.Context, report client.Object) []client.ObjectKey {
	if owner := metav1.GetControllerOf(report); owner != nil && owner.Kind == configv1.ClusterSummaryKind {
		return []client.ObjectKey{{Namespace: report.GetNamespace(), Name: owner.Name}}
	}
	return nil
}

func desiredReport(summary *configv1.ClusterSummary, stored *configv1.ClusterReport, status configv1.ClusterReportStatus) *configv1.ClusterReport {
	key := reportKey(summary)
	report := &configv1.ClusterReport{TypeMeta: stored.TypeMeta, ObjectMeta: *stored.ObjectMeta.DeepCopy(), Status: status}
	report.Namespace, report.Name = key.Namespace, key.Name
	for _, label := range []string{configv1.ClusterNameLabel, configv1.ClusterTypeLabel, configv1.ClusterProfileNameLabel, configv1.ProfileNameLabel} {
		if value, found := summary.Labels[label]; found {
			metav1.SetMetaDataLabel(&report.ObjectMeta, label, value)
		}
	}
	report.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: configv1.GroupVersion.String(), Kind: configv1.ClusterSummaryKind, Name: summary.Name, UID: summary.UID, Controller: new(true),
	}}
	report.Spec = configv1.ClusterReportSpec{ClusterNamespace: summary.Spec.ClusterNamespace, ClusterName: summary.Spec.ClusterName, Profile: summary.Spec.Profile}
	return report
}

// writeReport gives a summary's ClusterReport a status, or deletes the report if that is nil.
func (r *Reconciler) writeReport(ctx context.Context, summary *configv1.ClusterSummary, status *configv1.ClusterReportStatus) error {
	key, stored := reportKey(summary), &configv1.ClusterReport{}
	err := r.Client.Get(ctx, key, stored)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if r.reportLag.Behind(key, stored.ResourceVersion) {
		return errTryAgain
	}

	switch exists := err == nil; {
	case status == nil && (!exists || stored.DeletionTimestamp != nil):
		return nil
	case status == nil:
		// The summary goes on without waiting for the cache to see this.
		return client.IgnoreNotFound(r.Client.Delete(ctx, stored))
	case !exists:
		err = r.Client.Create(ctx, desiredReport(summary, stored, *status))
	default:
		desired := desiredReport(summary, stored, *status)
		if equality.Semantic.DeepEqual(stored, desired) {
			return nil
		}
		err = r.Client.Update(ctx, desired)
	}
	if err != nil {
		return fmt.Errorf("writing ClusterReport %s: %w", key, err)
	}
	r.reportLag.Replaced(key, stored.ResourceVersion)
	return nil
}
