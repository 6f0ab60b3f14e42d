package source

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"github.com/opencontainers/go-digest"

	"capstan.dev/capstan/test/repository"
)

type texts = repository.Files

// fetcher is a Trees for one test.
type fetcher struct {
	*WithT
	*Trees
	t *testing.T
}

func newFetcher(t *testing.T) fetcher {
	return fetcher{NewWithT(t), NewTrees(NewCharts()), t}
}

func (f fetcher) bundle(origin Origin, selection Selection) (Bundle, error) {
	snapshot, err := f.Download(f.t.Context(), origin, "")
	if err != nil {
		return Bundle{}, err
	}
	return f.Pack(f.t.Context(), snapshot, selection)
}

func (f fetcher) read(origin Origin, form Form, paths ...string) (texts, error) {
	bundle, err := f.bundle(origin, Selection{Form: form, Paths: paths})
	if err != nil {
		return nil, err
	}
	files, err := NewArchive(bundle.Archive).Files()
	read := texts{}
	for name, data := range files {
		read[name] = string(data)
	}
	return read, err
}

func (f fetcher) version(origin Origin) string {
	snapshot, err := f.Download(f.t.Context(), origin, "")
	f.Expect(err).NotTo(HaveOccurred())
	return snapshot.Version
}

func failAs(kind ErrorKind, message string) types.GomegaMatcher {
	return And(MatchError(ContainSubstring(message)), MatchError(func(err error) bool {
		failure, ok := errors.AsType[*Error](err)
		return ok && failure.Kind == kind
	}, "of that kind"))
}

func closing[S interface{ Close() }](t *testing.T, s S) S {
	t.Cleanup(s.Close)
	return s
}

func gzipped(text string) []byte {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	_, _ = compressor.Write([]byte(text))
	_ = compressor.Close()
	return packed.Bytes()
}

func gunzipped(packed []byte) []byte {
	reader, _ := gzip.NewReader(bytes.NewReader(packed))
	plain, _ := io.ReadAll(reader)
	return plain
}

func TestWhatAURLCanServe(t *testing.T) {
	tree := texts{"./a.yaml": "a", "d/b.JSON": "b", "README.md": "r", ".github/ci.yaml": "c", "d/._b.JSON": "macOS"}
	manifests := texts{"a.yaml": "a", "d/b.JSON": "b"}
	for name, test := range map[string]struct {
		body    []byte
		want    texts
		failure types.GomegaMatcher
	}{
		"install":     {body: []byte("kind: A"), want: texts{"install": "kind: A"}},
		"a.yaml.gz":   {body: gzipped("kind: A"), want: texts{"a.yaml": "kind: A"}},
		"all.tgz":     {body: tree.Tarball(), want: manifests},
		"all.tar":     {body: gunzipped(tree.Tarball()), want: manifests},
		"empty":       {body: []byte(" \n"), failure: failAs(Unusable, "holds no YAML or JSON")},
		"nothing.tgz": {body: texts{}.Tarball(), failure: failAs(Unusable, "holds no YAML or JSON")},
		"cut.tgz":     {body: tree.Tarball()[:60], failure: failAs(Unreachable, "damaged")},
		"cut.tar":     {body: gunzipped(tree.Tarball())[:1024], failure: failAs(Unreachable, "damaged")},
		"outside.tgz": {body: texts{"../a.yaml": "a"}.Tarball(), failure: failAs(Unreachable, "outside the archive")},
		"absent":      {failure: failAs(Absent, "404 Not Found")},
	} {
		t.Run(name, func(t *testing.T) {
			f, s := newFetcher(t), closing(t, repository.StartWeb(repository.Options{}))
			s.Overwrite("/"+name, test.body)
			files, err := f.read(Origin{URL: s.URL() + "/" + name}, FormManifests)
			if test.failure != nil {
				f.Expect(err).To(test.failure)
			} else {
				f.Expect(files, err).To(Equal(test.want))
			}
		})
	}
}

func TestLinksInATarball(t *testing.T) {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	f, s := newFetcher(t), closing(t, repository.StartWeb(repository.Options{}))
	f.Expect(archive.WriteHeader(&tar.Header{Name: "d/a.yaml", Size: 1})).To(Succeed())
	f.Expect(archive.Write([]byte("a"))).To(Equal(1))
	f.Expect(archive.WriteHeader(&tar.Header{Name: "e/hard.yaml", Typeflag: tar.TypeLink, Linkname: "./d/a.yaml"})).To(Succeed())
	f.Expect(archive.WriteHeader(&tar.Header{Name: "e/soft.yaml", Typeflag: tar.TypeSymlink, Linkname: "../d/a.yaml"})).To(Succeed())
	f.Expect(archive.Close()).To(Succeed())
	s.Overwrite("/all", packed.Bytes())
	f.Expect(f.read(Origin{URL: s.URL() + "/all"}, FormManifests, "e")).To(Equal(texts{"e/hard.yaml": "a", "e/soft.yaml": "a"}))
}

func TestPollOfAURLTellsWhetherItChanged(t *testing.T) {
	f, s := newFetcher(t), closing(t, repository.StartWeb(repository.Options{}))
	s.Overwrite("/a", []byte("one"))
	var conditional bool
	withoutETag := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("one")) })
	watching := serve(t, func(w http.ResponseWriter, r *http.Request) {
		conditional = r.Header.Get("If-None-Match") != ""
		http.Redirect(w, r, s.URL()+"/a", http.StatusFound)
	})
	for _, url := range []string{withoutETag.URL, watching.URL} {
		f.Expect(f.Download(t.Context(), Origin{URL: url}, f.version(Origin{URL: url}))).Error().To(MatchError(ErrUnchanged))
	}
	f.Expect(conditional).To(BeTrue())

	known := f.version(Origin{URL: watching.URL})
	s.Overwrite("/a", []byte("two"))
	f.Expect(f.Download(t.Context(), Origin{URL: watching.URL}, known)).To(HaveField("Revision", repository.Digest([]byte("two"))))
}

func TestArtifactIsVerifiedBeforeItIsRead(t *testing.T) {
	f, s := newFetcher(t), closing(t, repository.StartWeb(repository.Options{}))
	tarball := texts{"a": "a"}.Tarball()
	s.Overwrite("/a.tgz", tarball)
	at := func(sum string) Origin { return Origin{URL: s.URL() + "/a.tgz", Digest: sum} }
	for _, algorithm := range []digest.Algorithm{digest.SHA256, digest.SHA384, digest.SHA512} {
		f.Expect(f.read(at(algorithm.FromBytes(tarball).String()), FormTree)).To(Equal(texts{"a": "a"}))
	}
	f.Expect(f.read(at(repository.Digest(nil)), FormTree)).Error().To(failAs(Unreachable, "does not match its digest"))
	f.Expect(f.read(at("blake3:"+strings.Repeat("0", 64)), FormTree)).Error().To(failAs(Unusable, "digest"))

	good := at(repository.Digest(tarball))
	known := f.version(good)
	s.Overwrite("/a.tgz", nil)
	f.Expect(f.Download(t.Context(), good, known)).Error().To(MatchError(ErrUnchanged), "it cannot change, so it is not polled")
	f.Expect(f.read(good, FormTree)).Error().To(failAs(Unreachable, "404"), "its source still exists")
}

func TestOCIArtifacts(t *testing.T) {
	f, s := newFetcher(t), closing(t, repository.StartOCI(repository.Options{}))
	at := func(reference string) Origin {
		return Origin{URL: s.URL() + "/app" + reference, Access: Access{PlainHTTP: true}}
	}
	first := s.Push("app", "latest", texts{"a.yaml": "a", "NOTES": "n", "more.tgz": string(texts{"d/b.yaml": "b"}.Tarball())})
	f.Expect(f.read(at(""), FormManifests)).To(Equal(texts{"a.yaml": "a", "d/b.yaml": "b"}))
	f.Expect(f.Download(t.Context(), at(":latest"), first)).Error().To(MatchError(ErrUnchanged))

	s.Push("app", "latest", texts{"install": "c"})
	f.Expect(f.read(at(":latest"), FormManifests)).To(Equal(texts{"install": "c"}))
	f.Expect(f.read(at("@"+first), FormManifests)).To(HaveKey("a.yaml"))
	f.Expect(at("@" + first).String()).To(HaveSuffix(first))
	f.Expect(f.read(at(":other"), FormManifests)).Error().To(failAs(Absent, "no such artifact"))
	f.Expect(f.read(at(":not a tag"), FormManifests)).Error().To(failAs(Unusable, "is not of the form"))
}

// eachOrigin serves a.yaml in each way that goes over HTTP.
func eachOrigin(t *testing.T, options repository.Options, content string, test func(fetcher, Origin, []byte)) {
	t.Helper()
	web, oci, git := closing(t, repository.StartWeb(options)), closing(t, repository.StartOCI(options)), closing(t, repository.StartGit(options))
	files := texts{"a.yaml": content}
	web.Overwrite("/a.tgz", files.Tarball())
	oci.Push("app", "1", texts{"a.tgz": string(files.Tarball())})
	git.Commit("main", files)
	for name, origin := range map[string]Origin{
		"URL": {URL: web.URL() + "/a.tgz"}, "OCI": {URL: oci.URL() + "/app:1", Access: Access{PlainHTTP: !options.TLS}},
		"Git": {URL: git.URL(), Git: &GitReference{}},
	} {
		t.Run(name, func(t *testing.T) { test(newFetcher(t), origin, web.CA()) })
	}
}

func TestTreesBehindALogin(t *testing.T) {
	refused := And(failAs(Unreachable, "401 Unauthorized"), Not(MatchError(ContainSubstring("hunter"))))
	eachOrigin(t, repository.Options{Username: "me", Password: "hunter2", TLS: true}, "a", func(f fetcher, origin Origin, ca []byte) {
		f.Expect(f.read(origin, FormTree)).Error().To(failAs(Unreachable, "unknown authority"))
		origin.Access = Access{CA: ca, Username: "me", Password: "hunter3"}
		f.Expect(f.read(origin, FormTree)).Error().To(refused)
		origin.Access.Password = "hunter2"
		f.Expect(f.read(origin, FormTree)).To(HaveKey("a.yaml"))

		origin.URL, origin.Access = strings.Replace(origin.URL, "//", "//me:hunter2@", 1), Access{InsecureSkipTLSVerify: true}
		f.Expect(f.read(origin, FormTree)).To(HaveKey("a.yaml"))
		f.Expect(origin.String()).NotTo(ContainSubstring("hunter"))
	})
	eachOrigin(t, repository.Options{Token: "hunter2"}, "a", func(f fetcher, origin Origin, _ []byte) {
		f.Expect(f.read(origin, FormTree)).Error().To(refused)
		origin.Access.Token = "hunter2"
		f.Expect(f.read(origin, FormTree)).To(HaveKey("a.yaml"))
	})
}

func TestNotFoundIsDoubtedWhenThereAreCredentials(t *testing.T) {
	f, s := newFetcher(t), closing(t, repository.StartWeb(repository.Options{}))
	f.Expect(f.read(Origin{URL: s.URL() + "/a", Access: Access{Token: "expired"}}, FormTree)).Error().To(failAs(Hidden, "404"))
	f.Expect(f.read(Origin{URL: s.URL() + "/a?token=expired"}, FormTree)).Error().To(failAs(Hidden, "404"))
}

func TestTreesAreBounded(t *testing.T) {
	eachOrigin(t, repository.Options{}, strings.Repeat("a", 100_000), func(f fetcher, origin Origin, _ []byte) {
		f.limits.bundleBytes = 50
		f.Expect(f.read(origin, FormTree)).Error().To(failAs(Unusable, "over the limit of 50; name fewer paths"))
		f.limits.snapshotBytes = 50_000
		f.Expect(f.read(origin, FormTree)).Error().To(failAs(Unusable, "bytes, over the limit of 50000"))
		f.limits.downloadBytes = 100
		f.Expect(f.read(origin, FormTree)).Error().To(failAs(Unusable, "over the limit of 100"))
	})
}
