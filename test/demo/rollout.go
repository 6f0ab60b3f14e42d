package main

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/repository"
	"capstan.dev/capstan/test/sandbox"
)

const exampleRepositoryURL = "https://charts.example.com"

// rollOut applies the examples, adds the spokes that Cluster API makes, and narrates until every profile is ready.
func rollOut(ctx context.Context, box *sandbox.Sandbox, fleet *sandbox.Fleet, charts *repository.Helm) error {
	announce("Applying the profiles in manifests/examples/profiles")
	summaries, err := fleet.Hub.Watch(ctx, &configv1.ClusterSummaryList{})
	if err != nil {
		return err
	}
	narrated := make(chan struct{})
	go func() {
		defer close(narrated)
		narrate(summaries.ResultChan())
	}()
	defer func() {
		summaries.Stop()
		<-narrated
	}()

	root, err := sandbox.RepositoryRoot()
	if err != nil {
		return err
	}
	examples := os.DirFS(filepath.Join(root, "manifests", "examples"))
	if err := publishSources(ctx, fleet.Hub, examples, charts); err != nil {
		return err
	}
	profiles, err := repository.ReadFiles(examples, "profiles")
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(profiles)) {
		if err := fleet.Hub.KubectlApply(ctx, strings.ReplaceAll(profiles[name], exampleRepositoryURL, charts.URL())); err != nil {
			return err
		}
	}
	if err := awaitProfiles(ctx, fleet.Hub); err != nil {
		return err
	}
	for _, spoke := range spokes() {
		if spoke.byClusterAPI {
			if err := joinByClusterAPI(ctx, box, fleet, spoke); err != nil {
				return fmt.Errorf("adding %s through Cluster API: %w", spoke.name, err)
			}
		}
	}
	return awaitProfiles(ctx, fleet.Hub)
}

func awaitProfiles(ctx context.Context, hub sandbox.Member) error {
	_, err := hub.Kubectl(ctx, "wait", "clusterprofiles", "--all", "--for=condition=Ready", "--timeout=2m")
	return err
}

// publishSources supplies what the profiles name but YAML cannot hold: the chart and the tarball.
func publishSources(ctx context.Context, hub sandbox.Member, examples fs.FS, charts *repository.Helm) error {
	chart, err := repository.ReadChart(examples, "charts/ingress")
	if err != nil {
		return err
	}
	charts.Add(chart)

	monitoring, err := repository.ReadFiles(examples, "monitoring")
	if err != nil {
		return err
	}
	return hub.Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "monitoring"},
		BinaryData: map[string][]byte{"kustomize.tar.gz": monitoring.Tarball()},
	})
}

// narrate prints a line whenever a feature changes state on a cluster.
func narrate(events <-chan watch.Event) {
	start := time.Now()
	said := map[string]string{}
	for event := range events {
		summary, ok := event.Object.(*configv1.ClusterSummary)
		if !ok {
			continue
		}
		for _, feature := range summary.Status.FeatureSummaries {
			subject := fmt.Sprintf("%-11s %-11s %-10s", summary.Spec.Profile.Name, summary.Spec.ClusterName, feature.FeatureID)
			state := strings.TrimSpace(string(feature.Status) + " " + feature.FailureMessage)
			if said[subject] != state {
				said[subject] = state
				fmt.Printf("    %5.1fs  %s %s\n", time.Since(start).Seconds(), subject, state)
			}
		}
	}
}
