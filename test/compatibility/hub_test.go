package compatibility

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/kustomize"
	"capstan.dev/capstan/pkg/lint"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
	"capstan.dev/capstan/pkg/source"
	"capstan.dev/capstan/test/repository"
)

var hubKey = content.Key("golden")

// fileHub is a render.Inputs over one file of testdata/profiles. Every chart is the one in
// testdata/archives, and every Git repository, URL and Flux artifact holds the tree there.
type fileHub struct {
	profiles []configv1.AnyProfile
	clusters []*fleet.Cluster
	features []render.Feature
	chart    []byte

	objects []*unstructured.Unstructured
	treeURL string
	direct  *render.Direct
	packed  map[content.Ref]content.Ref
}

// openHub reads the objects as an API server would store them, with the CRDs' defaults.
func openHub(g Gomega, cleanup func(func()), path string) *fileHub {
	read := func(path string) []byte {
		data, err := os.ReadFile(path)
		g.Expect(err).NotTo(HaveOccurred())
		return data
	}
	checked, err := lint.Check([]lint.File{{Name: path, Data: read(path)}}, "fleet")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(checked.Errors()).To(BeEmpty())

	web, builder := repository.StartWeb(repository.Options{}), kustomize.NewBuilder()
	cleanup(web.Close)
	cleanup(builder.Close)
	web.Overwrite("/tree.tar.gz", read("testdata/archives/tree.tar.gz"))
	h := &fileHub{
		features: render.Features(builder), chart: read("testdata/archives/web-1.0.0.tgz"), objects: checked.Objects,
		treeURL: web.URL() + "/tree.tar.gz", direct: render.NewDirect(), packed: map[content.Ref]content.Ref{},
	}

	scheme := fleet.NewScheme()
	for _, object := range h.objects {
		if kind := object.GetKind(); strings.HasSuffix(kind, "Profile") || kind == "SveltosCluster" || kind == "Cluster" {
			typed, err := scheme.New(object.GroupVersionKind())
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed)).To(Succeed())
			if profile, isProfile := typed.(configv1.AnyProfile); isProfile {
				h.profiles = append(h.profiles, profile)
			} else {
				h.clusters = append(h.clusters, fleet.NewCluster(typed.(client.Object), nil, time.Time{}))
			}
		}
	}
	return h
}

// nameOf returns a file's name without its directory and extension.
func nameOf(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

func (h *fileHub) find(kind, namespace, name string) *unstructured.Unstructured {
	for _, object := range h.objects {
		if object.GetKind() == kind && object.GetNamespace() == namespace && object.GetName() == name {
			return object.DeepCopy()
		}
	}
	return nil
}

func (h *fileHub) Source(_ context.Context, key render.SourceKey) (*render.Source, error) {
	if object := h.find(key.Kind, key.Namespace, key.Name); object != nil {
		return render.SourceOf(object)
	}
	return nil, nil
}

func (h *fileHub) Object(_ context.Context, key render.ObjectKey) (*unstructured.Unstructured, error) {
	return h.find(key.Kind, key.Namespace, key.Name), nil
}

func (h *fileHub) Provider(_ context.Context, namespace string, provider fleet.Provider) (*unstructured.Unstructured, error) {
	return h.find(provider.Kind, namespace, provider.Name), nil
}

func (h *fileHub) Chart(_ context.Context, request source.ChartRequest, _ []plan.Chart) (plan.Chart, error) {
	digest := content.Digest(h.chart)
	return plan.Chart{
		Request: hubKey.Name(content.DigestOf(request)), Name: "web", Version: "1.0.0",
		Archive: content.Ref{Digest: digest, Size: len(h.chart), Name: hubKey.Name(digest), Shared: true},
	}, nil
}

// Tree names an archive by its files. The bytes depend on Go's compressor, and a hub keeps the old ones while the files are the same.
func (h *fileHub) Tree(ctx context.Context, request render.TreeRequest) (render.Tree, error) {
	request.Origin = source.Origin{URL: h.treeURL}
	tree, err := h.direct.Tree(ctx, request)
	if err != nil {
		return tree, fmt.Errorf("packing the tree: %w", err)
	}
	steady := content.Ref{Digest: tree.Digest, Name: hubKey.Name(tree.Digest), Shared: true}
	h.packed[steady], tree.Archive = tree.Archive, steady
	return tree, nil
}

func (h *fileHub) Load(ctx context.Context, ref content.Ref) (*source.Archive, error) {
	return h.direct.Load(ctx, h.packed[ref])
}

func (h *fileHub) Stored(ctx context.Context, ref content.Ref) (bool, error) {
	return h.direct.Stored(ctx, h.packed[ref])
}
