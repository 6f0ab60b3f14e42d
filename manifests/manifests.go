// Package manifests embeds the Kubernetes objects that capstanctl installs.
// "make generate" writes crds/ and hub/role.yaml.
package manifests

import "embed"

// Hub holds the CRDs, the roles and the Deployment of a hub.
//
//go:embed crds/*.yaml hub/*.yaml
var Hub embed.FS

// AgentIdentity holds the agent's ServiceAccount in a spoke, and its rights.
//
//go:embed agent/identity.yaml
var AgentIdentity embed.FS

// AgentDeployment is the agent's Deployment before any AgentConfig has its say.
//
//go:embed agent/deployment.yaml
var AgentDeployment []byte
