apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
- name: alerts
  literals:
  - receiver=on-call@example.com
  options:
    disableNameSuffixHash: true
