package helm

import (
	"cmp"
	"context"
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/release"

	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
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
		if err := s.forgetPreDeleteHooks(last); err != nil {
			return err
		}
		if err := s.uninstall(timeout, noHooks || neverRan); err != nil {
			return redact.Values(err, s.secretValues)
		}
	}
	return host.Prune(ctx, keepNothing, true)
}

// forgetPreDeleteHooks keeps a second try at an uninstall from running hooks that
// have done their work, and whose rights may be deleted by now.
func (s *session) forgetPreDeleteHooks(last *release.Release) error {
	changed := false
	for _, hook := range last.Hooks {
		if last.Info.Status == release.StatusUninstalling && slices.Contains(hook.Events, release.HookPreDelete) {
			if hook.LastRun.Phase != release.HookPhaseSucceeded || hook.LastRun.StartedAt.Before(last.Info.Deleted) {
				return nil
			}
			hook.Events, changed = slices.DeleteFunc(hook.Events, func(event release.HookEvent) bool { return event == release.HookPreDelete }), true
		}
	}
	if !changed {
		return nil
	}
	return s.helm.Releases.Update(last)
}

func (s *session) uninstall(timeout time.Duration, noHooks bool) error {
	uninstall := action.NewUninstall(s.helm)
	uninstall.Timeout, uninstall.DisableHooks = timeout, noHooks
	_, err := uninstall.Run(s.name.Name)
	return cmp.Or(s.kube.deleteErr, err)
}
