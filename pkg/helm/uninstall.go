package helm

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/release"

	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
)

// UninstallOptions are the options of a release that apply to its uninstall.
type UninstallOptions struct {
	// Timeout bounds each hook.
	Timeout     time.Duration
	NoHooks     bool
	KeepHistory bool
}

// Uninstall removes a release, and whatever else the host lists for it. It reports whether there was one.
func (c *Client) Uninstall(ctx context.Context, name plan.ReleaseName, options UninstallOptions, host Host) (found bool, _ error) {
	s := c.newSession(ctx, name, host)
	revisions, err := s.history()
	if err != nil {
		return false, err
	}
	switch last := revisions.last(); {
	case last == nil:
	case last.Info.Status != release.StatusUninstalled:
		// The hooks of a release that never ran have nothing to tidy, and may need what never started.
		options.NoHooks = options.NoHooks || revisions.state(time.Now()) == absent
		found, err = true, s.uninstallRunning(ctx, last, options)
	case !options.KeepHistory:
		err = s.clearHistory(revisions)
	}
	if err != nil {
		return found, redact.Values(err, s.secretValues)
	}
	return found, host.Prune(ctx, keepNothing, true)
}

// PreDeleteHooks returns the objects that an uninstall would have to create first.
func (c *Client) PreDeleteHooks(ctx context.Context, name plan.ReleaseName) ([]apply.Handle, error) {
	s := c.newSession(ctx, name, nil)
	revisions, err := s.history()
	if err != nil || !revisions.hasRun() {
		return nil, err
	}
	last := revisions.last()
	forgetPreDeleteHooks(last)
	_, hooks, err := output{Hooks: slices.DeleteFunc(last.Hooks, func(hook *release.Hook) bool {
		return !slices.Contains(hook.Events, release.HookPreDelete)
	})}.objects()
	if err != nil {
		return nil, err
	}
	contents, err := s.locate(ctx, hooks)
	return contents.handles(), err
}

func (s *session) uninstallRunning(ctx context.Context, last *release.Release, options UninstallOptions) error {
	contents, err := s.contentsOf(ctx, last)
	if err != nil {
		return err
	}
	if err := s.host.Own(ctx, contents.handles()); err != nil {
		return err
	}
	done, gone := forgetPreDeleteHooks(last), s.forgetHooksOfGoneKinds(ctx, last)
	if done || gone {
		if err := s.helm.Releases.Update(last); err != nil {
			return err
		}
	}
	return s.uninstall(options)
}

// forgetHooksOfGoneKinds drops the hooks that could never run, since their CRD has been removed first.
func (s *session) forgetHooksOfGoneKinds(ctx context.Context, last *release.Release) (changed bool) {
	before := len(last.Hooks)
	last.Hooks = slices.DeleteFunc(last.Hooks, func(hook *release.Hook) bool {
		manifests, err := decode(strings.NewReader(hook.Manifest))
		if err != nil {
			return false
		}
		contents, err := s.locate(ctx, manifests)
		return err == nil && len(contents.Objects)+len(contents.Unreachable) == 0
	})
	return len(last.Hooks) < before
}

// forgetPreDeleteHooks keeps a second try at an uninstall from running hooks that
// have done their work, and whose rights may be deleted by now.
func forgetPreDeleteHooks(last *release.Release) (changed bool) {
	isPreDelete := func(event release.HookEvent) bool { return event == release.HookPreDelete }
	unfinished := func(hook *release.Hook) bool {
		return slices.ContainsFunc(hook.Events, isPreDelete) &&
			(hook.LastRun.Phase != release.HookPhaseSucceeded || hook.LastRun.StartedAt.Before(last.Info.Deleted))
	}
	if last.Info.Status != release.StatusUninstalling || slices.ContainsFunc(last.Hooks, unfinished) {
		return false
	}
	for _, hook := range last.Hooks {
		changed = changed || slices.ContainsFunc(hook.Events, isPreDelete)
		hook.Events = slices.DeleteFunc(hook.Events, isPreDelete)
	}
	return changed
}

func (s *session) uninstall(options UninstallOptions) error {
	uninstall := action.NewUninstall(s.helm)
	uninstall.Timeout, uninstall.DisableHooks, uninstall.KeepHistory = options.Timeout, options.NoHooks, options.KeepHistory
	s.kube.deleteErr, s.kube.replaying = nil, true
	if _, err := uninstall.Run(s.name.Name); err != nil {
		return cmp.Or(s.kube.deleteErr, err)
	}
	return nil
}
