package helm

import (
	"context"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/health"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
)

// Result describes a release that is deployed.
type Result struct {
	Revision int

	// Acted is false if the release was already as requested.
	Acted bool

	// Predates is set if someone else installed it.
	Predates bool

	// APIs lists the served APIs, if the chart asks about them.
	APIs []string

	// Skipped lists the API versions whose objects could not be written, because they are down.
	Skipped []string

	// OutdatedCRDs says which of the cluster's CRDs fall short of those in the chart's crds/, if any do.
	OutdatedCRDs string
}

// Find reports whether a release has any history, and whether someone else installed it.
func (c *Client) Find(ctx context.Context, name plan.ReleaseName) (found, predates bool, _ error) {
	revisions, err := c.newSession(ctx, name, nil).history()
	return len(revisions) > 0, revisions.predates(), err
}

// Deploy installs or upgrades a release, or does nothing if it is as requested.
// Ending ctx interrupts its waits, and never causes a rollback.
//
// There can be both a result and an error: the release is deployed, but some of
// its objects could not be written or pruned, or its tests have failed.
func (c *Client) Deploy(ctx context.Context, request Request, host Host) (*Result, error) {
	s := c.newSession(ctx, request.ReleaseName, host)
	if request.Absent {
		s.store.assumeEmpty()
	}
	result, err := s.deploy(ctx, request)
	return result, redact.Values(err, s.secretValues)
}

func (s *session) deploy(ctx context.Context, request Request) (*Result, error) {
	revisions, err := s.settle(ctx, request.Options.Timeout)
	if err != nil {
		return nil, err
	}
	if request.base = revisions.base(); request.reusesValues() {
		s.secretValues = append(s.secretValues, request.formerSecrets()...)
	}
	if err := s.vet(request); err != nil {
		return nil, err
	}
	if err := request.unpack(); err != nil {
		return nil, err
	}
	enabled, _, err := request.loadEnabled()
	if err != nil {
		return nil, err
	}
	followsAPIs := asksForAPIs(enabled, request.Values)
	chartCRDs, err := s.inspectCRDs(ctx, request, enabled)
	if err != nil {
		return nil, err
	}
	s.chartCRDs = chartCRDs
	current, err := s.isCurrent(request, revisions, chartCRDs)
	if err != nil {
		return nil, err
	}

	revision, result := revisions.last(), &Result{Acted: !current, Predates: s.records.adopted, OutdatedCRDs: chartCRDs.warning(request)}
	switch {
	case !current:
		revision, err = s.act(ctx, request, revisions, chartCRDs)
	case request.Unchecked && (request.Options.Wait || request.Options.Atomic):
		err = s.awaitReady(ctx, revision, request.Options)
	}
	if err != nil && result.OutdatedCRDs != "" {
		err = fmt.Errorf("%w; %s", err, result.OutdatedCRDs)
	}
	if err != nil {
		return nil, err
	}

	if result.Revision = revision.Version; followsAPIs {
		if current {
			err = s.useCurrentAPIs(request)
		}
		if err != nil {
			return nil, err
		}
		result.APIs = s.helm.Capabilities.APIVersions
	}
	if err := s.finish(ctx, revision, request, result); err != nil {
		return result, err
	}
	return result, s.test(revision, request.Options)
}

// act makes a new revision.
func (s *session) act(ctx context.Context, request Request, revisions history, chartCRDs crds) (*release.Release, error) {
	if err := revisions.requireFreeName(request.Options); err != nil {
		return nil, err
	}
	if err := s.requireRoom(request, revisions); err != nil {
		return nil, err
	}
	install := request.base == nil
	if err := s.writeCRDs(ctx, chartCRDs.toWrite(request), install); err != nil {
		return nil, err
	}
	if err := s.useCurrentAPIs(request); err != nil {
		return nil, err
	}
	if install {
		return s.install(ctx, request, revisions)
	}
	return s.upgrade(ctx, request, revisions)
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
		if revision == nil || revision.Info.Status == release.StatusUninstalled {
			continue
		}
		contents, err := s.contentsOf(ctx, revision)
		if err != nil {
			return nil, err
		}
		if err := s.host.Own(ctx, contents.handles()); err != nil {
			return nil, err
		}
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
	if err := s.host.Prune(ctx, s.wants(contents), true); err != nil {
		return err
	}
	return contents.Err()
}

// wants returns a test of what is not to be pruned. A CRD that has moved to crds/ is still the chart's, whatever its deletion policy.
func (s *session) wants(contents Contents) func(inventory.ID) bool {
	has := contents.has()
	return func(id inventory.ID) bool {
		return has(id) || slices.ContainsFunc(s.chartCRDs, func(c crd) bool { return c.ID == id })
	}
}
