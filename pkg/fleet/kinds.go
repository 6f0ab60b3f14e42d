package fleet

import (
	"fmt"
	"net"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

const pausedBySpec = "its spec.paused is set"

func (c *Cluster) readSveltos(object *libv1.SveltosCluster, now time.Time) {
	spec := &object.Spec
	if !spec.PullMode {
		c.Mode = capstanv1.ModeAgentless
	}
	if spec.TemplateValues != nil {
		c.TemplateValues = spec.TemplateValues.Raw
	}
	if threshold := ptr.Deref(spec.ConsecutiveFailureThreshold, 0); threshold > 0 {
		c.MissedBeats = threshold
	}

	if spec.ActiveWindow != nil {
		var err error
		if c.Window, err = WindowAt(spec.ActiveWindow, now); err != nil {
			c.refuse(capstanv1.InvalidSpecReason, fmt.Sprintf("spec.activeWindow.%v", err))
		} else if !c.Window.IsOpen() {
			c.Paused = "its activeWindow is closed until " + c.Window.Opens.UTC().Format(time.RFC3339)
		}
	}
	if spec.Paused {
		c.Paused = pausedBySpec
	}

	c.Checks = plan.ClusterChecks{Readiness: spec.ReadinessChecks, Liveness: spec.LivenessChecks}
	if spec.WorkloadIdentity != nil {
		c.unsupported("spec.workloadIdentity")
	}
}

func (c *Cluster) readClusterAPI(object *clusterv1.Cluster) {
	spec := &object.Spec
	if ptr.Deref(spec.Paused, false) {
		c.Paused = pausedBySpec
	}
	// Not Available, nor ready nodes: those need the CNI that is to be delivered.
	c.Uninitialized = !meta.IsStatusConditionTrue(object.Status.Conditions, clusterv1.ClusterControlPlaneInitializedCondition)
	if endpoint := spec.ControlPlaneEndpoint; endpoint.IsValid() {
		c.Endpoint = net.JoinHostPort(endpoint.Host, strconv.Itoa(int(endpoint.Port)))
	}
	c.Infrastructure = Provider{GroupKind: spec.InfrastructureRef.GroupKind(), Name: spec.InfrastructureRef.Name}
	c.ControlPlane = Provider{GroupKind: spec.ControlPlaneRef.GroupKind(), Name: spec.ControlPlaneRef.Name}
}
