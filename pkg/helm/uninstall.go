package helm

import (
	"cmp"
	"context"
	"time"

	"helm.sh/helm/v3/pkg/action"

	"capstan.dev/capstan/pkg/plan"
)

// Uninstall removes a release, with its history and whatever else the host lists
// for it. The timeout bounds each hook.
func (c *Client) Uninstall(ctx context.Context, name plan.ReleaseName, timeout time.Duration, noHooks bool, host Host) error {
	s := c.newSession(ctx, name, host)
	revisions, err := s.history()
	if err != nil {
		return err
	}
	if last := revisions.last(); last != nil {
		contents, err := s.contentsOf(ctx, last)
		if err != nil {
			return err
		}
		host.Own(contents.handles())
		// The hooks of a release that never ran have nothing to tidy, and may need what never started.
		neverRan := revisions.state(time.Now()) == absent
		if err := s.uninstall(timeout, noHooks || neverRan); err != nil {
			return err
		}
	}
	return host.Prune(ctx, keepNothing, true)
}

func (s *session) uninstall(timeout time.Duration, noHooks bool) error {
	uninstall := action.NewUninstall(s.helm)
	uninstall.Timeout, uninstall.DisableHooks = timeout, noHooks
	_, err := uninstall.Run(s.name.Name)
	return cmp.Or(s.kube.deleteErr, err)
}
