package limits

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"capstan.dev/capstan/pkg/helm"
	"capstan.dev/capstan/pkg/kustomize"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/script"
	"capstan.dev/capstan/pkg/source"
	"capstan.dev/capstan/test/repository"
)

func TestMain(m *testing.M) {
	kustomize.ServeIfWorker()
	helm.ServeIfWorker()
	os.Exit(m.Run())
}

func chartOf(files repository.Files) []byte {
	return repository.Chart{Name: "web", Version: "1.0.0", Files: files}.Archive()
}

func renderChart(ctx context.Context, renderer *helm.Renderer, archive []byte) error {
	release := plan.Release{ReleaseName: plan.ReleaseName{Namespace: "apps", Name: "web"}, Values: json.RawMessage("{}")}
	_, err := renderer.Render(ctx, release, archive, "")
	return err
}

func runLua(ctx context.Context, body string) error {
	compiled, err := script.CompileLua("function evaluate() " + body + " end")
	if err == nil {
		_, err = compiled.Content(ctx, nil)
	}
	return err
}

func fetchChart(ctx context.Context, url string) error {
	_, err := source.NewCharts().Fetch(ctx, source.ChartRequest{RepositoryURL: url, Name: "web", Version: "1.0.0"})
	return err
}

func download(ctx context.Context, origin source.Origin) error {
	_, err := source.NewTrees(source.NewCharts()).Download(ctx, origin, "")
	return err
}

func serving[S interface{ Close() }](t testing.TB, server S) S {
	t.Cleanup(server.Close)
	return server
}

func withIndex(t testing.TB, index string) *repository.Web {
	web := serving(t, repository.StartWeb(repository.Options{}))
	web.Overwrite("/index.yaml", []byte(index))
	return web
}

// numbered repeats a format, which it gives each number below n.
func numbered(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}
