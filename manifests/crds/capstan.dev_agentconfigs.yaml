---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    clusterctl.cluster.x-k8s.io: ""
    clusterctl.cluster.x-k8s.io/move: ""
  name: agentconfigs.capstan.dev
spec:
  group: capstan.dev
  names:
    kind: AgentConfig
    listKind: AgentConfigList
    plural: agentconfigs
    singular: agentconfig
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.image
      name: Image
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          AgentConfig says how agents run. The one named "fleet" in capstan-system
          applies to every cluster. One with a cluster's name, in that cluster's
          namespace, overrides it field by field for that cluster.

          Whoever can write one chooses what runs as cluster-admin in those clusters.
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
            description: spec holds the settings. An agent keeps its old ones until
              a pod with the new ones has reached the hub.
            properties:
              apiServerEndpoint:
                description: |-
                  apiServerEndpoint is the host:port at which the agent reaches its own
                  cluster's API server without kube-proxy. The default is a Cluster API
                  cluster's controlPlaneEndpoint, and otherwise the kubernetes Service.
                pattern: ^\S+:[0-9]{1,5}$
                type: string
              hostNetwork:
                description: |-
                  hostNetwork lets the agent run before there is a CNI or cluster DNS. The
                  default is true for Cluster API clusters, and false for others.
                type: boolean
              hubURL:
                description: |-
                  hubURL is where the agent reaches the hub's API server. The default is the
                  --hub-url of "capstanctl init". An agent moves to a new one only once it has reached the hub there.
                pattern: ^https://[^\s/]+(/\S*)?$
                type: string
              image:
                description: image holds /capstan-agent. The default is the hub's
                  own image, so that agents follow its version.
                type: string
              imagePullSecrets:
                description: |-
                  imagePullSecrets names Secrets of type kubernetes.io/dockerconfigjson in
                  this object's namespace. They are copied to the clusters.
                items:
                  description: |-
                    LocalObjectReference contains enough information to let you locate the
                    referenced object inside the same namespace.
                  properties:
                    name:
                      default: ""
                      description: |-
                        Name of the referent.
                        This field is effectively required, but due to backwards compatibility is
                        allowed to be empty. Instances of this type with an empty value here are
                        almost certainly wrong.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                      type: string
                  type: object
                  x-kubernetes-map-type: atomic
                type: array
                x-kubernetes-list-type: atomic
              maxUpdate:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  maxUpdate is how many agents take new settings at once: a number, or a
                  percentage that is rounded up. One that fails keeps its place, so a bad
                  change stops there. The default is 10%. Only the fleet's AgentConfig sets it.
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must be at least 1, or from 1% to 100%
                  rule: 'type(self) == int ? self >= 1 && self <= 2147483647 : self.matches(''^(100|[1-9][0-9]?)%$'')'
              proxy:
                description: proxy is the way from the cluster to the hub. The cluster's
                  own API server is never reached through it.
                properties:
                  url:
                    description: url is the proxy's address, such as http://proxy.example.com:3128.
                      Empty means no proxy.
                    pattern: ^((https?|socks5)://\S+)?$
                    type: string
                type: object
              resources:
                description: resources replaces the agent container's requests and
                  limits.
                properties:
                  claims:
                    description: |-
                      Claims lists the names of resources, defined in spec.resourceClaims,
                      that are used by this container.

                      This field depends on the
                      DynamicResourceAllocation feature gate.

                      This field is immutable. It can only be set for containers.
                    items:
                      description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                      properties:
                        name:
                          description: |-
                            Name must match the name of one entry in pod.spec.resourceClaims of
                            the Pod where this field is used. It makes that resource available
                            inside a container.
                          type: string
                        request:
                          description: |-
                            Request is the name chosen for a request in the referenced claim.
                            If empty, everything from the claim is made available, otherwise
                            only the result of this request.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  limits:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: |-
                      Limits describes the maximum amount of compute resources allowed.
                      More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                    type: object
                  requests:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: |-
                      Requests describes the minimum amount of compute resources required.
                      If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                      otherwise to an implementation-defined value. Requests cannot exceed Limits.
                      More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                    type: object
                type: object
              tolerations:
                description: |-
                  tolerations replaces the agent's tolerations. By default an agent on the host network tolerates
                  the taints of control plane nodes, and of nodes that still lack a CNI or a cloud provider.
                items:
                  description: |-
                    The pod this Toleration is attached to tolerates any taint that matches
                    the triple <key,value,effect> using the matching operator <operator>.
                  properties:
                    effect:
                      description: |-
                        Effect indicates the taint effect to match. Empty means match all taint effects.
                        When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                      type: string
                    key:
                      description: |-
                        Key is the taint key that the toleration applies to. Empty means match all taint keys.
                        If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                      type: string
                    operator:
                      description: |-
                        Operator represents a key's relationship to the value.
                        Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                        Exists is equivalent to wildcard for value, so that a pod can
                        tolerate all taints of a particular category.
                        Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                      type: string
                    tolerationSeconds:
                      description: |-
                        TolerationSeconds represents the period of time the toleration (which must be
                        of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                        it is not set, which means tolerate the taint forever (do not evict). Zero and
                        negative values will be treated as 0 (evict immediately) by the system.
                      format: int64
                      type: integer
                    value:
                      description: |-
                        Value is the taint value the toleration matches to.
                        If the operator is Exists, the value should be empty, otherwise just a regular string.
                      type: string
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              updateTimeout:
                description: |-
                  updateTimeout is how long a pod with new settings has to reach the hub
                  before the old agent undoes the change. The default is 10m.
                pattern: ^([0-9]{1,5}(s|m|h)){1,3}$
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources: {}
