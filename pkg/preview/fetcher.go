package preview

import (
	"cmp"
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/util/sets"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/clock"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
	"capstan.dev/capstan/pkg/source"
	"capstan.dev/capstan/pkg/template"
)

// fetcher gets charts and trees from their repositories. For a user who may read the hub's own
// Secrets it starts from what the hub has fetched, and so agrees with it on ranges, and needs no route to its sources.
type fetcher struct {
	*render.Direct

	// secrets is nil unless the hub's store can be read.
	secrets   corev1client.SecretsGetter
	archives  *memo[content.Ref, *source.Archive]
	revisions *memo[string, *render.Revision]
}

func newFetcher(ctx context.Context, secrets corev1client.SecretsGetter) *fetcher {
	f := &fetcher{Direct: render.NewDirect(), archives: newMemo[content.Ref, *source.Archive](0), revisions: newMemo[string, *render.Revision](0)}
	if secrets == nil {
		return f
	}
	// Whatever the reason that the store cannot be read, the repositories can answer.
	if key, err := content.ReadKey(ctx, secrets.Secrets(mailbox.SystemNamespace)); err == nil {
		f.Key, f.secrets = key, secrets
	}
	return f
}

// stored returns one of the hub's revisions, or nil if it cannot be had.
func (f *fetcher) stored(ctx context.Context, id string) *render.Revision {
	if f.secrets == nil || id == "" {
		return nil
	}
	revision, _ := f.revisions.get(id, func() (*render.Revision, error) {
		data, err := content.NewDepot(f.secrets, f.Key.RevisionName, clock.RealClock{}).Get(ctx, mailbox.SystemNamespace, content.RevisionPrefix+id)
		revision := &render.Revision{}
		if err = cmp.Or(err, json.Unmarshal(data, revision)); err != nil {
			return nil, err
		}
		return revision, nil
	})
	return revision
}

// Load implements render.Inputs.
func (f *fetcher) Load(ctx context.Context, ref content.Ref) (*source.Archive, error) {
	archive, err := f.Direct.Load(ctx, ref)
	if !content.IsLost(err) || f.secrets == nil {
		return archive, err
	}
	return f.archives.get(ref, func() (*source.Archive, error) {
		packed, err := content.NewStore(f.secrets.Secrets(mailbox.ContentNamespace), content.Loose).Get(ctx, ref)
		if err != nil {
			return nil, err
		}
		return source.NewArchive(packed), nil
	})
}

// Stored implements render.Inputs.
func (f *fetcher) Stored(ctx context.Context, ref content.Ref) (bool, error) {
	_, err := f.Load(ctx, ref)
	return err == nil, nil // What cannot be read is fetched instead.
}

// Chart implements render.Inputs. It takes a known chart only if its archive can be read.
func (f *fetcher) Chart(ctx context.Context, request source.ChartRequest, known []plan.Chart) (plan.Chart, error) {
	chart, err := f.Direct.Chart(ctx, request, known)
	if err != nil {
		return chart, err
	}
	if _, err := f.Load(ctx, chart.Archive); err != nil {
		return f.Direct.Chart(ctx, request, nil)
	}
	return chart, nil
}

func (f *fetcher) packed(ctx context.Context, chart *plan.Chart) ([]byte, error) {
	archive, err := f.Load(ctx, chart.Archive)
	if err != nil {
		return nil, err
	}
	return archive.Packed, nil
}

// ranges lists the charts of a spec whose version is a range, which the hub may have resolved long ago.
func ranges(spec *configv1.ProfileSpec) []string {
	names := sets.New[string]()
	for _, chart := range spec.HelmCharts {
		if chart.ChartVersion != "" && !template.HasActions(chart.ChartVersion) && !source.IsExactVersion(chart.ChartVersion) {
			names.Insert(chart.ChartName + " " + chart.ChartVersion)
		}
	}
	return sets.List(names)
}
