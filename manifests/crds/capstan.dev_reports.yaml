---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: reports.capstan.dev
spec:
  group: capstan.dev
  names:
    kind: Report
    listKind: ReportList
    plural: reports
    singular: report
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Report is an agent's account of its cluster. The hub creates one in each
          cluster's mailbox, the agent fills it in, and the hub turns it into the
          status of that cluster and its ClusterSummaries, which is where to read it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec is empty until the agent first reports.
            properties:
              data:
                description: data is the account itself, as gzipped JSON.
                format: byte
                maxLength: 1048576
                type: string
              format:
                description: format is the version of the layout of data.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
            type: object
        type: object
    served: true
    storage: true
