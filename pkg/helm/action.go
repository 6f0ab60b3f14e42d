package helm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/utils/ptr"

	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

func (s *session) install(ctx context.Context, request Request, revisions history) (*release.Release, error) {
	options := request.Options
	if options.CreateNamespace {
		if err := s.objects.EnsureNamespace(ctx, s.name.Namespace, map[string]string{"name": s.name.Namespace}); err != nil {
			return nil, err
		}
	}
	if revisions.failedInstalls() >= max(1, int(ptr.Deref(options.RecoverAfter, plan.DefaultRecoverAfter))) {
		if err := s.clearHistory(revisions); err != nil {
			return nil, err
		}
	}
	blank, values, admit, err := s.prepare(ctx, request, s.installing())
	if err != nil {
		return nil, err
	}

	s.helm.Releases.MaxHistory = options.MaxHistory
	install := action.NewInstall(s.helm)
	install.ReleaseName, install.Namespace = s.name.Name, s.name.Namespace
	install.Replace, install.SkipCRDs, install.PostRenderer = len(revisions) > 0, true, admit
	install.Wait, install.WaitForJobs, install.Timeout = options.Wait || options.Atomic, options.WaitForJobs, options.Timeout
	install.DisableHooks, install.Labels, install.Description = options.NoInstallHooks, options.Labels, options.Description
	install.TakeOwnership = request.takesOwnership()

	// Run takes no context on purpose: a cancelled RunWithContext returns while it goes on applying.
	revision, err := install.Run(blank, values)
	if err == nil {
		return revision, s.records.updateErr
	}
	// What was running before this release is never uninstalled to undo it.
	if options.Atomic && s.hasFailed(ctx) && !s.inUse && !s.records.adopted {
		return nil, undone(err, "the release", "uninstalled", s.uninstall(UninstallOptions{Timeout: options.Timeout, NoHooks: options.NoUninstallHooks}))
	}
	return nil, err
}

// clearHistory deletes the records of a release that does not run, and none of its objects.
func (s *session) clearHistory(revisions history) error {
	for _, revision := range revisions {
		if _, err := s.helm.Releases.Delete(s.name.Name, revision.Version); err != nil {
			return fmt.Errorf("clearing the release's history: %w", err)
		}
	}
	return nil
}

func (s *session) upgrade(ctx context.Context, request Request, revisions history) (*release.Release, error) {
	blank, values, admit, err := s.prepare(ctx, request, s.next(revisions))
	if err != nil {
		return nil, err
	}
	options := request.Options
	upgrade := action.NewUpgrade(s.helm)
	upgrade.Namespace, upgrade.MaxHistory, upgrade.Force = s.name.Namespace, options.MaxHistory, options.Force
	upgrade.ResetValues, upgrade.PostRenderer = true, admit
	upgrade.Wait, upgrade.WaitForJobs, upgrade.Timeout = options.Wait || options.Atomic, options.WaitForJobs, options.Timeout
	upgrade.DisableHooks, upgrade.Labels, upgrade.Description = options.NoUpgradeHooks, options.Labels, options.Description
	upgrade.TakeOwnership = request.takesOwnership()

	s.records.spared, s.kube.rehearsing = revisions.witness(), true
	revision, err := upgrade.Run(s.name.Name, blank, values)
	switch running, created := revisions.running(), s.kube.created; {
	case err == nil || !s.hasFailed(ctx):
		return revision, err
	case options.Atomic && running != nil:
		return nil, undone(err, "the release", "rolled back", s.rollBack(running, options))
	case options.CleanupOnFail && len(created) > 0:
		isOlder := func(id inventory.ID) bool { return !slices.Contains(created, id) }
		return nil, undone(err, "what it had created", "deleted", s.host.Prune(ctx, isOlder, true))
	default:
		return nil, err
	}
}

func (s *session) rollBack(to *release.Release, options plan.ReleaseOptions) error {
	rollback := action.NewRollback(s.helm)
	rollback.Version, rollback.MaxHistory, rollback.DisableHooks = to.Version, options.MaxHistory, options.NoUpgradeHooks
	rollback.Wait, rollback.WaitForJobs, rollback.Timeout, rollback.Force = true, options.WaitForJobs, options.Timeout, options.Force
	s.kube.rehearsing, s.kube.replaying = false, true
	return rollback.Run(s.name.Name)
}

// hasFailed tells an action that left something to undo from one that never began,
// or was merely superseded. Helm's own atomic and cleanup options would undo the last too.
func (s *session) hasFailed(ctx context.Context) bool { return s.records.created && ctx.Err() == nil }

func undone(cause error, what, how string, undoErr error) error {
	if undoErr != nil {
		return fmt.Errorf("%w; and %s could not be %s: %w", cause, what, how, undoErr)
	}
	return fmt.Errorf("%w; %s was %s", cause, what, how)
}

// postRenderer gives a Helm action its manifest.
type postRenderer func() (string, error)

func (p postRenderer) Run(*bytes.Buffer) (*bytes.Buffer, error) {
	manifest, err := p()
	return bytes.NewBufferString(manifest), err
}

// prepare renders a release, and returns what has a Helm action deploy that: a blank chart, in which Helm
// finds nothing to run, and a post-renderer, which lets the manifest through if the release may have its
// objects. The revision gets the real chart, hooks and notes before it is stored or acted on.
func (s *session) prepare(ctx context.Context, request Request, o occasion) (*chart.Chart, map[string]any, postRenderer, error) {
	rendered, err := s.render(request, o)
	if err != nil {
		return nil, nil, nil, err
	}
	enabled, values, err := request.loadEnabled()
	if err != nil {
		return nil, nil, nil, err
	}
	amend := func(revision *release.Release) {
		revision.Chart, revision.Hooks, revision.Info.Notes = enabled, rendered.Hooks, rendered.Notes
		if delete(revision.Labels, editsLabel); rendered.Edited {
			revision.Labels[editsLabel] = request.editsStamp(rendered.Manifest)
		}
		if request.Retrigger != "" {
			revision.Labels[retriggerLabel] = stampOf(request.Retrigger)
		}
	}
	blank := &chart.Chart{Metadata: &chart.Metadata{Name: enabled.Name()}}
	return blank, values, func() (string, error) {
		if err := s.claim(ctx, rendered.Manifest, request.takesOwnership()); err != nil {
			return "", err
		}
		s.records.amend = amend
		return rendered.Manifest, nil
	}, nil
}

// claim requires that the cluster serves a manifest's kinds, and that nobody else wants its objects.
func (s *session) claim(ctx context.Context, manifest string, takeOwnership bool) error {
	rendered, err := s.decode(manifest)
	if err != nil {
		return err
	}
	if err := cmp.Or(requireTextMetadata(rendered), s.requireServed(rendered, false)); err != nil {
		return err
	}
	contents, err := s.locate(ctx, rendered)
	if err != nil {
		return err
	}
	if s.inUse, err = s.host.Claim(ctx, contents.handles()); err != nil || !takeOwnership {
		return err
	}
	foreign, err := s.foreign(ctx, contents.handles())
	if err != nil || len(foreign) == 0 {
		return err
	}
	s.inUse = true
	return s.host.Adopt(ctx, foreign)
}

func (r Request) takesOwnership() bool {
	if r.base == nil {
		return r.Options.TakeOwnershipOnInstall
	}
	return r.Options.TakeOwnershipOnUpgrade
}

// foreign returns, as they are live, the objects that exist without the release's marks.
func (s *session) foreign(ctx context.Context, objects []apply.Handle) (foreign []Object, _ error) {
	for _, handle := range objects {
		live, err := s.objects.Get(ctx, handle)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", handle.ID, err)
		}
		if live == nil {
			continue
		}
		marks := live.GetAnnotations()
		if (plan.ReleaseName{Namespace: marks[apply.ReleaseNamespaceAnnotation], Name: marks[apply.ReleaseNameAnnotation]}) != s.name {
			foreign = append(foreign, Object{handle, live})
		}
	}
	return foreign, nil
}

// test runs the test hooks of a revision that Capstan made, until they have passed.
func (s *session) test(revision *release.Release, options plan.ReleaseOptions) error {
	untested := slices.ContainsFunc(revision.Hooks, func(hook *release.Hook) bool {
		return slices.Contains(hook.Events, release.HookTest) && hook.LastRun.Phase != release.HookPhaseSucceeded
	})
	if !options.RunTests || !untested || !isOurs(revision) {
		return nil
	}
	testing := action.NewReleaseTesting(s.helm)
	testing.Namespace, testing.Timeout = s.name.Namespace, options.Timeout
	if _, err := testing.Run(s.name.Name); err != nil {
		return fmt.Errorf("revision %d is deployed, but its tests failed: %w", revision.Version, err)
	}
	return nil
}
