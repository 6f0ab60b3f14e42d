package source

import (
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"capstan.dev/capstan/test/repository"
)

func startGit(t *testing.T) *repository.Git {
	return closing(t, repository.StartGit(repository.Options{}))
}

func overSSH(access repository.SSHAccess) Origin {
	return Origin{URL: access.URL, Git: &GitReference{}, Access: Access{SSHKey: []byte(access.Identity), KnownHosts: []byte(access.KnownHosts)}}
}

func TestGitReferences(t *testing.T) {
	s := startGit(t)
	first := s.Commit("main", texts{"v": "first"})
	s.Run("tag", "light")
	second := s.Commit("main", texts{"v": "second"})
	s.Run("tag", "--annotate", "--message=release", "v1")
	s.Commit("main", texts{"v": "third"})
	old := s.Commit("team/next", texts{"v": "old"})
	s.Commit("team/next", texts{"v": "next"})

	for name, origin := range map[string]Origin{"HTTP": {URL: s.URL()}, "SSH": overSSH(s.ServeSSH(""))} {
		t.Run(name, func(t *testing.T) {
			f := newFetcher(t)
			at := func(reference GitReference) Origin {
				return Origin{URL: origin.URL, Git: &reference, Access: origin.Access}
			}
			for reference, want := range map[GitReference]string{
				{}: "third", {Branch: "team/next"}: "next", {Tag: "light"}: "first", {Tag: "v1"}: "second", {Commit: first}: "first", {Commit: old}: "old",
			} {
				f.Expect(f.read(at(reference), FormTree)).To(Equal(texts{"v": want}), "%+v", reference)
			}
			f.Expect(f.version(at(GitReference{Tag: "v1"}))).To(Equal(second))
			f.Expect(f.Download(t.Context(), at(GitReference{Tag: "v1"}), second)).Error().To(MatchError(ErrUnchanged))
			for reference, failure := range map[GitReference]types.GomegaMatcher{
				{Branch: "v1"}:                    failAs(Absent, "no such branch"),
				{Tag: "main"}:                     failAs(Absent, "no such tag"),
				{Commit: first[:7]}:               failAs(Unusable, "written in full"),
				{Commit: strings.Repeat("1", 40)}: failAs(Unreachable, "no such commit"),
			} {
				f.Expect(f.read(at(reference), FormTree)).Error().To(failure)
			}
		})
	}
}

func TestGitFetchesNoHistoryAndPollsWithoutFetching(t *testing.T) {
	f, s := newFetcher(t), startGit(t)
	s.Run("config", "uploadpack.allowReachableSHA1InWant", "true")
	s.Commit("main", texts{"large": strings.Repeat("a", 100_000)})
	pinned := Origin{URL: s.URL(), Git: &GitReference{Commit: s.Commit("main", texts{"v": "pinned"})}}
	s.Commit("main", texts{"v": "latest"})
	followed := Origin{URL: s.URL(), Git: &GitReference{Branch: "main"}}
	f.limits.snapshotBytes = 50_000

	known := f.version(followed)
	f.Expect(f.Download(t.Context(), followed, known)).Error().To(MatchError(ErrUnchanged))
	f.Expect(s.Fetches()).To(Equal(1))
	f.Expect(f.read(pinned, FormTree)).To(Equal(texts{"v": "pinned"}))
	f.Expect(f.read(Origin{URL: s.URL(), Git: &GitReference{Commit: strings.Repeat("1", 40)}}, FormTree)).Error().To(failAs(Unreachable, "fetching the commit"))

	s.TakeDown()
	f.Expect(f.Download(t.Context(), pinned, pinned.Git.Commit)).Error().To(MatchError(ErrUnchanged))
	f.Expect(f.Download(t.Context(), followed, known)).Error().To(failAs(Unreachable, "listing references: the server closed the connection"))
}

// Git sends the second of two similar files as a small difference from the first.
func TestGitDeltasCountAtTheirFullSize(t *testing.T) {
	f, s := newFetcher(t), startGit(t)
	text := strings.Repeat("a line\n", 5000)
	s.Commit("main", texts{"a": text + "a", "b": text + "b"})
	s.Run("repack", "-adfq")
	origin := Origin{URL: s.URL(), Git: &GitReference{}}
	f.Expect(f.read(origin, FormTree)).To(Equal(texts{"a": text + "a", "b": text + "b"}))
	f.limits.snapshotBytes = 50_000
	f.Expect(f.read(origin, FormTree)).Error().To(MatchError(MatchRegexp(`unpacks to at least \d+ bytes, over the limit of 50000`)))
}

func TestGitServersThatAreNotWhatWasMeant(t *testing.T) {
	f, s := newFetcher(t), startGit(t)
	at := func(url string) Origin { return Origin{URL: url, Git: &GitReference{Branch: "main"}} }
	f.Expect(f.read(at(s.URL()), FormTree)).Error().To(failAs(Hidden, "the repository is empty"))
	f.Expect(f.read(at(s.URL()+"x"), FormTree)).Error().To(failAs(Hidden, "no such repository"))
	page := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>Sign in</html>")) })
	f.Expect(f.read(at(page.URL), FormTree)).Error().To(failAs(Unreachable, "does not answer as a Git server does"))
	for _, url := range []string{"file:///srv/fleet.git", "/srv/fleet.git", "git://example.com/fleet", "me:hunter2@example.com:fleet"} {
		_, err := at(url).location()
		f.Expect(err).To(MatchError(HavePrefix("it must start with")), url)
	}
	f.Expect(at("git@example.com:team/fleet.git").String()).To(Equal(`Git repository ssh://example.com/team/fleet.git, branch "main"`))

	s.Commit("main", texts{"v": "moved"})
	renamed := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, s.URL()+"/info/refs?"+r.URL.RawQuery, http.StatusMovedPermanently)
	})
	f.Expect(f.read(at(renamed.URL+"/old.git"), FormTree)).To(Equal(texts{"v": "moved"}))
}

func TestSSHTrustsOnlyKnownHosts(t *testing.T) {
	s := startGit(t)
	s.Commit("main", texts{"v": "one"})
	good, other := s.ServeSSH("hunter2"), s.ServeSSH("")
	address, _, _ := strings.Cut(good.KnownHosts, " ")
	_, otherKey, _ := strings.Cut(other.KnownHosts, " ")

	for want, change := range map[string]func(*Origin){
		"":                              func(*Origin) {},
		"password does not unlock it":   func(o *Origin) { o.Access.Password = "" },
		"the server refused the key":    func(o *Origin) { o.Access.SSHKey = []byte(other.Identity) },
		"has no key for this host":      func(o *Origin) { o.Access.KnownHosts = []byte(other.KnownHosts) },
		"is not the one in known_hosts": func(o *Origin) { o.Access.KnownHosts = []byte(address + " " + otherKey) },
		"keys identity and known_hosts": func(o *Origin) { o.Access.KnownHosts = nil },
		"is not in the format":          func(o *Origin) { o.Access.KnownHosts = []byte("junk") },
		"did not serve the repository":  func(o *Origin) { o.URL += "x" },
		"--profile-fetch-hosts allows":  func(o *Origin) { o.Access.Hosts = Hosts{"127.0.0.1:1"} },
	} {
		f, origin := newFetcher(t), overSSH(good)
		origin.Access.Password = "hunter2"
		change(&origin)
		if want == "" {
			f.Expect(f.read(origin, FormTree)).To(Equal(texts{"v": "one"}))
		} else {
			f.Expect(f.read(origin, FormTree)).Error().To(failAs(Unreachable, want))
		}
	}
}

func TestSSHGivesUpOnASilentServer(t *testing.T) {
	f := newFetcher(t)
	silent, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	f.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = silent.Close() })
	origin := overSSH(startGit(t).ServeSSH(""))
	origin.URL = "ssh://" + silent.Addr().String() + "/fleet.git"
	f.limits.response = 50 * time.Millisecond
	f.Expect(f.read(origin, FormTree)).Error().To(failAs(Unreachable, "did not answer in time"))
}

func TestSelections(t *testing.T) {
	const link = repository.Link
	f, s := newFetcher(t), startGit(t)
	s.Commit("main", texts{
		"base/a.yaml": "a", "base/d/b.yml": "b", "base/README.md": "r", "base/.hidden/c.yaml": "c", "base-2/x.yaml": "x", "docs/guide.md": "g",
		"linked/file.yaml": link + "../base/a.yaml", "linked/dir": link + "../base/d",
		"leaving/a.yaml": link + "../../outside.yaml", "leaving/ok.yaml": "ok", "absolute/a.yaml": link + "/outside.yaml",
		"dangling/a.yaml": link + "gone.yaml", "loop/again": link + "..", "cycle/a.yaml": link + "a.yaml",
		"vendor/module": repository.Submodule + strings.Repeat("1", 40),
	})
	origin := Origin{URL: s.URL(), Git: &GitReference{}}
	for paths, want := range map[string]texts{
		"base":                     {"base/a.yaml": "a", "base/d/b.yml": "b"},
		"./base/d/ /base-2":        {"base/d/b.yml": "b", "base-2/x.yaml": "x"},
		"docs/guide.md":            {"docs/guide.md": "g"},
		"base/.hidden":             {"base/.hidden/c.yaml": "c"},
		"linked":                   {"linked/file.yaml": "a", "linked/dir/b.yml": "b"},
		"linked/dir/b.yml base/d/": {"linked/dir/b.yml": "b", "base/d/b.yml": "b"},
	} {
		f.Expect(f.read(origin, FormManifests, strings.Fields(paths)...)).To(Equal(want), paths)
	}
	for path, failure := range map[string]types.GomegaMatcher{
		"bas":             failAs(NoSuchPath, `path "bas" does not exist`),
		"docs":            failAs(Unusable, "holds no YAML or JSON"),
		"../base":         failAs(Unusable, "is outside the source"),
		"leaving":         failAs(Unusable, `link "leaving/a.yaml" leads outside the source`),
		"absolute":        failAs(Unusable, "leads outside the source"),
		"dangling":        failAs(Unusable, "leads to nothing"),
		"loop":            failAs(Unusable, "part of a loop"),
		"cycle":           failAs(Unusable, "part of a loop"),
		"vendor":          failAs(Unusable, "is a submodule"),
		"vendor/module/x": failAs(Unusable, "is a submodule"),
	} {
		f.Expect(f.read(origin, FormManifests, "base", path)).Error().To(failure, path)
	}
	f.Expect(f.read(origin, FormTree)).To(And(HaveKey("leaving/ok.yaml"), HaveKey("base/README.md"), Not(HaveKey("leaving/a.yaml"))))
}

func TestBundleDependsOnlyOnWhatIsSelected(t *testing.T) {
	f, s := newFetcher(t), startGit(t)
	after := func(files texts) Bundle {
		s.Commit("main", files)
		bundle, err := f.bundle(Origin{URL: s.URL(), Git: &GitReference{}}, Selection{Form: FormManifests, Paths: []string{"a"}})
		f.Expect(err).NotTo(HaveOccurred())
		return bundle
	}
	first := after(texts{"a/x.yaml": "one", "b/x.yaml": "one"})
	f.Expect(after(texts{"a/x.yaml": "one", "a/README.md": "new", "b/x.yaml": "two"})).To(Equal(first))
	f.Expect(after(texts{"a/x.yaml": "two"}).Digest).NotTo(Equal(first.Digest))
	f.Expect(after(texts{"a/y.yaml": "one"}).Digest).NotTo(Equal(first.Digest))
}
