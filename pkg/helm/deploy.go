package helm

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/discovery"
	"capstan.dev/capstan/pkg/health"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
)

// Request is a release as it should be, with what is remembered of its last deployment.
type Request struct {
	plan.Release
	Archive []byte

	// ChartChanged says that the archive is not the one last deployed, whatever its version.
	ChartChanged bool

	// Unchecked says that the release, if it is there already, has not been seen to meet these options' wait.
	Unchecked bool

	// APIs and Skipped are those of the last Result.
	APIs    []string
	Skipped []string
}

// Result describes a release that is deployed.
type Result struct {
	Revision int

	// Acted is false if the release was already as requested.
	Acted bool

	// APIs lists the served APIs, if the chart asks about them.
	APIs []string

	// Skipped lists the API versions whose objects could not be written, because they are down.
	Skipped []string
}

// Predates reports whether someone else installed a release.
func (c *Client) Predates(ctx context.Context, name plan.ReleaseName) (bool, error) {
	revisions, err := c.newSession(ctx, name, nil).history()
	return revisions.predates(), err
}

// Deploy installs or upgrades a release, or does nothing if it is as requested.
// Ending ctx interrupts its waits, and never causes a rollback.
//
// There can be both a result and an error: the release is deployed, but some of
// its objects could not be written or pruned.
func (c *Client) Deploy(ctx context.Context, request Request, host Host) (*Result, error) {
	s := c.newSession(ctx, request.ReleaseName, host)
	result, err := s.deploy(ctx, request)
	return result, redact.Values(err, s.secretValues)
}

func (s *session) deploy(ctx context.Context, request Request) (*Result, error) {
	wanted, values, err := request.load()
	if err != nil {
		return nil, err
	}
	asksForAPIs := asksForAPIs(wanted, request.Values)

	revisions, err := s.settle(ctx, request.Options.Timeout)
	if err != nil {
		return nil, err
	}
	state, revision := revisions.state(time.Now()), revisions.last()
	current := state == deployed && !request.ChartChanged && madeFrom(revision, wanted, values) && isRecordedWith(revision, request.Options)
	if current && request.APIs != nil {
		if current, err = s.rendersAlike(request); err != nil {
			return nil, err
		}
	}
	switch {
	case current && request.Unchecked && (request.Options.Wait || request.Options.Atomic):
		err = s.awaitReady(ctx, revision, request.Options)
	case current:
	case state == absent:
		revision, err = s.install(ctx, request, wanted, values, len(revisions) > 0)
	default:
		revision, err = s.upgrade(ctx, request, wanted, values, revisions.running())
	}
	if err != nil {
		return nil, err
	}

	result := &Result{Revision: revision.Version, Acted: !current}
	if asksForAPIs {
		if s.helm.Capabilities == nil {
			err = s.useCurrentAPIs(request)
		}
		if err != nil {
			return nil, err
		}
		result.APIs = s.helm.Capabilities.APIVersions
	}
	return result, s.finish(ctx, revision, request, result)
}

// load returns a chart and values of their own for one action, since Helm edits both.
func (r Request) load() (*chart.Chart, map[string]any, error) {
	loaded, err := loader.LoadArchive(bytes.NewReader(r.Archive))
	if err != nil {
		return nil, nil, fmt.Errorf("loading the chart: %w", err)
	}
	if kind := loaded.Metadata.Type; kind != "" && kind != "application" {
		return nil, nil, fmt.Errorf("%s charts cannot be installed", kind)
	}
	if err := action.CheckDependencies(loaded, loaded.Metadata.Dependencies); err != nil {
		return nil, nil, fmt.Errorf("the chart's dependencies: %w", err)
	}
	// Numbers become float64 here, as they do for the helm command.
	values, err := chartutil.ReadValues(r.Values)
	return loaded, values, err
}

// settle returns the history once no action is pending in it, and has the host
// own the objects of the revisions that may have left some behind.
func (s *session) settle(ctx context.Context, timeout time.Duration) (history, error) {
	revisions, err := s.history()
	if err != nil {
		return nil, err
	}
	last := revisions.last()
	s.records.adopted = revisions.predates()
	switch revisions.state(time.Now().Add(-timeout)) {
	case busy:
		return nil, fmt.Errorf("revision %d is %s by someone else; it is taken over if that lasts %s", last.Version, last.Info.Status, timeout)
	case interrupted:
		if err := s.close(last); err != nil {
			return nil, err
		}
	}
	for _, revision := range slices.Compact([]*release.Release{revisions.running(), last}) {
		if revision == nil {
			continue
		}
		contents, err := s.contentsOf(ctx, revision)
		if err != nil {
			return nil, err
		}
		s.host.Own(contents.handles())
		if revision.Info.Status == release.StatusFailed {
			s.attempted = map[inventory.ID]*unstructured.Unstructured{}
			for _, object := range contents.Objects {
				apply.DropPlaceholders(object.Manifest)
				s.attempted[object.ID] = object.Manifest
			}
		}
	}
	return revisions, nil
}

func (s *session) useCurrentAPIs(request Request) error {
	apis, err := s.view.Current()
	if err == nil {
		s.useAPIs(apis, apis.Names(request.APIs))
	}
	return err
}

// admit lets a new manifest through if the cluster serves its kinds, and nobody else wants its objects.
func (s *session) admit(ctx context.Context) inspector {
	return func(rendered []*unstructured.Unstructured) error {
		if err := s.requireServed(rendered, false); err != nil {
			return err
		}
		contents, err := s.locate(ctx, rendered)
		if err == nil {
			s.inUse, err = s.host.Claim(ctx, contents.handles())
		}
		return err
	}
}

func (s *session) awaitReady(ctx context.Context, revision *release.Release, options plan.ReleaseOptions) error {
	contents, err := s.contentsOf(ctx, revision)
	if err != nil {
		return err
	}
	awaited := slices.DeleteFunc(contents.handles(), func(h apply.Handle) bool {
		// A Job that ran long ago may be gone.
		return !health.IsAwaited(h.ID.GroupKind(), false)
	})
	return s.kube.await(awaited, health.Ready, options.Timeout)
}

func (s *session) install(ctx context.Context, request Request, wanted *chart.Chart, values map[string]any, hasHistory bool) (*release.Release, error) {
	options := request.Options
	if !options.SkipCRDs && len(wanted.CRDObjects()) > 0 {
		if err := s.createCRDs(ctx, request); err != nil {
			return nil, err
		}
	}
	if options.CreateNamespace {
		if err := s.objects.EnsureNamespace(ctx, s.name.Namespace, map[string]string{"name": s.name.Namespace}); err != nil {
			return nil, err
		}
	}
	if err := s.useCurrentAPIs(request); err != nil {
		return nil, err
	}

	s.helm.Releases.MaxHistory = options.MaxHistory
	install := action.NewInstall(s.helm)
	install.ReleaseName, install.Namespace = s.name.Name, s.name.Namespace
	install.Replace, install.SkipCRDs, install.PostRenderer = hasHistory, true, s.admit(ctx)
	install.Wait, install.WaitForJobs, install.Timeout = options.Wait || options.Atomic, options.WaitForJobs, options.Timeout
	install.DisableHooks, install.Labels, install.Description = options.NoInstallHooks, options.Labels, options.Description

	// Run takes no context on purpose: a cancelled RunWithContext returns while it goes on applying.
	revision, err := install.Run(wanted, values)
	if err == nil {
		return revision, s.records.updateErr
	}
	// What was running before this release is never uninstalled to undo it.
	if s.mustUndo(ctx, options) && !s.inUse && !s.records.adopted {
		return nil, undone(err, "uninstalled", s.uninstall(options.Timeout, options.NoUninstallHooks))
	}
	return nil, err
}

func (s *session) upgrade(ctx context.Context, request Request, wanted *chart.Chart, values map[string]any, running *release.Release) (*release.Release, error) {
	if err := s.useCurrentAPIs(request); err != nil {
		return nil, err
	}
	options := request.Options
	upgrade := action.NewUpgrade(s.helm)
	upgrade.Namespace, upgrade.MaxHistory = s.name.Namespace, options.MaxHistory
	upgrade.ResetValues, upgrade.PostRenderer = true, s.admit(ctx)
	upgrade.Wait, upgrade.WaitForJobs, upgrade.Timeout = options.Wait || options.Atomic, options.WaitForJobs, options.Timeout
	upgrade.DisableHooks, upgrade.Labels, upgrade.Description = options.NoUpgradeHooks, options.Labels, options.Description

	revision, err := upgrade.Run(s.name.Name, wanted, values)
	if err != nil && running != nil && s.mustUndo(ctx, options) {
		rollback := action.NewRollback(s.helm)
		rollback.Version, rollback.MaxHistory, rollback.DisableHooks = running.Version, options.MaxHistory, options.NoUpgradeHooks
		rollback.Wait, rollback.WaitForJobs, rollback.Timeout = true, options.WaitForJobs, options.Timeout
		return nil, undone(err, "rolled back", rollback.Run(s.name.Name))
	}
	return revision, err
}

// mustUndo is the atomic option. Helm's own would also undo an action that was merely superseded.
func (s *session) mustUndo(ctx context.Context, options plan.ReleaseOptions) bool {
	return options.Atomic && s.records.created && ctx.Err() == nil
}

func undone(cause error, how string, undoErr error) error {
	if undoErr != nil {
		return fmt.Errorf("%w; and the release could not be %s: %w", cause, how, undoErr)
	}
	return fmt.Errorf("%w; the release was %s", cause, how)
}

// finish writes what an earlier action had to skip, and prunes.
func (s *session) finish(ctx context.Context, revision *release.Release, request Request, result *Result) error {
	if !result.Acted {
		result.Skipped = request.Skipped
	}
	contents, err := s.contentsOf(ctx, revision)
	if err != nil {
		return err
	}
	for _, object := range contents.Objects {
		if !slices.Contains(result.Skipped, object.Manifest.GetAPIVersion()) {
			continue
		}
		apply.Normalize(object.Manifest)
		live, err := s.objects.Apply(ctx, object.Handle, object.Manifest, apply.Options{Lenient: true, Excluded: s.host.Excluded(object.Manifest)})
		if err != nil {
			return fmt.Errorf("%s: %w", object.ID, err)
		}
		s.host.Written(object.Manifest, live)
	}

	// What the action left out counts even if its group has come back since.
	contents.Unreachable = append(contents.Unreachable, s.kube.unreachable...)
	result.Skipped = nil
	for _, manifest := range contents.Unreachable {
		if !slices.Contains(result.Skipped, manifest.GetAPIVersion()) {
			result.Skipped = append(result.Skipped, manifest.GetAPIVersion())
		}
	}
	if err := s.host.Prune(ctx, contents.has(), true); err != nil {
		return err
	}
	return contents.Err()
}

// createCRDs creates what is missing of crds/, as Helm does, but waits without a
// work slot and lets the chart's capabilities see the result.
func (s *session) createCRDs(ctx context.Context, request Request) error {
	enabled, values, err := request.load()
	if err == nil {
		err = chartutil.ProcessDependenciesWithMerge(enabled, values)
	}
	if err != nil {
		return err
	}
	var kinds []schema.GroupKind
	for _, file := range enabled.CRDObjects() {
		manifests, err := decode(bytes.NewReader(file.File.Data))
		if err != nil {
			return fmt.Errorf("%s: %w", file.Filename, err)
		}
		for _, manifest := range manifests {
			if err := s.objects.CreateIfAbsent(ctx, manifest, s.name.Namespace); err != nil {
				return fmt.Errorf("%s: %s: %w", file.Filename, inventory.IDOf(manifest), err)
			}
			if inventory.IDOf(manifest).IsCRD() {
				kinds = append(kinds, discovery.DefinedKind(manifest))
			}
		}
	}
	return s.host.Idle(func(func([]string)) error {
		ctx, cancel := withTimeout(ctx, time.Minute)
		defer cancel()
		return s.view.AwaitKinds(ctx, kinds)
	})
}
