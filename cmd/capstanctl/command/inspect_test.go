package command_test

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/cmd/capstanctl/command"
	"capstan.dev/capstan/pkg/fleetview"
)

var _ = Describe("inspecting", Ordered, func() {
	var kiosk *libv1.SveltosCluster

	BeforeAll(func(ctx SpecContext) {
		kiosk = register(ctx, "mall", "kiosk")
		report(ctx, kiosk, capstanv1.ConnectedReason, capstanv1.ClusterAgentStatus{AgentVersion: "v1\x1b[2J\u202e"})
		Expect(hub.Create(ctx, &configv1.ClusterProfile{ObjectMeta: metav1.ObjectMeta{Name: "signage"}})).To(Succeed())
	})

	DescribeTable("prints what a spoke wrote as text, in every format", func(ctx SpecContext, format string) {
		Expect(succeed(ctx, "get clusters -n mall -o "+format).stdout).To(And(ContainSubstring("[2J"), Not(ContainSubstring("\x1b")), Not(ContainSubstring("\u202e"))))
	}, Entry(nil, "wide"), Entry(nil, "json"), Entry(nil, "yaml"), Entry(nil, "jsonpath={..agentVersion}"), Entry(nil, "go-template={{.items}}"))

	It("says on standard error that a list is empty, and gives programs an empty list", func(ctx SpecContext) {
		Expect(succeed(ctx, "get clusters -n mall -l env=none")).To(Equal(result{stderr: "Found no clusters for env=none in namespace \"mall\". -A looks in all.\n"}))
		for _, line := range []string{"get clusters -n void", "get addons -n void", "show addons -n void", "show usage --name void"} {
			Expect(succeed(ctx, line+" -o json").stdout).To(MatchJSON(`{"items": []}`), line)
		}
	})

	It("lists more than fits in one answer", func(ctx SpecContext) {
		const count = 501
		for i := range count {
			Expect(hub.Create(ctx, &configv1.ClusterReport{ObjectMeta: metav1.ObjectMeta{Namespace: "mall", Name: fmt.Sprint("report-", i)}, Spec: configv1.ClusterReportSpec{
				ClusterNamespace: "mall", ClusterName: "kiosk",
			}})).To(Succeed())
		}
		var sizes []int
		Expect(fleetview.EachPage(ctx, hub, func(page *configv1.ClusterReportList) { sizes = append(sizes, len(page.Items)) }, client.InNamespace("mall"))).To(Succeed())
		Expect(sizes).To(Equal([]int{count - 1, 1}))
	})

	It("finds the clusters of a profile whose status cannot name them all", func(ctx SpecContext) {
		profile := read[configv1.ClusterProfile](ctx, hub, client.ObjectKey{Name: "signage"})
		profile.Status.Clusters.Matched = 1
		Expect(hub.Status().Update(ctx, profile)).To(Succeed())
		summary := assign(ctx, "signage", kiosk)
		summary.Labels[configv1.ClusterTypeLabel] = string(configv1.ClusterTypeSveltos)
		Expect(hub.Update(ctx, summary)).To(Succeed())
		Expect(succeed(ctx, "show usage --name signage").stdout).To(MatchRegexp(`ClusterProfile +- +signage +mall/kiosk\n`))
	})

	DescribeTable("refuses a mistake, and says what to do", func(ctx SpecContext, line, message string) {
		Expect(refusal(ctx, hub.Kubeconfig, line)).To(ContainSubstring(message))
	},
		Entry(nil, "statsu", "Did you mean this?"),
		Entry(nil, "get clusters -o table", "use wide, name, json, yaml"),
		Entry(nil, "get clusters -l =x", "--selector"),
		Entry(nil, "get clusters kisok -n mall", `did you mean "kiosk"?`),
		Entry(nil, "explain signage", "with --cluster"),
		Entry(nil, "explain signge --cluster mall/kiosk", `did you mean "signage"?`),
		Entry(nil, "explain signage --cluster mall/kiosk -n other", `is not in namespace "other"`),
		Entry(nil, "explain deployment/signage --cluster mall/kiosk", "give NAME, ClusterProfile/NAME or Profile/NAME"),
		Entry(nil, "pause profile signage --cluster= -n mall", "must not be empty"),
		Entry(nil, "pause profile signage -n mall", `there is no Profile "signage"`),
		Entry(nil, "pause profile clusterprofile/signage -n mall", "has no namespace"),
		Entry(nil, "redeploy cluster kiosk --cluster kiosk", "give the name of one cluster"),
	)

	It("leaves alone a pause that someone else has set", func(ctx SpecContext) {
		succeed(ctx, "pause cluster mall/kiosk")
		paused := read[libv1.SveltosCluster](ctx, hub, client.ObjectKeyFromObject(kiosk))
		paused.Spec.Paused = true
		Expect(hub.Update(ctx, paused)).To(Succeed())

		Expect(refusal(ctx, hub.Kubeconfig, "resume cluster mall/kiosk")).To(And(
			ContainSubstring("still paused: its spec.paused is set"), MatchRegexp(`kubectl patch sveltoscluster kiosk -n mall .* --kubeconfig `)))
		Expect(read[libv1.SveltosCluster](ctx, hub, client.ObjectKeyFromObject(kiosk))).To(And(
			HaveField("Spec.Paused", true), HaveField("Annotations", Not(HaveKey(capstanv1.PausedAnnotation)))))
	})

	It("falls back to the context's namespace for a tenant", func(ctx SpecContext) {
		name := metav1.ObjectMeta{Namespace: "mall", Name: "shopkeeper"}
		Expect(hub.Create(ctx, &rbacv1.Role{ObjectMeta: name, Rules: []rbacv1.PolicyRule{{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"get", "list"}}}})).To(Succeed())
		Expect(hub.Create(ctx, &rbacv1.RoleBinding{
			ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name.Name}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name.Name}},
		})).To(Succeed())
		config, err := clientcmd.LoadFromFile(hub.Kubeconfig)
		Expect(err).NotTo(HaveOccurred())
		config.Contexts[config.CurrentContext].Namespace, config.AuthInfos[hub.Name].Impersonate = "mall", name.Name
		data, err := clientcmd.Write(*config)
		Expect(err).NotTo(HaveOccurred())
		kubeconfig := tempFile(data)

		Eventually(func() result { return run(ctx, kubeconfig, "status") }).Should(WithTransform(func(r result) []string { return []string{r.stdout, r.stderr} },
			HaveExactElements(HavePrefix("Namespace mall\nClusters  1 Connected\n"), ContainSubstring(`so this is namespace "mall"`))))
		Expect(run(ctx, kubeconfig, "get profiles").stderr).To(ContainSubstring("you may not list ClusterProfiles"))
		Expect(complete(ctx, kubeconfig, "describe cluster k")).To(ConsistOf("kiosk"))
	})

	DescribeTable("completes", func(ctx SpecContext, line, word string) {
		Expect(complete(ctx, hub.Kubeconfig, line)).To(ConsistOf(word))
	},
		Entry(nil, "describe cluster kio", "kiosk"),
		Entry(nil, "explain sign", "signage"),
		Entry(nil, "explain signage -n mall --cluster k", "kiosk"),
		Entry(nil, "rollout status sign", "signage"),
		Entry(nil, "status -n mal", "mall"),
		Entry(nil, "show addons --profile sign", "signage"),
		Entry(nil, "status --context h", "hub"),
	)

	It("prints the status again when it changes, until it is interrupted", func(ctx SpecContext) {
		watching, interrupt := context.WithCancel(ctx)
		defer interrupt()
		stdout, ended := gbytes.NewBuffer(), make(chan int, 1)
		go func() {
			ended <- command.Run(watching, strings.Fields("capstanctl status -n mall --watch --kubeconfig "+hub.Kubeconfig), stdout, GinkgoWriter)
		}()
		Eventually(stdout).Should(gbytes.Say("1 Connected"))
		report(ctx, kiosk, capstanv1.SilentReason, capstanv1.ClusterAgentStatus{})
		Eventually(stdout).Should(gbytes.Say("Silent: mall/kiosk"))
		interrupt()
		Eventually(ended).Should(Receive(BeZero()))
		Expect(strings.Count(string(stdout.Contents()), "As of ")).To(Equal(2))
	})
})

// complete returns what a shell would be offered for the last word of a line.
func complete(ctx context.Context, kubeconfig, line string) []string {
	var stdout strings.Builder
	command.Run(ctx, strings.Fields("capstanctl __complete --kubeconfig "+kubeconfig+" "+line), &stdout, GinkgoWriter)
	words := strings.Fields(stdout.String())
	return words[:len(words)-1]
}
