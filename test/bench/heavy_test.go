package bench

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/repository"
)

var heavyClusters = flag.Int("heavy-clusters", 1, "How many real clusters BenchmarkHeavyAddOn starts.")

const heavyPoll = 50 * time.Millisecond

// BenchmarkHeavyAddOn installs, changes and removes one large add-on by each feature, and by the floor.
// The change is to a third of its objects. CRDs outlive their add-on, so each brings a group of its own.
func BenchmarkHeavyAddOn(b *testing.B) {
	for b.Loop() {
		r, ctx := startRig(b, *heavyClusters), b.Context()
		size := 0
		for _, crd := range heavyCRDs("example") {
			size += len(crd)
		}
		fmt.Printf("\n%d real clusters, an add-on of %d objects and %d CRDs of %.1f MB in all\n",
			*heavyClusters, 3*heavyServices, heavyKinds, float64(size)/megabyte)

		b.ReportMetric(0, "ns/op")
		report := func(name string, took floorPhases) {
			b.ReportMetric(took.install.wall.Seconds(), name+"-install-s")
			b.ReportMetric(took.change.wall.Seconds(), name+"-change-s")
			b.ReportMetric(took.remove.wall.Seconds(), name+"-remove-s")
		}
		report("helm", r.runHeavy(ctx, "Helm", 1, r.heavyRelease()))
		report("floor", r.runFloor(ctx, r.newFloor(heavyChart("floor"), 1), heavyValues))
		report("resources", r.runHeavy(ctx, "Resources", 0, r.heavyResources(ctx)))
		report("kustomize", r.runHeavy(ctx, "Kustomize", 0, r.heavyKustomization(ctx)))
	}
}

// heavyRounds holds a profile's spec for the install, and for the change.
type heavyRounds [2]configv1.ProfileSpec

func (r *rig) heavyRelease() (specs heavyRounds) {
	chart := heavyChart("helm")
	r.charts.Add(chart)
	for round := range specs {
		specs[round].HelmCharts = []configv1.HelmChart{{
			RepositoryURL: r.charts.URL(), RepositoryName: "bench", ChartName: chart.Name, ChartVersion: chart.Version,
			ReleaseName: appName(0), ReleaseNamespace: workloadNamespace, Values: appValues(0, round),
		}}
	}
	return specs
}

func (r *rig) heavyResources(ctx context.Context) (specs heavyRounds) {
	source := func(name, manifests string) configv1.PolicyRef {
		r.Expect(r.hub.Create(ctx, &corev1.ConfigMap{ObjectMeta: heavySource(name), Data: map[string]string{"all.yaml": manifests}})).To(Succeed())
		return configv1.PolicyRef{Kind: "ConfigMap", Namespace: workloadNamespace, Name: name}
	}
	var definitions []configv1.PolicyRef
	for i, crd := range heavyCRDs("resources") {
		definitions = append(definitions, source(fmt.Sprint("crd-", i), crd))
	}
	for round := range specs {
		specs[round].PolicyRefs = append(slices.Clone(definitions), source(fmt.Sprint("objects-", round), heavyObjects(appValue(0, round))))
	}
	return specs
}

func (r *rig) heavyKustomization(ctx context.Context) (specs heavyRounds) {
	for round := range specs {
		tree := repository.Files{"objects.yaml": heavyObjects(appValue(0, round))}
		for i, crd := range heavyCRDs("kustomize") {
			tree[fmt.Sprintf("crd-%d.yaml", i)] = crd
		}
		resources := strings.Join(slices.Sorted(maps.Keys(tree)), ", ")
		tree["kustomization.yaml"] = "labels: [{pairs: {built-by: kustomize}}]\nresources: [" + resources + "]"

		name := fmt.Sprint("tree-", round)
		r.Expect(r.hub.Create(ctx, &corev1.ConfigMap{ObjectMeta: heavySource(name), BinaryData: map[string][]byte{"kustomize.tar.gz": tree.Tarball()}})).To(Succeed())
		specs[round].KustomizationRefs = []configv1.KustomizationRef{{Kind: "ConfigMap", Namespace: workloadNamespace, Name: name}}
	}
	return specs
}

func heavySource(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: workloadNamespace, Name: name}
}

// runHeavy stops each clock when the profile says so.
func (r *rig) runHeavy(ctx context.Context, feature string, releases int, specs heavyRounds) (took floorPhases) {
	for round := range specs {
		specs[round].ClusterSelector.MatchLabels = map[string]string{workloadLabel: "true"}
	}
	profile := &configv1.ClusterProfile{ObjectMeta: metav1.ObjectMeta{Name: strings.ToLower(feature)}, Spec: specs[0]}
	awaitProfile := func(writeErr error, done func(seen *configv1.ClusterProfile, exists bool) bool) error {
		if writeErr != nil {
			return writeErr
		}
		var seen configv1.ClusterProfile
		err := wait.PollUntilContextTimeout(ctx, heavyPoll, *phaseLimit, false, func(ctx context.Context) (bool, error) {
			seen = configv1.ClusterProfile{}
			err := r.hub.Get(ctx, client.ObjectKeyFromObject(profile), &seen)
			return client.IgnoreNotFound(err) == nil && done(&seen, err == nil), client.IgnoreNotFound(err)
		})
		if err != nil {
			return fmt.Errorf("%w: %v", err, seen.Status.Conditions)
		}
		return nil
	}
	ready := func(seen *configv1.ClusterProfile, _ bool) bool {
		return isProvisioned(seen, profile.Generation, len(r.spokes))
	}

	took.install = r.measure(ctx, feature+" install", func() error { return awaitProfile(r.hub.Create(ctx, profile), ready) })
	r.expectDeployed(ctx, heavyValues(0), releases)

	edit := client.MergeFrom(profile.DeepCopy())
	profile.Spec = specs[1]
	took.change = r.measure(ctx, feature+" change", func() error { return awaitProfile(r.hub.Patch(ctx, profile, edit), ready) })
	r.expectDeployed(ctx, heavyValues(1), releases)

	took.remove = r.measure(ctx, feature+" remove", func() error {
		return awaitProfile(r.hub.Delete(ctx, profile), func(_ *configv1.ClusterProfile, exists bool) bool { return !exists })
	})
	r.expectNothingDeployed(ctx)
	return took
}
