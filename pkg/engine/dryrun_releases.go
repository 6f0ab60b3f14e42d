package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/diff"
	"capstan.dev/capstan/pkg/helm"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
)

// predictedRelease is a proposed release and what Helm would do about it, or why that is not known.
type predictedRelease struct {
	release
	*helm.Prediction
	err error
}

// chartRender is what a chart first rendered. It stands while the release and the set of objects stay
// the same, or a chart that makes random values or tells the time would change its prediction at every refresh.
type chartRender struct {
	basis   string
	objects []*unstructured.Unstructured
}

func (p *proposal) loadCharts(ctx context.Context) error {
	releases, err := p.loadReleases(ctx, p.feature)
	if err != nil {
		return err
	}
	p.run.preview.releases = releases
	return p.work(ctx, func() error {
		for _, release := range releases {
			chart := predictedRelease{release: release, err: p.permit.check(ctx, release.id)}
			if p.wanted[release.id] = true; chart.err == nil {
				chart.Prediction, chart.err = p.access.releases.Predict(ctx, p.requestFor(release, p.feature.Settings))
			}
			if chart.err == nil {
				p.holdStill(chart)
				for _, manifest := range slices.Concat(chart.CRDs, chart.New) {
					p.want(manifest, release.Namespace)
				}
			}
			p.charts = append(p.charts, chart)
		}
		return context.Cause(ctx)
	})
}

func (p *proposal) holdStill(chart predictedRelease) {
	basis := []string{string(chart.Action), content.DigestOf(chart.Old)}
	for _, manifest := range chart.New {
		basis = append(basis, manifest.GetAPIVersion(), inventory.IDOf(manifest).String())
	}
	if digest := content.DigestOf(basis); p.renders[chart.id].basis != digest {
		p.renders[chart.id] = chartRender{basis: digest, objects: chart.New}
	}
	chart.New = p.renders[chart.id].objects
}

func (p *proposal) judgeReleases(ctx context.Context) error {
	for _, chart := range p.charts {
		p.judgeRelease(ctx, chart)
	}
	s := shelf{owner: p.run.owner}
	for _, id := range p.unwanted(s, func(id inventory.ID) bool { return p.wanted[id] }) {
		dropped := predictedRelease{release: release{id: id, Release: &plan.Release{ReleaseName: id.ReleaseName(), Uninstall: true}}}
		switch heir := p.heirOf(id); {
		case heir != "":
			p.changes = append(p.changes, releaseChange(dropped, configv1.NoAction, "it would be left to "+heir))
		case p.listed(s, id).Adopted:
			p.changes = append(p.changes, releaseChange(dropped, configv1.NoAction, "it would be kept, and no longer managed"))
		default:
			dropped.Prediction, dropped.err = p.access.releases.Predict(ctx, helm.Request{Release: *dropped.Release})
			p.judgeRelease(ctx, dropped)
		}
	}
	return context.Cause(ctx)
}

func releaseChange(chart predictedRelease, action configv1.Action, message string) plan.Change {
	change := plan.Change{ObjectName: plan.ObjectName{Namespace: chart.id.Namespace, Name: chart.id.Name}, Release: true, Action: action, Message: message}
	if chart.part.Chart != nil {
		change.Version = chart.part.Chart.Version
	} else if chart.Prediction != nil {
		change.Version = chart.DeployedVersion
	}
	return change
}

func (p *proposal) judgeRelease(ctx context.Context, chart predictedRelease) {
	conflict, takeover := p.contest(chart.id, 0, false)
	switch {
	case conflict != "" && !isRefusal(chart.err):
		p.changes = append(p.changes, releaseChange(chart, configv1.ConflictAction, conflict))
		return
	case chart.err != nil:
		p.changes = append(p.changes, failing(releaseChange(chart, "", ""), chart.err))
		return
	}

	change := releaseChange(chart, chart.Action, takeover)
	if chart.Action == configv1.UpgradeAction {
		change.Message = joinNotes(fmt.Sprintf("from version %s to %s", chart.DeployedVersion, change.Version), takeover)
	}
	var objects []plan.Change
	if chart.Action != configv1.NoAction {
		objects = p.predictContents(ctx, chart)
	}
	if i := slices.IndexFunc(objects, func(c plan.Change) bool { return c.Action == configv1.ConflictAction }); i >= 0 {
		change.Action, change.Message = configv1.ConflictAction, objects[i].Message
	}
	p.changes = append(append(p.changes, change), objects...)
}

// predictContents returns the changes to a release's objects, and leaves out those that stay as they are.
func (p *proposal) predictContents(ctx context.Context, chart predictedRelease) (changes []plan.Change) {
	old := map[inventory.ID]*unstructured.Unstructured{}
	for _, manifest := range chart.Old {
		old[inventory.IDOf(manifest)] = manifest
	}
	mask := p.maskOf(ctx, chart.id)
	mask.Secrets = append(mask.Secrets, chart.Confidential...)
	for _, manifest := range slices.Concat(chart.CRDs, chart.New) {
		change := p.predictReleaseObject(ctx, chart, old[inventory.IDOf(manifest)], manifest.DeepCopy(), mask)
		if change.Action != configv1.NoAction || change.Message != "" {
			changes = append(changes, change)
		}
	}

	for _, manifest := range slices.Backward(chart.Old) {
		id := inventory.IDOf(manifest)
		// Another release of the profile may be the one that wants it.
		if p.wanted[id] {
			continue
		}
		item := p.listed(shelf{release: &chart.id}, id)
		item.Version = cmp.Or(item.Version, manifest.GroupVersionKind().Version)
		if change, exists := p.predictRemoval(ctx, id, item, &chart.id); exists {
			changes = append(changes, change)
		}
	}
	return changes
}

// predictReleaseObject compares manifests, as Helm does, and has the API server check the outcome. The old one may be nil.
func (p *proposal) predictReleaseObject(ctx context.Context, chart predictedRelease, old, manifest *unstructured.Unstructured, mask diff.Mask) plan.Change {
	handle, err := p.access.objects.Resolve(manifest, chart.id.Namespace)
	id := inventory.IDOf(manifest)
	change := plan.Change{ObjectName: plan.ObjectName(id), Version: manifest.GroupVersionKind().Version}
	var live *unstructured.Unstructured
	if err == nil {
		live, err = p.access.objects.Get(ctx, handle)
	}
	if err != nil {
		return p.excuse(change, err, false)
	}

	conflict, takeover := p.contest(id, 0, true)
	switch {
	case conflict != "" && old == nil:
		change.Action, change.Message = configv1.ConflictAction, conflict
		return change
	case slices.Contains(chart.Foreign, id) && !p.isHeld(id):
		return failing(change, errors.New("it exists and is no part of the release; takeOwnership would adopt it"))
	case live == nil:
		change.Action = configv1.CreateAction
		_, err = p.access.objects.Endpoint(handle).Create(ctx, manifest, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	case old == nil:
		// It joins the release as it is, with the fields that the chart sets.
		var patched *unstructured.Unstructured
		held := p.maskOf(ctx, id)
		mask = diff.Mask{Confidential: mask.Confidential || held.Confidential, Secrets: slices.Concat(mask.Secrets, held.Secrets)}
		if patched, err = p.tryPatch(ctx, handle, &unstructured.Unstructured{Object: map[string]any{}}, manifest); err == nil {
			change.Diff, change.Message = diff.Objects(live, patched, mask), takeover
		}
	default:
		if change.Diff = diff.Objects(old, manifest, mask); change.Diff != "" {
			_, err = p.tryPatch(ctx, handle, old, manifest)
		}
	}
	if err != nil {
		err = redact.Values(err, slices.Concat(mask.Secrets, apply.SecretValues(manifest)))
		return p.excuse(change, err, chart.Options.CreateNamespace && id.Namespace == chart.id.Namespace)
	}
	return updating(change)
}

// tryPatch is a dry run of the step from one manifest to the next. Server-side apply
// would keep the fields that the chart drops, since Helm has not set them that way.
func (p *proposal) tryPatch(ctx context.Context, handle apply.Handle, from, to *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	patch, err := client.MergeFrom(from).Data(to)
	if err != nil {
		return nil, err
	}
	return p.access.objects.Endpoint(handle).Patch(ctx, handle.ID.Name, types.MergePatchType, patch, metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
}

// updating names the action of a change to an object that exists.
func updating(change plan.Change) plan.Change {
	if change.Diff != "" {
		change.Action = configv1.UpdateAction
	}
	change.Action = cmp.Or(change.Action, configv1.NoAction)
	return change
}

func joinNotes(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "; " + second
}

// lacksNamespace reports whether the API server refused an object because its namespace does not exist.
func lacksNamespace(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == "namespaces"
}
