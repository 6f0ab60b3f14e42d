package content

import corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

// These serve the specs that need package plan, which imports this one.

const ChunkSize = chunkSize

func ChunkName(name string, i int) string { return chunkName(name, i) }

func SecretsOfSpec() corev1client.SecretInterface { return secrets }
