---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clusteragents.capstan.dev
spec:
  group: capstan.dev
  names:
    kind: ClusterAgent
    listKind: ClusterAgentList
    plural: clusteragents
    singular: clusteragent
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.clusterName
      name: Cluster
      type: string
    - jsonPath: .status.mode
      name: Mode
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].lastTransitionTime
      name: Since
      type: date
    - jsonPath: .status.kubernetesVersion
      name: Version
      type: string
    - jsonPath: .status.agentVersion
      name: Agent
      type: string
    - jsonPath: .status.conditions[?(@.type=="UpToDate")].reason
      name: Settings
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ClusterAgent is the state of the link between the hub and one cluster, of
          either kind. The hub writes it, beside the cluster, as "sveltos--NAME" or "capi--NAME".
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
          status:
            description: status changes when the link does, never on a heartbeat.
            properties:
              agentVersion:
                description: agentVersion is the agent's, as last reported.
                type: string
              clusterName:
                description: clusterName is the name of the cluster, which is in the
                  same namespace.
                type: string
              clusterType:
                description: clusterType is Sveltos or Capi.
                type: string
              clusterUID:
                description: clusterUID is that of the cluster's object on the hub.
                  A new cluster under the same name inherits nothing.
                type: string
              conditions:
                description: conditions are Ready and, for a pull agent, UpToDate.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              kubernetesVersion:
                description: kubernetesVersion is the cluster's, as last reported.
                type: string
              lastContact:
                description: lastContact is when a silent cluster was last heard,
                  or when a connected one connected.
                format: date-time
                type: string
              mailbox:
                description: mailbox is the hub namespace through which the agent
                  gets its Plan and reports.
                type: string
              mode:
                description: mode is Pull or Agentless.
                enum:
                - Pull
                - Agentless
                type: string
              paused:
                description: paused says why nothing is being deployed, removed or
                  repaired. It is empty otherwise.
                type: string
              unclaimed:
                description: unclaimed names the profiles, as Kind/name, whose add-ons
                  the cluster keeps though the hub does not know them.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            type: object
        type: object
    served: true
    storage: true
    subresources: {}
