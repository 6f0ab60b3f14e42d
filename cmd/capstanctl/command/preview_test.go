package command_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"capstan.dev/capstan/cmd/capstanctl/command"
	"capstan.dev/capstan/pkg/preview"
)

var _ = Describe("previewing", func() {
	const (
		cluster = `
apiVersion: lib.projectsveltos.io/v1beta1
kind: SveltosCluster
metadata: {namespace: default, name: previewed, labels: {preview: "yes"}}
spec: {templateValues: {account: 9007199254740993}}
`
		profile = `
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata: {name: previewed}
spec:
  clusterSelector: preview=yes
  policyRefs: [{kind: ConfigMap, name: previewed}]
`
		content = `
apiVersion: v1
kind: ConfigMap
metadata: {name: previewed, annotations: {projectsveltos.io/template: ""}}
data:
  all.yaml: |
    apiVersion: example.com/v1
    kind: Account
    metadata: {name: {{ .ClusterName }}}
    spec: {number: {{ .ClusterValues.account }}, country: "no"}
    ---
    {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2}}
`
	)
	file := func(documents ...string) string { return tempFile([]byte(strings.Join(documents, "---"))) }
	// alone runs a command where there is no kubeconfig.
	alone := func(ctx context.Context, line string) result {
		GinkgoT().Setenv("KUBECONFIG", tempFile(nil))
		GinkgoT().Setenv("KUBERNETES_SERVICE_HOST", "")
		var stdout, stderr strings.Builder
		code := command.Run(ctx, strings.Fields("capstanctl "+line), &stdout, &stderr)
		return result{code, stdout.String(), stderr.String()}
	}

	It("validates with no hub", func(ctx SpecContext) {
		Expect(alone(ctx, "validate -f "+file(profile, content))).To(Equal(result{stderr: "2 objects in 1 file: 0 errors, 0 warnings\n"}))

		wrong := file(profile + "  teir: 1")
		Expect(alone(ctx, "validate -f "+wrong)).To(Equal(result{
			1, wrong + `:8: ClusterProfile/previewed: spec.teir: unknown field; did you mean "tier"?` + "\n", "1 object in 1 file: 1 error, 0 warnings\n",
		}))
		Expect(alone(ctx, "validate -o json -f "+wrong).stdout).To(MatchJSON(fmt.Sprintf(
			`[{"file": %q, "line": 8, "object": "ClusterProfile/previewed", "field": "spec.teir", "message": "unknown field; did you mean \"tier\"?"}]`, wrong)))

		doubtful := file(profile + "  dependsOn: [absent]")
		Expect(alone(ctx, "validate -f "+doubtful).code).To(BeZero())
		Expect(alone(ctx, "validate --strict -f "+doubtful).code).To(Equal(1))
	})

	It("renders with no hub, keeping every digit and masking Secrets", func(ctx SpecContext) {
		all := file(cluster, profile, content)
		Expect(alone(ctx, "render -f "+all)).To(Equal(result{stdout: `---
# ClusterProfile/previewed: ConfigMap default/previewed, key "all.yaml", document 1
apiVersion: example.com/v1
kind: Account
metadata:
  name: previewed
spec:
  country: "no"
  number: 9007199254740993
---
# ClusterProfile/previewed: ConfigMap default/previewed, key "all.yaml", document 2
apiVersion: v1
kind: Secret
metadata:
  name: login
stringData:
  password: '***'
`}))
		Expect(alone(ctx, "render --show-secrets --cluster default/previewed -f "+all).stdout).To(ContainSubstring("password: hunter2"))

		Expect(alone(ctx, "render --cluster other -f "+all).stderr).To(ContainSubstring(`the files hold no cluster "other", so the hub is needed`))

		incomplete := alone(ctx, "render -f "+file(cluster, profile))
		Expect(incomplete.code).To(Equal(1))
		Expect(incomplete.stderr).To(And(ContainSubstring("ConfigMap default/previewed does not exist"), ContainSubstring("--offline=false")))
	})

	It("tells changes from none by its exit code, if asked to", func(ctx SpecContext) {
		Expect(hub.KubectlApply(ctx, cluster)).To(Succeed())
		applied := file(cluster, profile, content)
		DeferCleanup(func(ctx SpecContext) {
			Expect(hub.Kubectl(ctx, "delete", "--filename", applied, "--ignore-not-found")).Error().NotTo(HaveOccurred())
		})
		all := file(profile, content)
		code := func(line string) int { return run(ctx, hub.Kubeconfig, "plan --exit-code "+line).code }

		var plan preview.Plan
		Expect(json.Unmarshal([]byte(succeed(ctx, "plan -o json -f "+all).stdout), &plan)).To(Succeed())
		Expect(plan.Summary.Gain).To(Equal(1))
		Expect(code("-f " + all)).To(Equal(2))
		Expect(code("-f " + file(profile))).To(Equal(3))

		Expect(hub.KubectlApply(ctx, profile+"---"+content)).To(Succeed())
		Expect(code("-f " + all)).To(BeZero())
		Expect(code("-f " + all + " --base " + all)).To(BeZero())
		Expect(succeed(ctx, "plan -o markdown -f "+file(content)+" --base "+all).stdout).To(ContainSubstring("**Withdrawn from 1 cluster:** `default/previewed`"))
		Expect(succeed(ctx, "render --cluster previewed").stdout).To(ContainSubstring("kind: Account"))
	})

	DescribeTable("refuses", func(ctx SpecContext, line, message string) {
		line = strings.NewReplacer("EMPTY", file("# nothing"), "WRONG", file(profile+"  tier: 0"), "CLUSTER", file(cluster)).Replace(line)
		Expect(refusal(ctx, hub.Kubeconfig, line)).To(ContainSubstring(message))
	},
		Entry(nil, "validate", "give a file or a directory with -f"),
		Entry(nil, "validate -f EMPTY WRONG", "needs its own -f"),
		Entry(nil, "plan -f EMPTY", "there is no object in"),
		Entry(nil, "plan -f WRONG", ":8: ClusterProfile/previewed: spec.tier"),
		Entry(nil, "plan -f CLUSTER -o yaml", "use text, json, markdown"),
		Entry(nil, "plan --delete clusterprofile/absent", "the hub has no ClusterProfile absent"),
		Entry(nil, "plan --delete absent", "write KIND/NAME"),
		Entry(nil, "render", "name a cluster with --cluster"),
		Entry(nil, "render -f CLUSTER --cluster previewd", `did you mean "previewed"?`),
		Entry(nil, "render -f CLUSTER --profile absent", `there is no profile "absent"`),
	)
})
