package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"
)

const root = "../../"

func TestGeneratedFilesAreCurrent(t *testing.T) {
	g := NewWithT(t)
	files, err := generate()
	g.Expect(err).NotTo(HaveOccurred())
	for path, want := range files {
		if got, _ := os.ReadFile(root + path); !bytes.Equal(got, want) {
			t.Errorf(`%s is stale: run "make generate"`, path)
		}
	}

	page := string(files[referencePath])
	headings := strings.ToLower(strings.ReplaceAll(page, ".", ""))
	links := regexp.MustCompile(`\]\(#(\w+)\)`).FindAllStringSubmatch(page, -1)
	g.Expect(links).NotTo(BeEmpty())
	for _, link := range links {
		g.Expect(strings.Count(headings, "# "+link[1]+"\n")).To(Equal(1), "one heading should answer to #%s", link[1])
	}
}

func validator(g Gomega) func(document string) error {
	schema, err := jsonschema.NewCompiler().Compile(root + schemaPath)
	g.Expect(err).NotTo(HaveOccurred())
	return func(document string) error {
		text, err := yaml.YAMLToJSON([]byte(document))
		g.Expect(err).NotTo(HaveOccurred())
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		g.Expect(err).NotTo(HaveOccurred())
		return schema.Validate(value)
	}
}

func TestTheSchemaAcceptsTheExamples(t *testing.T) {
	g := NewWithT(t)
	validate := validator(g)
	for _, pattern := range []string{"examples/profiles/*.yaml", "examples/platform/*.yaml", "testdata/every-field.yaml"} {
		paths, _ := filepath.Glob(root + "manifests/" + pattern) // The pattern is well formed.
		g.Expect(paths).NotTo(BeEmpty())
		for _, path := range paths {
			text, err := os.ReadFile(path)
			g.Expect(err).NotTo(HaveOccurred())
			for document := range strings.SplitSeq(string(text), "\n---\n") {
				g.Expect(validate(document)).To(Succeed(), path)
			}
		}
	}
}

func TestTheSchemaFindsMistakes(t *testing.T) {
	g := NewWithT(t)
	validate := validator(g)
	const profile = "apiVersion: config.projectsveltos.io/v1beta1\nkind: Profile\n"
	for document, place := range map[string]string{
		profile + "spec: {helmChart: []}":                             "helmChart",
		profile + "spec: {syncMode: Always}":                          "/spec/syncMode",
		profile + "spec: {tier: high}":                                "/spec/tier",
		profile + "spec: {helmCharts: [{chartName: web}]}":            "releaseName",
		profile + "spec: {clusterSelector: {matchLabel: {env: dev}}}": "matchLabel",
		"{apiVersion: capstan.dev/v1alpha1, kind: AgentConfigs}":      "/kind",
	} {
		g.Expect(validate(document)).To(MatchError(ContainSubstring(place)), document)
	}
	g.Expect(validate(profile + "spec: {clusterSelector: env=dev, maxUpdate: 10%}")).To(Succeed())
}
