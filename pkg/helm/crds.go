package helm

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/discovery"
	"capstan.dev/capstan/pkg/health"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/task"
)

const (
	crdTimeout = time.Minute

	// schemaDelay lets API servers take up a changed CRD. They do not say when they have, and drop its new fields until then.
	schemaDelay = time.Second
)

// crd is an object of a chart's crds/, and how the cluster's compares.
type crd struct {
	Object

	missing bool
	// lack says how the cluster's falls short of the chart's, if it does.
	lack string
	// theirs is set if another feature or release deploys it, which then decides what it says.
	theirs bool
}

type crds []crd

func (r Request) crdsOf(enabled *chart.Chart) (manifests []*unstructured.Unstructured, err error) {
	if r.Options.SkipCRDs {
		return nil, nil
	}
	seen := map[inventory.ID]bool{}
	for _, file := range enabled.CRDObjects() {
		decoded, err := decode(bytes.NewReader(file.File.Data))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Filename, err)
		}
		for _, manifest := range decoded {
			// Subcharts often bring the same CRD, of which Helm creates the first.
			if id := inventory.IDOf(manifest); !seen[id] {
				manifests, seen[id] = append(manifests, manifest), true
			}
		}
	}
	return manifests, nil
}

// inspectChart vets and loads a request's chart, and compares its crds/ with the cluster.
func (s *session) inspectChart(ctx context.Context, request Request) (*chart.Chart, crds, error) {
	if err := s.vet(request); err != nil {
		return nil, nil, err
	}
	enabled, _, err := request.loadEnabled()
	if err != nil {
		return nil, nil, err
	}
	found, err := s.inspectCRDs(ctx, request, enabled)
	return enabled, found, err
}

// inspectCRDs compares a chart's crds/ with the cluster.
func (s *session) inspectCRDs(ctx context.Context, request Request, enabled *chart.Chart) (crds, error) {
	manifests, err := request.crdsOf(enabled)
	if err != nil {
		return nil, err
	}
	found := make(crds, len(manifests))
	for i, manifest := range manifests {
		found[i].Manifest = manifest
		id := inventory.IDOf(manifest)
		if !id.IsCRD() {
			found[i].missing = true // Anything else there is only ever created, at an install.
			continue
		}
		handle, err := s.objects.Resolve(manifest, "")
		if err != nil {
			// An old apiVersion fails an install, as in Helm, and is nothing to an upgrade.
			found[i].missing = true
			continue
		}
		live, err := s.objects.Get(ctx, handle)
		switch {
		case apierrors.IsForbidden(err):
			found[i].missing = true
		case err != nil:
			return nil, fmt.Errorf("%s: %w", id, err)
		default:
			found[i].missing, found[i].lack = live == nil, lackOf(live, manifest)
		}
		found[i].Handle, found[i].theirs = handle, s.host != nil && s.host.HeldElsewhere(handle.ID)
	}
	return found, nil
}

// toWrite returns what the request's action writes. Helm itself only creates, and only at an install.
func (all crds) toWrite(request Request) crds {
	return slices.DeleteFunc(slices.Clone(all), func(c crd) bool {
		upgradable := request.Options.UpgradeCRDs && c.ID.IsCRD() && !c.theirs
		if request.base == nil {
			return !c.missing && (!upgradable || c.lack == "")
		}
		return !upgradable
	})
}

// outdated returns the CRDs that fall short of the chart's.
func (all crds) outdated() crds {
	return slices.DeleteFunc(slices.Clone(all), func(c crd) bool { return c.lack == "" })
}

// warning says which CRDs the request leaves out of date, and what to do.
func (all crds) warning(request Request) string {
	written := all.toWrite(request)
	left := slices.DeleteFunc(all.outdated(), func(c crd) bool {
		return slices.ContainsFunc(written, func(w crd) bool { return w.ID == c.ID })
	})
	if len(left) == 0 {
		return ""
	}
	first := left[0]
	text := fmt.Sprintf("CRD %s is out of date: %s", first.ID.Name, first.lack)
	if len(left) > 1 {
		text = fmt.Sprintf("CRD %s is out of date, with %d more: %s", first.ID.Name, len(left)-1, first.lack)
	}
	if first.theirs {
		return text + "; it is deployed apart from this chart, and must be updated there"
	}
	return text + "; set upgradeOptions.upgradeCRDs, or apply the chart's crds folder"
}

func manifestsOf(all crds) (manifests []*unstructured.Unstructured) {
	for _, c := range all {
		manifests = append(manifests, c.Manifest)
	}
	return manifests
}

// writeCRDs waits for their kinds without a work slot, so that the chart's capabilities see them.
func (s *session) writeCRDs(ctx context.Context, all crds, install bool) error {
	if len(all) == 0 {
		return nil
	}
	var kinds []schema.GroupKind
	var extended bool
	for _, c := range all {
		var err error
		if c.missing && install {
			err = s.objects.CreateIfAbsent(ctx, c.Manifest, s.name.Namespace)
		} else {
			apply.Normalize(c.Manifest)
			_, err = s.objects.Apply(ctx, c.Handle, c.Manifest, apply.Options{Lenient: true})
			extended = extended || !c.missing && c.lack != ""
		}
		if err != nil {
			return fmt.Errorf("crds: %s: %w", inventory.IDOf(c.Manifest), err)
		}
		if inventory.IDOf(c.Manifest).IsCRD() {
			kinds = append(kinds, discovery.DefinedKind(c.Manifest))
		}
	}
	return s.idle(func(func([]string)) error {
		ctx, cancel := withTimeout(ctx, crdTimeout)
		defer cancel()
		if extended && task.Pause(ctx, schemaDelay) {
			if _, err := s.view.Fresh(); err != nil {
				return err
			}
		}
		return s.view.AwaitKinds(ctx, kinds)
	})
}

// AwaitCRDs returns once no CRD of the release's chart is out of date. It holds a watch on each that is.
func (c *Client) AwaitCRDs(ctx context.Context, request Request) error {
	s := c.newSession(ctx, request.ReleaseName, nil)
	_, all, err := s.inspectChart(ctx, request)
	if err != nil {
		return err
	}
	for _, wanted := range all.outdated() {
		caughtUp := func(live *unstructured.Unstructured) (string, error) { return lackOf(live, wanted.Manifest), nil }
		if err := health.Await(ctx, c.objects, []apply.Handle{wanted.Handle}, caughtUp, func([]string) {}); err != nil {
			return err
		}
	}
	return nil
}

// definedAPIs lists what CRDs add to .Capabilities.APIVersions.
func definedAPIs(manifests []*unstructured.Unstructured) (names []string) {
	for _, manifest := range manifests {
		kind := discovery.DefinedKind(manifest)
		for version := range servedSchemas(manifest) {
			names = append(names, kind.Group+"/"+version, strings.Join([]string{kind.Group, version, kind.Kind}, "/"))
		}
	}
	return names
}
