package helm

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chartutil"

	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/worker"
	"capstan.dev/capstan/test/repository"
)

const endless = `{{ range 9000000000000000000 }}{{ end }}`

// shared spares the tests a worker each.
var shared *Renderer

func TestMain(m *testing.M) {
	ServeIfWorker()
	shared = NewRenderer(2)
	code := m.Run()
	shared.Close()
	os.Exit(code)
}

func renderOffline(t *testing.T, release plan.Release, archive []byte, kubernetesVersion string) (*Rendering, error) {
	t.Helper()
	return shared.Render(t.Context(), release, archive, kubernetesVersion)
}

func firstInstall() occasion {
	return occasion{Capabilities: chartutil.DefaultCapabilities, Revision: 1}
}

func TestAWorkerRendersAsHelmDoes(t *testing.T) {
	g := NewWithT(t)
	request := Request{Release: webRelease(`{"big": 9007199254740993, "global": {"zone": "a"}, "gone": null, "off": {"on": false}}`)}
	request.Archive = archiveOf(configMap("a", `{{ include "all" . }}`)+"---"+hookMap("h", `{{ .Files.Get "file" }}`), repository.Files{
		"Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\ndependencies: [{name: db, alias: one, import-values: [offered]}, " +
			"{name: db, alias: 'off', condition: off.on}]",
		"values.yaml":                "gone: &a x\nkept: *a",
		"file":                       "text",
		"templates/_helpers.tpl":     `{{ define "all" }}{{ toJson .Values }} {{ .Release.Revision }} {{ .Capabilities.HelmVersion.Version }}{{ end }}`,
		"templates/aliased.yaml":     "kind: A\napiVersion: v1\nx: &x 1\n---kind: B\napiVersion: v1\nx: &x 1\nz: *x",
		"templates/NOTES.txt":        "For {{ .Release.Name }}: a: b: &c *c",
		"charts/db/Chart.yaml":       "apiVersion: v2\nname: db\nversion: 1.0.0",
		"charts/db/values.yaml":      "exports: {offered: {port: 1}}",
		"charts/db/templates/a.yaml": configMap("{{ .Chart.Name }}", "{{ .Values.global.zone }}"),
	})
	loaded, values, err := request.load()
	g.Expect(err).NotTo(HaveOccurred())
	install := action.NewInstall(&action.Configuration{Log: discard})
	install.ReleaseName, install.Namespace, install.ClientOnly, install.DryRun = "web", "apps", true, true
	want, err := install.Run(loaded, values)
	g.Expect(err).NotTo(HaveOccurred())

	g.Expect(shared.vet(t.Context(), request, justWait)).To(Succeed())
	got, err := shared.render(t.Context(), request, firstInstall(), nil, justWait)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(got.Manifest).To(And(Equal(want.Manifest), ContainSubstring(`"port":1`)))
	g.Expect(got.Notes).To(And(Equal(want.Info.Notes), HavePrefix("For web")))
	g.Expect(got.Hooks).To(ConsistOf(And(HaveField("Manifest", want.Hooks[0].Manifest), HaveField("Events", want.Hooks[0].Events))))
}

func TestAWorkersLookupsAreAnsweredByItsParent(t *testing.T) {
	find := func(q query) (map[string]any, error) {
		switch q {
		case query{"v1", "Pod", "apps", "web"}:
			return map[string]any{"count": int64(2500000)}, nil
		case query{"v1", "Pod", "", ""}:
			return map[string]any{"kind": "PodList", "items": []any{map[string]any{"name": "web"}}}, nil
		case query{"v1", "Secret", "apps", "key"}:
			return nil, errors.New("forbidden")
		}
		return map[string]any{}, nil
	}
	for template, want := range map[string]string{
		`{{ (lookup "v1" "Pod" "apps" "web").count }}`:                            "'2500000'",
		`{{ with lookup "v1" "Pod" "" "" }}{{ .kind }} {{ .items }}{{ end }}`:     "'PodList [map[name:web]]'",
		`{{ lookup "v1" "Pod" "apps" "gone" }} {{ lookup "v1" "Gone" "a" "" }}`:   "'map[] map[]'",
		`{{ lookup "v1" "Secret" "apps" "key" }}`:                                 "error calling lookup: forbidden",
		`{{ range 9000000000 }}{{ $_ := lookup "v1" "Pod" "a" "gone" }}{{ end }}`: "lookup 5001, over the limit of 5000",
	} {
		request := Request{Release: webRelease("{}"), Archive: archiveOf(configMap("a", template), nil)}
		got, err := shared.render(t.Context(), request, firstInstall(), find, justWait)
		if err != nil {
			got.Manifest = err.Error()
		}
		NewWithT(t).Expect(got.Manifest).To(ContainSubstring(want))
	}
}

func TestOnlyASimpleChartRendersWithoutAWorker(t *testing.T) {
	workerless := NewRenderer(1)
	workerless.Close()
	const filling = `{{ if .Values.a }}{{ .Values.a | default "b" | quote }}{{ else }}{{ .Release.Name }}{{ end }}{{/* c */}}`
	needsWorker := func(release plan.Release, template string, more repository.Files) bool {
		_, err := workerless.Render(t.Context(), release, archiveOf(configMap("a", template), more), "")
		return errors.Is(err, worker.ErrUnavailable)
	}
	g, plain := NewWithT(t), webRelease("{}")
	g.Expect(workerless.Render(t.Context(), plain, archiveOf(configMap("a", filling), nil), "")).To(HaveField("Objects", HaveLen(1)))

	for _, template := range []string{
		endless, `{{ repeat 9 "a" }}`, `{{ tpl "" . }}`, `{{ . }}`, `{{ .Files }}`, `{{ .Values.YAML }}`, `{{ (.Values).YAML }}`,
		`{{ $a := 1 }}{{ $a }}`, `{{ define "a" }}{{ end }}{{ template "a" }}`, `{{ if true }}{{ else }}{{ until 9 }}{{ end }}`,
		`{{ default (until 9) 1 }}`, `{{ quote uuidv4 }}`, `{{ 1` + strings.Repeat(" | quote", 30) + ` }}`,
	} {
		g.Expect(needsWorker(plain, template, nil)).To(BeTrue(), template)
	}
	for name, content := range map[string]string{
		"values.schema.json": "{}", "values.yaml": "a: &a 1\nb: *a", "charts/db/Chart.yaml": "", "large": strings.Repeat("a", maxSimpleChartBytes),
	} {
		g.Expect(needsWorker(plain, filling, repository.Files{name: content})).To(BeTrue(), name)
	}
	patched := webRelease("{}")
	patched.Edits = patching("a", "[]")
	g.Expect(needsWorker(patched, filling, nil)).To(BeTrue())
	g.Expect(needsWorker(webRelease(`{"a": "`+strings.Repeat("a", 100_000)+`"}`), filling, nil)).To(BeTrue())
}

func TestWhatTwiceCostsAWorkerIsSetAside(t *testing.T) {
	g := NewWithT(t)
	hasty, renderer := chartWorker, NewRenderer(1)
	hasty.Timeout = 2 * time.Second
	renderer.workers = worker.NewPool[assignment, outcome](hasty, 1)
	t.Cleanup(renderer.Close)
	archive := archiveOf(`{{ if .Values.hang }}`+endless+`{{ end }}`, nil)
	render := func(values, retrigger string) error {
		_, err := renderer.render(t.Context(), Request{Release: webRelease(values), Archive: archive, Retrigger: retrigger}, firstInstall(), nil, justWait)
		return err
	}

	const cause = "rendering the chart took longer than the limit of 2s"
	setAside := MatchError(cause + "; having done so twice, it is set aside for 30 minutes, or until an input changes")
	g.Expect(render(`{"hang": true}`, "")).To(And(MatchError(cause), BeAssignableToTypeOf(inconclusiveError{})))
	g.Expect(render(`{"hang": true}`, "")).To(setAside)
	g.Expect(render(`{"hang": false}`, "")).To(Succeed())

	renderer.Close()
	g.Expect(render(`{"hang": true}`, "")).To(setAside, "no worker is asked")
	g.Expect(render(`{"hang": true}`, "again")).To(MatchError(worker.ErrUnavailable), "a retrigger is a change")
}

func TestAChartThatHangsLeavesAWorkerToOthers(t *testing.T) {
	g := NewWithT(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	archive := archiveOf(`{{ lookup "v1" "Pod" "" "a" }}`+endless, nil)
	hanging, ended := make(chan struct{}, 2), make(chan error)
	for _, values := range []string{`{"a": 1}`, `{"a": 2}`} {
		go func() {
			_, err := shared.render(ctx, Request{Release: webRelease(values), Archive: archive}, firstInstall(), func(query) (map[string]any, error) {
				hanging <- struct{}{}
				return nil, nil
			}, justWait)
			ended <- err
		}()
	}
	<-hanging
	g.Expect(renderOffline(t, webRelease("{}"), archiveOf(configMap("a", "{{ until 2 }}"), nil), "")).To(HaveField("Objects", HaveLen(1)))
	cancel()
	g.Expect([]error{<-ended, <-ended}).To(HaveEach(MatchError(context.Canceled)))
}
