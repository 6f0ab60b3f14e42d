// Package fleet is the hub's notion of clusters and profiles, whatever kinds they are of.
package fleet

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
)

// ClusterID says where a cluster is on the hub.
type ClusterID struct {
	Type      configv1.ClusterType
	Namespace string
	Name      string
}

func (id ClusterID) String() string { return id.Namespace + "/" + id.Name }

// Reference returns the ID as an object reference.
func (id ClusterID) Reference() corev1.ObjectReference {
	return corev1.ObjectReference{APIVersion: libv1.GroupVersion.String(), Kind: libv1.SveltosClusterKind, Namespace: id.Namespace, Name: id.Name}
}

// AgentKey returns where the cluster's ClusterAgent is.
func (id ClusterID) AgentKey() client.ObjectKey {
	name := strings.ToLower(string(id.Type)) + "--" + id.Name
	return client.ObjectKey{Namespace: id.Namespace, Name: Fit(name, validation.DNS1123SubdomainMaxLength)}
}

// IDOf returns the ID of a cluster's object.
func IDOf(cluster client.Object) ClusterID {
	return ClusterID{Type: configv1.ClusterTypeSveltos, Namespace: cluster.GetNamespace(), Name: cluster.GetName()}
}

// Cluster is a managed cluster. It shares memory with the cache, and must not be changed.
type Cluster struct {
	ID     ClusterID
	Object client.Object
	Labels map[string]string

	// Ready is set while the agent is connected, and NotReady says why it is not.
	Ready    bool
	NotReady string

	// Frozen is set while nothing may be deployed or removed.
	Frozen bool

	// Endpoint is the host:port of a Cluster API cluster's control plane, once it has one.
	Endpoint string

	// TemplateValues is the JSON of spec.templateValues.
	TemplateValues []byte
}

// Deleting reports whether the cluster's object is on its way out.
func (c *Cluster) Deleting() bool { return c.Object.GetDeletionTimestamp() != nil }

// FromSveltos returns the Cluster that a SveltosCluster stands for.
func FromSveltos(object *libv1.SveltosCluster) *Cluster {
	cluster := &Cluster{
		ID: IDOf(object), Object: object, Labels: object.Labels, Frozen: len(UnsupportedFields(object)) > 0,
		Ready: object.Status.Ready, NotReady: "its agent has not connected yet",
	}
	if ready := meta.FindStatusCondition(object.Status.Conditions, libv1.ReadyCondition); ready != nil {
		cluster.NotReady = ready.Message
	}
	if object.Spec.TemplateValues != nil {
		cluster.TemplateValues = object.Spec.TemplateValues.Raw
	}
	return cluster
}

// UnsupportedFields lists what a cluster asks for that this release cannot do.
func UnsupportedFields(cluster *libv1.SveltosCluster) []string {
	var fields []string
	note := func(set bool, field string) {
		if set {
			fields = append(fields, field)
		}
	}
	spec := &cluster.Spec
	_, sharded := cluster.Annotations[configv1.ShardKeyAnnotation]
	note(!spec.PullMode, "a cluster without spec.pullMode")
	note(spec.Paused, "spec.paused")
	note(spec.ActiveWindow != nil, "spec.activeWindow")
	note(spec.ConsecutiveFailureThreshold != nil && *spec.ConsecutiveFailureThreshold != 3, "spec.consecutiveFailureThreshold")
	note(len(spec.ReadinessChecks) > 0, "spec.readinessChecks")
	note(len(spec.LivenessChecks) > 0, "spec.livenessChecks")
	note(spec.TokenRequestRenewalOption != nil, "spec.tokenRequestRenewalOption")
	note(spec.WorkloadIdentity != nil, "spec.workloadIdentity")
	note(sharded, "annotation "+configv1.ShardKeyAnnotation)
	return fields
}

// GetCluster returns a cluster, or nil if there is none.
func GetCluster(ctx context.Context, reader client.Reader, id ClusterID) (*Cluster, error) {
	if id.Type != configv1.ClusterTypeSveltos {
		return nil, nil
	}
	object := &libv1.SveltosCluster{}
	if err := reader.Get(ctx, client.ObjectKey{Namespace: id.Namespace, Name: id.Name}, object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return FromSveltos(object), nil
}

// ListClusters returns the clusters that the options select.
func ListClusters(ctx context.Context, reader client.Reader, options ...client.ListOption) ([]*Cluster, error) {
	var list libv1.SveltosClusterList
	if err := reader.List(ctx, &list, append(options, client.UnsafeDisableDeepCopy)...); err != nil {
		return nil, err
	}
	clusters := make([]*Cluster, len(list.Items))
	for i := range list.Items {
		clusters[i] = FromSveltos(&list.Items[i])
	}
	return clusters, nil
}
