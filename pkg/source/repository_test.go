package source

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"capstan.dev/capstan/test/repository"
)

func startRepository(t *testing.T) *repository.Helm {
	t.Helper()
	s := repository.StartHelm(repository.Options{})
	t.Cleanup(s.Close)
	s.Add(web("1.0.0"))
	return s
}

func indexOf(chartURL string) string {
	return fmt.Sprintf("entries:\n  web:\n  - version: 1.0.0\n    urls: [%q]\n", chartURL)
}

func TestChartURLs(t *testing.T) {
	var sawLogin atomic.Bool
	elsewhere := serve(t, func(w http.ResponseWriter, r *http.Request) {
		sawLogin.CompareAndSwap(false, r.Header.Get("Authorization")+r.URL.RawQuery != "")
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(web("1.0.0").Archive())
	})
	for chartURL, path := range map[string]string{
		"web.tgz": "/a/b/web.tgz", "../web.tgz": "/a/web.tgz", "/web.tgz": "/web.tgz", elsewhere.URL + "/web.tgz": "",
	} {
		g := NewWithT(t)
		s := serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch _, password, _ := r.BasicAuth(); {
			case password != "hunter2" || r.URL.RawQuery != "sig=1":
				w.WriteHeader(http.StatusForbidden)
			case r.URL.Path == "/a/b/index.yaml":
				_, _ = fmt.Fprint(w, indexOf(chartURL))
			case r.URL.Path == path:
				_, _ = w.Write(web("1.0.0").Archive())
			}
		})
		r := request(s.URL+"/a/b/?sig=1", "1.0.0")
		r.Access.Username, r.Access.Password = "me", "hunter2"
		g.Expect(NewCharts().Fetch(t.Context(), r)).To(HaveField("Name", "web"), chartURL)
		g.Expect(sawLogin.Load()).To(BeFalse())
	}
}

func TestCredentialsReachAnotherHostOnlyByRequest(t *testing.T) {
	login := repository.Options{Username: "me", Password: "hunter2"}
	g, s, elsewhere := NewWithT(t), closing(t, repository.StartHelm(login)), closing(t, repository.StartHelm(login))
	elsewhere.Add(web("1.0.0"))
	s.Overwrite("/index.yaml", []byte(indexOf(elsewhere.URL()+repository.ArchivePath(web("1.0.0")))))
	r := request(s.URL(), "1.0.0")
	r.Access.Username, r.Access.Password = "me", "hunter2"
	g.Expect(NewCharts().Fetch(t.Context(), r)).Error().To(MatchError(ContainSubstring("downloading the archive: the server answered 401")))
	r.Access.PassCredentialsAll = true
	g.Expect(NewCharts().Fetch(t.Context(), r)).To(HaveField("Name", "web"))
}

func TestTwentyReleasesShareAHugeIndexInLittleMemory(t *testing.T) {
	const indexBytes = 60 << 20
	g, charts := NewWithT(t), NewCharts()
	liveHeap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	var downloads, peak atomic.Int64
	before := liveHeap()
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/index.yaml" {
			_, _ = w.Write(web("1.0.0").Archive())
			return
		}
		downloads.Add(1)
		written, _ := fmt.Fprint(w, "entries:\n  web:\n")
		for v := 0; written < indexBytes; v++ {
			n, err := fmt.Fprintf(w, "  - {version: 1.0.%d, urls: [web.tgz], description: %s}\n", v, strings.Repeat("x", 2000))
			if written += n; err != nil {
				return
			}
			if v%3000 == 0 {
				peak.Store(max(peak.Load(), liveHeap()-before))
			}
		}
	})
	var releases errgroup.Group
	for v := range 20 {
		releases.Go(func() error {
			_, err := charts.Fetch(t.Context(), request(s.URL, fmt.Sprint("1.0.", v)))
			return err
		})
	}
	g.Expect(releases.Wait()).To(Succeed())
	g.Expect(downloads.Load()).To(BeEquivalentTo(1))
	kept := liveHeap() - before
	t.Logf("live heap: %d MiB at most while reading, %d MiB afterwards", peak.Load()>>20, kept>>20)
	g.Expect(peak.Load()).To(BeNumerically("<", indexBytes/2))
	g.Expect(kept).To(BeNumerically("<", indexBytes/10))
}

func TestBadIndexes(t *testing.T) {
	for text, want := range map[string]string{
		"":                          "not the index of a Helm repository",
		"<html>Sign in</html>":      "not the index of a Helm repository",
		`{"message": "not found"}`:  "not the index of a Helm repository",
		"entries: [":                "not the index of a Helm repository",
		indexOf(""):                 "no valid URL",
		indexOf("file:///web.tgz"):  "a URL that is not HTTP",
		indexOf("gone.tgz"):         "downloading the archive: the server answered 404 Not Found",
		indexOf("index.yaml"):       "not a usable Helm chart",
		strings.Repeat("#\n", 5000): "over the limit of 5000",
	} {
		s := startRepository(t)
		s.Overwrite("/index.yaml", []byte(text))
		charts := NewCharts()
		charts.limits.indexBytes = 5000
		NewWithT(t).Expect(charts.Fetch(t.Context(), request(s.URL(), "1.0.0"))).Error().To(MatchError(ContainSubstring(want)))
	}
}

func TestIndexIsReusedUntilItFallsShort(t *testing.T) {
	g := NewWithT(t)
	s, charts := startRepository(t), NewCharts()
	for range 3 {
		g.Expect(charts.Fetch(t.Context(), request(s.URL(), "1.0.0"))).To(HaveField("Version", "1.0.0"))
	}
	g.Expect(s.IndexDownloads()).To(Equal(1))

	s.Add(web("2.0.0"))
	g.Expect(charts.Fetch(t.Context(), request(s.URL(), "2.0.0"))).To(HaveField("Version", "2.0.0"))
	g.Expect(s.IndexDownloads()).To(Equal(2))

	republished := repository.Chart{Name: "web", Version: "2.0.0", Files: repository.Files{"values.yaml": "a: 1"}}
	s.Add(republished)
	g.Expect(charts.Fetch(t.Context(), request(s.URL(), "2.0.0"))).To(HaveField("Archive", republished.Archive()))

	g.Expect(charts.Fetch(t.Context(), request(s.URL(), "9.0.0"))).Error().To(HaveOccurred())
	g.Expect(s.IndexDownloads()).To(Equal(4))
}

func TestIndexExpires(t *testing.T) {
	g := NewWithT(t)
	s, charts := startRepository(t), NewCharts()
	charts.indexes.lifetime = time.Millisecond
	g.Expect(charts.Fetch(t.Context(), request(s.URL(), "^1"))).To(HaveField("Version", "1.0.0"))
	s.Add(web("1.1.0"))
	g.Eventually(charts.Fetch, 10*time.Second).WithArguments(t.Context(), request(s.URL(), "^1")).Should(HaveField("Version", "1.1.0"))
}

func TestSharedDownloadOutlivesWhoeverBeganIt(t *testing.T) {
	g := NewWithT(t)
	s, charts, release := startRepository(t), NewCharts(), make(chan struct{})
	front := serve(t, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			proxyTo(s).ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})
	waiters := func() (n int) {
		charts.indexes.mutex.Lock()
		defer charts.indexes.mutex.Unlock()
		for _, download := range charts.indexes.downloads {
			n += download.waiters
		}
		return n
	}
	results := make(chan error, 21)
	fetch := func(ctx context.Context) {
		_, err := charts.Fetch(ctx, request(front.URL, "1.0.0"))
		results <- err
	}

	first, cancel := context.WithCancel(t.Context())
	go fetch(first)
	g.Eventually(waiters, 10*time.Second).Should(Equal(1))
	for range 20 {
		go fetch(t.Context())
	}
	g.Eventually(waiters, 10*time.Second).Should(Equal(21))
	cancel()
	g.Expect(<-results).To(MatchError(context.Canceled))
	close(release)
	for range 20 {
		g.Expect(<-results).To(Succeed())
	}
	g.Expect(s.IndexDownloads()).To(Equal(1))
}

func TestDecodeIndexForms(t *testing.T) {
	for _, text := range []string{
		`{"apiVersion": "v1", "entries": {"web": [{"version": "1.10", "urls": ["u"], "digest": "d"}, null]}}`,
		"\ufeffentries:\r\n  odd: 7\r\n  web:\r\n  - {version: 1.10, urls: [u], digest: d, unknown: x}\r\n  - null\r\n",
		"x: &u [u]\nentries: {web: [{version: '1.10', urls: *u, digest: d}]}",
	} {
		NewWithT(t).Expect(decodeIndex(strings.NewReader(text))).To(Equal(index{"web": {{version: "1.10", url: "u", digest: "d"}}}))
	}
}

// The index is larger than any one batch may be, so it can only pass if it is cut in the right places.
func TestDecodeLargeIndex(t *testing.T) {
	for _, indent := range []string{"  ", "    "} {
		g := NewWithT(t)
		var text strings.Builder
		want := index{}
		text.WriteString("apiVersion: v1\nentries:\n")
		for chart, versions := range append([]int{4500}, make([]int, 400)...) {
			name := fmt.Sprint("chart", chart)
			fmt.Fprintf(&text, "  %s:\n", name)
			for v := range versions + 1 {
				entry := indexEntry{version: fmt.Sprint("1.0.", v), url: fmt.Sprint(name, "-", v), digest: "d"}
				want[name] = append(want[name], entry)
				fmt.Fprintf(&text, "%s- description: |\n%[1]s    - version: %s\n\n%[1]s  digest: d\n%[1]s  urls:\n%[1]s  - %[3]s\n%[1]s  version: %[4]s\n",
					indent, strings.Repeat("x", 4000), entry.url, entry.version)
			}
		}
		text.WriteString("generated: now\n")
		g.Expect(text.Len()).To(BeNumerically(">", maxIndexBatchBytes))
		g.Expect(decodeIndex(strings.NewReader(text.String()))).To(Equal(want))
	}
}
