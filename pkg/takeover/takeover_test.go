package takeover

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func TestNotes(t *testing.T) {
	for text, want := range map[string]*Note{
		"kind: ClusterProfile, spec: {tier: 5, policyRefs: [{kind: ConfigMap, name: a}]}, status: {novel: 1}": nil,
		"kind: ClusterProfile, spec: {novel: false, more: {text: '', list: []}}":                              nil,
		"kind: ClusterProfile, spec: {policyRefs: [{kind: ConfigMap, name: a, novel: true}]}":                 {Severity: Lossy, Message: "spec.policyRefs[0].novel"},
		"kind: ClusterProfile, spec: {tier: high}":                                                            {Severity: Blocking, Message: "cannot be read"},
		"kind: ClusterProfile, spec: {helmCharts: [{signatureVerification: {provider: Keyless}}]}":            {Severity: Unsupported, Message: "signatureVerification"},
		"kind: ClusterProfile, spec: {policyRefs: [{kind: ConfigMap, name: '{{ env `HOME` }}'}]}":             {Severity: Unsupported, Message: "spec.policyRefs[0].name"},
		"kind: ClusterProfile, spec: {syncMode: OneTime}":                                                     {Severity: Caution, Message: "OneTime"},
		"kind: ClusterProfile, metadata: {deletionTimestamp: '2030-01-02T15:04:05Z'}":                         {Severity: Caution, Message: "being deleted"},
		"kind: Profile, metadata: {namespace: a, labels: {projectsveltos.io/serviceaccount-name: b}}":         {Severity: Caution, Message: "ServiceAccount a/b"},
		"kind: SveltosCluster, spec: {paused: true}":                                                          nil,
		"kind: SveltosCluster, spec: {pullMode: true}":                                                        {Severity: Caution, Message: "register cluster"},
		"kind: SveltosCluster, spec: {workloadIdentity: {provider: AWS}}":                                     {Severity: Unsupported, Message: "workloadIdentity"},
		"kind: SveltosCluster, metadata: {annotations: {sharding.projectsveltos.io/key: a}}":                  {Severity: Unsupported, Message: "sharding"},
		"kind: ClusterSummary, status: {helmReleaseSummaries: [{status: Managing}]}":                          nil,
		"kind: ClusterSummary, status: {helmReleaseSummaries: [{status: Conflict}]}":                          {Severity: Caution, Message: "conflict"},
		"kind: ClusterSummary, metadata: {annotations: {cluster.x-k8s.io/paused: ''}}":                        {Severity: Blocking, Message: "paused"},
	} {
		g := NewWithT(t)
		object := &unstructured.Unstructured{}
		g.Expect(yaml.Unmarshal([]byte("---\n{"+text+"}"), &object.Object)).To(Succeed())
		if want == nil {
			g.Expect(notesOn(object)).To(BeEmpty(), text)
		} else {
			g.Expect(notesOn(object)).To(ConsistOf(And(HaveField("Severity", want.Severity), HaveField("Message", ContainSubstring(want.Message)))), text)
		}
	}
}

func TestEqualNotesAreFolded(t *testing.T) {
	NewWithT(t).Expect(fold([]Note{{Caution, "x", []string{"a"}}, {Blocking, "y", []string{"b"}}, {Caution, "x", []string{"c"}}})).
		To(Equal([]Note{{Blocking, "y", []string{"b"}}, {Caution, "x", []string{"a", "c"}}}))
}

func TestIsController(t *testing.T) {
	for _, test := range []struct {
		namespace, name, image string
		before, after          bool
	}{
		{"projectsveltos", "addon-controller", "example.com/mirror/manager", true, true},
		{"tools", "manager", "example.com/projectsveltos/addon-controller:v1", true, true},
		{"projectsveltos", "sc-manager", "example.com/projectsveltos/sveltoscluster-manager", true, false},
		{"tools", "addon-controller", "example.com/other/app", true, false},
		{"tools", "web", "example.com/web", false, false},
	} {
		g := NewWithT(t)
		workload, pod := metav1.ObjectMeta{Namespace: test.namespace, Name: test.name}, corev1.PodSpec{Containers: []corev1.Container{{Image: test.image}}}
		g.Expect(isController(workload, pod, true)).To(Equal(test.before), "%+v", test)
		g.Expect(isController(workload, pod, false)).To(Equal(test.after), "%+v", test)
	}
}

func TestOnlySveltosLosesItsFinalizers(t *testing.T) {
	for finalizer, want := range map[string]bool{
		"clustersummaryfinalizer.projectsveltos.io": true,
		"projectsveltos.io/cleanup":                 true,
		"clusterprofilefinalizer.projectsveltos.io": false,
		"profilefinalizer.projectsveltos.io":        false,
		"example.com/projectsveltos.io":             false,
		"foregroundDeletion":                        false,
	} {
		NewWithT(t).Expect(isOrphaned(finalizer)).To(Equal(want), finalizer)
	}
}
