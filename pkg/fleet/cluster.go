// Package fleet is the hub's notion of clusters and profiles, whatever kinds they are of.
package fleet

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/version"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

// DefaultMissedBeats is how many heartbeats a cluster may miss before it is silent.
const DefaultMissedBeats = 3

// maxPauseReason keeps what a user wrote small, since every summary of the cluster repeats it.
const maxPauseReason = 200

// ClusterID says where a cluster is on the hub.
type ClusterID struct {
	Type      configv1.ClusterType
	Namespace string
	Name      string
}

func (id ClusterID) String() string { return id.Namespace + "/" + id.Name }

// Compare orders clusters by namespace and name.
func (id ClusterID) Compare(other ClusterID) int {
	switch {
	case id.Namespace != other.Namespace:
		return strings.Compare(id.Namespace, other.Namespace)
	case id.Name != other.Name:
		return strings.Compare(id.Name, other.Name)
	default:
		return cmp.Compare(id.Type, other.Type)
	}
}

// Reference returns the ID as an object reference.
func (id ClusterID) Reference() corev1.ObjectReference {
	reference := corev1.ObjectReference{APIVersion: libv1.GroupVersion.String(), Kind: libv1.SveltosClusterKind, Namespace: id.Namespace, Name: id.Name}
	if id.Type == configv1.ClusterTypeCapi {
		reference.APIVersion, reference.Kind = clusterv1.GroupVersion.String(), clusterv1.ClusterKind
	}
	return reference
}

// AgentKey returns where the cluster's ClusterAgent is.
func (id ClusterID) AgentKey() client.ObjectKey {
	name := strings.ToLower(string(id.Type)) + "--" + id.Name
	return client.ObjectKey{Namespace: id.Namespace, Name: Fit(name, validation.DNS1123SubdomainMaxLength)}
}

// TypeOfGroup returns the type of the clusters in an API group, or "" if it has none.
func TypeOfGroup(group string) configv1.ClusterType {
	switch group {
	case libv1.GroupVersion.Group:
		return configv1.ClusterTypeSveltos
	case clusterv1.GroupVersion.Group:
		return configv1.ClusterTypeCapi
	default:
		return ""
	}
}

// IDOfReference undoes Reference. The Type is empty if its API group has no clusters.
func IDOfReference(ref corev1.ObjectReference) ClusterID {
	return ClusterID{Type: TypeOfGroup(ref.GroupVersionKind().Group), Namespace: ref.Namespace, Name: ref.Name}
}

// IDOf returns the ID of a cluster's object.
func IDOf(cluster client.Object) ClusterID {
	id := ClusterID{Type: configv1.ClusterTypeSveltos, Namespace: cluster.GetNamespace(), Name: cluster.GetName()}
	if _, fromClusterAPI := cluster.(*clusterv1.Cluster); fromClusterAPI {
		id.Type = configv1.ClusterTypeCapi
	}
	return id
}

// Cluster is a managed cluster of either kind. It shares memory with the cache, and must not be changed.
type Cluster struct {
	ID     ClusterID
	Object client.Object
	Mode   capstanv1.Mode

	// Labels are those that selectors see.
	Labels map[string]string

	// Agent is nil until the hub has begun to serve the cluster.
	Agent *capstanv1.ClusterAgent

	// Ready is set while the agent is connected and the cluster's checks pass, and NotReady says why it is not.
	Ready    bool
	NotReady string

	// Problem is a Ready condition that says what is wrong with the cluster's own spec, if anything.
	Problem *metav1.Condition

	// Paused says why nothing may be deployed or removed, if that is so.
	Paused string
	Window Window

	MissedBeats int32

	// Checks are those of a SveltosCluster, which its engine runs.
	Checks plan.ClusterChecks

	// TemplateValues is the JSON of spec.templateValues.
	TemplateValues []byte

	// The rest is of Cluster API clusters.

	// Uninitialized is set until the control plane takes requests.
	Uninitialized bool

	// Endpoint is the host:port of the control plane, once it has one.
	Endpoint string

	Infrastructure, ControlPlane Provider
}

// Provider names an object of a Cluster API provider, in the cluster's namespace. It is zero if there is none.
type Provider struct {
	schema.GroupKind
	Name string
}

// NewCluster returns the Cluster that a SveltosCluster or a Cluster API Cluster stands for. The agent may be nil.
func NewCluster(object client.Object, agent *capstanv1.ClusterAgent, now time.Time) *Cluster {
	c := &Cluster{
		ID: IDOf(object), Object: object, Mode: capstanv1.ModePull, Labels: object.GetLabels(),
		NotReady: "its agent has not connected yet", MissedBeats: DefaultMissedBeats,
	}
	var kubernetesVersion string
	switch object := object.(type) {
	case *libv1.SveltosCluster:
		c.readSveltos(object, now)
		kubernetesVersion = object.Status.Version
	case *clusterv1.Cluster:
		c.readClusterAPI(object)
		kubernetesVersion = object.Spec.Topology.Version
	}
	if _, paused := object.GetAnnotations()[configv1.ClusterPausedAnnotation]; paused {
		c.Paused = cmp.Or(c.Paused, "it has the annotation "+configv1.ClusterPausedAnnotation)
	}
	if why, paused := object.GetAnnotations()[capstanv1.PausedAnnotation]; paused {
		c.Paused = cmp.Or(c.Paused, strings.TrimSuffix("it has the annotation "+capstanv1.PausedAnnotation+": "+plan.Clip(why, maxPauseReason), ": "))
	}
	if _, sharded := object.GetAnnotations()[configv1.ShardKeyAnnotation]; sharded {
		c.unsupported("annotation " + configv1.ShardKeyAnnotation)
	}

	if agent != nil && agent.Status.ClusterUID == object.GetUID() {
		c.Agent, kubernetesVersion = agent, cmp.Or(agent.Status.KubernetesVersion, kubernetesVersion)
		if ready := meta.FindStatusCondition(agent.Status.Conditions, capstanv1.ReadyCondition); ready != nil {
			c.Ready, c.NotReady = ready.Status == metav1.ConditionTrue, ready.Message
		}
	}
	// A tool that strips the label must not make the cluster stop matching until the hub puts it back.
	if c.Labels[capstanv1.KubernetesVersionLabel] != "" {
		return c
	}
	if label := VersionLabel(kubernetesVersion); label != "" {
		c.Labels = labels.Merge(c.Labels, labels.Set{capstanv1.KubernetesVersionLabel: label})
	}
	return c
}

// Deleting reports whether the cluster's object is on its way out.
func (c *Cluster) Deleting() bool { return c.Object.GetDeletionTimestamp() != nil }

// Frozen reports whether nothing may be deployed or removed.
func (c *Cluster) Frozen() bool { return c.Paused != "" || c.Problem != nil }

// ReadyReason returns the reason of the ClusterAgent's Ready condition, or "".
func (c *Cluster) ReadyReason() string {
	if c.Agent != nil {
		if ready := meta.FindStatusCondition(c.Agent.Status.Conditions, capstanv1.ReadyCondition); ready != nil {
			return ready.Reason
		}
	}
	return ""
}

// Connected reports whether the agent is following its Plan, whatever the cluster's own checks say.
func (c *Cluster) Connected() bool { return c.Ready || IsOfChecks(c.ReadyReason()) }

// IsOfChecks reports whether a reason of the Ready condition comes from the cluster's own checks.
func IsOfChecks(reason string) bool {
	return reason == libv1.ChecksPendingReason || reason == libv1.ReadinessCheckFailedReason || reason == libv1.LivenessCheckFailedReason
}

func (c *Cluster) unsupported(field string) {
	if c.Problem == nil {
		c.refuse(capstanv1.UnsupportedReason, "this release does not support "+field)
	}
}

func (c *Cluster) refuse(reason, message string) {
	c.Problem = &metav1.Condition{Status: metav1.ConditionFalse, Reason: reason, Message: message + "; nothing is deployed or removed"}
}

// VersionLabel returns a Kubernetes version as the label has it, or "" if it is
// no version. It is all of an agent's word that selectors ever see.
func VersionLabel(reported string) string {
	parsed, err := version.ParseSemantic(reported)
	if err != nil || parsed.Major() == 0 {
		return ""
	}
	return fmt.Sprintf("v%d.%d.%d", parsed.Major(), parsed.Minor(), parsed.Patch())
}
