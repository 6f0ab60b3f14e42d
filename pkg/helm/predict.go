package helm

import (
	"context"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/redact"
)

// Action is what deploying would do to a release, in a ClusterReport's words.
type Action string

// The values of Action.
const (
	NoAction Action = "No Action"
	Install  Action = "Install"
	Upgrade  Action = "Upgrade"
	// UpdateValues is an upgrade to the same version of the chart.
	UpdateValues Action = "Update Values"
	Delete       Action = "Delete"
)

// Prediction is what deploying a request would do.
type Prediction struct {
	Action Action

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
	prediction := &Prediction{Action: NoAction}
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
		prediction.Action = Delete
	}
	return prediction, nil
}

func (s *session) predictDeploy(ctx context.Context, request Request, revisions history, prediction *Prediction) error {
	enabled, _, err := request.loadEnabled()
	if err != nil {
		return err
	}
	crds, err := s.inspectCRDs(ctx, request, enabled)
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
	if prediction.New, err = request.renderObjects(s.next(revisions)); err != nil {
		return err
	}
	contents, err := s.locate(ctx, prediction.New)
	if err != nil || request.takesOwnership() {
		return err
	}
	known := func(h apply.Handle) bool {
		return slices.ContainsFunc(prediction.Old, func(old *unstructured.Unstructured) bool { return inventory.IDOf(old) == h.ID })
	}
	foreign, err := s.foreign(ctx, slices.DeleteFunc(contents.handles(), known))
	for _, object := range foreign {
		prediction.Foreign = append(prediction.Foreign, object.ID)
	}
	return err
}

func actionFrom(base *release.Release, wanted *chart.Chart) Action {
	switch {
	case base == nil:
		return Install
	case metadataOf(base).Name == wanted.Name() && metadataOf(base).Version == wanted.Metadata.Version:
		return UpdateValues
	default:
		return Upgrade
	}
}
