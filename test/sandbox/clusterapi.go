package sandbox

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

const (
	// ClusterAPIVersion is the apiVersion of a Cluster.
	ClusterAPIVersion = "cluster.x-k8s.io/v1beta2"
	// ProviderVersion is the version of a provider's kind that keeps Cluster API's contract.
	ProviderVersion = "v1alpha2"

	clusterAPIOwner = client.FieldOwner("cluster-api")
)

// providerCRD prefers a version that the contract's label does not name.
const providerCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %[3]s.%[1]s
  labels: {cluster.x-k8s.io/v1beta2: v1alpha1_` + ProviderVersion + `}
spec:
  group: %[1]s
  names: {kind: %[2]s, plural: %[3]s}
  scope: Namespaced
  versions:
  - {name: v1alpha1, served: true, storage: false, schema: &any {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
  - {name: ` + ProviderVersion + `, served: true, storage: true, schema: *any}
  - {name: v1, served: true, storage: false, schema: *any}
`

// InstallClusterAPI installs, or upgrades to, Cluster API's real Cluster CRD.
// None of its controllers runs: CreateCluster, PutKubeconfig and InitializeCluster do their part.
func (c *Cluster) InstallClusterAPI(ctx context.Context) error {
	crd, err := readClusterCRD()
	if err != nil {
		return err
	}
	return c.installCRD(ctx, crd)
}

// InstallOlderClusterAPI installs the Cluster CRD with v1beta1 alone, as Cluster API had it before v1.11.
func (c *Cluster) InstallOlderClusterAPI(ctx context.Context) error {
	crd, err := readClusterCRD()
	if err != nil {
		return err
	}
	crd.Spec.Versions = slices.DeleteFunc(crd.Spec.Versions, func(version apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return version.Name != "v1beta1"
	})
	crd.Spec.Versions[0].Storage = true
	return c.installCRD(ctx, crd)
}

// InstallProvider installs a kind that a Cluster can name as its infrastructure or control plane. It takes any fields.
func (c *Cluster) InstallProvider(ctx context.Context, kind schema.GroupKind) error {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := yaml.Unmarshal(fmt.Appendf(nil, providerCRD, kind.Group, kind.Kind, strings.ToLower(kind.Kind)+"s"), crd); err != nil {
		return err
	}
	return c.installCRD(ctx, crd)
}

func readClusterCRD() (*apiextensionsv1.CustomResourceDefinition, error) {
	path, err := programPath("cluster-crd.yaml")
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := yaml.Unmarshal(data, crd); err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	// There is no conversion webhook here, so a Cluster is right only in the version in which it was written.
	crd.Spec.Conversion = nil
	return crd, nil
}

func (c *Cluster) installCRD(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(crd)
	if err != nil {
		return err
	}
	delete(content, "status")
	applied := client.ApplyConfigurationFromUnstructured(&unstructured.Unstructured{Object: content})
	if err := c.Apply(ctx, applied, clusterAPIOwner, client.ForceOwnership); err != nil {
		return fmt.Errorf("installing %s on %s: %w", crd.Name, c.Name, err)
	}
	return await(ctx, crd.Name+" to be served", func(ctx context.Context) error {
		list := &metav1.PartialObjectMetadataList{}
		for _, version := range crd.Spec.Versions {
			list.SetGroupVersionKind(schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind + "List"})
			if err := c.List(ctx, list); err != nil {
				return err
			}
		}
		return nil
	})
}

// CreateCluster gives this hub a Cluster for the spoke, whose control plane is not initialised yet.
func (c *Cluster) CreateCluster(ctx context.Context, spoke *Cluster, as Registration) error {
	address, err := url.Parse(spoke.Config.Host)
	if err != nil {
		return err
	}
	port, err := strconv.ParseInt(address.Port(), 10, 32)
	if err != nil {
		return err
	}
	if err := c.EnsureNamespace(ctx, as.Namespace); err != nil {
		return err
	}
	cluster := as.cluster()
	cluster.SetLabels(as.Labels)
	cluster.Object["spec"] = map[string]any{"controlPlaneEndpoint": map[string]any{"host": address.Hostname(), "port": port}}
	return c.Create(ctx, cluster, clusterAPIOwner)
}

// PutKubeconfig writes a Cluster's kubeconfig Secret, with a token for the spoke, as a control plane provider does.
func (c *Cluster) PutKubeconfig(ctx context.Context, spoke *Cluster, as Registration, token string) error {
	kubeconfig, err := spoke.KubeconfigFor(token)
	if err != nil {
		return err
	}
	return c.Apply(ctx, corev1apply.Secret(as.Name+"-kubeconfig", as.Namespace).
		WithType("cluster.x-k8s.io/secret").
		WithLabels(map[string]string{"cluster.x-k8s.io/cluster-name": as.Name}).
		WithData(map[string][]byte{"value": kubeconfig}), clusterAPIOwner, client.ForceOwnership)
}

// InitializeCluster says that a Cluster's API server answers. It stays unavailable, as one with no CNI does.
func (c *Cluster) InitializeCluster(ctx context.Context, as Registration) error {
	patch := fmt.Appendf(nil, `{"status": {"phase": "Provisioned", "conditions": [
		{"type": "ControlPlaneInitialized", "status": "True", "reason": "Initialized", "message": "", "lastTransitionTime": %[1]q},
		{"type": "Available", "status": "False", "reason": "NotAvailable", "message": "", "lastTransitionTime": %[1]q}
	]}}`, time.Now().UTC().Format(time.RFC3339))
	return c.Status().Patch(ctx, as.cluster(), client.RawPatch(types.MergePatchType, patch), clusterAPIOwner)
}

func (r Registration) cluster() *unstructured.Unstructured {
	cluster := &unstructured.Unstructured{}
	cluster.SetAPIVersion(ClusterAPIVersion)
	cluster.SetKind("Cluster")
	cluster.SetNamespace(r.Namespace)
	cluster.SetName(r.Name)
	return cluster
}
