package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/test/sandbox"
)

// cluster is the hub or a spoke.
type cluster struct {
	*sandbox.Cluster
	// registeredIn is the hub namespace of a spoke's SveltosCluster or Cluster.
	registeredIn string
	// byClusterAPI is set for a spoke that has a Cluster, and agentless for one that the hub serves.
	byClusterAPI, agentless bool
	// program is the hub or the agent. Of the shared fleet, only Serial specs have it.
	program *sandbox.Process
}

// everyCluster is the hub, then the spokes.
func everyCluster() []*cluster {
	return append([]*cluster{hub}, spokes...)
}

// choose gives clusters the label that the spec's profiles select by default.
func choose(clusters ...*cluster) {
	GinkgoHelper()
	for _, spoke := range clusters {
		spoke.label("chosen")
	}
}

// label sets the value of the spec's own label on a spoke.
func (c *cluster) label(value string) {
	GinkgoHelper()
	c.registration().patch(`metadata: {labels: {$ID: ` + value + `}}`)
}

func (c *cluster) unlabel() {
	GinkgoHelper()
	c.registration().patch(`metadata: {labels: {$ID: null}}`)
}

func (c *cluster) registration() object {
	if c.byClusterAPI {
		return hub.object(sandbox.ClusterAPIVersion, "Cluster", c.registeredIn, c.Name)
	}
	return hub.object(libv1.GroupVersion.String(), "SveltosCluster", c.registeredIn, c.Name)
}

func (c *cluster) status() libv1.SveltosClusterStatus {
	GinkgoHelper()
	var registered libv1.SveltosCluster
	Expect(hub.Get(ctx, client.ObjectKey{Namespace: c.registeredIn, Name: c.Name}, &registered)).To(Succeed())
	return registered.Status
}

func (c *cluster) isConnected() bool {
	return c.status().Ready
}

// kill crashes the hub or agent. It is started again after the spec at the latest.
func (c *cluster) kill() {
	c.program.Kill()
}

func (c *cluster) start() {
	GinkgoHelper()
	if !c.agentless {
		Expect(c.program.Start()).To(Succeed())
	}
}

// hold keeps the workloads in the spec's namespace from becoming ready.
func (c *cluster) hold() {
	GinkgoHelper()
	c.setOutcome(sandbox.Hold)
	DeferCleanup(c.setOutcome, sandbox.Succeed)
}

func (c *cluster) setOutcome(outcome sandbox.Outcome) {
	GinkgoHelper()
	Expect(c.SetOutcome(ctx, id, outcome)).To(Succeed())
}

// apply applies manifests server-side, as the cluster's administrator.
func (c *cluster) apply(manifests ...string) {
	GinkgoHelper()
	for _, manifest := range manifests {
		Expect(c.tryApply(merged(manifest))).To(Succeed())
	}
}

func (c *cluster) tryApply(content map[string]any) error {
	applied := client.ApplyConfigurationFromUnstructured(&unstructured.Unstructured{Object: content})
	return c.Apply(ctx, applied, client.FieldOwner("administrator"), client.ForceOwnership)
}

func (c *cluster) kubectl(arguments string) string {
	GinkgoHelper()
	return succeeding(c.Kubectl(ctx, strings.Fields(text(arguments))...))
}

func (c *cluster) helm(arguments string) string {
	GinkgoHelper()
	return succeeding(c.Helm(ctx, strings.Fields(text(arguments))...))
}

func (c *cluster) capstanctl(arguments string) string {
	GinkgoHelper()
	return succeeding(c.Capstanctl(ctx, strings.Fields(text(arguments))...))
}

func succeeding[T any](result T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return result
}

// names lists the objects of a kind in the spec's namespace.
func (c *cluster) names(apiVersion, kind string) []string {
	GinkgoHelper()
	list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: kind + "List"}}
	Expect(c.List(ctx, list, client.InNamespace(id))).To(Succeed())
	var names []string
	for _, item := range list.Items {
		// The controller manager puts this ConfigMap in every namespace.
		if item.Name != "kube-root-ca.crt" {
			names = append(names, item.Name)
		}
	}
	return names
}

func (c *cluster) configMaps() []string  { return c.names("v1", "ConfigMap") }
func (c *cluster) deployments() []string { return c.names("apps/v1", "Deployment") }
func (c *cluster) jobs() []string        { return c.names("batch/v1", "Job") }

// revisions lists the Helm records in the spec's namespace, each as "web.v2 deployed".
func (c *cluster) revisions() []string {
	GinkgoHelper()
	records := &metav1.PartialObjectMetadataList{}
	records.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	Expect(c.List(ctx, records, client.InNamespace(id), client.MatchingLabels{"owner": "helm"})).To(Succeed())
	var revisions []string
	for _, record := range records.Items {
		revisions = append(revisions, fmt.Sprintf("%s.v%s %s", record.Labels["name"], record.Labels["version"], record.Labels["status"]))
	}
	return revisions
}

func (c *cluster) secretsIn(namespace string) corev1client.SecretInterface {
	GinkgoHelper()
	return succeeding(corev1client.NewForConfig(c.Config)).Secrets(namespace)
}

// storedInventory is where the agent keeps what it owns.
func (c *cluster) storedInventory() *content.Document[json.RawMessage] {
	return content.NewDocument[json.RawMessage](c.secretsIn(systemNamespace), "capstan-inventory", inventory.Format)
}

func (c *cluster) inventory() *inventory.Inventory {
	GinkgoHelper()
	return succeeding(inventory.Decode(*succeeding(c.storedInventory().Load(ctx))))
}

// helmRow is a row of "helm list" or "helm history".
type helmRow struct {
	Name, Chart, Status, Description string
}

func (c *cluster) helmTable(arguments string) []helmRow {
	GinkgoHelper()
	var rows []helmRow
	Expect(json.Unmarshal([]byte(c.helm(arguments+" --namespace $ID --output json")), &rows)).To(Succeed())
	return rows
}

// log is the output of the hub, or of whatever serves the spoke.
func (c *cluster) log() sandbox.Log {
	if c.agentless {
		return hub.log()
	}
	if c.registeredIn == "" {
		return c.Log(sandbox.HubProgram)
	}
	return c.Log(sandbox.AgentProgram)
}

// logged returns the cluster's log entries that have this message and name the profile.
func (c *cluster) logged(message string, p profile) []map[string]any {
	GinkgoHelper()
	var entries []map[string]any
	for _, line := range succeeding(c.log().Lines()) {
		var entry map[string]any
		if strings.Contains(line, p.name) && json.Unmarshal([]byte(line), &entry) == nil && entry["msg"] == message {
			entries = append(entries, entry)
		}
	}
	return entries
}

// writesFromNow returns a function that lists what the hub and the agents have
// since written to this cluster, less what they may write at rest.
func (c *cluster) writesFromNow() func() sandbox.Requests {
	audit := c.Audit().FromNow()
	return func() sandbox.Requests {
		GinkgoHelper()
		return succeeding(audit.Requests()).Where(func(request sandbox.Request) bool {
			upkeep := slices.Contains([]string{"leases", "serviceaccounts/token"}, request.Resource)
			// The hub collects, some time later, the content that earlier specs left.
			collection := c == hub && request.Verb == "delete" && request.Resource == "secrets"
			return request.IsWrite() && !upkeep && !collection
		})
	}
}

// inOwnNamespace tells the spec's requests from those of the specs beside it.
func inOwnNamespace(request sandbox.Request) bool {
	return request.Namespace == id
}
