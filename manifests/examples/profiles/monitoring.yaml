# A Kustomize overlay and a component, from a tarball of ../monitoring.
# The demo stores the tarball; to do so yourself, in manifests/examples:
#
#   tar -czf kustomize.tar.gz -C monitoring .
#   kubectl create configmap monitoring --namespace default --from-file kustomize.tar.gz
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: monitoring
spec:
  clusterSelector:
    matchLabels:
      monitoring: enabled
  kustomizationRefs:
  - kind: ConfigMap
    namespace: default
    name: monitoring
    path: overlays/production
    components: [../../components/alerts]
    targetNamespace: monitoring
