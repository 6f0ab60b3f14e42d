---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clusterreports.config.projectsveltos.io
spec:
  group: config.projectsveltos.io
  names:
    categories:
    - capstan
    kind: ClusterReport
    listKind: ClusterReportList
    plural: clusterreports
    singular: clusterreport
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterName
      name: Cluster
      type: string
    - jsonPath: .spec.profile.name
      name: Profile
      type: string
    - jsonPath: .status.changes
      name: Changes
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.revision
      name: Revision
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          ClusterReport says what a profile whose syncMode is DryRun would change in
          one cluster. The hub writes it, in the cluster's namespace, and deletes it
          when the profile leaves that mode. Read it with "capstanctl show dryrun".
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
            description: ClusterReportSpec names the cluster and the profile.
            properties:
              clusterName:
                description: clusterName is the name of the cluster's object on the
                  hub.
                type: string
              clusterNamespace:
                description: clusterNamespace is the namespace of the cluster's object
                  on the hub.
                type: string
              profile:
                description: profile names the profile.
                properties:
                  kind:
                    description: kind is ClusterProfile or Profile.
                    enum:
                    - ClusterProfile
                    - Profile
                    type: string
                  name:
                    description: name is the profile's name.
                    type: string
                required:
                - kind
                - name
                type: object
            required:
            - clusterName
            - clusterNamespace
            type: object
          status:
            description: ClusterReportStatus is what the cluster's agent predicts.
            properties:
              changes:
                description: changes counts the changes, such as "2 to create, 1 to
                  delete".
                type: string
              failures:
                description: failures has an entry for each feature about which nothing
                  can be predicted.
                items:
                  description: FeatureFailure says why nothing can be predicted about
                    a feature.
                  properties:
                    featureID:
                      description: featureID is Resources, Helm or Kustomize.
                      enum:
                      - Resources
                      - Helm
                      - Kustomize
                      type: string
                    message:
                      description: message is the cause.
                      type: string
                  required:
                  - featureID
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              helmResourceReports:
                description: helmResourceReports has an entry for each object that
                  a release would change.
                items:
                  description: ResourceReport is what would happen to one object.
                  properties:
                    action:
                      description: action is No Action, Create, Update, Delete, Conflict
                        or Error.
                      type: string
                    deploymentType:
                      description: deploymentType is Local for an object on the hub,
                        and otherwise empty.
                      enum:
                      - Remote
                      - Local
                      type: string
                    message:
                      description: |-
                        message explains the action. For an update it ends in a unified diff, in
                        which secret values are masked.
                      type: string
                    resource:
                      description: resource identifies the object.
                      properties:
                        group:
                          description: group is the object's API group, and empty
                            for the core group.
                          type: string
                        kind:
                          description: kind is the object's kind.
                          type: string
                        name:
                          description: name is the object's name.
                          type: string
                        namespace:
                          description: namespace is empty for an object that has none.
                          type: string
                        version:
                          description: version is the object's API version, without
                            the group.
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                  required:
                  - resource
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              kustomizeResourceReports:
                description: kustomizeResourceReports has an entry for each object
                  of kustomizationRefs.
                items:
                  description: ResourceReport is what would happen to one object.
                  properties:
                    action:
                      description: action is No Action, Create, Update, Delete, Conflict
                        or Error.
                      type: string
                    deploymentType:
                      description: deploymentType is Local for an object on the hub,
                        and otherwise empty.
                      enum:
                      - Remote
                      - Local
                      type: string
                    message:
                      description: |-
                        message explains the action. For an update it ends in a unified diff, in
                        which secret values are masked.
                      type: string
                    resource:
                      description: resource identifies the object.
                      properties:
                        group:
                          description: group is the object's API group, and empty
                            for the core group.
                          type: string
                        kind:
                          description: kind is the object's kind.
                          type: string
                        name:
                          description: name is the object's name.
                          type: string
                        namespace:
                          description: namespace is empty for an object that has none.
                          type: string
                        version:
                          description: version is the object's API version, without
                            the group.
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                  required:
                  - resource
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              omitted:
                description: |-
                  omitted counts the entries that are left out, to keep this object small.
                  Those that say No Action go first.
                format: int32
                type: integer
              releaseReports:
                description: releaseReports has an entry for each release.
                items:
                  description: ReleaseReport is what would happen to one release.
                  properties:
                    action:
                      description: action is No Action, Install, Upgrade, Update Values,
                        Delete, Conflict or Error.
                      type: string
                    chartName:
                      description: chartName is the name of the release, not of its
                        chart, as in Sveltos.
                      type: string
                    chartVersion:
                      description: chartVersion is the version that would run, or
                        that would be uninstalled.
                      type: string
                    message:
                      description: message explains the action.
                      type: string
                    releaseNamespace:
                      description: releaseNamespace is the release's namespace.
                      type: string
                  required:
                  - chartName
                  - releaseNamespace
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              resourceReports:
                description: resourceReports has an entry for each object of policyRefs.
                items:
                  description: ResourceReport is what would happen to one object.
                  properties:
                    action:
                      description: action is No Action, Create, Update, Delete, Conflict
                        or Error.
                      type: string
                    deploymentType:
                      description: deploymentType is Local for an object on the hub,
                        and otherwise empty.
                      enum:
                      - Remote
                      - Local
                      type: string
                    message:
                      description: |-
                        message explains the action. For an update it ends in a unified diff, in
                        which secret values are masked.
                      type: string
                    resource:
                      description: resource identifies the object.
                      properties:
                        group:
                          description: group is the object's API group, and empty
                            for the core group.
                          type: string
                        kind:
                          description: kind is the object's kind.
                          type: string
                        name:
                          description: name is the object's name.
                          type: string
                        namespace:
                          description: namespace is empty for an object that has none.
                          type: string
                        version:
                          description: version is the object's API version, without
                            the group.
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                  required:
                  - resource
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              revision:
                description: revision is the revision of the profile that the prediction
                  is for.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources: {}
