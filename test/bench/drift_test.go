package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// driftTargets are edited in turn, because repeated repairs of one object back off.
const driftTargets = 100

const driftProfile = `
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata: {name: drift}
spec:
  clusterSelector: {matchLabels: {name: spoke-0}}
  syncMode: ContinuousWithDriftDetection
  policyRefs: [{kind: ConfigMap, namespace: default, name: drift}]
`

const driftSource = `
apiVersion: v1
kind: ConfigMap
metadata: {namespace: default, name: drift}
data: {targets.yaml: %q}
`

const driftTarget = `---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: default, name: target-%d}
data: {value: wanted}
`

// BenchmarkDriftToRepair runs from sending an edit of a deployed object to
// seeing, in the spoke, that the edit has been undone.
func BenchmarkDriftToRepair(b *testing.B) {
	g := NewWithT(b)
	var targets strings.Builder
	for i := range driftTargets {
		fmt.Fprintf(&targets, driftTarget, i)
	}
	spoke := provision(b, "drift", fmt.Sprintf(driftSource, targets.String())+"---"+driftProfile).Spokes[0]

	configMaps, err := spoke.Watch(b.Context(), &corev1.ConfigMapList{}, client.InNamespace("default"))
	g.Expect(err).NotTo(HaveOccurred())
	defer configMaps.Stop()
	// A watch begins with what exists, in no stated order.
	unseen := driftTargets
	g.Expect(await(configMaps, func(seen *corev1.ConfigMap) bool {
		if strings.HasPrefix(seen.Name, "target-") {
			unseen--
		}
		return unseen == 0
	})).To(Succeed())

	meddling := client.RawPatch(types.MergePatchType, []byte(`{"data": {"value": "meddled"}}`))
	var samples []time.Duration
	for b.Loop() {
		target := &corev1.ConfigMap{}
		target.Namespace, target.Name = "default", fmt.Sprint("target-", len(samples)%driftTargets)

		start := time.Now()
		g.Expect(spoke.Patch(b.Context(), target, meddling)).To(Succeed())
		g.Expect(await(configMaps, func(seen *corev1.ConfigMap) bool {
			return seen.Name == target.Name && seen.Data["value"] == "wanted"
		})).To(Succeed())
		samples = append(samples, time.Since(start))
	}
	report(b, samples)
}
