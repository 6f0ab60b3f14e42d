package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	"k8s.io/client-go/tools/clientcmd"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/fleetview/explain"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/test/sandbox"
)

// viewOf runs a command for its JSON.
func viewOf[T any](arguments string) (view T) {
	GinkgoHelper()
	Expect(json.Unmarshal([]byte(hub.capstanctl(arguments+" -o json")), &view)).To(Succeed())
	return view
}

func (p profile) explained(spoke *cluster) explain.Explanation {
	GinkgoHelper()
	return viewOf[explain.Explanation]("explain " + p.name + " --cluster " + spoke.registeredIn + "/" + spoke.Name)
}

func stopAt(step string, cause ...string) gomegatypes.GomegaMatcher {
	return And(HaveField("StoppedAt", step), HaveField("Cause", mention(cause...)))
}

// follow runs a command that a view has suggested.
func follow(command string) string {
	GinkgoHelper()
	if arguments, found := strings.CutPrefix(command, "kubectl "); found {
		return hub.kubectl(arguments)
	}
	return hub.capstanctl(strings.TrimPrefix(command, "capstanctl "))
}

func exitOf(arguments string) error {
	_, err := hub.Capstanctl(ctx, strings.Fields(text(arguments))...)
	return err
}

func built(program string) string {
	return succeeding(filepath.Abs(filepath.Join("../../bin", program)))
}

// runWith runs a command line in an environment of its own, and returns its standard output.
func runWith(line string, environment ...string) (string, error) {
	var stderr strings.Builder
	words := strings.Fields(text(line))
	command := exec.CommandContext(ctx, built(words[0]), words[1:]...)
	command.Env, command.Stderr = environment, &stderr
	stdout, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", line, err, &stderr)
	}
	return string(stdout), nil
}

var _ = Describe("Inspecting", func() {
	It("leads from a cluster that is not selected, through a prerequisite's failure, to a healthy add-on", func() {
		cni := clusterProfile("cni", policyRefs(fromConfigMap("absent")))
		web := clusterProfile("web", "dependsOn: ["+cni.name+"]", deliver(configv1.FeatureHelm, "web", deployment("web", 1)))
		Eventually(web.explained).WithArguments(alpha).Should(stopAt("Selected", "needs $ID=chosen, and the cluster has no label $ID"))

		alpha.hold()
		follow(web.explained(alpha).Next[0].Command)
		Eventually(web.explained).WithArguments(alpha).Should(And(
			stopAt("Dependencies", "$ID/absent does not exist"),
			HaveField("WaitsFor", ConsistOf(explain.Prerequisite{Profile: "ClusterProfile/" + cni.name, StoppedAt: "Rendered"}))))
		Expect(exitOf("explain " + web.name + " --cluster alpha -n fleet --exit-code")).To(MatchError(mention("exit status 3")))

		var failure fleetview.Finding
		for _, scope := range []string{"", " -n fleet"} {
			Eventually(viewOf[fleetview.Status]).WithArguments("status" + scope).Should(HaveField("Failures", ContainElement(And(
				HaveField("Reason", plan.ReasonSourceMissing), HaveField("Message", mention("$ID/absent")), HaveField("Clusters", ConsistOf("fleet/alpha"))))))
		}
		Expect(viewOf[fleetview.Status]("status").Failures).To(ContainElement(HaveField("Message", mention("$ID/absent")), &failure))
		Expect(follow(failure.Command)).To(mention("is blocked at Rendered", "$ID/absent"))
		Expect(hub.capstanctl("status -n tenant --full")).NotTo(mention("$ID/absent"))
		Expect(exitOf("status --exit-code")).To(MatchError(mention("exit status 3")))

		putConfigMap("absent", files{"all.yaml": settings("cni", "one")})
		Eventually(web.explained).WithArguments(alpha).Should(stopAt("Healthy", "Deployment $ID/web"))
		Expect(exitOf("explain " + web.name + " --cluster alpha -n fleet --exit-code")).To(MatchError(mention("exit status 2")))

		alpha.setOutcome(sandbox.Succeed)
		Eventually(exitOf).WithArguments("explain " + web.name + " --cluster alpha -n fleet --exit-code").Should(Succeed())
	})

	It("shows which versions run where, what clusters hold, and whom a source reaches", func() {
		alpha.label("new")
		beta.label("old")
		putConfigMap("values-alpha", files{"values": "value: own"})
		newer := clusterProfile("new", selecting("new"), deliver(configv1.FeatureResources, "extra", settings("extra", "one")),
			helmCharts(release("web", publish(echoChart("1.10.0")), valuesFrom(fromConfigMap("'values-{{ .ClusterName }}'")))))
		older := clusterProfile("old", selecting("old"), helmCharts(release("web", publish(echoChart("1.9.0")))))
		newer.awaitReadyOn(1)
		older.awaitReadyOn(1)

		Eventually(hub.capstanctl).WithArguments("get addons -A -l $ID").Should(And(
			MatchRegexp(id+`/web +Helm +1.10.0 +1 +fleet/alpha\n`), MatchRegexp(id+`/web +Helm +1.9.0 \(behind\) +1 +fleet/beta\n`),
			MatchRegexp(newer.name+` +Resources +- +1 +fleet/alpha\n`)))
		Expect(hub.capstanctl("get clusters -A -l $ID=old -o name")).To(Equal("sveltoscluster.lib.projectsveltos.io/beta\n"))
		Expect(hub.capstanctl("get clusters beta -n fleet --show-profiles")).To(MatchRegexp(`\nbeta +Connected +[1-9]\d*/\d+ `))
		Expect(hub.capstanctl("get profiles " + older.name + " -o jsonpath={.items[*].clusters.ready}")).To(Equal("1"))

		Expect(hub.capstanctl("show addons --cluster alpha --resources --profile ClusterProfile/" + newer.name)).To(
			MatchRegexp(`^CLUSTER .*\nfleet/alpha +:ConfigMap +` + id + ` +extra +N/A +\S+Z +Remote +ClusterProfile/` + newer.name + `\n$`))
		Expect(hub.capstanctl("show usage --kind configmap -n $ID --name values-alpha")).To(MatchRegexp(`\nConfigMap +` + id + ` +values-alpha +fleet/alpha\n$`))
		for _, subject := range []string{"profile " + newer.name, "cluster fleet/alpha --grouping=false"} {
			Expect(hub.capstanctl("describe " + subject)).To(And(MatchRegexp(`─ConfigMap/`+id+`/extra +Applied`), mention("─Release/$ID/web")))
		}
	})

	It("pauses a profile on one cluster or on all, resumes it, and redeploys it", func() {
		choose(alpha, beta)
		version := func(value string) string { return deliver(configv1.FeatureHelm, "web", settings("web", value)) }
		p := clusterProfile("web", version("one"))
		p.awaitReadyOn(2)

		hub.capstanctl("pause profile " + p.name + " --cluster alpha -n fleet")
		Eventually(p.summary).WithArguments(alpha).Should(HaveField("Status.ReconciliationSuspended", true))
		p.edit(version("two"))
		Eventually(beta.configMap("web").value).Should(Equal("two"))
		Eventually(p.explained).WithArguments(alpha).Should(stopAt("Unpaused", "paused on this cluster"))
		Expect(alpha.configMap("web").value()).To(Equal("one"))
		follow(p.explained(alpha).Next[0].Command)
		p.awaitReadyOn(2)

		hub.capstanctl("pause profile " + p.name)
		Eventually(p.summaries).Should(HaveEach(HaveField("Status.ReconciliationSuspended", true)))
		hub.capstanctl("resume profile " + p.name)

		hub.capstanctl("redeploy profile " + p.name + " --cluster alpha -n fleet")
		Eventually(alpha.revisions).Should(ContainElement("web.v3 deployed"))
		Expect(exitOf("redeploy profile " + p.name)).To(MatchError(mention("2 clusters at once")))
		Expect(beta.revisions()).To(ContainElement("web.v2 deployed"))
		hub.capstanctl("redeploy profile " + p.name + " --yes")
		Eventually(alpha.revisions).Should(ContainElement("web.v4 deployed"))
		Eventually(beta.revisions).Should(ContainElement("web.v3 deployed"))
	})

	It("pauses a cluster, says why, resumes it, and redeploys it", Serial, func() {
		p := provisioned("web", deliver(configv1.FeatureHelm, "web", settings("web", "one")))
		DeferCleanup(func() { hub.capstanctl("resume cluster fleet/alpha") })
		hub.capstanctl("pause cluster alpha -n fleet --reason disks")
		Eventually(p.summary).WithArguments(alpha).Should(HaveField("Status.SuspensionReason", HaveSuffix(": disks")))
		p.edit(deliver(configv1.FeatureHelm, "web", settings("web", "two")))
		Eventually(p.explained).WithArguments(alpha).Should(stopAt("Unpaused", "disks"))
		Consistently(alpha.configMap("web").value).Should(Equal("one"))

		follow(p.explained(alpha).Next[0].Command)
		p.awaitReadyOn(1)
		hub.capstanctl("redeploy cluster --namespace fleet --cluster alpha --cluster-type Sveltos")
		Eventually(alpha.revisions).Should(ContainElement("web.v3 deployed"))
	})

	It("serves a tenant who has only the Role that the manual gives", func() {
		manual := string(succeeding(os.ReadFile("../../docs/cli.md")))
		role := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(manual)[1]
		hub.apply(strings.NewReplacer("team-a", tenantNamespace, "capstan-tenant", id).Replace(role))
		hub.kubectl("create rolebinding $ID -n tenant --role $ID --user $ID")
		config := succeeding(clientcmd.LoadFromFile(hub.Kubeconfig))
		config.AuthInfos[hub.Name].Impersonate = id
		kubeconfig := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
		Expect(clientcmd.WriteToFile(*config, kubeconfig)).To(Succeed())
		tenant := func(arguments string) (string, error) {
			return runWith("capstanctl "+arguments, "KUBECONFIG="+kubeconfig)
		}

		choose(gamma)
		own := tenantProfile("own", deliver(configv1.FeatureHelm, "own", settings("own", "one")))
		imposed := clusterProfile("imposed", policyRefs(fromConfigMap("absent")))
		own.awaitReadyOn(1)
		Eventually(imposed.counts).Should(HaveField("Failed", int32(1)))

		Eventually(tenant).WithArguments("get clusters -n tenant").Should(mention("gamma"))
		Expect(tenant("status -n tenant --full")).To(And(mention(imposed.name, "$ID/absent"), Not(mention("fleet/alpha"))))
		Expect(tenant("explain " + imposed.name + " --cluster gamma -n tenant")).To(mention("is blocked at Rendered", "$ID/absent"))
		for _, line := range []string{"get profiles", "describe cluster gamma --grouping=false", "describe profile " + own.name, "show usage", "show addons"} {
			Eventually(tenant).WithArguments(line+" -n tenant").Should(mention(own.name), line)
		}
		Expect(tenant("redeploy profile " + own.name + " -n tenant")).To(BeEmpty())
		Eventually(gamma.revisions).Should(ContainElement("own.v2 deployed"))

		Expect(tenant("describe cluster gama -n tenant")).Error().To(MatchError(mention(`did you mean "gamma -n tenant"?`)))
		Expect(tenant("get clusters -A")).Error().To(MatchError(mention("forbidden", "give it with -n")))
	})

	It("runs as a plugin of kubectl, which completes its names", func() {
		links := GinkgoT().TempDir()
		for _, name := range []string{"kubectl-capstan", "kubectl_complete-capstan"} {
			Expect(os.Symlink(built("capstanctl"), filepath.Join(links, name))).To(Succeed())
		}
		kubectl := func(arguments string) (string, error) {
			return runWith("kubectl "+arguments, "PATH="+links, "HOME="+links, "KUBECONFIG="+hub.Kubeconfig)
		}

		Expect(kubectl("capstan get clusters -n fleet")).To(mention("alpha", "beta"))
		Expect(kubectl("capstan explain --help")).To(And(mention("kubectl capstan explain PROFILE"), Not(mention("capstanctl"))))
		Expect(kubectl("__complete capstan describe cluster al")).To(HavePrefix("alpha\n"))
	})
})
