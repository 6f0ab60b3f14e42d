package lint_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"capstan.dev/capstan/pkg/lint"
	"capstan.dev/capstan/test/saved"
)

const cleanFile = `apiVersion: v1
kind: ConfigMap
metadata:
  name: web
data:
  web.yaml: |
    {apiVersion: v1, kind: Namespace, metadata: {name: web}}
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: web
spec:
  clusterSelector: env=prod
  ` + usesWeb + `
  syncMode: OneTime
`

func TestFilesInEveryForm(t *testing.T) {
	// read finds the file in a directory, where what is not an object is passed over.
	read := func(t *testing.T, text string) *lint.Result {
		g, dir, files := NewWithT(t), t.TempDir(), saved.Bystanders()
		files["WEB.YML"] = text
		for name, content := range files {
			g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)).To(Succeed())
		}
		found, err := lint.ReadFiles([]string{dir}, nil)
		g.Expect(found, err).To(HaveLen(1))
		result, err := lint.Check(found, "default")
		g.Expect(err).NotTo(HaveOccurred())
		for _, object := range result.Objects {
			delete(object.Object, "status") // It is kept for a preview, which reads that of a cluster.
		}
		return result
	}
	clean := read(t, cleanFile)
	NewWithT(t).Expect(clean).To(And(HaveField("Objects", HaveLen(2)), HaveField("Problems", BeEmpty())))
	for _, form := range saved.ObjectForms() {
		t.Run(form.Name, func(t *testing.T) {
			g, result := NewWithT(t), read(t, form.Save(cleanFile))
			if form.Cause == "" {
				g.Expect(result).To(Equal(clean))
			} else {
				g.Expect(result.Errors()).To(ConsistOf(And(
					HaveField("File", HaveSuffix("WEB.YML")), HaveField("Line", form.Line(cleanFile)), HaveField("Message", HavePrefix(form.Cause)))))
			}
		})
	}
}

func TestContentIsReadAsTheHubReadsIt(t *testing.T) {
	g := NewWithT(t)
	check := func(metadata string, files map[string]string) []string {
		entries := "binaryData:"
		for name, text := range files {
			entries += fmt.Sprintf("\n  %s: %s", name, base64.StdEncoding.EncodeToString([]byte(text)))
		}
		return problems(g, source("ConfigMap", metadata, entries)+profile("a", usesWeb))
	}
	files := saved.Bystanders()
	files["web.yaml"] = cleanFile
	g.Expect(check("", files)).To(BeEmpty())
	g.Expect(check(isTemplate, files)).To(BeEmpty())
	for _, form := range saved.Encodings() {
		g.Expect(check(isTemplate, map[string]string{"web.yaml": form.Save("a: {{ if }}\n")})).To(ConsistOf(ContainSubstring("binaryData[web.yaml]")), form.Name)
	}
}

func TestADuplicateKeyInValuesIsAWarning(t *testing.T) {
	g := NewWithT(t)
	const warning = `: duplicate key "a", first set on line 1; as with helm, the last one counts`
	g.Expect(problems(g, source("ConfigMap", "", "data:\n  v: |\n    a: 1\n    a: 2")+
		profile("a", "helmCharts:\n- "+chart+"\n  valuesFrom: [{kind: ConfigMap, name: web}]\n  values: |\n    a: 1\n    a: 2"))).To(ConsistOf(
		"f:7: warning: ConfigMap/default/web: data[v]"+warning, "f:24: warning: ClusterProfile/a: spec.helmCharts[0].values"+warning))
}
