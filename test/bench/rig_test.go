package bench

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/test/repository"
	"capstan.dev/capstan/test/sandbox"
)

var phaseLimit = flag.Duration("phase-limit", 10*time.Minute, "How long one phase on real clusters may take.")

const (
	// startingAtOnce keeps each of many API servers from starting too slowly.
	startingAtOnce = 4
	// aftermath covers the writes that follow a phase's last summary. The idle phase fails if any come later.
	aftermath = 3 * time.Second

	hubProgram, agentPrograms = "hub", "agents"
	hubServer, spokeServers   = "hub API server", "spoke API servers"
	etcdProgram               = "etcd"
)

// rig is a hub and real spokes with default settings, and the means to measure them.
type rig struct {
	*WithT
	box    *sandbox.Sandbox
	hub    sandbox.Member
	spokes []sandbox.Member
	charts *repository.Helm
	meter  meter
}

// startRig gives the hub a controller manager. The spokes do without, since nothing in them needs collecting.
func startRig(b *testing.B, clusters int) *rig {
	b.Helper()
	r, ctx := &rig{WithT: NewWithT(b), spokes: make([]sandbox.Member, clusters), charts: repository.StartHelm(repository.Options{})}, b.Context()
	b.Cleanup(r.charts.Close)
	var err error
	r.box, err = sandbox.Start(ctx)
	r.Expect(err).NotTo(HaveOccurred())
	b.Cleanup(func() {
		if b.Failed() {
			r.box.Stop()
			b.Log("The logs are kept in", r.box.Dir)
			return
		}
		r.Expect(r.box.Close()).To(Succeed())
	})

	hubProfiler, hubFlags, err := newProfiler(ctx, "hub")
	r.Expect(err).NotTo(HaveOccurred())
	agentProfiler, agentFlags, err := newProfiler(ctx, "agent")
	r.Expect(err).NotTo(HaveOccurred())
	started, err := r.box.StartClusters(ctx, sandbox.ClusterOptions{NoAudit: true}, "hub")
	r.Expect(err).NotTo(HaveOccurred())
	r.hub, err = r.box.StartHub(ctx, started[0], hubFlags...)
	r.Expect(err).NotTo(HaveOccurred())
	serverProfiler, err := profilerOf(hubServer, started[0])
	r.Expect(err).NotTo(HaveOccurred())

	var joining errgroup.Group
	joining.SetLimit(startingAtOnce)
	for i := range r.spokes {
		flags := agentFlags
		agentFlags = nil // One agent's profile stands for all.
		joining.Go(func() (err error) {
			r.spokes[i], err = r.join(ctx, fmt.Sprintf("spoke-%02d", i), flags)
			return err
		})
	}
	r.Expect(joining.Wait()).To(Succeed())

	var agents, apiServers []*sandbox.Process
	var spokes []*sandbox.Cluster
	for _, spoke := range r.spokes {
		agents, apiServers, spokes = append(agents, spoke.Program), append(apiServers, spoke.Server), append(spokes, spoke.Cluster)
	}
	r.meter = meter{
		programs: []programs{
			{hubProgram, []*sandbox.Process{r.hub.Program}}, {agentPrograms, agents},
			{hubServer, []*sandbox.Process{r.hub.Server}}, {spokeServers, apiServers}, {etcdProgram, []*sandbox.Process{r.box.Etcd}},
		},
		servers:   []servers{{hubServer, []*sandbox.Cluster{r.hub.Cluster}}, {spokeServers, spokes}},
		profilers: []profiler{hubProfiler, agentProfiler, serverProfiler},
		aftermath: aftermath,
	}
	return r
}

func (r *rig) join(ctx context.Context, name string, flags []string) (sandbox.Member, error) {
	started, err := r.box.StartClusters(ctx, sandbox.ClusterOptions{Bare: true, NoAudit: true, OneCore: true}, name)
	if err != nil {
		return sandbox.Member{}, err
	}
	as := sandbox.Registration{Namespace: "fleet", Name: name, Labels: map[string]string{workloadLabel: "true"}}
	return r.box.Join(ctx, r.hub, started[0], as, flags...)
}

// measure runs a phase of Capstan's, and prints it.
func (r *rig) measure(ctx context.Context, name string, work func() error) phase {
	return r.measureWith(ctx, r.meter, name, work)
}

// measureFloor runs a phase in which Capstan has no part, and after which nothing follows.
func (r *rig) measureFloor(ctx context.Context, name string, work func() error) phase {
	return r.measureWith(ctx, meter{programs: r.meter.programs, servers: r.meter.servers}, "floor: "+name, work)
}

func (r *rig) measureWith(ctx context.Context, m meter, name string, work func() error) phase {
	measured, err := m.measure(ctx, name, work)
	r.Expect(err).NotTo(HaveOccurred())
	measured.print(os.Stdout)
	return measured
}

// expectDeployed requires that every spoke has exactly these ConfigMaps with these values, and that many deployed releases.
func (r *rig) expectDeployed(ctx context.Context, values map[string]string, releases int) {
	for _, spoke := range r.spokes {
		var configMaps corev1.ConfigMapList
		r.Expect(spoke.List(ctx, &configMaps, client.InNamespace(workloadNamespace))).To(Succeed())
		found := map[string]string{}
		for _, configMap := range configMaps.Items {
			found[configMap.Name] = configMap.Data["value"]
		}
		r.Expect(found).To(Equal(values), "the ConfigMaps of %s", spoke.Name)

		labels := client.MatchingLabels{"owner": "helm"}
		if releases > 0 {
			labels["status"] = "deployed"
		}
		records := &metav1.PartialObjectMetadataList{}
		records.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
		r.Expect(spoke.List(ctx, records, client.InNamespace(workloadNamespace), labels)).To(Succeed())
		r.Expect(records.Items).To(HaveLen(releases), "Helm's records in %s", spoke.Name)
	}
}

func (r *rig) expectNothingDeployed(ctx context.Context) {
	r.expectDeployed(ctx, map[string]string{}, 0)
}
