---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clusterconfigurations.config.projectsveltos.io
spec:
  group: config.projectsveltos.io
  names:
    categories:
    - capstan
    kind: ClusterConfiguration
    listKind: ClusterConfigurationList
    plural: clusterconfigurations
    singular: clusterconfiguration
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels.projectsveltos\.io/cluster-name
      name: Cluster
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          ClusterConfiguration lists what is deployed for one cluster, by profile and
          feature. The hub writes it, in the cluster's namespace, from the inventory
          that the cluster's agent keeps. Editing or deleting it changes nothing.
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
            description: ClusterConfigurationStatus is a cluster's inventory.
            properties:
              clusterProfileResources:
                description: clusterProfileResources has an entry for each ClusterProfile
                  that owns something.
                items:
                  description: ClusterProfileResources is what one ClusterProfile
                    owns.
                  properties:
                    Features:
                      description: Features has an entry for each feature that owns
                        something.
                      items:
                        description: DeployedFeature is what one feature of a profile
                          owns.
                        properties:
                          charts:
                            description: charts lists the releases of the Helm feature.
                            items:
                              description: DeployedChart is a release that a profile
                                owns.
                              properties:
                                appVersion:
                                  description: appVersion is Sveltos's copy of the
                                    chart's field. Capstan does not fill it.
                                  type: string
                                chartName:
                                  description: chartName is the name of the chart
                                    that was last deployed.
                                  type: string
                                chartVersion:
                                  description: chartVersion is its version.
                                  type: string
                                icon:
                                  description: icon is Sveltos's copy of the chart's
                                    field. Capstan does not fill it.
                                  type: string
                                lastAppliedTime:
                                  description: lastAppliedTime is when its feature
                                    was last deployed in full.
                                  format: date-time
                                  type: string
                                namespace:
                                  description: namespace is the release's namespace.
                                  type: string
                                releaseName:
                                  description: releaseName is the release's name.
                                  type: string
                                repoURL:
                                  description: |-
                                    repoURL is the repository that the profile names for the release. It is
                                    empty if that, or the release's name, is a template.
                                  type: string
                              required:
                              - releaseName
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          featureID:
                            description: featureID is Resources, Helm or Kustomize.
                            enum:
                            - Resources
                            - Helm
                            - Kustomize
                            type: string
                          omitted:
                            description: omitted counts the objects and releases that
                              are left out, to keep this object small.
                            format: int32
                            type: integer
                          resources:
                            description: resources lists the objects of the Resources
                              or Kustomize feature.
                            items:
                              description: DeployedResource is an object that a feature
                                owns.
                              properties:
                                deploymentType:
                                  description: deploymentType is Remote for an object
                                    in the cluster, and Local for one on the hub.
                                  enum:
                                  - Remote
                                  - Local
                                  type: string
                                group:
                                  description: group is the object's API group, and
                                    empty for the core group.
                                  type: string
                                kind:
                                  description: kind is the object's kind.
                                  type: string
                                lastAppliedTime:
                                  description: lastAppliedTime is when its feature
                                    was last deployed in full.
                                  format: date-time
                                  type: string
                                name:
                                  description: name is the object's name.
                                  type: string
                                namespace:
                                  description: namespace is empty for an object that
                                    has none.
                                  type: string
                                version:
                                  description: version is the object's API version,
                                    without the group.
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                        required:
                        - featureID
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    clusterProfileName:
                      description: clusterProfileName is the ClusterProfile's name.
                      type: string
                  required:
                  - clusterProfileName
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              profileResources:
                description: profileResources has an entry for each Profile that owns
                  something.
                items:
                  description: ProfileResources is what one Profile owns.
                  properties:
                    Features:
                      description: Features has an entry for each feature that owns
                        something.
                      items:
                        description: DeployedFeature is what one feature of a profile
                          owns.
                        properties:
                          charts:
                            description: charts lists the releases of the Helm feature.
                            items:
                              description: DeployedChart is a release that a profile
                                owns.
                              properties:
                                appVersion:
                                  description: appVersion is Sveltos's copy of the
                                    chart's field. Capstan does not fill it.
                                  type: string
                                chartName:
                                  description: chartName is the name of the chart
                                    that was last deployed.
                                  type: string
                                chartVersion:
                                  description: chartVersion is its version.
                                  type: string
                                icon:
                                  description: icon is Sveltos's copy of the chart's
                                    field. Capstan does not fill it.
                                  type: string
                                lastAppliedTime:
                                  description: lastAppliedTime is when its feature
                                    was last deployed in full.
                                  format: date-time
                                  type: string
                                namespace:
                                  description: namespace is the release's namespace.
                                  type: string
                                releaseName:
                                  description: releaseName is the release's name.
                                  type: string
                                repoURL:
                                  description: |-
                                    repoURL is the repository that the profile names for the release. It is
                                    empty if that, or the release's name, is a template.
                                  type: string
                              required:
                              - releaseName
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          featureID:
                            description: featureID is Resources, Helm or Kustomize.
                            enum:
                            - Resources
                            - Helm
                            - Kustomize
                            type: string
                          omitted:
                            description: omitted counts the objects and releases that
                              are left out, to keep this object small.
                            format: int32
                            type: integer
                          resources:
                            description: resources lists the objects of the Resources
                              or Kustomize feature.
                            items:
                              description: DeployedResource is an object that a feature
                                owns.
                              properties:
                                deploymentType:
                                  description: deploymentType is Remote for an object
                                    in the cluster, and Local for one on the hub.
                                  enum:
                                  - Remote
                                  - Local
                                  type: string
                                group:
                                  description: group is the object's API group, and
                                    empty for the core group.
                                  type: string
                                kind:
                                  description: kind is the object's kind.
                                  type: string
                                lastAppliedTime:
                                  description: lastAppliedTime is when its feature
                                    was last deployed in full.
                                  format: date-time
                                  type: string
                                name:
                                  description: name is the object's name.
                                  type: string
                                namespace:
                                  description: namespace is empty for an object that
                                    has none.
                                  type: string
                                version:
                                  description: version is the object's API version,
                                    without the group.
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                        required:
                        - featureID
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    profileName:
                      description: profileName is the Profile's name.
                      type: string
                  required:
                  - profileName
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        type: object
    served: true
    storage: true
    subresources: {}
