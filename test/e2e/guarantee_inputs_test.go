package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/repository"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("Values never arrive late", func() {
	const defaultName = "chart-default"
	// named makes a ConfigMap whose name comes from its values.
	var named repository.Chart

	BeforeEach(func() {
		named = chart("named", "1.0.0", settings("{{ .Values.name }}", "{{ .Release.Name }}"))
		named.Files["values.yaml"] = "name: " + defaultName
		publish(named)

		for _, spoke := range spokes {
			audit := spoke.Audit().FromNow()
			DeferCleanup(func() {
				Expect(succeeding(audit.Requests()).Where(func(request sandbox.Request) bool {
					return inOwnNamespace(request) && request.Name == defaultName
				})).To(BeEmpty(), "the chart's default name should never reach %s", spoke.Name)
			})
		}
	})

	// manyReleases takes each release's name for its ConfigMap from a source of its own.
	manyReleases := func(count int) (spec string, names []string) {
		var releases []string
		for i := range count {
			name := fmt.Sprint("name-", i)
			putConfigMap(name, files{"values.yaml": "name: " + name})
			names = append(names, name)
			releases = append(releases, release(fmt.Sprint("release-", i), named, valuesFrom(fromConfigMap(name))))
		}
		return helmCharts(releases...), names
	}

	It("installs nothing until a valuesFrom source that is created after the profile exists", func() {
		choose(spokes...)
		p := clusterProfile("web", helmCharts(release("web", named, valuesFrom(fromConfigMap("late")))))
		Eventually(p.counts).Should(HaveField("Failed", int32(3)))
		alpha.catchUp()
		Expect(alpha.revisions()).To(BeEmpty())

		putConfigMap("late", files{"values.yaml": "name: mine"})
		p.awaitReadyOn(3)
		Expect(alpha.configMaps()).To(ConsistOf("mine"))
	})

	It("keeps a release as it is when its valuesFrom source disappears", func() {
		spec, names := manyReleases(1)
		p := provisioned("web", spec)

		hub.configMap(names[0]).delete()
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith(names[0]))
		alpha.catchUp()
		Expect(alpha.revisions()).To(ConsistOf("release-0.v1 deployed"))
	})

	It("gives fifty releases of one chart their own names, with the hub killed between its writes", Serial, func() {
		spec, names := manyReleases(50)
		choose(spokes...)
		hub.kill()
		p := clusterProfile("web", spec)

		for _, allowed := range []int{1, 1, 2, 2, 3, 5} {
			writes := hub.writesFromNow()
			hub.start()
			Eventually(func() bool {
				return len(writes().Where(func(request sandbox.Request) bool {
					return request.User == "system:serviceaccount:capstan-system:capstan-hub"
				})) >= allowed || p.ready().Status == metav1.ConditionTrue
			}).WithPolling(time.Millisecond).Should(BeTrue())
			hub.kill()
		}

		By("killing it while it installs on the agentless cluster")
		hub.start()
		Eventually(gamma.revisions).WithPolling(time.Millisecond).ShouldNot(BeEmpty())
		hub.kill()

		hub.start()
		Eventually(p.counts).WithTimeout(2 * patience).Should(HaveField("Ready", int32(3)))
		for _, spoke := range spokes {
			Expect(spoke.configMaps()).To(ConsistOf(names))
		}
		Expect([][]string{alpha.revisions(), beta.revisions()}).To(HaveEach(And(HaveLen(50), HaveEach(HaveSuffix(".v1 deployed")))))

		By("upgrading nothing there either, where an install that died with the hub is begun again")
		Expect(gamma.helmTable("list --all")).To(And(HaveLen(50), HaveEach(HaveField("Status", "deployed"))))
		for _, revision := range gamma.revisions() {
			if name, rest, _ := strings.Cut(revision, "."); strings.HasPrefix(rest, "v1 ") && rest != "v1 deployed" {
				history := gamma.helmTable("history " + name)
				last := len(history) - 1
				Expect(history[:last]).To(HaveEach(HaveField("Description", "Interrupted while pending-install")), name)
				Expect(history[last].Description).To(Equal("Install complete"), name)
			}
		}
	})

	Context("when the agent finds a plan whose content", Serial, func() {
		var p profile
		// The chart is shared content, and the values are too large to ride inside the plan.
		var chartPieces, valuePieces []corev1.Secret

		BeforeEach(func() {
			mailbox := alpha.status().Mailbox
			choose(alpha)
			alpha.kill()
			earlierShared, earlierPrivate := contentIn(contentNamespace, nil), contentIn(mailbox, nil)
			putSecret("large", files{"values.yaml": "name: mine\npadding: " + noise(64<<10)})
			p = clusterProfile("web", helmCharts(release("web", named, valuesFrom(fromSecret("large")))))

			Eventually(func(g Gomega) {
				chartPieces, valuePieces = contentIn(contentNamespace, earlierShared), contentIn(mailbox, earlierPrivate)
				g.Expect(chartPieces).NotTo(BeEmpty())
				g.Expect(valuePieces).NotTo(BeEmpty())
				plan := hub.object("v1", "Secret", mailbox, "plan").read()
				for _, piece := range slices.Concat(chartPieces, valuePieces) {
					g.Expect(resourceversion.CompareResourceVersion(plan.GetResourceVersion(), piece.ResourceVersion)).To(Equal(1), "the plan should follow its content")
				}
			}).Should(Succeed())
			// A running hub would put back what the specs take away.
			hub.kill()
		})

		// startAndExpectNothing waits for the agent's report, by when it has read the plan.
		startAndExpectNothing := func() {
			GinkgoHelper()
			report := hub.object("capstan.dev/v1alpha1", "Report", alpha.status().Mailbox, "report")
			before := report.read().GetResourceVersion()
			alpha.start()
			Eventually(report.field).WithArguments("metadata.resourceVersion").ShouldNot(Equal(before))
			Consistently(alpha.revisions).Should(BeEmpty())
		}
		expectInstalledOnce := func() {
			GinkgoHelper()
			hub.start()
			p.awaitReadyOn(1)
			Expect(alpha.configMaps()).To(ConsistOf("mine"))
			Expect(alpha.revisions()).To(ConsistOf("web.v1 deployed"))
		}

		DescribeTable("is delayed, it installs once the last part is there",
			func(chartFirst bool) {
				first, last := valuePieces, chartPieces
				if chartFirst {
					first, last = last, first
				}
				takeAway(slices.Concat(first, last))
				startAndExpectNothing()

				putBack(first)
				Consistently(alpha.revisions).Should(BeEmpty())

				putBack(last)
				Eventually(alpha.configMaps).Should(ConsistOf("mine"))
				expectInstalledOnce()
			},
			Entry("with the chart ahead of the values", true),
			Entry("with the values ahead of the chart", false),
		)

		It("is missing, it installs once the hub has stored it again", func() {
			takeAway(valuePieces)
			startAndExpectNothing()

			expectInstalledOnce()
		})

		It("is corrupt, it installs once the hub has stored it again", func() {
			var empty bytes.Buffer
			zipper := gzip.NewWriter(&empty)
			Expect(zipper.Write([]byte("{}"))).Error().NotTo(HaveOccurred())
			Expect(zipper.Close()).To(Succeed())
			takeAway(valuePieces)
			for _, piece := range valuePieces {
				piece.Data["data"] = empty.Bytes()
			}
			putBack(valuePieces)
			startAndExpectNothing()

			expectInstalledOnce()
		})
	})
})

// contentIn lists the pieces of content in a hub namespace, less those of an earlier listing.
func contentIn(namespace string, earlier []corev1.Secret) []corev1.Secret {
	GinkgoHelper()
	var secrets corev1.SecretList
	Expect(hub.List(ctx, &secrets, client.InNamespace(namespace))).To(Succeed())
	return slices.DeleteFunc(secrets.Items, func(secret corev1.Secret) bool {
		isContent := secret.Immutable != nil && *secret.Immutable
		return !isContent || slices.ContainsFunc(earlier, func(old corev1.Secret) bool { return old.UID == secret.UID })
	})
}

func takeAway(pieces []corev1.Secret) {
	GinkgoHelper()
	for _, piece := range pieces {
		Expect(hub.Delete(ctx, &piece)).To(Succeed())
	}
}

func putBack(pieces []corev1.Secret) {
	GinkgoHelper()
	for _, piece := range pieces {
		piece.UID, piece.ResourceVersion, piece.ManagedFields = "", "", nil
		Expect(hub.Create(ctx, &piece)).To(Succeed())
	}
}
