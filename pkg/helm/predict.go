package helm

import (
	"context"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/redact"
)

// Prediction is what deploying a request would do.
type Prediction struct {
	// Action is one of those of a release. UpdateValuesAction is an upgrade to the same version of the chart.
	Action configv1.Action

	// DeployedVersion is that of the chart that runs, if one does.
	DeployedVersion string

	// Old and New are the objects of the manifest before and after, without Helm's marks.
	// Those of a kind that is served have the namespace that they land in.
	Old, New []*unstructured.Unstructured

	// CRDs are those of crds/ that would be created or applied first.
	CRDs []*unstructured.Unstructured

	// Foreign lists the objects of New that exist outside the release. The action
	// fails on any that no profile hands over. It is empty with takeOwnership.
	Foreign []inventory.ID

	// Confidential lists the values that may not be shown, those of Old included.
	Confidential []string
}

// Predict says what Deploy would do, or Uninstall if the request is for that. It only reads.
func (c *Client) Predict(ctx context.Context, request Request) (_ *Prediction, err error) {
	s := c.newSession(ctx, request.ReleaseName, nil)
	prediction := &Prediction{Action: configv1.NoAction}
	defer func() {
		err = redact.Values(err, slices.Concat(request.Confidential, prediction.Confidential, s.secretValues))
	}()
	defer recoverInto(&err)

	revisions, err := s.history()
	if err != nil {
		return nil, err
	}
	request.base = revisions.base()
	prediction.Confidential = slices.Concat(request.Confidential, request.formerSecrets())
	if base := request.base; base != nil {
		if prediction.Old, err = decode(strings.NewReader(base.Manifest)); err != nil {
			return nil, err
		}
		if _, err := s.locate(ctx, prediction.Old); err != nil {
			return nil, err
		}
		prediction.DeployedVersion = metadataOf(base).Version
	}
	if !request.Uninstall {
		return prediction, s.predictDeploy(ctx, request, revisions, prediction)
	}
	if last := revisions.last(); last != nil && last.Info.Status != release.StatusUninstalled {
		prediction.Action = configv1.DeleteAction
	}
	return prediction, nil
}

func (s *session) predictDeploy(ctx context.Context, request Request, revisions history, prediction *Prediction) error {
	enabled, crds, err := s.inspectChart(ctx, request)
	if err != nil {
		return err
	}
	if current, err := s.isCurrent(request, revisions, crds); current || err != nil {
		prediction.New = prediction.Old
		return err
	}
	if err := revisions.requireFreeName(request.Options); err != nil {
		return err
	}
	prediction.Action = actionFrom(request.base, enabled)
	prediction.CRDs = manifestsOf(crds.toWrite(request))

	if err := s.useCurrentAPIs(request); err != nil {
		return err
	}
	s.helm.Capabilities.APIVersions = append(s.helm.Capabilities.APIVersions, definedAPIs(prediction.CRDs)...)
	if prediction.New, err = s.renderObjects(request, s.next(revisions)); err != nil {
		return err
	}
	contents, err := s.locate(ctx, prediction.New)
	if err != nil || request.takesOwnership() {
		return err
	}
	old := sets.New[inventory.ID]()
	for _, object := range prediction.Old {
		old.Insert(inventory.IDOf(object))
	}
	known := func(h apply.Handle) bool { return old.Has(h.ID) }
	foreign, err := s.foreign(ctx, slices.DeleteFunc(contents.handles(), known))
	for _, object := range foreign {
		prediction.Foreign = append(prediction.Foreign, object.ID)
	}
	return err
}

func actionFrom(base *release.Release, wanted *chart.Chart) configv1.Action {
	switch {
	case base == nil:
		return configv1.InstallAction
	case metadataOf(base).Name == wanted.Name() && metadataOf(base).Version == wanted.Metadata.Version:
		return configv1.UpdateValuesAction
	default:
		return configv1.UpgradeAction
	}
}
