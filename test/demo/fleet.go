package main

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

const fleetNamespace = "fleet"

// spoke says which of the example profiles select a cluster, beside the baseline.
type spoke struct {
	name string
	// domain is the cluster's template value. The ingress profile selects those that have one.
	domain    string
	monitored bool
	// byClusterAPI gives the spoke a Cluster instead of a SveltosCluster. Such spokes come last.
	byClusterAPI bool
}

func spokes() []spoke {
	return []spoke{
		{name: "dev"},
		{name: "staging", domain: "staging.example.com"},
		{name: "production", domain: "www.example.com", monitored: true, byClusterAPI: true},
	}
}

func (s spoke) registration() sandbox.Registration {
	labels := map[string]string{"env": s.name}
	if s.domain != "" {
		labels["ingress"] = "enabled"
	}
	if s.monitored {
		labels["monitoring"] = "enabled"
	}
	return sandbox.Registration{Namespace: fleetNamespace, Name: s.name, Labels: labels}
}

// startFleet starts the hub, and the spokes that are registered with capstanctl.
func startFleet(ctx context.Context, box *sandbox.Sandbox) (*sandbox.Fleet, error) {
	options := sandbox.FleetOptions{Hub: "hub", Progress: announce}
	for _, spoke := range spokes() {
		if !spoke.byClusterAPI {
			options.Spokes = append(options.Spokes, spoke.registration())
		}
	}
	fleet, err := box.StartFleet(ctx, options)
	if err != nil {
		return nil, err
	}
	for _, spoke := range spokes() {
		if spoke.domain == "" || spoke.byClusterAPI {
			continue
		}
		cluster := &libv1.SveltosCluster{}
		cluster.Namespace, cluster.Name = fleetNamespace, spoke.name
		patch := fmt.Appendf(nil, `{"spec":{"templateValues":{"domain":%q}}}`, spoke.domain)
		if err := fleet.Hub.Patch(ctx, cluster, client.RawPatch(types.MergePatchType, patch)); err != nil {
			return nil, fmt.Errorf("setting the template values of %s: %w", spoke.name, err)
		}
	}
	return fleet, nil
}

func showFleet(ctx context.Context, hub sandbox.Member) error {
	announce("The fleet, as the hub sees it")
	for _, kind := range []string{"clusteragents", "clusterprofiles", "clustersummaries"} {
		table, err := hub.Kubectl(ctx, "get", kind, "-A")
		if err != nil {
			return err
		}
		fmt.Printf("\n$ kubectl get %s -A\n%s", kind, table)
	}
	fmt.Println()
	return nil
}
