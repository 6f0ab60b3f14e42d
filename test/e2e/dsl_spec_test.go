package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/repository"
)

// What belongs to the running spec. A process runs one spec at a time.
var (
	ctx context.Context
	// id is written $ID in the spec's YAML.
	id string
	// charts is the spec's own Helm repository.
	charts *repository.Helm
	// profiles are reported if the spec fails, and deleted after it.
	profiles []profile
	// deliveries counts the calls of deliver.
	deliveries int
)

var _ = BeforeEach(func() {
	var cancel context.CancelFunc
	ctx, cancel = context.WithTimeout(context.Background(), 5*time.Minute+*unreadyFor)
	DeferCleanup(cancel)

	id, profiles, deliveries = "s"+strings.ToLower(rand.Text()[:8]), nil, 0
	charts = repository.StartHelm(repository.Options{Root: "/" + id})
	DeferCleanup(charts.Close)
	for _, cluster := range everyCluster() {
		Expect(cluster.EnsureNamespace(ctx, id)).To(Succeed())
	}
	DeferCleanup(tidyUp)
})

var _ = JustAfterEach(func() {
	if CurrentSpecReport().Failed() {
		describeFleet()
	}
})

// tidyUp leaves the fleet whole and with nothing to do. The spec's namespaces
// stay: deleting one costs more than most specs do.
func tidyUp() {
	if CurrentSpecReport().IsSerial {
		for _, cluster := range everyCluster() {
			cluster.start()
		}
		for _, spoke := range spokes {
			Eventually(spoke.isConnected).Should(BeTrue(), "%s should be connected", spoke.Name)
		}
	}
	for _, p := range profiles {
		p.startDeleting()
	}
	for _, p := range profiles {
		p.awaitGone()
	}
	for _, spoke := range spokes {
		spoke.unlabel()
	}
}

// describeFleet prints what is needed to tell why a spec failed.
func describeFleet() {
	const logLines = 15
	show := func(title string, status any) {
		printed, _ := yaml.Marshal(status)
		GinkgoWriter.Printf("--- %s\n%s", title, printed)
	}
	// The fleet is in an unknown state, and one failure should not hide the rest.
	_ = InterceptGomegaFailures(func() {
		for _, p := range profiles[:min(len(profiles), 3)] {
			show(p.kind+" "+p.name, p.status())
			for _, summary := range p.summaries() {
				show("ClusterSummary "+summary.Name, summary.Status)
			}
		}
	})
	for _, cluster := range everyCluster() {
		GinkgoWriter.Println(cluster.log().Tail(logLines))
	}
}

var indentation = regexp.MustCompile(`(?m)^\t+`)

// text turns YAML as it is written in a spec into YAML: the tabs that indent
// the Go code go, and $ID becomes the spec's id.
func text(written string) string {
	return strings.ReplaceAll(indentation.ReplaceAllString(strings.TrimPrefix(written, "\n"), ""), "$ID", id)
}

// merged joins YAML maps. Of two equal top-level keys, the later wins.
func merged(fragments ...string) map[string]any {
	GinkgoHelper()
	whole := map[string]any{}
	for _, fragment := range fragments {
		var part map[string]any
		Expect(kubeyaml.UnmarshalStrict([]byte(text(fragment)), &part)).To(Succeed(), fragment)
		maps.Copy(whole, part)
	}
	return whole
}

// mention matches text that has all of the given parts.
func mention(parts ...string) gomegatypes.GomegaMatcher {
	matchers := make([]gomegatypes.GomegaMatcher, len(parts))
	for i, part := range parts {
		matchers[i] = ContainSubstring("%s", text(part))
	}
	return And(matchers...)
}

// inEveryFeature makes a spec for each of the three features.
func inEveryFeature(behaviour string, body func(feature configv1.FeatureID)) {
	GinkgoHelper()
	for _, feature := range allFeatures() {
		It(fmt.Sprintf("%s (%s)", behaviour, feature), func() { body(feature) })
	}
}

func allFeatures() []configv1.FeatureID {
	return []configv1.FeatureID{configv1.FeatureResources, configv1.FeatureKustomize, configv1.FeatureHelm}
}
