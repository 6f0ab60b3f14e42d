package source

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"

	"capstan.dev/capstan/test/repository"
)

// packChartOf packs the directory web of a tree.
func (f fetcher) packChartOf(tree texts, dependencies *Dependencies) (Bundle, error) {
	snapshot := newSnapshot("", f.limits)
	f.Expect(snapshot.addDownload("", tree.Tarball())).To(Succeed())
	return f.Pack(f.t.Context(), snapshot, Selection{Form: FormChart, Paths: []string{"web"}, Dependencies: dependencies})
}

func load(g *WithT, archive []byte) *chart.Chart {
	loaded, err := loader.LoadArchive(bytes.NewReader(archive))
	g.Expect(err).NotTo(HaveOccurred())
	return loaded
}

func subchartsOf(loaded *chart.Chart) (names []string) {
	for _, subchart := range loaded.Dependencies() {
		names = append(names, subchart.Name()+" "+subchart.Metadata.Version)
	}
	return names
}

func dependingOn(dependencies string) repository.Chart {
	return repository.Chart{Name: "web", Version: "1.0.0", Files: texts{
		"Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\ndependencies: [" + dependencies + "]",
	}}
}

func TestDirectoryIsPackedAsHelmReadsIt(t *testing.T) {
	for _, ignore := range []string{"", "# notes\n*.md\n\ntests/\n/ci\nfiles/*.bak\n", "\ufefffiles/\r\nvalues.yaml/\r\n", "![Ctv]*"} {
		f, dir := newFetcher(t), t.TempDir()
		tree := repository.Chart{Name: "web", Version: "1.0.0", Files: texts{".helmignore": ignore}}
		for name := range strings.FieldsSeq("README.md values.yaml ci/a files/ci files/a.bak files/d/a.bak templates/a.yaml templates/.swap templates/tests/a.yaml") {
			tree.Files[name] = "name: " + name
		}
		for name, text := range tree.Directory("web") {
			f.Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700)).To(Succeed())
			f.Expect(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)).To(Succeed())
		}
		byHelm, err := loader.LoadDir(filepath.Join(dir, "web"))
		f.Expect(err).NotTo(HaveOccurred())

		bundle, err := f.packChartOf(tree.Directory("web"), nil)
		f.Expect(bundle, err).To(And(HaveField("Name", "web"), HaveField("Version", "1.0.0")))
		f.Expect(load(f.WithT, bundle.Archive).Raw).To(ConsistOf(byHelm.Raw), ignore)
		f.Expect(f.packChartOf(tree.Directory("web"), nil)).To(Equal(bundle))
	}
}

func TestDirectoriesThatAreNoChart(t *testing.T) {
	for want, tree := range map[string]texts{
		`path "web" does not exist`:        web("1.0.0").Directory("other"),
		`path "web" holds no Chart.yaml`:   {"web/values.yaml": ""},
		"Chart.yaml is not valid":          {"web/Chart.yaml": "["},
		"with a name and a version":        {"web/Chart.yaml": "name: web"},
		`does not accept the pattern "**"`: {"web/Chart.yaml": "", "web/.helmignore": "**"},
		"set options.dependencyUpdate":     dependingOn("{name: db, repository: 'https://charts.example.com'}").Directory("web"),
		"is outside the source":            dependingOn("{name: db, repository: 'file://../../db'}").Directory("web"),
		"depends on itself":                dependingOn("{name: db, repository: 'file://.'}").Directory("web"),
		"is not the name of a dependency":  dependingOn("{name: ../db}").Directory("web"),
	} {
		f := newFetcher(t)
		_, err := f.packChartOf(tree, nil)
		f.Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

func TestDependenciesOfADirectory(t *testing.T) {
	f, s, registry := newFetcher(t), startRepository(t), closing(t, repository.StartOCI(repository.Options{Username: "me", Password: "hunter2"}))
	s.Add(repository.Chart{Name: "db", Version: "1.0.0"}, repository.Chart{Name: "db", Version: "1.1.0"})
	registry.Add(repository.Chart{Name: "cache", Version: "2.0.0"})
	tree := dependingOn(fmt.Sprintf(`{name: db, version: ^1, repository: %q}, {name: cache, version: 2.0.0, repository: %q},
  {name: common, repository: "file://../common"}, {name: vendored, repository: "@alias"}`, s.URL(), registry.URL())).Directory("web")
	maps.Copy(tree, repository.Chart{Name: "common", Version: "3.0.0"}.Directory("common"))
	tree["web/charts/any.tgz"] = string(repository.Chart{Name: "vendored", Version: "4.0.0"}.Archive())
	dependencies := &Dependencies{
		Access:       Access{PlainHTTP: true},
		DockerConfig: fmt.Appendf(nil, `{"auths": {%q: {"username": "me", "password": "hunter2"}}}`, registry.Host()),
	}
	pack := func() Bundle {
		bundle, err := f.packChartOf(tree, dependencies)
		f.Expect(err).NotTo(HaveOccurred())
		return bundle
	}
	f.Expect(subchartsOf(load(f.WithT, pack().Archive))).To(ConsistOf("db 1.1.0", "cache 2.0.0", "common 3.0.0", "vendored 4.0.0"))

	tree["web/Chart.lock"] = fmt.Sprintf("dependencies: [{name: db, version: 1.0.0, repository: %q}]", s.URL())
	locked := pack()
	f.Expect(subchartsOf(load(f.WithT, locked.Archive))).To(ContainElement("db 1.0.0"))

	registry.TakeDown()
	bundle, err := f.packChartOf(tree, dependencies)
	f.Expect(err).To(failAs(DependencyFailed, `its dependency, chart "cache"`))
	f.Expect(bundle.Digest).To(Equal(locked.Digest), "the caller should be able to tell that the chart is one it has")
}

func TestDependenciesOfAPackagedChart(t *testing.T) {
	login := repository.Options{Username: "me", Password: "hunter2"}
	g, own, other := NewWithT(t), closing(t, repository.StartHelm(login)), closing(t, repository.StartHelm(login))
	db := repository.Chart{Name: "db", Version: "1.0.0"}
	own.Add(db)
	other.Add(db)
	r := request(own.URL(), "1.0.0")
	r.Access.Username, r.Access.Password, r.Dependencies = "me", "hunter2", &Dependencies{}
	fetch := func(published repository.Chart) ([]string, error) {
		own.Add(published)
		fetched, err := NewCharts().Fetch(t.Context(), r)
		if err != nil {
			return nil, err
		}
		return subchartsOf(load(g, fetched.Archive)), nil
	}
	from := func(url string) repository.Chart { return dependingOn(fmt.Sprintf("{name: db, repository: %q}", url)) }

	g.Expect(fetch(from(own.URL()))).To(ConsistOf("db 1.0.0"))
	g.Expect(fetch(from("@alias"))).Error().To(MatchError(ContainSubstring(`dependency "db": the repository URL must start with`)))
	g.Expect(fetch(from(other.URL()))).Error().To(MatchError(ContainSubstring("401")), "the login is for the chart's own host")
	r.Access.PassCredentialsAll = true
	g.Expect(fetch(from(other.URL()))).To(ConsistOf("db 1.0.0"))
	r.Access.Hosts = Hosts{own.Host()}
	g.Expect(fetch(from(other.URL()))).Error().To(beConfined(other.Host()))

	own.Add(web("1.0.0"))
	g.Expect(NewCharts().Fetch(t.Context(), r)).To(HaveField("Archive", web("1.0.0").Archive()), "a whole chart is not packed again")
}
