package render

import (
	"maps"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/kustomize"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/test/repository"
	"capstan.dev/capstan/test/saved"
)

const (
	widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: other\nspec:\n"

	cleanPatch         = widget + "  greeting: voilà\n  size: large\n"
	cleanManifests     = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\ndata:\n  script: |\n    one\n    two\n---\n" + widget + "  place: café\n  size: small\n"
	cleanOperations    = "- op: add\n  path: /metadata/labels\n  value:\n    app: web\n    size: large\n"
	cleanValues        = "replicas: 2\nmotd: |\n  one\n  two\nimage:\n  repository: café\n  tag: stable\n"
	cleanPair          = "patch: |\n  data:\n    size: large\ntarget:\n  kind: ConfigMap\n  name: web\n"
	cleanKustomization = "resources:\n- web.yaml\ncommonAnnotations:\n  place: café\n  size: large\n"
)

// testbed renders what one reader is given, from real servers and with a real Kustomize.
type testbed struct {
	*world
	registry *repository.OCI
	features []Feature
}

func newTestbed(t *testing.T) *testbed {
	builder := kustomize.NewBuilder()
	b := &testbed{world: newWorld(t), registry: repository.StartOCI(repository.Options{}), features: Features(builder)}
	t.Cleanup(builder.Close)
	t.Cleanup(b.registry.Close)
	chart := repository.Chart{Name: "web", Version: "1.0.0"}
	b.web.Add(chart)
	b.registry.Add(chart)
	b.putConfigMap("fleet/plain", data{"web.yaml": cleanManifests})
	return b
}

// hash returns that of the one feature that a spec uses.
func (b *testbed) hash(spec string) (string, error) {
	revision := b.frozen(spec, nil)
	for _, feature := range b.features {
		if feature.Items(&revision.Spec) > 0 {
			rendered, err := b.reading(revision, nil).Render(b.ctx, feature, nil)
			return rendered.Hash, err
		}
	}
	panic("the spec uses no feature")
}

func (b *testbed) cleanHash(spec string) string {
	hash, err := b.hash(spec)
	b.Expect(err).NotTo(HaveOccurred())
	return hash
}

// holder puts files where a profile can find them, and returns the fields of a reference to them.
type holder func(b *testbed, files data) string

// inConfigMap follows kubectl, which puts what is not UTF-8 under binaryData.
func inConfigMap(annotations data) holder {
	return func(b *testbed, files data) string {
		configMap := &corev1.ConfigMap{Data: data{}, BinaryData: map[string][]byte{}}
		configMap.Annotations = annotations
		for name, text := range files {
			if utf8.ValidString(text) {
				configMap.Data[name] = text
			} else {
				configMap.BinaryData[name] = []byte(text)
			}
		}
		b.sources[SourceKey{Kind: ConfigMapKind, Namespace: "fleet", Name: "saved"}] = FromConfigMap(configMap)
		return "kind: ConfigMap, name: saved"
	}
}

func inSecret(b *testbed, files data) string {
	b.putSecret("fleet/saved", configv1.ContentSecretType, files)
	return "kind: Secret, name: saved"
}

func inTarballKey(b *testbed, files data) string {
	return inConfigMap(nil)(b, data{tarballKey: string(repository.Files(files).Tarball())})
}

func inGit(b *testbed, files data) string {
	b.git.Commit("main", files)
	return "git: {url: $GIT}"
}

func inFlux(b *testbed, files data) string {
	b.putFlux("GitRepository", files, "")
	return "kind: GitRepository, namespace: fleet, name: flux"
}

func inArtifact(b *testbed, files data) string {
	b.registry.Push("manifests", "latest", files)
	return "remoteURL: {url: '" + b.registry.URL() + "/manifests:latest', plainHTTP: true}"
}

func inTarballAtURL(b *testbed, files data) string {
	b.web.Overwrite("/all.tar.gz", repository.Files(files).Tarball())
	return "remoteURL: {url: $WEB/all.tar.gz}"
}

func atURL(b *testbed, files data) string {
	b.web.Overwrite("/web.yaml", []byte(files["web.yaml"]))
	return "remoteURL: {url: $WEB/web.yaml}"
}

func inline(_ *testbed, files data) string { return strconv.QuoteToASCII(files["web.yaml"]) }

// reader is one place from which a profile takes a text.
type reader struct {
	// spec has $REF where the holder's reference goes.
	spec string
	hold holder

	clean string
	// name is that of the file with the text, and beside are the other files.
	name   string
	beside data

	// place is what a message must name besides the line and the cause.
	place string
}

func (r reader) specFor(b *testbed, files data) string {
	return strings.Replace(r.spec, "$REF", r.hold(b, files), 1)
}

func (r reader) files(text string) data {
	files := data{r.name: text}
	maps.Copy(files, r.beside)
	return files
}

func readers() map[string]reader {
	const (
		policy      = "policyRefs: [{$REF}]"
		build       = "kustomizationRefs: [{$REF}]"
		chart       = "repositoryURL: $WEB, chartName: web, chartVersion: 1.0.0, "
		patchesFrom = plainRef + "patchesFrom: [{$REF}]"
		web         = "web.yaml"
	)
	configMap, template := inConfigMap(nil), inConfigMap(data{configv1.TemplateAnnotation: ""})
	valuesFrom, kustomization := releaseOf(chart+"valuesFrom: [{$REF}]"), data{"kustomization.yaml": cleanKustomization}
	withAction := strings.NewReplacer("café", `"café {{ .ClusterName }}"`).Replace
	return map[string]reader{
		"manifests in a ConfigMap": {policy, configMap, cleanManifests, web, nil, `ConfigMap fleet/saved, key "web.yaml"`},
		"manifests in a Secret":    {policy, inSecret, cleanManifests, web, nil, `Secret fleet/saved, key "web.yaml"`},
		"manifests in a template":  {policy, template, withAction(cleanManifests), web, nil, `key "web.yaml"`},
		"manifests in Git":         {policy, inGit, cleanManifests, "base/WEB.YML", nil, `file "base/WEB.YML"`},
		"manifests from Flux":      {policy, inFlux, cleanManifests, web, nil, `GitRepository fleet/flux, file "web.yaml"`},
		"manifests in an artifact": {policy, inArtifact, cleanManifests, web, nil, `file "web.yaml"`},
		"manifests in a tarball":   {policy, inTarballAtURL, cleanManifests, "web.Json", nil, `file "web.Json"`},
		"manifests at a URL":       {policy, atURL, cleanManifests, web, nil, `file "web.yaml"`},

		"values inline":         {releaseOf(chart + "values: $REF"), inline, cleanValues, web, nil, "release web/web: values"},
		"values in a ConfigMap": {valuesFrom, configMap, cleanValues, web, nil, `ConfigMap fleet/saved, key "web.yaml"`},
		"values in a Secret":    {valuesFrom, inSecret, cleanValues, web, nil, `Secret fleet/saved, key "web.yaml"`},
		"values in a template":  {valuesFrom, template, withAction(cleanValues), web, nil, `key "web.yaml"`},

		"a merge patch inline":   {plainRef + "patches: [{patch: $REF}]", inline, cleanPatch, web, nil, "patches[0]"},
		"a JSON patch inline":    {plainRef + "patches: [{patch: $REF, target: {name: web}}]", inline, cleanOperations, web, nil, "patches[0]"},
		"a patch in a ConfigMap": {patchesFrom, configMap, cleanPair, web, nil, `ConfigMap fleet/saved, key "web.yaml"`},

		"a kustomization":             {build, inTarballKey, cleanKustomization, "kustomization.yml", data{web: cleanManifests}, "kustomization.yml"},
		"a kustomization's resources": {build, inTarballKey, cleanManifests, web, kustomization, web},
		"a kustomization from Flux":   {build, inFlux, cleanManifests, web, kustomization, web},
		"a kustomization's patch": {
			build, inTarballKey, cleanPatch, "patch.yaml",
			data{web: cleanManifests, "Kustomization": "resources: [web.yaml]\npatches: [{path: patch.yaml}]"}, "patch.yaml",
		},
	}
}

func TestEveryReaderTakesEveryForm(t *testing.T) {
	for name, r := range readers() {
		t.Run(name, func(t *testing.T) {
			b := newTestbed(t)
			want, forms := b.cleanHash(r.specFor(b, r.files(r.clean))), saved.Forms()
			if strings.HasPrefix(r.clean, "apiVersion:") && r.name != "patch.yaml" {
				forms = saved.ObjectForms()
			}
			for _, form := range forms {
				text := form.Save(r.clean)
				if strings.Contains(name, "inline") && !utf8.ValidString(text) {
					continue // A field of a spec holds only UTF-8.
				}
				hash, err := b.hash(r.specFor(b, r.files(text)))
				t.Run(form.Name, func(t *testing.T) {
					g := NewWithT(t)
					if form.Cause == "" || form.Name == saved.DuplicateKey && strings.HasPrefix(name, "values") {
						g.Expect(hash, err).To(Equal(want))
					} else {
						g.Expect(err).To(And(failFor(plan.ReasonRenderFailed, form.Message(r.clean)), MatchError(ContainSubstring(r.place))))
					}
				})
			}
		})
	}
}

func TestEveryReaderPassesOverBystanders(t *testing.T) {
	for name, r := range readers() {
		if strings.Contains(name, "inline") || strings.HasSuffix(name, "URL") {
			continue // These hold one text.
		}
		t.Run(name, func(t *testing.T) {
			b := newTestbed(t)
			files := r.files(r.clean)
			want := b.cleanHash(r.specFor(b, files))
			maps.Copy(files, saved.Bystanders())
			b.Expect(b.hash(r.specFor(b, files))).To(Equal(want))

			files = saved.Bystanders()
			files[".gitkeep"] = ""
			b.Expect(b.hash(r.specFor(b, files))).Error().To(HaveOccurred(), "bystanders alone must not render as nothing")
		})
	}
}

func TestTarballsFromMacOS(t *testing.T) {
	for _, name := range []string{"manifests in a tarball", "manifests in an artifact", "manifests from Flux", "a kustomization", "a kustomization from Flux"} {
		t.Run(name, func(t *testing.T) {
			b, r := newTestbed(t), readers()[name]
			want, packed := b.cleanHash(r.specFor(b, r.files(r.clean))), data{}
			for file, text := range r.files(r.clean) {
				attributes := saved.Bystanders()["._web.yaml"]
				packed["./"+file], packed["./._"+file], packed["__MACOSX/._"+file] = text, attributes, attributes
			}
			b.Expect(b.hash(r.specFor(b, packed))).To(Equal(want))
		})
	}
}

func TestURLsAsPeoplePasteThem(t *testing.T) {
	b := newTestbed(t)
	const chart = "chartName: web, chartVersion: 1.0.0, repositoryURL: '$URL'"
	b.git.Commit("main", data{"web.yaml": cleanManifests})
	for url, spec := range map[string]string{
		b.web.URL():      releaseOf(chart),
		b.registry.URL(): releaseOf(chart + ", registryCredentialsConfig: {plainHTTP: true}"),
		b.git.URL():      "policyRefs: [{git: {url: '$URL'}}]",
	} {
		want := b.cleanHash(strings.Replace(spec, "$URL", url, 1))
		for _, pasted := range []string{url + "/", url + "//", " " + url + "/ "} {
			b.Expect(b.hash(strings.Replace(spec, "$URL", pasted, 1))).To(Equal(want), "%q", pasted)
		}
	}
}

func TestScriptsInOtherEncodings(t *testing.T) {
	const script = "function evaluate()\n  return {resources = [[\n" + cleanManifests + "]]}\nend\n"
	b, r := newTestbed(t), reader{spec: "policyRefs: [{$REF}]", hold: inConfigMap(data{configv1.LuaAnnotation: ""}), name: "web.lua"}
	want := b.cleanHash(r.specFor(b, r.files(script)))
	for _, form := range saved.Encodings() {
		b.Expect(b.hash(r.specFor(b, r.files(form.Save(script))))).To(Equal(want), form.Name)
	}
}

func TestKustomizeKeepsTheBytesOfAGeneratorsFile(t *testing.T) {
	w := newWorkshop(t)
	const text = "\ufeffa: 1\r\na: “2”\r\n"
	tree := repository.Files{"kustomization.yaml": "configMapGenerator: [{name: web, files: [a.yaml]}]", "a.yaml": text}
	w.putConfigMap("fleet/tree", data{tarballKey: string(tree.Tarball())})
	w.Expect(w.objectsOf(configv1.FeatureKustomize, treeRef).Items[0].Manifest.Object["data"]).To(HaveKeyWithValue("a.yaml", text))
}

func TestASecondDocumentIsNeverDropped(t *testing.T) {
	for name, cause := range map[string]string{
		"values in a ConfigMap":  "a second document begins",
		"a patch in a ConfigMap": "it must hold one document",
		"a kustomization":        "it has a second document",
	} {
		b, r := newTestbed(t), readers()[name]
		b.Expect(b.hash(r.specFor(b, r.files(r.clean+"---\n"+r.clean)))).Error().To(failFor(plan.ReasonRenderFailed, cause))
	}
}
