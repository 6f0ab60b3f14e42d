package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("A cluster whose credential is in the wrong hands", func() {
	// rogue is registered, but has no API server: the spec plays its agent.
	var rogue *cluster
	var agent client.Client
	var joinToken, mailbox string
	var shared profile

	patch := func(target object, body string) error {
		return agent.Patch(ctx, target.reference(), client.RawPatch(types.MergePatchType, []byte(body)))
	}
	report := func() object { return hub.object(capstanv1.GroupVersion.String(), "Report", mailbox, "report") }
	lease := func() object { return hub.object("coordination.k8s.io/v1", "Lease", mailbox, "heartbeat") }
	beat := func() error {
		return patch(lease(), fmt.Sprintf(`{"spec": {"renewTime": %q}}`, time.Now().UTC().Format(metav1.RFC3339Micro)))
	}
	send := func(format int32, data []byte) error {
		return patch(report(), asJSON(map[string]any{"spec": capstanv1.ReportSpec{Format: format, Data: data}}))
	}
	// beating keeps the cluster from turning silent while the hub's view of it is awaited.
	beating := func() capstanv1.ClusterAgentStatus {
		Expect(beat()).To(Succeed())
		return rogue.agent()
	}
	expectOthersServed := func() {
		GinkgoHelper()
		shared.edit(deliver(configv1.FeatureResources, "web", settings("web", "two")))
		Eventually(alpha.configMap("web").value).Should(Equal("two"))
		Eventually(shared.counts).Should(And(HaveField("Matched", int32(2)), HaveField("Ready", int32(1))))
		Expect(shared.feature(alpha, configv1.FeatureResources)()).To(beProvisioned())
	}

	BeforeEach(func() {
		shared = provisioned("web", deliver(configv1.FeatureResources, "web", settings("web", "one")))
		rogue = &cluster{Cluster: &sandbox.Cluster{Name: "rogue"}, registeredIn: id}
		credential := credentialIn(rogue.register())
		DeferCleanup(rogue.registration().delete)
		joinToken, mailbox = string(credential.Data["token"]), string(credential.Data["mailbox"])
		Eventually(func() error {
			token, err := mint(onHubAs(joinToken), mailbox)
			agent = onHubAs(token)
			return err
		}).Should(Succeed())
		Eventually(readPlan).WithArguments(agent, mailbox).Should(Succeed())
	})

	DescribeTable("harms only its own status with a Report that is",
		func(format int32, data func() []byte) {
			Expect(send(format, data())).To(Succeed())

			Eventually(beating).Should(HaveField("Conditions", ContainElement(beFalseFor(capstanv1.AgentFailingReason, "report"))))
			expectOthersServed()
		},
		Entry("not compressed", int32(1), func() []byte { return []byte("{}") }),
		Entry("not JSON", int32(1), func() []byte { return zipped("][", 1) }),
		Entry("of the wrong shape", int32(1), func() []byte { return zipped(`{"features": 7}`, 1) }),
		Entry("nested without end", int32(1), func() []byte { return zipped(`{"x":[`, 100_000) }),
		Entry("in a format yet to come", int32(1000), func() []byte { return zipped("{}", 1) }),
		Entry("128 MiB once unpacked", int32(1), func() []byte { return zipped(strings.Repeat(" ", 1<<20), 128) }),
	)

	It("cannot store a Report of more than a mebibyte", func() {
		Expect(send(1, make([]byte, 1<<20))).To(MatchError(mention("spec.data", "Too long")))
	})

	It("gains no label, profile or terminal, and takes nothing from others, by lying", func() {
		secret := noise(20)
		putSecret("production", files{"all.yaml": settings("production", secret)})
		production := clusterProfile("production", selecting("production"), policyRefs(fromSecret("production")))
		about := func(p profile, status string) map[string]any {
			return map[string]any{
				"profile": map[string]string{"kind": p.kind, "name": p.name}, "id": "Resources", "hash": "guessed",
				"status": status, "message": "\x1b[2J" + strings.Repeat("x", 1<<20),
			}
		}
		Expect(send(1, zipped(asJSON(map[string]any{
			"agent":     map[string]any{"version": "v9\x1b[2J", "kubernetesVersion": "v1.2.3," + id + "=production", "labels": map[string]string{id: "production"}},
			"features":  []any{about(shared, "Provisioned"), about(production, "Failed")},
			"withdrawn": []string{"guessed"},
			"unclaimed": strings.Fields(strings.Repeat("ClusterProfile/"+shared.name+" ", 10_000)),
		}), 1))).To(Succeed())
		for _, own := range []object{report(), lease()} {
			Expect(patch(own, text(`{"metadata": {"labels": {"$ID": "production", "capstan.dev/mailbox": "`+alpha.agent().Mailbox+`"}}}`))).To(Succeed())
		}

		Eventually(beating).Should(HaveField("AgentVersion", HavePrefix("v9")))
		expectOthersServed()
		Expect(rogue.labels()).To(Equal(map[string]string{id: "chosen"}))
		Expect(production.summaries()).To(BeEmpty())
		Expect(production.counts()).To(BeZero())
		expectNoTrace(secret, secretsIn(hub, mailbox))
		said := asJSON([]any{rogue.agent(), rogue.status(), shared.status(), shared.summary(rogue).Status})
		Expect(said).NotTo(ContainSubstring(`\u001b`))
		Expect(len(said)).To(BeNumerically("<", 64<<10))
	})

	It("cannot stay connected by dating a heartbeat in the future", func() {
		Expect(send(1, zipped(`{"agent": {"version": "v9", "clusterID": "made-up"}}`, 1))).To(Succeed())
		Eventually(beating).Should(HaveField("Conditions", ContainElement(be(metav1.ConditionTrue, capstanv1.ConnectedReason))))

		Expect(patch(lease(), `{"spec": {"renewTime": "2999-01-01T00:00:00.000000Z", "leaseDurationSeconds": 2000000000}}`)).To(Succeed())
		rogue.awaitSilent()
	})

	It("can do nothing once it is deregistered, even with a token that has not expired", func() {
		hub.capstanctl("deregister cluster rogue -n $ID")

		expectRevoked(joinToken, mailbox)
		Eventually(readPlan).WithArguments(agent, mailbox).Should(beRefused())
		Expect(beat()).To(beRefused())
		Expect(send(1, zipped("{}", 1))).To(beRefused())
		Eventually(func() error {
			return agent.Get(ctx, client.ObjectKey{Namespace: contentNamespace, Name: "any"}, &corev1.Secret{})
		}).Should(beRefused())
		Eventually(func() error {
			return agent.Create(ctx, &authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: mailbox}})
		}).
			Should(beRefused(), "the hub should no longer know the token")
	})
})

// zipped compresses some copies of a text.
func zipped(part string, copies int) []byte {
	GinkgoHelper()
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	for range copies {
		succeeding(io.WriteString(writer, part))
	}
	Expect(writer.Close()).To(Succeed())
	return packed.Bytes()
}

// credentialIn finds the Secret for the agent in what "capstanctl register cluster" printed.
func credentialIn(manifest string) corev1.Secret {
	GinkgoHelper()
	for decoder := kubeyaml.NewYAMLToJSONDecoder(strings.NewReader(manifest)); ; {
		var document corev1.Secret
		Expect(decoder.Decode(&document)).To(Succeed())
		if document.Kind == "Secret" && document.Name == "capstan-hub" {
			return document
		}
	}
}
