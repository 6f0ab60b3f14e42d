package e2e

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

// The default spans a heartbeat, and the longest time for which anything is held back while work goes on.
var unreadyFor = flag.Duration("unready-for", 6*time.Second, "how long objects are left unready, in which the agent must only keep its watches")

// Times vary with the machine, and these counts do not. A request more here is one more for every release of a fleet.
var _ = Describe("What the agent asks of its cluster", func() {
	type counts = map[string]int

	// expectRequests requires that act costs exactly these requests in the spec's namespace. A watch counts as none.
	expectRequests := func(act func(), expected counts) {
		GinkgoHelper()
		audit := alpha.Audit().FromNow()
		act()
		Eventually(func() counts {
			return succeeding(audit.Requests()).Where(func(request sandbox.Request) bool {
				return inOwnNamespace(request) && request.Verb != "watch"
			}).Counts()
		}).WithTimeout(5 * time.Second).Should(Equal(expected))
	}

	// Another spec's removal would have the chart previewed, for one more list.
	It("lists a release's history once to install, upgrade or remove it, and reads each object once", Serial, func() {
		source := publish(chart("pair", "1.0.0", settings("changing", "{{ .Values.value }}"), settings("constant", "one")))
		spec := func(value string) string { return helmCharts(release("web", source, values("value: "+value))) }
		var p profile

		By("installing")
		expectRequests(func() { p = provisioned("web", spec("one")) }, counts{
			"list secrets": 1, "create secrets": 1, "update secrets": 1, "get namespaces": 1, "get configmaps": 2, "create configmaps": 2,
		})
		By("upgrading")
		upgrade := counts{"list secrets": 1, "create secrets": 1, "update secrets": 2, "get configmaps": 2, "patch configmaps": 1}
		expectRequests(func() { p.update(spec("two")) }, upgrade)

		By("upgrading with a full history")
		upgrade["delete secrets"] = 1
		expectRequests(func() { p.update(spec("three")) }, upgrade)
		Expect(alpha.helmTable("history web")).To(HaveExactElements(HaveField("Status", "superseded"), HaveField("Status", "deployed")))
		Expect(alpha.configMap("changing").value()).To(Equal("three"))

		By("removing")
		expectRequests(p.delete, counts{"list secrets": 1, "update secrets": 1, "delete secrets": 2, "get configmaps": 2, "delete configmaps": 2})
	})

	It("reads an object once to adopt or remove it, and not to change it", func() {
		var p profile
		expectRequests(func() { p = provisioned("web", deliver(configv1.FeatureResources, "web", settings("web", "one"))) },
			counts{"get namespaces": 1, "get configmaps": 1, "patch configmaps": 1})
		expectRequests(func() { p.update(deliver(configv1.FeatureResources, "web", settings("web", "two"))) },
			counts{"get namespaces": 1, "patch configmaps": 1})
		expectRequests(p.delete, counts{"get configmaps": 1, "delete configmaps": 1})
	})

	It("asks and reports nothing while 20 objects of one release stay unready beside 200 releases", Serial, func() {
		const releaseCount, unreadyCount = 200, 20
		renewWatches(alpha)
		var workloads []string
		for i := range unreadyCount {
			workloads = append(workloads, deployment(fmt.Sprintf("slow-%02d", unreadyCount-1-i), 1))
		}
		entries := []string{release("slow", publish(chart("slow", "1.0.0", workloads...)), "options: {wait: true, timeout: 2h}")}
		echo := publish(echoChart("1.0.0"))
		for i := range releaseCount {
			entries = append(entries, release(fmt.Sprint("release-", i), echo))
		}
		alpha.hold()
		choose(alpha)
		audit := alpha.Audit().FromNow()
		requests := func() sandbox.Requests { return succeeding(audit.Requests()) }
		p := clusterProfile("many", "helmChartOrder: Parallel", helmCharts(entries...))
		// The list ends with a count of the rest.
		awaited := func() []string {
			return slices.DeleteFunc(p.feature(alpha, configv1.FeatureHelm)().Awaiting, func(entry string) bool { return strings.HasPrefix(entry, "and ") })
		}
		Eventually(alpha.configMaps).Should(HaveLen(releaseCount))
		Eventually(awaited).Should(ContainElement(mention("slow-00")))
		awaitRest()
		Expect(awaited()).To(Satisfy(slices.IsSorted[[]string]))

		audit = alpha.Audit().FromNow()
		Consistently(allWritesFromNow()).WithTimeout(*unreadyFor).WithPolling(*unreadyFor / 20).Should(BeEmpty())
		isPolling := func(request sandbox.Request) bool {
			return request.Verb != "watch" && !slices.Contains([]string{"", "leases"}, request.Resource)
		}
		// A watch is renewed with reads: two for an object after 30 minutes or more, and one for the credential after 10. By default none is due.
		renewals := 2*unreadyCount*int(*unreadyFor/(30*time.Minute)) + int(*unreadyFor/(10*time.Minute))
		polls := requests().Where(isPolling)
		AddReportEntry("Reads while unready", polls.Counts())
		Expect(len(polls)).To(BeNumerically("<=", renewals), "%v", polls)
		Expect(polls.Where(inOwnNamespace)).NotTo(ContainElement(HaveField("Resource", "secrets")))

		By("telling of an object that turns ready, without a request")
		audit = alpha.Audit().FromNow()
		alpha.deployment("slow-00").patch("metadata: {annotations: {" + sandbox.OutcomeAnnotation + ": Succeed}}")
		Eventually(awaited).Should(And(Not(BeEmpty()), Not(ContainElement(mention("slow-00")))))
		Expect(awaited()).To(Satisfy(slices.IsSorted[[]string]))
		Expect(requests().Where(isPolling)).To(BeEmpty())

		By("recording the release once all are ready, without reading any record again")
		alpha.setOutcome(sandbox.Succeed)
		p.awaitReady()
		Expect(requests().Where(inOwnNamespace).Counts()).To(And(HaveKeyWithValue("update secrets", 1), Not(HaveKey("list secrets")), Not(HaveKey("get secrets"))))
	})
})
