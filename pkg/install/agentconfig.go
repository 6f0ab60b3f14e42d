package install

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
)

// AgentSources is all that the hub holds about how one cluster's agent runs. Nothing in it is changed.
type AgentSources struct {
	Settings Settings

	// Fleet and Own are the fleet's AgentConfig and the cluster's. Either may be nil.
	Fleet, Own *capstanv1.AgentConfig

	// Secret returns a pull secret, or nil if it does not exist.
	Secret func(context.Context, client.ObjectKey) (*corev1.Secret, error)
}

// ReadAgentSources reads the sources of one cluster's agent from the hub.
func ReadAgentSources(ctx context.Context, hub client.Reader, cluster fleet.ClusterID) (AgentSources, error) {
	sources := AgentSources{Secret: func(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
		secret := &corev1.Secret{}
		if err := hub.Get(ctx, key, secret); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		return secret, nil
	}}
	var err error
	if sources.Settings, err = ReadSettings(ctx, hub); err != nil {
		return AgentSources{}, err
	}
	if sources.Fleet, err = readAgentConfig(ctx, hub, mailbox.SystemNamespace, capstanv1.FleetAgentConfigName); err != nil {
		return AgentSources{}, err
	}
	if sources.Own, err = readAgentConfig(ctx, hub, cluster.Namespace, cluster.Name); err != nil {
		return AgentSources{}, err
	}
	return sources, nil
}

func readAgentConfig(ctx context.Context, hub client.Reader, namespace, name string) (*capstanv1.AgentConfig, error) {
	config := &capstanv1.AgentConfig{}
	err := hub.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, config)
	if client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading AgentConfig %s/%s: %w", namespace, name, err)
	}
	if err != nil {
		return nil, nil
	}
	return config, nil
}

// agentConfig is the settings in force for one cluster.
type agentConfig struct {
	capstanv1.AgentConfigSpec

	// pullSecretsFrom is the AgentConfig that gave ImagePullSecrets, which are in its namespace.
	pullSecretsFrom client.ObjectKey
}

func (s AgentSources) merge() agentConfig {
	merged := agentConfig{AgentConfigSpec: capstanv1.AgentConfigSpec{Image: s.Settings.Image, HubURL: s.Settings.HubURL}}
	for _, config := range []*capstanv1.AgentConfig{s.Fleet, s.Own} {
		if config == nil {
			continue
		}
		spec := config.Spec.DeepCopy()
		merged.Image = cmp.Or(spec.Image, merged.Image)
		merged.Resources = cmp.Or(spec.Resources, merged.Resources)
		merged.Proxy = cmp.Or(spec.Proxy, merged.Proxy)
		merged.HubURL = cmp.Or(spec.HubURL, merged.HubURL)
		merged.HostNetwork = cmp.Or(spec.HostNetwork, merged.HostNetwork)
		merged.APIServerEndpoint = cmp.Or(spec.APIServerEndpoint, merged.APIServerEndpoint)
		merged.UpdateTimeout = cmp.Or(spec.UpdateTimeout, merged.UpdateTimeout)
		// An empty list overrides too.
		if spec.Tolerations != nil {
			merged.Tolerations = spec.Tolerations
		}
		if spec.ImagePullSecrets != nil {
			merged.ImagePullSecrets, merged.pullSecretsFrom = spec.ImagePullSecrets, client.ObjectKeyFromObject(config)
		}
	}
	return merged
}
