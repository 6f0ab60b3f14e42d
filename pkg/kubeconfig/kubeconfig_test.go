package kubeconfig

import (
	"testing"

	. "github.com/onsi/gomega"

	"capstan.dev/capstan/test/saved"
)

const clean = `apiVersion: v1
kind: Config
current-context: edge
users:
- name: admin
  user:
    token: hunter2
contexts:
- name: edge
  context: {cluster: edge, user: admin}
clusters:
- name: edge
  cluster:
    server: https://127.0.0.1:6443
`

func TestKubeconfigsInEveryForm(t *testing.T) {
	for _, form := range saved.Forms() {
		t.Run(form.Name, func(t *testing.T) {
			g := NewWithT(t)
			_, config, err := parse([]byte(form.Save(clean)), false)
			if form.Cause == "" || form.Name == saved.DuplicateKey {
				g.Expect(config, err).To(And(HaveField("Host", "https://127.0.0.1:6443"), HaveField("BearerToken", "hunter2")))
			} else {
				g.Expect(err).To(MatchError(And(ContainSubstring(form.Message(clean)), Not(ContainSubstring("hunter2")))))
			}
		})
	}
}

func FuzzUntrustedKubeconfig(f *testing.F) {
	f.Add([]byte(clean))
	for _, user := range []string{"exec: {command: absent}", "tokenFile: absent", "client-key: absent", "auth-provider: {name: oidc}"} {
		f.Add([]byte("{clusters: [{name: a, cluster: {server: 'https://127.0.0.1'}}], contexts: [{name: a, context: {cluster: a, user: a}}], users: [{name: a, user: {" + user + "}}]}"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, config, err := parse(data, false)
		if err != nil {
			return
		}
		g := NewWithT(t)
		g.Expect(file.Clusters).To(HaveLen(1))
		g.Expect(config.ExecProvider).To(BeNil())
		g.Expect(config.AuthProvider).To(BeNil())
		g.Expect(config.BearerTokenFile + config.CAFile + config.CertFile + config.KeyFile).To(BeEmpty())
	})
}
