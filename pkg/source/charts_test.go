package source

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"capstan.dev/capstan/test/repository"
)

// server is a repository of either kind.
type server interface {
	Add(...repository.Chart)
	URL() string
	Host() string
	CA() []byte
	SetPassword(string)
	TakeDown()
	BringUp()
	Close()
}

func web(version string) repository.Chart {
	return repository.Chart{Name: "web", Version: version}
}

func request(repositoryURL, version string) ChartRequest {
	return ChartRequest{RepositoryURL: repositoryURL, Name: "web", Version: version, Access: Access{PlainHTTP: true}}
}

func forBothKinds(t *testing.T, options repository.Options, test func(*testing.T, *WithT, server)) {
	t.Helper()
	for kind, s := range map[string]server{"HTTP": repository.StartHelm(options), "OCI": repository.StartOCI(options)} {
		t.Run(kind, func(t *testing.T) {
			t.Cleanup(s.Close)
			s.Add(web("1.0.0"))
			test(t, NewWithT(t), s)
		})
	}
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	t.Helper()
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return s
}

func proxyTo(s server) http.Handler {
	return httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.Host()})
}

// through returns the URL of s as served by front.
func through(front *httptest.Server, s server) string {
	return strings.Replace(s.URL(), s.Host(), front.Listener.Addr().String(), 1)
}

func TestVersions(t *testing.T) {
	forBothKinds(t, repository.Options{}, func(t *testing.T, g *WithT, s server) {
		s.Add(web("1.2.3"), web("1.10.0"), web("v2.0.0"), web("2.1.0+b1"), web("3.0.0-rc.1"))
		charts := NewCharts()
		for wanted, version := range map[string]string{
			"1.2.3": "1.2.3", "v1.2.3": "1.2.3", "2.0.0": "v2.0.0", "2.1.0+b1": "2.1.0+b1", "2.1.0": "2.1.0+b1",
			"1.2": "1.2.3", "^1": "1.10.0", ">=1 <2.1": "v2.0.0", "": "2.1.0+b1", ">2.1.0-0": "3.0.0-rc.1",
		} {
			g.Expect(charts.Fetch(t.Context(), request(s.URL()+"//", wanted))).To(
				Equal(Chart{Name: "web", Version: version, Archive: web(version).Archive()}), wanted)
		}
		for wanted, problem := range map[string]string{
			"9.0.0": "no such version", "^9": "no such version", "2.1.0+b2": "no such version", "newest": "that is neither a version nor a range",
		} {
			g.Expect(charts.Fetch(t.Context(), request(s.URL(), wanted))).Error().To(MatchError(fmt.Sprintf(
				`chart "web" version %q from %s: %s; the newest are 3.0.0-rc.1, 2.1.0+b1, v2.0.0, 1.10.0, 1.2.3`, wanted, s.URL(), problem)))
		}
		unknown := request(s.URL(), "1.0.0")
		unknown.Name = "db"
		g.Expect(charts.Fetch(t.Context(), unknown)).Error().To(MatchError(HaveSuffix("has no such chart")))
	})
}

func TestIsExactVersion(t *testing.T) {
	for version, want := range map[string]bool{"1.2.3": true, "v1.2.3-rc.1+b": true, "": false, "1.2": false, "1.2.x": false, "^1.2.3": false} {
		NewWithT(t).Expect(IsExactVersion(version)).To(Equal(want), version)
	}
}

func TestCredentials(t *testing.T) {
	forBothKinds(t, repository.Options{Username: "me", Password: "hunter2"}, func(t *testing.T, g *WithT, s server) {
		home := t.TempDir()
		ambient := fmt.Appendf(nil, `{"auths": {%q: {"auth": "bWU6aHVudGVyMg=="}}}`, s.Host())
		g.Expect(os.WriteFile(filepath.Join(home, "config.json"), ambient, 0o600)).To(Succeed())
		t.Setenv("DOCKER_CONFIG", home)
		charts, r := NewCharts(), request(s.URL(), "1.0.0")
		refused := MatchError(HaveSuffix("401 Unauthorized; check the credentials"))

		r.Access.Username, r.Access.Password = "me", "hunter2"
		g.Expect(charts.Fetch(t.Context(), r)).To(HaveField("Name", "web"))
		g.Expect(charts.Fetch(t.Context(), request(s.URL(), "^9"))).Error().To(refused)
		g.Expect(charts.Fetch(t.Context(), request(s.URL(), "1.0.0"))).Error().To(refused)

		inURL := request(strings.Replace(s.URL(), "//", "//me:hunter2@", 1)+"?token=hunter2", "1.0.0")
		g.Expect(charts.Fetch(t.Context(), inURL)).To(HaveField("Name", "web"))

		s.SetPassword("new")
		_, err := charts.Fetch(t.Context(), inURL)
		g.Expect(err).To(refused)
		g.Expect(err.Error()).NotTo(ContainSubstring("hunter2"))
		r.Access.Password = "new"
		g.Expect(charts.Fetch(t.Context(), r)).To(HaveField("Name", "web"))
	})
}

func TestCredentialsDoNotFollowARedirect(t *testing.T) {
	forBothKinds(t, repository.Options{}, func(t *testing.T, g *WithT, s server) {
		var leaked atomic.Bool
		mirror := serve(t, func(w http.ResponseWriter, r *http.Request) {
			leaked.CompareAndSwap(false, r.Header.Get("Authorization")+r.Referer() != "")
			proxyTo(s).ServeHTTP(w, r)
		})
		front := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password != "hunter2" {
				w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			http.Redirect(w, r, mirror.URL+r.URL.Path, http.StatusFound)
		})
		r := request(through(front, s), "1.0.0")
		r.Access.Username, r.Access.Password = "me", "hunter2"
		g.Expect(NewCharts().Fetch(t.Context(), r)).To(HaveField("Name", "web"))
		g.Expect(leaked.Load()).To(BeFalse())
	})
}

func TestRegistryWithTokens(t *testing.T) {
	g := NewWithT(t)
	s := repository.StartOCI(repository.Options{})
	t.Cleanup(s.Close)
	s.Add(web("1.0.0"))
	var granted atomic.Int64
	front := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case r.URL.Path == "/token" && password == "hunter2":
			granted.Add(1)
			_, _ = fmt.Fprint(w, `{"token": "granted"}`)
		case r.Header.Get("Authorization") == "Bearer granted":
			proxyTo(s).ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	r := request(through(front, s), "1.0.0")
	g.Expect(NewCharts().Fetch(t.Context(), r)).Error().To(MatchError(ContainSubstring("401")))
	r.Access.Username, r.Access.Password = "me", "hunter2"
	g.Expect(NewCharts().Fetch(t.Context(), r)).To(HaveField("Name", "web"))

	charts := NewCharts()
	for cache, want := range map[bool]int{false: 3, true: 1} {
		granted.Store(0)
		r.CacheTokens = cache
		for range 3 {
			g.Expect(charts.Fetch(t.Context(), r)).To(HaveField("Name", "web"))
		}
		g.Expect(granted.Load()).To(BeEquivalentTo(want))
	}
	r.CacheTokens, r.Access.Password = true, "wrong"
	g.Expect(charts.Fetch(t.Context(), r)).Error().To(MatchError(ContainSubstring("401")), "a token is kept only for the login that got it")
}

func TestTLS(t *testing.T) {
	forBothKinds(t, repository.Options{TLS: true}, func(t *testing.T, g *WithT, s server) {
		charts := NewCharts()
		fetch := func(access Access) (Chart, error) {
			return charts.Fetch(t.Context(), ChartRequest{RepositoryURL: s.URL(), Name: "web", Version: "1.0.0", Access: access})
		}
		g.Expect(fetch(Access{CA: s.CA()})).To(HaveField("Name", "web"))
		g.Expect(fetch(Access{InsecureSkipTLSVerify: true})).To(HaveField("Name", "web"))
		g.Expect(fetch(Access{})).Error().To(MatchError(HaveSuffix("signed by an unknown authority")))
		g.Expect(fetch(Access{CA: []byte("junk")})).Error().To(MatchError(HaveSuffix("the CA holds no PEM certificate")))
	})
	forBothKinds(t, repository.Options{}, func(t *testing.T, g *WithT, s server) {
		r := ChartRequest{RepositoryURL: strings.Replace(s.URL(), "http:", "https:", 1), Name: "web"}
		g.Expect(NewCharts().Fetch(t.Context(), r)).Error().To(MatchError(ContainSubstring("does not speak TLS")))
	})
}

func TestOutageReadsTheSameEachTime(t *testing.T) {
	forBothKinds(t, repository.Options{}, func(t *testing.T, g *WithT, s server) {
		charts, r := NewCharts(), request(s.URL(), "1.0.0")
		s.TakeDown()
		for range 50 {
			g.Expect(charts.Fetch(t.Context(), r)).Error().To(MatchError(MatchRegexp(
				`^chart "web" version "1.0.0" from ` + s.URL() + `: reading (index.yaml|the manifest): the server closed the connection$`)))
		}
		s.BringUp()
		g.Expect(charts.Fetch(t.Context(), r)).To(HaveField("Name", "web"))
	})
}

func TestDamagedAndOversizedArchives(t *testing.T) {
	forBothKinds(t, repository.Options{}, func(t *testing.T, g *WithT, s server) {
		front := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, ".tgz") || strings.Contains(r.URL.Path, "/blobs/") {
				_, _ = w.Write(make([]byte, len(web("1.0.0").Archive())))
				return
			}
			proxyTo(s).ServeHTTP(w, r)
		})
		charts := NewCharts()
		g.Expect(charts.Fetch(t.Context(), request(through(front, s), "1.0.0"))).Error().To(MatchError(HaveSuffix("does not match its digest")))
		charts.limits.archiveBytes = 10
		g.Expect(charts.Fetch(t.Context(), request(s.URL(), "1.0.0"))).Error().To(MatchError(MatchRegexp(`it has \d+ bytes, over the limit of 10$`)))
	})
}

func TestTimeouts(t *testing.T) {
	forBothKinds(t, repository.Options{}, func(t *testing.T, g *WithT, s server) {
		silent := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		stalled := serve(t, func(w http.ResponseWriter, r *http.Request) {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		})
		charts := NewCharts()
		charts.limits.response = 50 * time.Millisecond
		g.Expect(charts.Fetch(t.Context(), request(through(silent, s), "^1"))).Error().To(MatchError(HaveSuffix("did not answer in time")))
		charts = NewCharts()
		charts.limits.fetch = 50 * time.Millisecond
		g.Expect(charts.Fetch(t.Context(), request(through(stalled, s), "^1"))).Error().To(MatchError(HaveSuffix("longer than the limit of 50ms")))

		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		g.Expect(charts.Fetch(ctx, request(s.URL(), "^1"))).Error().To(MatchError(context.Canceled))
	})
}

func TestBadRepositoryURLsAreNotRepeated(t *testing.T) {
	g := NewWithT(t)
	for _, raw := range []string{"", "me:hunter2@example.com", "https://me:hunter2/x@example.com", "ftp://me:hunter2@example.com"} {
		_, err := parseRepositoryURL(raw)
		g.Expect(err).To(MatchError(HavePrefix("the repository URL")), raw)
		g.Expect(err.Error()).NotTo(ContainSubstring("hunter2"))
	}
	location, err := parseRepositoryURL("https://me:123/hunter2@example.com")
	g.Expect(display(location), err).To(Equal("https://[hidden]"))
}

func TestReadChart(t *testing.T) {
	g := NewWithT(t)
	whole := repository.Files{"x/Chart.yaml": "name: real\nversion: 1.10", "x/charts/sub/Chart.yaml": "name: sub\nversion: 2.0.0"}.Tarball()
	g.Expect(readChart(whole)).To(Equal(Chart{Name: "real", Version: "1.10", Archive: whole}))
	for _, tc := range []struct {
		archive []byte
		want    string
	}{
		{[]byte("<html>"), "not a whole gzipped tarball"},
		{whole[:len(whole)-4], "not a whole gzipped tarball"},
		{repository.Files{"x/values.yaml": ""}.Tarball(), "no Chart.yaml"},
		{repository.Files{"x/Chart.yaml": "name: x"}.Tarball(), "no Chart.yaml with a name and a version"},
		{repository.Files{"x/big": strings.Repeat("a", maxUnpackedBytes)}.Tarball(), "over the limit of 104857600"},
	} {
		g.Expect(readChart(tc.archive)).Error().To(MatchError(ContainSubstring(tc.want)))
	}
}
