package source

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"encoding/json"
	"io"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/hash"
	. "github.com/onsi/gomega"
)

const fuzzedSnapshotBytes = 1 << 20

func smallSnapshot() *Snapshot {
	small := defaultLimits
	small.snapshotBytes = fuzzedSnapshotBytes
	return newSnapshot("", small)
}

// expectContained holds that a snapshot stays within its root and its limit, and that what is packed of it unpacks to the same.
func expectContained(t *testing.T, snapshot *Snapshot, path string) {
	g, size := NewWithT(t), 0
	for name, e := range snapshot.entries {
		g.Expect(name != "." && fs.ValidPath(strings.ToValidUTF8(name, "?"))).To(BeTrue(), "%q", name)
		size += len(e.data)
	}
	g.Expect(size).To(BeNumerically("<=", fuzzedSnapshotBytes))
	bundle, err := NewTrees(NewCharts()).Pack(t.Context(), snapshot, Selection{Form: FormManifests, Paths: []string{path}})
	if err == nil {
		files, err := NewArchive(bundle.Archive).Files()
		g.Expect(files, err).NotTo(BeEmpty(), "no manifests would remove everything")
		g.Expect(files.Digest()).To(Equal(bundle.Digest))
	}
}

func FuzzDownload(f *testing.F) {
	packed := texts{"./a.yaml": "a: b", "d/._b.yml": "", "d/b.yml": "c"}.Tarball()
	unzipped, _ := gzip.NewReader(bytes.NewReader(packed))
	plain, _ := io.ReadAll(unzipped)
	f.Add("a.tar.gz", packed, "d")
	f.Add("a.tar", plain, "/")
	f.Add("../a.yaml", []byte("a: b"), "")
	f.Fuzz(func(t *testing.T, name string, body []byte, path string) {
		if snapshot := smallSnapshot(); snapshot.addDownload(name, body) == nil {
			expectContained(t, snapshot, path)
		}
	})
}

// Checksums keep a fuzzer from the names in a tarball, so here it sets them directly.
func FuzzLinks(f *testing.F) {
	f.Add("d/l.yaml", "../a.yaml", "e", "d", ".")
	f.Add("l", "m", "m", "l/..", "l")
	f.Add("l", "../a.yaml", "m", "/d", "m/b.yaml")
	f.Fuzz(func(t *testing.T, name, target, otherName, otherTarget, path string) {
		snapshot := smallSnapshot()
		snapshot.entries["a.yaml"], snapshot.entries["d/b.yaml"] = entry{data: []byte("a")}, entry{data: []byte("b")}
		for name, target := range map[string]string{name: target, otherName: otherTarget} {
			if name != "." && fs.ValidPath(name) {
				snapshot.entries[name] = entry{link: target}
			}
		}
		expectContained(t, snapshot, path)
	})
}

// gitPack frames objects as a pack. A delta starts with the hash of its base.
type gitPack struct {
	objects bytes.Buffer
	count   uint32
}

func (p *gitPack) add(kind plumbing.ObjectType, base, data []byte) plumbing.Hash {
	header := binary.AppendUvarint([]byte{0x80 | byte(kind)<<4 | byte(len(data)&0xf)}, uint64(len(data)>>4))
	p.objects.Write(append(header, base...))
	compressor, _ := zlib.NewWriterLevel(&p.objects, zlib.NoCompression)
	_, _ = compressor.Write(data)
	_ = compressor.Close()
	p.count++
	return plumbing.ComputeHash(kind, data)
}

func (p *gitPack) bytes() []byte {
	pack := append(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), p.count), p.objects.Bytes()...)
	sum := hash.New(hash.CryptoType)
	sum.Write(pack)
	return sum.Sum(pack)
}

func FuzzGitPack(f *testing.F) {
	const manifest = "a: b"
	blob := plumbing.ComputeHash(plumbing.BlobObject, []byte(manifest))
	subtree := append([]byte("100644 b.yaml\x00"), blob[:]...)
	subtreeHash := plumbing.ComputeHash(plumbing.TreeObject, subtree)
	packOf := func(tree, delta, more []byte) ([]byte, plumbing.Hash) {
		var pack gitPack
		pack.add(plumbing.BlobObject, nil, []byte(manifest))
		pack.add(plumbing.REFDeltaObject, blob[:], delta)
		pack.add(plumbing.TreeObject, nil, subtree)
		commit := pack.add(plumbing.CommitObject, nil, []byte("tree "+pack.add(plumbing.TreeObject, nil, tree).String()+"\n\n"))
		if len(more) > 0 {
			pack.objects.Write(more)
			pack.count++
		}
		return pack.bytes(), commit
	}
	tree, delta := slices.Concat([]byte("100644 a.yaml\x00"), blob[:], []byte("40000 d\x00"), subtreeHash[:]), []byte("\x04\x05\x90\x04\x01c")
	NewWithT(f).Expect(smallSnapshot().addCommit(packOf(tree, delta, nil))).To(Succeed())

	f.Add(tree, delta, []byte{})
	f.Add(append([]byte("40000 ..\x00"), subtreeHash[:]...), delta, []byte{})
	f.Add(append([]byte("120000 l.yaml\x00"), blob[:]...), []byte("\x04\xff\xff\xff\xff\x7f"), []byte("\xb0\xff\xff\xff\x7f"))
	f.Fuzz(func(t *testing.T, tree, delta, more []byte) {
		if snapshot := smallSnapshot(); snapshot.addCommit(packOf(tree, delta, more)) == nil {
			expectContained(t, snapshot, ".")
		}
	})
}

// An index that is read in batches holds what it holds when read whole, wherever the cut falls.
func FuzzIndexBatches(f *testing.F) {
	const seed = "apiVersion: v1\nentries:\n  web:\n  - version: 2.0.0\n    urls:\n    - b.tgz\n  - description: |\n      - a\n    version: 1.0.0\n  db:\n    - {version: 1.0.0, digest: a}\ngenerated: now\n"
	for line := range strings.Count(seed, "\n") {
		f.Add(seed, uint8(line))
	}
	f.Fuzz(func(t *testing.T, text string, cutAfter uint8) {
		lines := strings.Split(text, "\n")
		// A batch ends at the first chance after it has grown too long.
		withComment := func(length int) string {
			return strings.Join(slices.Insert(slices.Clone(lines), int(cutAfter)%len(lines), "#"+strings.Repeat("-", length)), "\n") + "\n"
		}
		whole, wholeErr := decodeIndex(strings.NewReader(withComment(0)))
		if cut, err := decodeIndex(strings.NewReader(withComment(indexBatchBytes))); err == nil && wholeErr == nil {
			// Of a chart that is listed twice, one batch keeps only the second listing.
			for chart, versions := range whole {
				NewWithT(t).Expect(cut[chart]).To(ContainElements(versions))
			}
		}
	})
}

// Read piece by piece, an index in JSON holds all that encoding/json finds in it.
func FuzzJSONIndex(f *testing.F) {
	f.Add(`{"apiVersion": "v1", "entries": {"web": [{"version": "1.0.0", "urls": ["a", "b"]}, null, {"version": "2.0.0"}], "db": null}, "other": [{}]}`)
	f.Add(`{"entries": {"web": [{"version": 1}], "db": {"a": [`)
	f.Fuzz(func(t *testing.T, text string) {
		found, err := decodeJSONIndex(strings.NewReader(text))
		var fields map[string]json.RawMessage
		var entries map[string][]struct{ Version string }
		if json.Unmarshal([]byte(text), &fields) != nil || json.Unmarshal(fields["entries"], &entries) != nil || err != nil {
			return
		}
		for chart, versions := range entries {
			for _, listed := range versions {
				if listed.Version != "" {
					NewWithT(t).Expect(found.find(chart, listed.Version)).Error().NotTo(HaveOccurred())
				}
			}
		}
	})
}

func FuzzChartDirectory(f *testing.F) {
	f.Add("{name: web, version: 1.0.0, dependencies: [{name: db, repository: 'file://../db'}]}", "*.bak\n/ci/\n")
	f.Add("{name: web, version: 1.0.0, dependencies: [{name: web, repository: 'file://.'}]}", "![a-")
	f.Fuzz(func(t *testing.T, metadata, ignore string) {
		snapshot := smallSnapshot()
		for name, text := range (texts{"web/Chart.yaml": metadata, "web/.helmignore": ignore, "web/ci/a.bak": "", "db/Chart.yaml": "{name: db, version: 1.0.0}"}) {
			snapshot.entries[name] = entry{data: []byte(text)}
		}
		// Without Dependencies nothing is fetched.
		bundle, err := NewTrees(NewCharts()).Pack(t.Context(), snapshot, Selection{Form: FormChart, Paths: []string{"web"}})
		if err == nil {
			g := NewWithT(t)
			files, err := NewArchive(bundle.Archive).Files()
			g.Expect(files, err).To(HaveKeyWithValue("chart/Chart.yaml", []byte(metadata)))
			g.Expect(files.names()).To(HaveEach(HavePrefix("chart/")))
		}
	})
}

func FuzzPickVersion(f *testing.F) {
	f.Add("1.0.0 v1.2.0 2.0.0-rc.1 latest", "1.x")
	f.Add("1.0.0+a 1.0.0+b", "v1.0.0+b")
	f.Fuzz(func(t *testing.T, list, wanted string) {
		available := strings.Fields(list)
		picked, err := pickVersion(available, wanted)
		if err != nil {
			return
		}
		g := NewWithT(t)
		g.Expect(available).To(ContainElement(picked))
		slices.Reverse(available)
		g.Expect(pickVersion(available, wanted)).To(Equal(picked))
		if IsExactVersion(wanted) {
			g.Expect(semver.MustParse(picked).Equal(semver.MustParse(wanted))).To(BeTrue(), picked)
		}
	})
}

// A login goes only to the host that its entry names.
func FuzzDockerLogin(f *testing.F) {
	f.Add("https://registry.example.com/v2/", "oci://registry.example.com/charts")
	f.Add("registry.example.com:5000/a", "oci://registry.example.com:5000/ab")
	f.Fuzz(func(t *testing.T, server, repositoryURL string) {
		config := `{"auths": {"` + server + `": {"username": "user", "password": "hunter2"}}}`
		if _, _, err := DockerLogin([]byte(config), repositoryURL); err == nil {
			location, _ := url.Parse(strings.TrimSpace(repositoryURL))
			// Docker Hub has several names, and JSON can spell a host in escapes.
			if host := strings.ToLower(location.Host); !strings.HasSuffix(host, "docker.io") && !strings.Contains(server, `\`) {
				NewWithT(t).Expect(strings.ToLower(server)).To(ContainSubstring(strings.ToValidUTF8(host, "")))
			}
		}
	})
}

// Whatever else a password holds, no message shows it.
func FuzzURLsHideTheirPasswords(f *testing.F) {
	for _, seed := range []string{"", "/", "?", "#", "@", ":1/", "%zz"} {
		f.Add(seed, "")
		f.Add("1", seed)
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		raw := "https://user:" + before + "hunter2" + after + "@charts.example.com/web"
		for _, parse := range []func(string) (*url.URL, error){parseRepositoryURL, parseGitURL} {
			location, err := parse(raw)
			if err != nil {
				NewWithT(t).Expect(err.Error()).NotTo(ContainSubstring("hunter2"))
			} else {
				NewWithT(t).Expect(display(location)).NotTo(ContainSubstring("hunter2"))
			}
		}
	})
}
