package render

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/source"
	"capstan.dev/capstan/test/repository"
)

// world is a memoryHub that fetches from real servers. In its specs, $GIT and $WEB are their URLs.
type world struct {
	*memoryHub
	git *repository.Git
	web *repository.Helm

	direct   *Direct
	archives map[string]*source.Archive
	// objects is keyed as "group/version Kind namespace/name". A kind of Flux is served in fluxVersion alone.
	objects     map[string]*unstructured.Unstructured
	fluxVersion string
	// fetching has every tree pending, as after a restart.
	fetching bool
	trees    []TreeRequest
}

func newWorld(t *testing.T) *world {
	w := &world{
		memoryHub: newMemoryHub(t), git: repository.StartGit(repository.Options{}), web: repository.StartHelm(repository.Options{}),
		archives: map[string]*source.Archive{}, objects: map[string]*unstructured.Unstructured{}, fluxVersion: "v1",
	}
	t.Cleanup(w.git.Close)
	t.Cleanup(w.web.Close)
	return w
}

func (w *world) beTenant() {
	w.profile = &configv1.Profile{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet"}}
}

func (w *world) Chart(ctx context.Context, request source.ChartRequest, known []plan.Chart) (plan.Chart, error) {
	w.requests = append(w.requests, request)
	chart, err := w.direct.Chart(ctx, request, known)
	if archive, lost := w.direct.Load(ctx, chart.Archive); lost == nil {
		w.archives[chart.Archive.Digest] = archive
	}
	return chart, err
}

func (w *world) Tree(ctx context.Context, request TreeRequest) (Tree, error) {
	if w.trees = append(w.trees, request); w.fetching {
		return Tree{}, ErrPending
	}
	tree, err := w.direct.Tree(ctx, request)
	if err == nil {
		w.archives[tree.Archive.Digest], err = w.direct.Load(ctx, tree.Archive)
	}
	return tree, err
}

func (w *world) Load(_ context.Context, ref content.Ref) (*source.Archive, error) {
	if archive := w.archives[ref.Digest]; archive != nil {
		return archive, nil
	}
	return nil, content.ErrMissing
}

func (w *world) Stored(_ context.Context, ref content.Ref) (bool, error) {
	return w.archives[ref.Digest] != nil, nil
}

func (w *world) Object(_ context.Context, key ObjectKey) (*unstructured.Unstructured, error) {
	w.read = append(w.read, SourceKey{Kind: key.Kind, Namespace: key.Namespace, Name: key.Name})
	if key.Group == fluxGroup && key.Version != w.fluxVersion || key.Kind == "Unknown" {
		return nil, ErrNotServed
	}
	if key.Version == "v1alpha1" {
		return nil, ErrOtherVersion
	}
	if key.Kind == "Namespace" {
		key.Namespace = ""
	}
	return w.objects[key.GroupVersion().String()+" "+key.String()], nil
}

func (w *world) putObject(manifest string) {
	object := &unstructured.Unstructured{}
	w.Expect(yaml.Unmarshal([]byte(w.withURLs(manifest)), object)).To(Succeed())
	w.objects[object.GetAPIVersion()+" "+object.GetKind()+" "+object.GetNamespace()+"/"+object.GetName()] = object
}

// putFlux makes the source fleet/flux, with the files as its artifact.
func (w *world) putFlux(kind string, files data, annotations string) {
	tarball := repository.Files(files).Tarball()
	digest := repository.Digest(tarball)
	w.web.Overwrite("/"+digest, tarball)
	w.putObject("{apiVersion: " + fluxGroup + "/" + w.fluxVersion + ", kind: " + kind + ", metadata: {namespace: fleet, name: flux, annotations: {" + annotations + "}}, " +
		"status: {artifact: {url: '$WEB/" + digest + "', digest: '" + digest + "'}}}")
}

func (w *world) withURLs(text string) string {
	return strings.NewReplacer("$GIT", w.git.URL(), "$WEB", w.web.URL(), "\t", " ").Replace(text)
}

func (w *world) fleetCluster() *fleet.Cluster {
	return &fleet.Cluster{ID: fleet.IDOf(w.cluster), Object: w.cluster, Labels: w.cluster.Labels}
}

// tryFreeze fetches afresh, and takes the previous revision as it would come from storage.
func (w *world) tryFreeze(spec string, previous *Revision) (*Revision, error) {
	w.direct, *w.profile.GetSpec() = NewDirect(), configv1.ProfileSpec{}
	w.Expect(yaml.UnmarshalStrict([]byte(w.withURLs(spec)), w.profile.GetSpec())).To(Succeed())
	return Freeze(w.ctx, w.profile, w, afterStorage(w, previous))
}

func (w *world) frozen(spec string, previous *Revision) *Revision {
	revision, err := w.tryFreeze(spec, previous)
	w.Expect(err).NotTo(HaveOccurred())
	return revision
}

func (w *world) frozenFor(revision *Revision, previous *ClusterContent) *ClusterContent {
	w.direct = NewDirect()
	own, err := revision.FreezeFor(w.ctx, w.fleetCluster(), w, nil, afterStorage(w, previous))
	w.Expect(err).NotTo(HaveOccurred())
	return own
}

func afterStorage[T any](w *world, value *T) (loaded *T) {
	stored, err := json.Marshal(value)
	w.Expect(err).NotTo(HaveOccurred())
	w.Expect(json.Unmarshal(stored, &loaded)).To(Succeed())
	return loaded
}

func (w *world) reading(revision *Revision, own *ClusterContent) *reading {
	pass := NewPass(afterStorage(w, revision), w.fleetCluster(), w, w)
	pass.Use(afterStorage(w, own))
	return &reading{Pass: pass}
}

// deployed names what a revision deploys: the objects of its policyRefs, then its charts with their versions.
func (w *world) deployed(revision *Revision, own *ClusterContent) (names []string, err error) {
	for _, feature := range Features(nil)[:2] {
		rendered, err := w.reading(revision, own).Render(w.ctx, feature, nil)
		if err != nil {
			return nil, err
		}
		for _, part := range rendered.Parts {
			if part.Chart != nil {
				names = append(names, part.Chart.Name+" "+part.Chart.Version)
				continue
			}
			for _, object := range contentOf[plan.Objects](w.memoryHub, part).Items {
				names = append(names, object.Manifest.GetName())
			}
		}
	}
	return names, nil
}

func (w *world) deploy(spec string) ([]string, error) { return w.deployed(w.frozen(spec, nil), nil) }

// manifestsAt returns, for each path, a file with an object that is named after it.
func manifestsAt(paths ...string) data {
	files := data{}
	for _, path := range paths {
		files[path+".yaml"] = manifestNamed(strings.ReplaceAll(path, "/", "-"))
	}
	return files
}

func chartAt(dir, version string) data {
	return repository.Chart{Name: "web", Version: version}.Directory(dir)
}

func releaseOf(fields string) string {
	return "helmCharts: [{releaseName: web, releaseNamespace: web, " + fields + "}]"
}
