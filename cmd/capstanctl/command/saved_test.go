package command_test

import (
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/test/saved"
)

var _ = Describe("files as people save them", func() {
	const clean = `apiVersion: lib.projectsveltos.io/v1beta1
kind: SveltosCluster
metadata:
  name: saved
  labels: {saved: "yes"}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: saved
data:
  all.yaml: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: place}, data: {name: café}}
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: saved
spec:
  clusterSelector: saved=yes
  policyRefs: [{kind: ConfigMap, name: saved}]
  syncMode: OneTime
`
	DescribeTable("give the clean file's result, or their place and cause", func(ctx SpecContext, line, shows string) {
		path := tempFile([]byte(clean))
		want := run(ctx, hub.Kubeconfig, line+" -f "+path)
		Expect(want.stdout + want.stderr).To(ContainSubstring(shows))
		for _, form := range saved.ObjectForms() {
			Expect(os.WriteFile(path, []byte(form.Save(clean)), 0o600)).To(Succeed())
			got := run(ctx, hub.Kubeconfig, line+" -f "+path)
			if form.Cause == "" {
				Expect(got).To(Equal(want), form.Name)
				continue
			}
			place := path + strings.Replace(": "+form.Message(clean), ": line ", ":", 1)
			Expect(got.code).To(Equal(1), form.Name)
			Expect(got.stdout+got.stderr).To(ContainSubstring(place), form.Name)
		}
	},
		Entry(nil, "validate", "3 objects in 1 file: 0 errors"),
		Entry(nil, "render --offline", "name: café"),
		Entry(nil, "plan", "saved"),
	)

	It("holds for a kubeconfig, as far as kubectl reads it", func(ctx SpecContext) {
		kubeconfig := "apiVersion: v1\nkind: Config\ncurrent-context: hub\n" +
			"contexts: [{name: hub, context: {cluster: hub, user: admin}}]\n" +
			"users: [{name: admin, user: {token: unknown}}]\n" +
			"clusters:\n- name: hub\n  cluster:\n    insecure-skip-tls-verify: true\n    server: " + hub.Config.Host + "\n"
		const reached = "refused the kubeconfig's credentials"
		for _, form := range saved.Forms() {
			path, want := tempFile([]byte(form.Save(kubeconfig))), reached
			switch {
			case form.Name == "UTF-16 with no mark", form.Name == "UTF-32", form.Name == "empty documents", form.Name == "directives":
				want = path + ": kubectl cannot read"
			case form.Cause != "" && form.Name != saved.DuplicateKey:
				want = path + ": " + form.Message(kubeconfig)
			}
			Expect(refusal(ctx, path, "describe cluster any")).To(ContainSubstring(want), form.Name)
		}
	})

	It("holds for the hub's CA", func() {
		want, err := install.ParseCA(hub.Config.CAData)
		Expect(err).NotTo(HaveOccurred())
		for _, form := range saved.Encodings() {
			Expect(install.ParseCA([]byte(form.Save(string(hub.Config.CAData))))).To(Equal(want), form.Name)
		}
	})
})
