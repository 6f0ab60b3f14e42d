// Package manifests embeds the Kubernetes objects that capstanctl installs.
// "make generate" writes crds/ and hub/role.yaml.
package manifests

import "embed"

// Hub holds the CRDs, the roles and the Deployment of a hub.
//
//go:embed crds/*.yaml hub/*.yaml
var Hub embed.FS

// Agent holds what a spoke needs, except for its credential.
//
//go:embed agent/*.yaml
var Agent embed.FS
