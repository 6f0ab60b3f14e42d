package bench

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/repository"
	"capstan.dev/capstan/test/sandbox"
)

const (
	// workloadLabel, with the value "true", is on the clusters that the workload selects.
	workloadLabel     = "workload"
	workloadNamespace = "default"
	// writers is how many profiles are written at once.
	writers = 8
)

// workloadChart makes one ConfigMap, with the release's name.
var workloadChart = repository.Chart{Name: "app", Version: "1.0.0", Files: repository.Files{"templates/configmap.yaml": `
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  value: {{ quote .Values.value }}
`}}

// workload is a number of profiles, each one release of workloadChart with values of its own.
// A round is one set of values: no two rounds and no two profiles have the same.
type workload struct {
	hub      *sandbox.Cluster
	profiles int
	// repository is the URL of a Helm repository that has workloadChart.
	repository string
	syncMode   configv1.SyncMode
}

// appName names a profile, its release and its ConfigMap.
func appName(profile int) string { return fmt.Sprintf("app-%03d", profile) }

// appValue is what a profile's ConfigMap holds in a round.
func appValue(profile, round int) string { return fmt.Sprintf("%s-round-%d", appName(profile), round) }

func appValues(profile, round int) string { return "value: " + appValue(profile, round) }

// install creates every profile.
func (w workload) install(ctx context.Context, round int) error {
	return w.each(func(profile int) error { return w.hub.Create(ctx, w.profile(profile, round)) })
}

func (w workload) profile(profile, round int) *configv1.ClusterProfile {
	created := &configv1.ClusterProfile{ObjectMeta: metav1.ObjectMeta{Name: appName(profile)}}
	created.Spec.ClusterSelector.MatchLabels = map[string]string{workloadLabel: "true"}
	created.Spec.SyncMode = w.syncMode
	created.Spec.HelmCharts = []configv1.HelmChart{{
		RepositoryURL: w.repository, RepositoryName: "bench", ChartName: workloadChart.Name, ChartVersion: workloadChart.Version,
		ReleaseName: appName(profile), ReleaseNamespace: workloadNamespace, Values: appValues(profile, round),
	}}
	return created
}

func (w workload) changeAll(ctx context.Context, round int) error {
	return w.each(func(profile int) error { return w.change(ctx, profile, round) })
}

func (w workload) change(ctx context.Context, profile, round int) error {
	edit := fmt.Appendf(nil, `[{"op": "replace", "path": "/spec/helmCharts/0/values", "value": %q}]`, appValues(profile, round))
	return w.hub.Patch(ctx, &configv1.ClusterProfile{ObjectMeta: metav1.ObjectMeta{Name: appName(profile)}}, client.RawPatch(types.JSONPatchType, edit))
}

func (w workload) removeAll(ctx context.Context) error {
	return w.each(func(profile int) error {
		return w.hub.Delete(ctx, &configv1.ClusterProfile{ObjectMeta: metav1.ObjectMeta{Name: appName(profile)}})
	})
}

func (w workload) each(write func(profile int) error) error {
	var group errgroup.Group
	group.SetLimit(writers)
	for profile := range w.profiles {
		group.Go(func() error { return write(profile) })
	}
	return group.Wait()
}

// allProvisioned holds once every profile has that many summaries that are ready with the round's values.
func (w workload) allProvisioned(clusters, round int) func(census) bool {
	return func(c census) bool {
		for profile := range w.profiles {
			if c.provisioned(profile, round) != clusters {
				return false
			}
		}
		return true
	}
}
