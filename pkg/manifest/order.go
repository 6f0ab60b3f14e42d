package manifest

import "k8s.io/apimachinery/pkg/runtime/schema"

const (
	rankDefinitions = iota
	rankClasses
	rankIdentities
	rankBindings
	rankConfiguration
	rankServices
	rankWorkloads
	rankCustom
	// rankInterceptors is last because these can refuse every request until their server runs.
	rankInterceptors
)

// Rank gives the place of a kind in the order of applying: lower first. Removal goes the other way.
func Rank(gk schema.GroupKind) int {
	if IsCustom(gk) {
		return rankCustom
	}
	switch gk.Group {
	case "admissionregistration.k8s.io", "apiregistration.k8s.io":
		return rankInterceptors
	case "flowcontrol.apiserver.k8s.io":
		return rankClasses
	}
	switch gk.Kind {
	case "Namespace", "CustomResourceDefinition":
		return rankDefinitions
	case "PriorityClass", "StorageClass", "RuntimeClass", "IngressClass", "DeviceClass", "VolumeAttributesClass", "CSIDriver":
		return rankClasses
	case "ServiceAccount", "ClusterRole", "Role":
		return rankIdentities
	case "ClusterRoleBinding", "RoleBinding":
		return rankBindings
	case "ConfigMap", "Secret", "ResourceQuota", "LimitRange", "NetworkPolicy", "PodDisruptionBudget",
		"PersistentVolume", "PersistentVolumeClaim", "ResourceClaim", "ResourceClaimTemplate":
		return rankConfiguration
	case "Service", "Endpoints", "EndpointSlice":
		return rankServices
	default:
		return rankWorkloads
	}
}

// IsCustom reports whether a kind is outside the API groups built into Kubernetes.
// The suffix does not tell: gateway.networking.k8s.io, for one, is served from CRDs.
func IsCustom(gk schema.GroupKind) bool {
	switch gk.Group {
	case "", "apps", "autoscaling", "batch", "extensions", "policy",
		"admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io",
		"authentication.k8s.io", "authorization.k8s.io", "certificates.k8s.io", "coordination.k8s.io",
		"discovery.k8s.io", "events.k8s.io", "flowcontrol.apiserver.k8s.io", "internal.apiserver.k8s.io",
		"lifecycle.k8s.io", "networking.k8s.io", "node.k8s.io", "rbac.authorization.k8s.io", "resource.k8s.io",
		"scheduling.k8s.io", "storage.k8s.io", "storagemigration.k8s.io":
		return false
	}
	return true
}
