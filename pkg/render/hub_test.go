package render

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/source"
)

// web is the start of an entry of helmCharts.
const web = "repositoryURL: 'https://charts.example.com', repositoryName: example, chartName: example/web, releaseName: web, releaseNamespace: web"

type data = map[string]string

// memoryHub is Inputs and Storage in memory, with one profile and the cluster fleet/edge.
type memoryHub struct {
	*WithT
	Inputs
	ctx context.Context

	profile configv1.AnyProfile
	cluster *libv1.SveltosCluster
	sources map[SourceKey]*Source
	stored  map[string][]byte

	read     []SourceKey
	requests []source.ChartRequest
	// offered holds the charts that the last request was allowed to reuse.
	offered []plan.Chart
}

func newMemoryHub(t *testing.T) *memoryHub {
	return &memoryHub{
		WithT: NewWithT(t), ctx: t.Context(), sources: map[SourceKey]*Source{}, stored: map[string][]byte{},
		profile: &configv1.ClusterProfile{}, cluster: &libv1.SveltosCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: "edge"}},
	}
}

func (h *memoryHub) Source(_ context.Context, key SourceKey) (*Source, error) {
	h.read = append(h.read, key)
	return h.sources[key], nil
}

func (h *memoryHub) Chart(_ context.Context, request source.ChartRequest, known []plan.Chart) (plan.Chart, error) {
	h.requests, h.offered = append(h.requests, request), known
	return plan.Chart{Name: request.Name, Version: request.Version, Archive: content.Inline([]byte(request.Version))}, nil
}

func (h *memoryHub) Stored(context.Context, content.Ref) (bool, error) { return false, nil }

func (h *memoryHub) Put(_ context.Context, rendered []byte, private bool) (content.Ref, error) {
	digest := content.Digest(rendered)
	h.stored[digest] = rendered
	return content.Ref{Digest: digest, Name: digest, Shared: !private}, nil
}

func (h *memoryHub) Has(_ context.Context, ref content.Ref) (bool, error) {
	return h.stored[ref.Digest] != nil, nil
}

func (h *memoryHub) putConfigMap(path string, texts data, annotations ...string) {
	h.put(ConfigMapKind, path, "", texts, annotations)
}

func (h *memoryHub) putSecret(path string, secretType corev1.SecretType, texts data) {
	h.put(SecretKind, path, secretType, texts, nil)
}

func (h *memoryHub) put(kind, path string, secretType corev1.SecretType, texts data, switches []string) {
	raw, annotations := map[string][]byte{}, map[string]string{}
	for key, text := range texts {
		raw[key] = []byte(text)
	}
	for _, annotation := range switches {
		annotations[annotation] = ""
	}
	namespace, name, _ := strings.Cut(path, "/")
	h.sources[SourceKey{Kind: kind, Namespace: namespace, Name: name}] = newSource(raw, secretType, annotations)
}

func (h *memoryHub) freeze(spec string) *Revision {
	*h.profile.GetSpec() = configv1.ProfileSpec{}
	h.Expect(yaml.UnmarshalStrict([]byte(strings.ReplaceAll(spec, "\t", " ")), h.profile.GetSpec())).To(Succeed())
	revision, err := Freeze(h.ctx, h.profile, h, nil)
	h.Expect(err).NotTo(HaveOccurred())
	return revision
}

// renderRevision renders the first feature that the revision uses.
func (h *memoryHub) renderRevision(revision *Revision, previous *plan.Feature) (plan.Feature, error) {
	cluster := &fleet.Cluster{ID: fleet.IDOf(h.cluster), Object: h.cluster, Labels: h.cluster.Labels}
	if values := h.cluster.Spec.TemplateValues; values != nil {
		cluster.TemplateValues = values.Raw
	}
	features := Features(nil)
	used := slices.IndexFunc(features, func(f Feature) bool { return f.Items(&revision.Spec) > 0 })
	return NewPass(revision, cluster, h, h).Render(h.ctx, features[used], previous)
}

func (h *memoryHub) try(spec string) (plan.Feature, error) {
	return h.renderRevision(h.freeze(spec), nil)
}

func (h *memoryHub) render(spec string, previous *plan.Feature) *plan.Feature {
	feature, err := h.renderRevision(h.freeze(spec), previous)
	h.Expect(err).NotTo(HaveOccurred())
	return &feature
}

func contentOf[T any](h *memoryHub, part plan.Part) (decoded T) {
	h.Expect(json.Unmarshal(h.stored[part.Content.Digest], &decoded)).To(Succeed())
	return decoded
}

// failFor matches a lasting error.
func failFor(reason, cause string) gomegatypes.GomegaMatcher {
	return And(MatchError(ContainSubstring(cause)), WithTransform(reasonOfError, Equal(reason)))
}

func reasonOfError(err error) string {
	if failure, lasting := errors.AsType[*Error](err); lasting {
		return failure.Reason
	}
	return ""
}

func manifestNamed(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name
}
