package main

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/test/sandbox"
)

// joinByClusterAPI plays Cluster API's controllers and the new cluster's
// kubelet. Nothing registers the spoke: the hub installs the agent by itself.
func joinByClusterAPI(ctx context.Context, box *sandbox.Sandbox, fleet *sandbox.Fleet, spoke spoke) error {
	hub, as := fleet.Hub, spoke.registration()

	announce("Installing Cluster API's Cluster CRD on the running hub, and creating the Cluster " + spoke.name)
	if err := hub.InstallClusterAPI(ctx); err != nil {
		return err
	}
	started, err := box.StartClusters(ctx, sandbox.ClusterOptions{}, spoke.name)
	if err != nil {
		return err
	}
	cluster := started[0]
	// Labels and values come together, or a profile would select the cluster and miss its value.
	if err := hub.CreateCluster(ctx, cluster, sandbox.Registration{Namespace: as.Namespace, Name: as.Name}); err != nil {
		return err
	}
	patch, err := json.Marshal(map[string]metav1.ObjectMeta{"metadata": {
		Labels: as.Labels, Annotations: map[string]string{capstanv1.TemplateValuesAnnotation: "domain: " + spoke.domain},
	}})
	if err != nil {
		return err
	}
	if _, err := hub.Kubectl(ctx, "patch", "cluster", as.Name, "-n", as.Namespace, "--type=merge", "-p", string(patch)); err != nil {
		return err
	}
	if err := hub.PutKubeconfig(ctx, cluster, as, cluster.Config.BearerToken); err != nil {
		return err
	}

	announce("Its control plane is initialised, so the hub installs the agent there")
	if err := hub.InitializeCluster(ctx, as); err != nil {
		return err
	}
	if err := cluster.AwaitAgentInstalled(ctx); err != nil {
		return err
	}
	member, err := box.StartProgram(ctx, cluster, sandbox.AgentProgram)
	if err != nil {
		return err
	}
	fleet.Spokes = append(fleet.Spokes, member)
	_, err = hub.Kubectl(ctx, "wait", "clusteragent", "capi--"+as.Name, "-n", as.Namespace, "--for=create", "--for=condition=Ready", "--timeout=2m")
	return err
}
