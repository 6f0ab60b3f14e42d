package main

import (
	"context"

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
	if err := hub.CreateCluster(ctx, cluster, as); err != nil {
		return err
	}
	values := capstanv1.TemplateValuesAnnotation + "=domain: " + spoke.domain
	if _, err := hub.Kubectl(ctx, "annotate", "cluster", as.Name, "-n", as.Namespace, values); err != nil {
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
