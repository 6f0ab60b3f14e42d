---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: sveltosclusters.lib.projectsveltos.io
spec:
  group: lib.projectsveltos.io
  names:
    categories:
    - capstan
    kind: SveltosCluster
    listKind: SveltosClusterList
    plural: sveltosclusters
    singular: sveltoscluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.ready
      name: Ready
      type: boolean
    - description: Kubernetes version
      jsonPath: .status.version
      name: Version
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
      type: string
    - description: How long it has been connected or silent
      jsonPath: .status.conditions[?(@.type=="Ready")].lastTransitionTime
      name: Since
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.agentVersion
      name: Agent
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          SveltosCluster is a managed cluster that Cluster API did not make. Profiles
          select it by its labels. "capstanctl register cluster" creates one.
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
            description: |-
              SveltosClusterSpec says how a cluster is reached and what templates know about
              it. A cluster that sets a field which this release does not implement is not
              Ready, and names the field in its status.
            properties:
              activeWindow:
                description: |-
                  activeWindow pauses the cluster outside a recurring window. Empty means
                  always active. Schedules are in UTC, unless they start with CRON_TZ=.
                properties:
                  from:
                    description: from is the cron schedule on which the cluster is
                      unpaused.
                    minLength: 1
                    type: string
                  to:
                    description: to is the cron schedule on which the cluster is paused.
                    minLength: 1
                    type: string
                required:
                - from
                - to
                type: object
              consecutiveFailureThreshold:
                description: |-
                  consecutiveFailureThreshold is the number of missed heartbeats after which the
                  connection counts as Down. One is due every 30s by default. Empty means 3.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              data:
                additionalProperties:
                  type: string
                description: data is a free map of strings, which templates read as
                  .Cluster.spec.data.
                type: object
              kubeconfigKeyName:
                description: kubeconfigKeyName is the key in that Secret. Empty means
                  "kubeconfig", or else its only key.
                type: string
              kubeconfigName:
                description: |-
                  kubeconfigName is the Secret, in the same namespace, through which the hub
                  reaches a cluster that is not in pull mode. Empty means
                  <name>-sveltos-kubeconfig.
                type: string
              livenessChecks:
                description: |-
                  livenessChecks must keep passing. When one has failed for 10s, the cluster is
                  not ready and its connectionStatus is Down. It still takes changes.
                items:
                  description: ClusterCheck judges a cluster by objects in it.
                  properties:
                    condition:
                      description: |-
                        condition is Lua that defines evaluate(), which sees the selected objects as
                        the list resources and returns a table with the boolean result and an optional
                        message. Empty means that some object must be selected.
                      type: string
                    name:
                      description: name identifies the check in status.
                      type: string
                    resourceSelectors:
                      description: resourceSelectors pick the objects that condition
                        sees.
                      items:
                        description: ResourceSelector picks objects of one kind.
                        properties:
                          evaluate:
                            description: |-
                              evaluate is Lua that defines evaluate(), which sees one object as obj and returns
                              a table with the boolean matching. Empty keeps all.
                            type: string
                          evaluateCEL:
                            description: evaluateCEL keeps the objects for which any
                              rule is true. Empty keeps all.
                            items:
                              description: CELRule is a test of one object.
                              properties:
                                name:
                                  description: name identifies the rule in messages.
                                  type: string
                                rule:
                                  description: |-
                                    rule is a boolean CEL expression that sees the object as resource. A rule
                                    that fails to evaluate counts as false.
                                  type: string
                              required:
                              - name
                              - rule
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          group:
                            description: group is the API group. Empty means the core
                              group.
                            type: string
                          kind:
                            description: kind is the kind.
                            type: string
                          labelFilters:
                            description: labelFilters keep the objects for which all
                              of them hold.
                            items:
                              description: LabelFilter is a test of one label.
                              properties:
                                key:
                                  description: key is the label's key.
                                  type: string
                                operation:
                                  description: |-
                                    operation is Equal or Different, which compare with value, or Has or
                                    DoesNotHave, which look at the key alone.
                                  enum:
                                  - Equal
                                  - Different
                                  - Has
                                  - DoesNotHave
                                  type: string
                                value:
                                  description: value is what Equal and Different compare
                                    with.
                                  type: string
                              required:
                              - key
                              - operation
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          name:
                            description: name limits the selection. Empty means any
                              name.
                            type: string
                          namespace:
                            description: namespace limits the selection. Empty means
                              every namespace.
                            type: string
                          version:
                            description: version is the API version. Empty means the
                              one that the cluster prefers.
                            type: string
                        required:
                        - kind
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              paused:
                description: |-
                  paused stops deployment and removal. The cluster keeps matching. The
                  default is false.
                type: boolean
              pullMode:
                description: |-
                  pullMode means that an agent in the cluster fetches its work, and the hub
                  holds no credential for the cluster. The default is false. Once true, it
                  cannot change.
                type: boolean
              readinessChecks:
                description: |-
                  readinessChecks must pass once, and once more after each edit to them. Until
                  then the cluster is not ready, and nothing new is deployed to it.
                items:
                  description: ClusterCheck judges a cluster by objects in it.
                  properties:
                    condition:
                      description: |-
                        condition is Lua that defines evaluate(), which sees the selected objects as
                        the list resources and returns a table with the boolean result and an optional
                        message. Empty means that some object must be selected.
                      type: string
                    name:
                      description: name identifies the check in status.
                      type: string
                    resourceSelectors:
                      description: resourceSelectors pick the objects that condition
                        sees.
                      items:
                        description: ResourceSelector picks objects of one kind.
                        properties:
                          evaluate:
                            description: |-
                              evaluate is Lua that defines evaluate(), which sees one object as obj and returns
                              a table with the boolean matching. Empty keeps all.
                            type: string
                          evaluateCEL:
                            description: evaluateCEL keeps the objects for which any
                              rule is true. Empty keeps all.
                            items:
                              description: CELRule is a test of one object.
                              properties:
                                name:
                                  description: name identifies the rule in messages.
                                  type: string
                                rule:
                                  description: |-
                                    rule is a boolean CEL expression that sees the object as resource. A rule
                                    that fails to evaluate counts as false.
                                  type: string
                              required:
                              - name
                              - rule
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          group:
                            description: group is the API group. Empty means the core
                              group.
                            type: string
                          kind:
                            description: kind is the kind.
                            type: string
                          labelFilters:
                            description: labelFilters keep the objects for which all
                              of them hold.
                            items:
                              description: LabelFilter is a test of one label.
                              properties:
                                key:
                                  description: key is the label's key.
                                  type: string
                                operation:
                                  description: |-
                                    operation is Equal or Different, which compare with value, or Has or
                                    DoesNotHave, which look at the key alone.
                                  enum:
                                  - Equal
                                  - Different
                                  - Has
                                  - DoesNotHave
                                  type: string
                                value:
                                  description: value is what Equal and Different compare
                                    with.
                                  type: string
                              required:
                              - key
                              - operation
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          name:
                            description: name limits the selection. Empty means any
                              name.
                            type: string
                          namespace:
                            description: namespace limits the selection. Empty means
                              every namespace.
                            type: string
                          version:
                            description: version is the API version. Empty means the
                              one that the cluster prefers.
                            type: string
                        required:
                        - kind
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              templateValues:
                description: |-
                  templateValues is a free, nested object, which templates read as
                  .ClusterValues. It is merged over the YAML in the annotation
                  capstan.dev/template-values. A template that reads a missing key fails for
                  this cluster alone.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              tokenRequestRenewalOption:
                description: |-
                  tokenRequestRenewalOption has the hub renew the token in the kubeconfig.
                  Empty means that it is never renewed.
                properties:
                  kubeconfigKeyName:
                    description: |-
                      kubeconfigKeyName is the key of the Secret that the renewed kubeconfig is
                      written to. Empty means the key that it was read from.
                    type: string
                  renewTokenRequestInterval:
                    description: renewTokenRequestInterval is the time between renewals.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 90s or 1h30m
                      rule: duration(self) >= duration('0s')
                  saName:
                    description: |-
                      saName is the name of the ServiceAccount in the cluster. Empty means the
                      kubeconfig's own.
                    type: string
                  saNamespace:
                    description: |-
                      saNamespace is the namespace of the ServiceAccount in the cluster. Empty
                      means that of the kubeconfig's own.
                    type: string
                  tokenDuration:
                    description: |-
                      tokenDuration is the lifetime asked for. Empty means twice
                      renewTokenRequestInterval. Less than 10m is never asked for.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 90s or 1h30m
                      rule: duration(self) >= duration('0s')
                required:
                - renewTokenRequestInterval
                type: object
              workloadIdentity:
                description: |-
                  workloadIdentity reaches the cluster with the hub's cloud identity, in
                  place of a kubeconfig.
                properties:
                  aws:
                    additionalProperties:
                      type: string
                    description: aws holds the EKS cluster's name, region and role.
                    type: object
                  azure:
                    additionalProperties:
                      type: string
                    description: azure holds the AKS cluster's tenant, client, subscription,
                      resource group and name.
                    type: object
                  caSecretRef:
                    description: caSecretRef names the Secret that holds the API server's
                      authority.
                    properties:
                      name:
                        description: name is unique within a namespace to reference
                          a secret resource.
                        type: string
                      namespace:
                        description: namespace defines the space within which the
                          secret name must be unique.
                        type: string
                    type: object
                    x-kubernetes-map-type: atomic
                  endpoint:
                    description: endpoint is the URL of the cluster's API server.
                    type: string
                  gcp:
                    additionalProperties:
                      type: string
                    description: gcp holds the GKE cluster's project, name and location.
                    type: object
                  provider:
                    description: provider is AWS, GCP or Azure. The field of the same
                      name holds its settings.
                    enum:
                    - AWS
                    - GCP
                    - Azure
                    type: string
                required:
                - provider
                type: object
            type: object
            x-kubernetes-validations:
            - message: pullMode cannot be switched off
              rule: '!has(oldSelf.pullMode) || !oldSelf.pullMode || (has(self.pullMode)
                && self.pullMode)'
            - message: set at most one of kubeconfigName and workloadIdentity
              rule: '!has(self.workloadIdentity) || !has(self.kubeconfigName) || size(self.kubeconfigName)
                == 0'
          status:
            description: SveltosClusterStatus is what the hub knows of the cluster.
            properties:
              activeWindowHash:
                description: activeWindowHash is Sveltos's record of activeWindow.
                  Capstan does not fill it.
                format: byte
                type: string
              agentLastReportTime:
                description: |-
                  agentLastReportTime is when the agent was last heard, as of the last change
                  to this status. Heartbeats alone do not update it.
                format: date-time
                type: string
              agentVersion:
                description: agentVersion is the version of the cluster's agent.
                type: string
              conditions:
                description: |-
                  conditions holds the Ready condition of the cluster's ClusterAgent: True while
                  it is connected, Unknown while it is silent, and False with any other cause.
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
              connectionFailures:
                description: connectionFailures is consecutiveFailureThreshold while
                  the connection is Down, and otherwise 0.
                format: int32
                type: integer
              connectionStatus:
                description: connectionStatus is Healthy or Down.
                enum:
                - Healthy
                - Down
                type: string
              failureMessage:
                description: failureMessage says why the cluster is not ready.
                type: string
              lastReconciledTokenRequestAt:
                description: |-
                  lastReconciledTokenRequestAt is when the kubeconfig's token was last
                  renewed. It is not filled in pull mode.
                type: string
              mailbox:
                description: |-
                  mailbox is the namespace on the hub through which the agent gets its work
                  and reports.
                type: string
              nextPause:
                description: nextPause is when activeWindow next closes.
                format: date-time
                type: string
              nextUnpause:
                description: nextUnpause is when activeWindow next opens.
                format: date-time
                type: string
              ready:
                description: |-
                  ready is true once the agent has joined, for as long as it keeps reporting and
                  the cluster's checks pass. One that is not ready keeps matching and keeps its add-ons.
                type: boolean
              unclaimed:
                description: |-
                  unclaimed lists profiles whose add-ons the cluster still runs although the
                  hub neither asks for them nor has withdrawn them. They are kept.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              version:
                description: version is the cluster's Kubernetes version.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
