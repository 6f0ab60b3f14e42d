package helm

import (
	"context"
	"errors"

	"helm.sh/helm/v3/pkg/action"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"capstan.dev/capstan/pkg/discovery"
	"capstan.dev/capstan/pkg/inventory"
)

var errRendered = errors.New("rendered, and nothing more is needed")

// Preview returns the objects that a release would have, with namespaces as the chart writes them. It changes nothing.
func (c *Client) Preview(ctx context.Context, request Request) (ids []inventory.ID, err error) {
	defer func() {
		if recover() != nil {
			ids, err = nil, errors.New("rendering the chart panicked")
		}
	}()
	apis, err := c.view.Current()
	if err != nil {
		return nil, err
	}
	s := c.newSession(ctx, request.ReleaseName, nil)
	revisions, err := s.history()
	if err != nil {
		return nil, err
	}
	manifests, err := s.render(request, apis, apis.Names(request.APIs), revisions.running() != nil)
	for _, manifest := range manifests {
		ids = append(ids, inventory.IDOf(manifest))
	}
	return ids, err
}

// render renders the chart with real lookups.
func (s *session) render(request Request, apis *discovery.APIs, served []string, upgrade bool) (manifests []*unstructured.Unstructured, err error) {
	wanted, values, err := request.load()
	if err != nil {
		return nil, err
	}
	s.useAPIs(apis, served)
	install := action.NewInstall(s.helm)
	install.ReleaseName, install.Namespace, install.DryRunOption, install.IsUpgrade = s.name.Name, s.name.Namespace, "server", upgrade
	install.PostRenderer = inspector(func(rendered []*unstructured.Unstructured) error {
		manifests = rendered
		return errRendered
	})
	if _, err := install.Run(wanted, values); !errors.Is(err, errRendered) {
		return nil, err
	}
	return manifests, nil
}
