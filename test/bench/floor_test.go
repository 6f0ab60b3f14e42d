package bench

import (
	"bytes"
	"context"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/kube"
	"helm.sh/helm/v3/pkg/storage"
	"helm.sh/helm/v3/pkg/storage/driver"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"

	"capstan.dev/capstan/test/repository"
)

// floorWorkers is how many releases are worked on at once in each spoke, as by an agent.
const floorWorkers = 8

// floor makes releases with nothing but the Helm SDK, straight on the spokes and as their administrator. All that can
// be is done before the clock starts: loading the chart, connecting, discovery. It has no rate limit, validates
// nothing against OpenAPI, creates no namespace and trims no history.
type floor struct {
	spokes   []*floorSpoke
	chart    *chart.Chart
	releases int
}

// floorPhases are the floor's times, or Capstan's for the same work.
type floorPhases struct{ install, change, remove phase }

// newFloor returns the floor for a chart that takes the workload's values.
func (r *rig) newFloor(source repository.Chart, releases int) floor {
	loaded, err := loader.LoadArchive(bytes.NewReader(source.Archive()))
	r.Expect(err).NotTo(HaveOccurred())
	f := floor{chart: loaded, releases: releases}
	for _, spoke := range r.spokes {
		connected, err := connectFloor(spoke.Config)
		r.Expect(err).NotTo(HaveOccurred())
		f.spokes = append(f.spokes, connected)
	}
	return f
}

// runFloor installs, changes and removes, and checks each against the ConfigMaps that are due in a round.
func (r *rig) runFloor(ctx context.Context, f floor, due func(round int) map[string]string) (took floorPhases) {
	took.install = r.measureFloor(ctx, "install", f.install)
	r.expectDeployed(ctx, due(0), f.releases)
	took.change = r.measureFloor(ctx, "change all", f.change)
	r.expectDeployed(ctx, due(1), f.releases)
	took.remove = r.measureFloor(ctx, "remove all", f.remove)
	r.expectNothingDeployed(ctx)
	return took
}

func (f floor) install() error {
	return f.each(func(helm *action.Configuration, release int) error {
		install := action.NewInstall(helm)
		install.ReleaseName, install.Namespace, install.DisableOpenAPIValidation = appName(release), workloadNamespace, true
		_, err := install.Run(f.chart, map[string]any{"value": appValue(release, 0)})
		return err
	})
}

func (f floor) change() error {
	return f.each(func(helm *action.Configuration, release int) error {
		upgrade := action.NewUpgrade(helm)
		upgrade.Namespace, upgrade.DisableOpenAPIValidation = workloadNamespace, true
		_, err := upgrade.Run(appName(release), f.chart, map[string]any{"value": appValue(release, 1)})
		return err
	})
}

func (f floor) remove() error {
	return f.each(func(helm *action.Configuration, release int) error {
		_, err := action.NewUninstall(helm).Run(appName(release))
		return err
	})
}

func (f floor) each(act func(helm *action.Configuration, release int) error) error {
	var all errgroup.Group
	for _, spoke := range f.spokes {
		all.Go(func() error {
			var one errgroup.Group
			one.SetLimit(floorWorkers)
			for release := range f.releases {
				one.Go(func() error { return act(spoke.configuration(), release) })
			}
			return one.Wait()
		})
	}
	return all.Wait()
}

// floorSpoke is what all actions on one spoke share. It is Helm's RESTClientGetter.
type floorSpoke struct {
	config       *rest.Config
	discovery    discovery.CachedDiscoveryInterface
	mapper       meta.RESTMapper
	kube         *kube.Client
	records      driver.Driver
	capabilities *chartutil.Capabilities
}

func connectFloor(config *rest.Config) (*floorSpoke, error) {
	clients, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	s := &floorSpoke{
		config: config, discovery: memory.NewMemCacheClient(clients.Discovery()),
		records: driver.NewSecrets(clients.CoreV1().Secrets(workloadNamespace)), capabilities: chartutil.DefaultCapabilities.Copy(),
	}
	s.mapper = restmapper.NewDeferredDiscoveryRESTMapper(s.discovery)
	if s.capabilities.APIVersions, err = action.GetVersionSet(s.discovery); err != nil {
		return nil, err
	}
	s.kube = kube.New(s)
	s.kube.Namespace = workloadNamespace
	// This makes the client that Helm would otherwise make on first use.
	return s, s.kube.IsReachable()
}

// configuration is new for each action, since an upgrade writes to its storage's settings.
func (s *floorSpoke) configuration() *action.Configuration {
	return &action.Configuration{
		RESTClientGetter: s, KubeClient: s.kube, Releases: storage.Init(s.records), Capabilities: s.capabilities, Log: func(string, ...any) {},
	}
}

func (s *floorSpoke) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(s.config), nil }

func (s *floorSpoke) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return s.discovery, nil
}

func (s *floorSpoke) ToRESTMapper() (meta.RESTMapper, error) { return s.mapper, nil }

// ToRawKubeConfigLoader is asked only for a namespace, which the client has.
func (s *floorSpoke) ToRawKubeConfigLoader() clientcmd.ClientConfig { return nil }
