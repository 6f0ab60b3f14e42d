package e2e

import (
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("Content", func() {
	It("can be a chart of several megabytes", func() {
		// Helm keeps the chart in its release record, which is one Secret, but not the subcharts.
		umbrella, ballast := chart("umbrella", "1.0.0", settings("web", "one")), noise(4<<20)
		umbrella.Files["charts/heavy/Chart.yaml"] = "{apiVersion: v2, name: heavy, version: 1.0.0}"
		umbrella.Files["charts/heavy/ballast"] = ballast
		umbrella.Files["charts/heavy/templates/all.yaml"] = text(settings("heavy", `{{ .Files.Get "ballast" | trunc -20 }}`))

		provisioned("web", helmCharts(release("web", publish(umbrella))))
		Expect(alpha.configMap("heavy").value()).To(Equal(ballast[len(ballast)-20:]))
	})

	It("is collected from the hub once nothing uses it, and not before", Serial, func() {
		hub.kill()
		eager := succeeding(box.StartProgram(ctx, hub.Cluster, sandbox.HubProgram, "--leader-elect=false", "--silence-timeout=9s", "--content-grace=1s"))
		DeferCleanup(eager.Program.Kill)
		stored := func() (names []string) {
			secrets := &metav1.PartialObjectMetadataList{}
			secrets.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
			Expect(hub.List(ctx, secrets, client.HasLabels{capstanv1.ContentLabel})).To(Succeed())
			for _, secret := range secrets.Items {
				names = append(names, secret.Namespace+"/"+secret.Name)
			}
			return names
		}
		storedBy := func(change func()) []string {
			before := stored()
			change()
			return slices.DeleteFunc(stored(), func(name string) bool { return slices.Contains(before, name) })
		}
		// A chart is shared, and what comes from a Secret is private.
		edition := func(number int) []string {
			name := fmt.Sprint("private-", number)
			putSecret(name, files{"all.yaml": settings("private", noise(32<<10))})
			return []string{policyRefs(fromSecret(name)), deliver(configv1.FeatureHelm, "web", settings("web", name)), "rollout: {historyLimit: 2}"}
		}

		var p profile
		first := storedBy(func() { p = provisioned("web", edition(1)...) })
		Expect(first).To(ContainElements(HavePrefix("capstan-content/"), HavePrefix(alpha.status().Mailbox+"/")))
		// The history keeps the last two revisions, and the last that was healthy.
		advance := func(number int) {
			Eventually(p.status).Should(HaveField("History", HaveEach(HaveField("Outcome", configv1.RevisionDeployed))))
			p.update(edition(number)...)
		}
		advance(2)
		second := storedBy(func() { advance(3) })
		Eventually(stored).ShouldNot(ContainElement(BeElementOf(first)))
		Expect(stored()).To(ContainElements(second))

		charts.TakeDown()
		choose(beta)
		p.awaitReadyOn(2)

		p.delete()
		Eventually(stored).ShouldNot(ContainElement(BeElementOf(second)))
	})
})
