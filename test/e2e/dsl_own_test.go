package e2e

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

// sharingClusters decorates a container that calls withOwnClusters. It starts early, since it runs long.
var sharingClusters = []any{Ordered, ContinueOnFailure, SpecPriority(1)}

// ownClusters says which clusters a container needs.
type ownClusters struct {
	// spokes is 1 for alpha, or 2 for alpha and beta.
	spokes int
	// withControllerManager has the hub aggregate roles and finish deleting namespaces.
	withControllerManager bool
	// withSecondHub sets secondHub.
	withSecondHub bool
}

// secondHub is a hub that knows no cluster.
var secondHub *cluster

// withOwnClusters gives the specs of a container a sandbox beside the shared
// fleet, so that they can stop and reconfigure anything without being Serial.
// In them, box, hub, alpha and beta are the container's. Each spec starts with
// spokes that have never joined, and registers them in its own namespace.
func withOwnClusters(needs ownClusters) {
	var own *sandbox.Sandbox
	var hubs []*cluster
	var servers []*sandbox.Cluster

	BeforeAll(func() {
		own = startSandbox(ctx)
		names := []string{"hub"}
		if needs.withSecondHub {
			names = append(names, "second-hub")
		}
		for _, server := range succeeding(own.StartClusters(ctx, sandbox.ClusterOptions{Bare: !needs.withControllerManager}, names...)) {
			started := succeeding(own.StartHub(ctx, server, ownHubFlags()...))
			hubs = append(hubs, &cluster{Cluster: server, program: started.Program})
		}
		servers = succeeding(own.StartClusters(ctx, sandbox.ClusterOptions{Bare: true}, []string{"alpha", "beta"}[:needs.spokes]...))
		for _, server := range servers {
			Expect(own.StartStatusWriter(server)).To(Succeed())
		}
	})

	BeforeEach(func() {
		sharedBox, sharedHub, shared, sharedSpokes := box, hub, []*cluster{alpha, beta, gamma}, spokes
		DeferCleanup(func() {
			box, hub, secondHub, spokes, profiles = sharedBox, sharedHub, nil, sharedSpokes, nil
			alpha, beta, gamma = shared[0], shared[1], shared[2]
		})

		spokes = nil
		for _, server := range servers {
			spokes = append(spokes, &cluster{Cluster: server, registeredIn: id})
		}
		box, hub, secondHub = own, hubs[0], nth(hubs, 1)
		alpha, beta, gamma = spokes[0], nth(spokes, 1), nil
		for _, member := range slices.Concat(hubs, spokes) {
			Expect(member.EnsureNamespace(ctx, id)).To(Succeed())
		}
		DeferCleanup(func() {
			for _, hub = range hubs {
				Expect(hub.program.Check()).To(Succeed())
			}
		})
		DeferCleanup(func() {
			for _, hub = range hubs {
				forgetClusters()
			}
			for _, spoke := range spokes {
				spoke.makeNew()
			}
		})
	})
}

func ownHubFlags() []string {
	return []string{"--leader-elect=false", "--silence-timeout=6s"}
}

func nth(clusters []*cluster, n int) *cluster {
	if n < len(clusters) {
		return clusters[n]
	}
	return nil
}

// forgetClusters takes from the hub all that the spec gave it, without a word to the spokes.
func forgetClusters() {
	GinkgoHelper()
	if CurrentSpecReport().Failed() {
		hub.start()
	}
	Expect(hub.DeleteAllOf(ctx, &libv1.SveltosCluster{}, client.InNamespace(id))).To(Succeed())
	if err := hub.DeleteAllOf(ctx, hub.object(sandbox.ClusterAPIVersion, "Cluster", "", "").reference(), client.InNamespace(id)); !meta.IsNoMatchError(err) {
		Expect(client.IgnoreNotFound(err)).To(Succeed())
	}
	Eventually(hub.names).WithArguments(capstanv1.GroupVersion.String(), "ClusterAgent").Should(BeEmpty())
	fleetAgentConfig().delete()
	for _, p := range profiles {
		p.startDeleting()
	}
	for _, p := range profiles {
		p.awaitGone()
	}
}

// makeNew takes from a spoke all that Capstan keeps there. Its add-ons stay, with no owner.
func (c *cluster) makeNew() {
	GinkgoHelper()
	for _, kind := range []client.Object{
		&appsv1.Deployment{}, &corev1.Secret{}, &corev1.ConfigMap{}, &corev1.ServiceAccount{}, &coordinationv1.Lease{},
	} {
		Expect(c.DeleteAllOf(ctx, kind, client.InNamespace(systemNamespace))).To(Succeed())
	}
	c.object(rbacv1.SchemeGroupVersion.String(), "ClusterRoleBinding", "", sandbox.AgentProgram).delete()
}

// restart crashes the hub or agent and starts it again.
func (c *cluster) restart() {
	GinkgoHelper()
	c.kill()
	c.start()
}
