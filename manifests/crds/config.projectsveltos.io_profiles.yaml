---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: profiles.config.projectsveltos.io
spec:
  group: config.projectsveltos.io
  names:
    categories:
    - capstan
    kind: Profile
    listKind: ProfileList
    plural: profiles
    singular: profile
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - description: Ready clusters out of those matched
      jsonPath: .status.readyClusters
      name: Ready
      type: string
    - description: Clusters on which a feature has failed
      jsonPath: .status.clusters.failed
      name: Failed
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.syncMode
      name: Mode
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Healthy")].status
      name: Healthy
      priority: 1
      type: string
    - jsonPath: .status.runningRevision
      name: Revision
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    deprecated: true
    deprecationWarning: config.projectsveltos.io/v1alpha1 Profile is deprecated; change
      apiVersion to config.projectsveltos.io/v1beta1
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Profile is the deprecated name of the v1beta1 kind, with the
          same fields.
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
              ProfileSpec says which clusters get which add-ons, and how. The add-ons fall
              into three features that proceed independently: Resources (policyRefs), Helm
              (helmCharts) and Kustomize (kustomizationRefs). A profile that sets a field
              which this release does not implement is Stalled, names the field in its
              status, and changes nothing.
            properties:
              clusterRefs:
                description: |-
                  clusterRefs names clusters, in addition to those that clusterSelector
                  picks. Each needs apiVersion, kind and name, and in a ClusterProfile also
                  namespace.
                items:
                  description: ObjectReference contains enough information to let
                    you inspect or modify the referred object.
                  properties:
                    apiVersion:
                      description: API version of the referent.
                      type: string
                    fieldPath:
                      description: |-
                        If referring to a piece of an object instead of an entire object, this string
                        should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                        For example, if the object reference is to a container within a pod, this would take on a value like:
                        "spec.containers{name}" (where "name" refers to the name of the container that triggered
                        the event) or if no container name is specified "spec.containers[2]" (container with
                        index 2 in this pod). This syntax is chosen only to have some well-defined way of
                        referencing a part of an object.
                      type: string
                    kind:
                      description: |-
                        Kind of the referent.
                        More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                      type: string
                    name:
                      description: |-
                        Name of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                      type: string
                    namespace:
                      description: |-
                        Namespace of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                      type: string
                    resourceVersion:
                      description: |-
                        Specific resourceVersion to which this reference is made, if any.
                        More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                      type: string
                    uid:
                      description: |-
                        UID of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                      type: string
                  type: object
                  x-kubernetes-map-type: atomic
                type: array
                x-kubernetes-list-type: atomic
              clusterSelector:
                description: |-
                  clusterSelector picks clusters by label. Write an object with matchLabels
                  and matchExpressions, or a string such as "zone=eu,size in (s,m)". Empty
                  picks no cluster. To pick every cluster, ask for the absence of a label
                  that none has: "!never". A misspelt key or a bad expression stalls the
                  profile.
                x-kubernetes-preserve-unknown-fields: true
              continueOnConflict:
                description: |-
                  continueOnConflict goes on to a feature's later items after one is lost to
                  another profile. The feature still ends Failed. The default is false.
                type: boolean
              continueOnError:
                description: |-
                  continueOnError goes on to a feature's later items after one fails to
                  apply. The feature still ends Failed, and a missing source or a rendering
                  error still stops all of it. The default is false.
                type: boolean
              dependsOn:
                description: |-
                  dependsOn names profiles, of the same kind and namespace, that must be
                  provisioned on a cluster before this one. They are deployed to this
                  profile's clusters whatever their own selectors say, and removed after it.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              driftExclusions:
                description: |-
                  driftExclusions names fields that others may change, such as the replicas
                  of a Deployment with an autoscaler. They are set when an object is created
                  and left alone afterwards.
                items:
                  description: DriftExclusion names fields whose changes are not drift.
                  properties:
                    paths:
                      description: paths are JSON pointers, such as /spec/replicas.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    target:
                      description: target picks the objects. Empty means all of the
                        profile's.
                      properties:
                        annotationSelector:
                          description: annotationSelector is a selector string that
                            is matched against annotations.
                          type: string
                        group:
                          description: group is a regular expression for the API group.
                          type: string
                        kind:
                          description: kind is a regular expression for the kind.
                          type: string
                        labelSelector:
                          description: labelSelector is a selector string, such as
                            "app=web,tier!=db".
                          type: string
                        name:
                          description: name is a regular expression for the name.
                          type: string
                        namespace:
                          description: namespace is a regular expression for the namespace.
                          type: string
                        version:
                          description: version is a regular expression for the API
                            version.
                          type: string
                      type: object
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              driftPolicy:
                description: |-
                  driftPolicy says what syncMode ContinuousWithDriftDetection does about an
                  edited or deleted object. Repair, the meaning of empty, restores it.
                  Report shows it in status and leaves it.
                enum:
                - Repair
                - Report
                type: string
              extraAnnotations:
                additionalProperties:
                  type: string
                description: |-
                  extraAnnotations are put on every deployed object, replacing equal keys.
                  It is an older form of what patches do.
                type: object
              extraLabels:
                additionalProperties:
                  type: string
                description: |-
                  extraLabels are put on every deployed object, replacing equal keys.
                  It is an older form of what patches do.
                type: object
              helmChartOrder:
                description: |-
                  helmChartOrder says whether charts wait for one another. Sequential, the
                  meaning of empty, starts each once the one before it has finished, its wait
                  included. Parallel starts them all at once.
                enum:
                - Sequential
                - Parallel
                type: string
              helmCharts:
                description: |-
                  helmCharts lists the Helm releases to keep in each cluster. Every text
                  field of an entry is a Go template that sees .Cluster and .ClusterValues.
                items:
                  description: |-
                    HelmChart is one Helm release. The hub fetches the chart, so a managed
                    cluster needs no route to the repository.
                  properties:
                    chartName:
                      description: |-
                        chartName is the chart in the repository, such as "web" or "acme/web".
                        It is required, and is not used for Git or a Flux source.
                      type: string
                    chartVersion:
                      description: |-
                        chartVersion is the chart's version, with or without a leading "v", or a range,
                        which is resolved when the spec changes. A lower version than the installed one
                        is a downgrade. It is required, and is not used for Git or a Flux source.
                      type: string
                    git:
                      description: git takes the chart from a directory of a Git repository,
                        in place of repositoryURL.
                      properties:
                        branch:
                          description: |-
                            branch is the branch to follow. Without a branch, tag or commit, the
                            repository's default branch is followed.
                          type: string
                        commit:
                          description: commit is the commit to use, written in full.
                          type: string
                        insecureSkipTLSVerify:
                          description: insecureSkipTLSVerify accepts any certificate.
                            The default is false.
                          type: boolean
                        interval:
                          description: interval is the time between polls, at least
                            a second. Empty means 1m.
                          maxLength: 32
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h))+$
                          type: string
                        path:
                          description: path is the directory that holds Chart.yaml.
                            Empty means the root.
                          type: string
                        secretRef:
                          description: |-
                            secretRef names a Secret of any type. For HTTPS it has the keys username and
                            password, or bearerToken, and optionally ca.crt. For SSH it has identity and
                            known_hosts, and password if the key is locked. An empty namespace means the
                            cluster's. Empty means anonymous.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        tag:
                          description: tag is the tag to follow.
                          type: string
                        url:
                          description: url is an https://, http:// or ssh:// address,
                            or USER@HOST:PATH.
                          minLength: 1
                          type: string
                      required:
                      - url
                      type: object
                      x-kubernetes-validations:
                      - message: set at most one of branch, tag and commit
                        rule: '(has(self.branch) ? 1 : 0) + (has(self.tag) ? 1 : 0)
                          + (has(self.commit) ? 1 : 0) <= 1'
                    helmChartAction:
                      description: |-
                        helmChartAction is Install, the meaning of empty, or Uninstall, which
                        ensures that the release is absent.
                      enum:
                      - Install
                      - Uninstall
                      type: string
                    options:
                      description: options tune Helm's operations.
                      properties:
                        atomic:
                          description: atomic undoes a failed install or upgrade.
                            It implies wait.
                          type: boolean
                        dependencyUpdate:
                          description: dependencyUpdate fetches subcharts that the
                            chart names but lacks.
                          type: boolean
                        description:
                          description: description is shown by "helm history". Empty
                            means Helm's own text.
                          type: string
                        disableHooks:
                          description: disableHooks runs no hook in any operation.
                          type: boolean
                        disableOpenAPIValidation:
                          description: |-
                            disableOpenAPIValidation does not check manifests against the cluster's
                            OpenAPI schema before sending them.
                          type: boolean
                        enableClientCache:
                          description: enableClientCache keeps a registry's access
                            token from one fetch to the next.
                          type: boolean
                        installOptions:
                          description: installOptions apply to installs only.
                          properties:
                            createNamespace:
                              description: createNamespace creates releaseNamespace
                                if it is missing. Empty means true.
                              type: boolean
                            disableHooks:
                              description: disableHooks runs no install hook. The
                                default is false.
                              type: boolean
                            recoverAfterConsecutiveFailures:
                              description: |-
                                recoverAfterConsecutiveFailures clears the release's history after this many
                                failed installs in a row. Empty means 5.
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            replace:
                              description: |-
                                replace reuses the name of an uninstalled release whose history was kept.
                                Empty means true.
                              type: boolean
                            takeOwnership:
                              description: |-
                                takeOwnership absorbs existing objects that lack Helm's marks. The default
                                is false.
                              type: boolean
                          type: object
                        labels:
                          additionalProperties:
                            type: string
                          description: labels are recorded on the release, not on
                            its objects.
                          type: object
                        passCredentialsAll:
                          description: |-
                            passCredentialsAll sends the repository's credentials to whichever hosts its
                            index and the chart's dependencies name.
                          type: boolean
                        postRenderStrategy:
                          description: |-
                            postRenderStrategy says how patches treat hooks: together with the other
                            objects (combined, the meaning of empty), apart from them (separate), or
                            not at all (nohooks).
                          enum:
                          - combined
                          - separate
                          - nohooks
                          type: string
                        runTests:
                          description: |-
                            runTests runs the chart's test hooks after an install or upgrade. A failed
                            test fails the feature.
                          type: boolean
                        skipCRDs:
                          description: skipCRDs leaves out the chart's crds directory.
                          type: boolean
                        skipSchemaValidation:
                          description: skipSchemaValidation does not check values
                            against values.schema.json.
                          type: boolean
                        timeout:
                          description: timeout bounds each wait for readiness or for
                            a hook. Empty means 5m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration such as 90s or 1h30m
                            rule: duration(self) >= duration('0s')
                        uninstallOptions:
                          description: uninstallOptions apply to uninstalls only.
                          properties:
                            deletionPropagation:
                              description: |-
                                deletionPropagation says how dependents of the release's objects are
                                deleted: background (the meaning of empty), foreground or orphan.
                              enum:
                              - background
                              - foreground
                              - orphan
                              type: string
                            disableHooks:
                              description: disableHooks runs no delete hook. The default
                                is false.
                              type: boolean
                            keepHistory:
                              description: keepHistory keeps the release's records.
                                The default is false.
                              type: boolean
                          type: object
                        upgradeOptions:
                          description: upgradeOptions apply to upgrades only.
                          properties:
                            cleanupOnFail:
                              description: cleanupOnFail deletes the objects that
                                a failed upgrade created.
                              type: boolean
                            disableHooks:
                              description: disableHooks runs no upgrade hook.
                              type: boolean
                            force:
                              description: force replaces objects instead of patching
                                them.
                              type: boolean
                            maxHistory:
                              description: maxHistory is the number of revisions kept.
                                Empty means 2, and 0 means all.
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            recreate:
                              description: recreate is accepted and has no effect.
                              type: boolean
                            resetThenReuseValues:
                              description: |-
                                resetThenReuseValues starts from the new chart's defaults, then applies the
                                last release's values, then the new ones.
                              type: boolean
                            resetValues:
                              description: resetValues starts from the chart's defaults,
                                forgetting the last release's values.
                              type: boolean
                            reuseValues:
                              description: reuseValues merges the new values over
                                the last release's.
                              type: boolean
                            subNotes:
                              description: subNotes renders the notes of subcharts
                                too.
                              type: boolean
                            takeOwnership:
                              description: takeOwnership absorbs existing objects
                                that lack Helm's marks.
                              type: boolean
                            upgradeCRDs:
                              description: |-
                                upgradeCRDs applies the chart's crds directory before upgrading. Helm
                                itself only ever creates those CRDs.
                              type: boolean
                          type: object
                        wait:
                          description: wait keeps the release Provisioning until its
                            workloads are ready.
                          type: boolean
                        waitForJobs:
                          description: waitForJobs makes wait cover Jobs too.
                          type: boolean
                      type: object
                    provenanceVerification:
                      description: |-
                        provenanceVerification requires a valid provenance file for a chart from a
                        repository or a registry.
                      properties:
                        keyringSecretRef:
                          description: keyringSecretRef names a Secret whose key keyring.gpg
                            holds the public keys.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                    registryCredentialsConfig:
                      description: |-
                        registryCredentialsConfig says how the hub reaches the repository. Empty
                        means anonymously, trusting the system's certificate authorities.
                      properties:
                        ca:
                          description: |-
                            ca names a Secret whose key ca.crt holds the authorities to trust. An empty
                            namespace means the cluster's.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        credentials:
                          description: |-
                            credentials names a Secret with the keys username and password, or of type
                            kubernetes.io/dockerconfigjson with an entry for the repository's host.
                            An empty namespace means the cluster's.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        insecureSkipTLSVerify:
                          description: insecureSkipTLSVerify accepts any certificate.
                            The default is false.
                          type: boolean
                        key:
                          description: |-
                            key is the key of credentials that holds the Docker config. Empty means
                            the Secret's only key.
                          type: string
                        plainHTTP:
                          description: plainHTTP talks to an OCI registry without
                            TLS. The default is false.
                          type: boolean
                      type: object
                    releaseName:
                      description: |-
                        releaseName is the release's name. With releaseNamespace it identifies the
                        release: changing either removes one release and installs another.
                      minLength: 1
                      type: string
                    releaseNamespace:
                      description: releaseNamespace is the release's namespace in
                        the managed cluster.
                      minLength: 1
                      type: string
                    repositoryName:
                      description: |-
                        repositoryName is the alias that "helm repo add" would be given. Its only
                        effect is that the prefix "<repositoryName>/" is dropped from chartName.
                      type: string
                    repositoryURL:
                      description: |-
                        repositoryURL is an http:// or https:// chart repository, an oci:// path
                        without the chart's name, or a directory of a Flux source, written
                        gitrepository://NAMESPACE/NAME/PATH (likewise ocirepository and bucket).
                      minLength: 1
                      type: string
                    signatureVerification:
                      description: signatureVerification requires a Cosign signature
                        on an OCI chart.
                      properties:
                        matchOIDCIdentity:
                          description: matchOIDCIdentity lists the trusted signers.
                            One match suffices.
                          items:
                            description: OIDCIdentity matches the certificate of a
                              keyless signature.
                            properties:
                              issuer:
                                description: issuer is a regular expression for the
                                  OIDC issuer.
                                type: string
                              subject:
                                description: subject is a regular expression for the
                                  signer.
                                type: string
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        provider:
                          description: |-
                            provider is PublicKey, which uses secretRef, or Keyless, which uses
                            matchOIDCIdentity.
                          enum:
                          - PublicKey
                          - Keyless
                          type: string
                        secretRef:
                          description: secretRef names a Secret whose key cosign.pub
                            holds the public key.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                    values:
                      description: values is a string of YAML, not a map. Empty means
                        the chart's defaults.
                      type: string
                    valuesFrom:
                      description: |-
                        valuesFrom names ConfigMaps and Secrets in which each data key holds a
                        values document. They are merged over values in list order, keys sorted.
                        Maps merge deeply; scalars and lists are replaced. The release is never
                        installed without them.
                      items:
                        description: |-
                          ValueFrom names a ConfigMap or Secret on the hub, all of whose data keys are
                          used. They are Go templates if it has the annotation projectsveltos.io/template.
                        properties:
                          kind:
                            description: |-
                              kind is ConfigMap or Secret. A Secret must have the type
                              addons.projectsveltos.io/cluster-profile.
                            enum:
                            - ConfigMap
                            - Secret
                            type: string
                          name:
                            description: name is the object's name. It may be a template.
                            minLength: 1
                            type: string
                          namespace:
                            description: |-
                              namespace is the object's namespace. It may be a template. Empty means the
                              cluster's namespace. A Profile reaches only its own.
                            type: string
                          optional:
                            description: |-
                              optional skips the object if it does not exist. By default that fails the
                              feature.
                            type: boolean
                        required:
                        - kind
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - releaseName
                  - releaseNamespace
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of repositoryURL and git
                    rule: has(self.repositoryURL) != has(self.git)
                  - message: chartName and chartVersion are required for an HTTP or
                      OCI repository
                    rule: '!has(self.repositoryURL) || !(self.repositoryURL.startsWith(''http'')
                      || self.repositoryURL.startsWith(''oci://'')) || (has(self.chartName)
                      && size(self.chartName) > 0 && has(self.chartVersion) && size(self.chartVersion)
                      > 0)'
                type: array
                x-kubernetes-list-type: atomic
              kustomizationRefs:
                description: kustomizationRefs lists Kustomize trees to build and
                  apply.
                items:
                  description: |-
                    KustomizationRef is a Kustomize tree. A ConfigMap or Secret holds it as a
                    tarball under the key kustomize.tar.gz.
                  properties:
                    components:
                      description: |-
                        components are added to the kustomization's own. They are relative to path
                        and may be templates.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    deploymentType:
                      description: |-
                        deploymentType is Remote, the meaning of empty, to apply the objects to the
                        managed cluster, or Local to apply them to the hub, once for each cluster.
                      enum:
                      - Remote
                      - Local
                      type: string
                    force:
                      description: |-
                        force deletes and recreates an object when an immutable field changes. The
                        default is false.
                      type: boolean
                    git:
                      description: git takes the content from a Git repository, in
                        place of kind and name.
                      properties:
                        branch:
                          description: |-
                            branch is the branch to follow. Without a branch, tag or commit, the
                            repository's default branch is followed.
                          type: string
                        commit:
                          description: commit is the commit to use, written in full.
                          type: string
                        insecureSkipTLSVerify:
                          description: insecureSkipTLSVerify accepts any certificate.
                            The default is false.
                          type: boolean
                        interval:
                          description: interval is the time between polls, at least
                            a second. Empty means 1m.
                          maxLength: 32
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h))+$
                          type: string
                        paths:
                          description: |-
                            paths are files and directories, besides the reference's own path. A policyRef
                            deploys the YAML and JSON files in them. A kustomizationRef's build sees only
                            them, or the whole repository if there are none. They may be templates.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        secretRef:
                          description: |-
                            secretRef names a Secret of any type. For HTTPS it has the keys username and
                            password, or bearerToken, and optionally ca.crt. For SSH it has identity and
                            known_hosts, and password if the key is locked. An empty namespace means the
                            cluster's. Empty means anonymous.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        tag:
                          description: tag is the tag to follow.
                          type: string
                        template:
                          description: |-
                            template treats the manifests as Go templates. It is for policyRefs only.
                            The default is false.
                          type: boolean
                        url:
                          description: url is an https://, http:// or ssh:// address,
                            or USER@HOST:PATH.
                          minLength: 1
                          type: string
                      required:
                      - url
                      type: object
                      x-kubernetes-validations:
                      - message: set at most one of branch, tag and commit
                        rule: '(has(self.branch) ? 1 : 0) + (has(self.tag) ? 1 : 0)
                          + (has(self.commit) ? 1 : 0) <= 1'
                    kind:
                      description: |-
                        kind is ConfigMap or Secret, or one of Flux's GitRepository, OCIRepository
                        and Bucket. A Secret must have the type addons.projectsveltos.io/cluster-profile.
                      enum:
                      - ConfigMap
                      - Secret
                      - GitRepository
                      - OCIRepository
                      - Bucket
                      type: string
                    name:
                      description: name is the source's name on the hub. It may be
                        a template.
                      type: string
                    namespace:
                      description: |-
                        namespace is the source's namespace on the hub. It may be a template. Empty
                        means the cluster's namespace. A Profile reaches only its own.
                      type: string
                    optional:
                      description: |-
                        optional treats a source that does not exist as empty, so that what it held
                        before is removed. By default a missing source fails the feature and removes
                        nothing. It excuses neither a source that cannot be read nor a missing path.
                      type: boolean
                    path:
                      description: path is the directory to build. It may be a template.
                        Empty means the root.
                      type: string
                    remoteURL:
                      description: remoteURL fetches the content from an address,
                        in place of kind and name.
                      properties:
                        insecureSkipTLSVerify:
                          description: insecureSkipTLSVerify accepts any certificate.
                            The default is false.
                          type: boolean
                        interval:
                          description: interval is the time between fetches, at least
                            a second. Empty means 5m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration such as 90s or 1h30m
                            rule: duration(self) >= duration('0s')
                        plainHTTP:
                          description: plainHTTP talks to an OCI registry without
                            TLS. The default is false.
                          type: boolean
                        secretRef:
                          description: |-
                            secretRef names a Secret with the key token, or username and password, and
                            optionally caFile. Name and namespace may be templates. Empty means anonymous.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        template:
                          description: |-
                            template treats the fetched manifests as a Go template. It is for
                            policyRefs only. The default is false.
                          type: boolean
                        url:
                          description: |-
                            url is an http://, https:// or oci:// address. For policyRefs it serves YAML
                            or JSON, plain, gzipped or in a tar; for kustomizationRefs, a tarball.
                          pattern: ^(https?|oci)://
                          type: string
                      required:
                      - url
                      type: object
                    skipNamespaceCreation:
                      description: |-
                        skipNamespaceCreation does not create the namespaces that the objects need.
                        The default is false.
                      type: boolean
                    targetNamespace:
                      description: |-
                        targetNamespace is set on every namespaced object after the build.
                        References between objects are not rewritten. Empty leaves namespaces as built.
                      maxLength: 63
                      minLength: 1
                      type: string
                    tier:
                      description: |-
                        tier settles a conflict between this profile's references over one object.
                        The lower number wins. Empty means 100.
                      format: int32
                      maximum: 2147483647
                      minimum: 1
                      type: integer
                    values:
                      additionalProperties:
                        type: string
                      description: |-
                        values are variables, which may be templates. If there is any, each built
                        object is run as a Go template that sees just them, as in {{ .Zone }}.
                      type: object
                    valuesFrom:
                      description: |-
                        valuesFrom names ConfigMaps and Secrets in which each data key is one
                        variable. They override values, and those that are not templates override
                        those that are.
                      items:
                        description: |-
                          ValueFrom names a ConfigMap or Secret on the hub, all of whose data keys are
                          used. They are Go templates if it has the annotation projectsveltos.io/template.
                        properties:
                          kind:
                            description: |-
                              kind is ConfigMap or Secret. A Secret must have the type
                              addons.projectsveltos.io/cluster-profile.
                            enum:
                            - ConfigMap
                            - Secret
                            type: string
                          name:
                            description: name is the object's name. It may be a template.
                            minLength: 1
                            type: string
                          namespace:
                            description: |-
                              namespace is the object's namespace. It may be a template. Empty means the
                              cluster's namespace. A Profile reaches only its own.
                            type: string
                          optional:
                            description: |-
                              optional skips the object if it does not exist. By default that fails the
                              feature.
                            type: boolean
                        required:
                        - kind
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of kind and remoteURL, or git alone
                    rule: 'has(self.git) ? !has(self.kind) && !has(self.remoteURL)
                      : has(self.kind) != has(self.remoteURL)'
                type: array
                x-kubernetes-list-type: atomic
              maxConsecutiveFailures:
                description: |-
                  maxConsecutiveFailures stops retrying a feature after this many failures in
                  a row, until one of its inputs changes. Removal is always retried. Empty
                  means no limit.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              maxUpdate:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  maxUpdate limits how many clusters take a change at once, be it to the spec
                  or to content: a number, or a percentage of the matching clusters, rounded
                  up. A cluster holds its slot until it is provisioned and healthy. First
                  installs count too. Empty, 0 and 0% mean no limit.
                pattern: ^((100|[0-9]{1,2})%|[0-9]+)$
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must fit in 32 bits
                  rule: type(self) == string || (self >= -2147483648 && self <= 2147483647)
              patches:
                description: |-
                  patches change the objects of all three features before they are applied,
                  in list order.
                items:
                  description: Patch changes objects before they are applied.
                  properties:
                    patch:
                      description: |-
                        patch is a string that holds a JSON patch (RFC 6902), or a strategic merge
                        patch with metadata.name. It may be a template.
                      type: string
                    target:
                      description: |-
                        target picks the objects to patch. Empty means the object that a strategic
                        merge patch names.
                      properties:
                        annotationSelector:
                          description: annotationSelector is a selector string that
                            is matched against annotations.
                          type: string
                        group:
                          description: group is a regular expression for the API group.
                          type: string
                        kind:
                          description: kind is a regular expression for the kind.
                          type: string
                        labelSelector:
                          description: labelSelector is a selector string, such as
                            "app=web,tier!=db".
                          type: string
                        name:
                          description: name is a regular expression for the name.
                          type: string
                        namespace:
                          description: namespace is a regular expression for the namespace.
                          type: string
                        version:
                          description: version is a regular expression for the API
                            version.
                          type: string
                      type: object
                  required:
                  - patch
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              patchesFrom:
                description: |-
                  patchesFrom names ConfigMaps and Secrets with further patches, applied
                  after the inline ones: first those that are templates, then the others.
                  Each data key holds one {patch, target} pair.
                items:
                  description: |-
                    ValueFrom names a ConfigMap or Secret on the hub, all of whose data keys are
                    used. They are Go templates if it has the annotation projectsveltos.io/template.
                  properties:
                    kind:
                      description: |-
                        kind is ConfigMap or Secret. A Secret must have the type
                        addons.projectsveltos.io/cluster-profile.
                      enum:
                      - ConfigMap
                      - Secret
                      type: string
                    name:
                      description: name is the object's name. It may be a template.
                      minLength: 1
                      type: string
                    namespace:
                      description: |-
                        namespace is the object's namespace. It may be a template. Empty means the
                        cluster's namespace. A Profile reaches only its own.
                      type: string
                    optional:
                      description: |-
                        optional skips the object if it does not exist. By default that fails the
                        feature.
                      type: boolean
                  required:
                  - kind
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              policyRefs:
                description: policyRefs lists sources of plain YAML or JSON manifests
                  to apply.
                items:
                  description: |-
                    PolicyRef is a source of manifests. Each data key or file holds YAML or JSON,
                    with any number of documents. They are Go templates if the source has the
                    annotation projectsveltos.io/template.
                  properties:
                    deploymentType:
                      description: |-
                        deploymentType is Remote, the meaning of empty, to apply the objects to the
                        managed cluster, or Local to apply them to the hub, once for each cluster.
                      enum:
                      - Remote
                      - Local
                      type: string
                    force:
                      description: |-
                        force deletes and recreates an object when an immutable field changes. The
                        default is false.
                      type: boolean
                    git:
                      description: git takes the content from a Git repository, in
                        place of kind and name.
                      properties:
                        branch:
                          description: |-
                            branch is the branch to follow. Without a branch, tag or commit, the
                            repository's default branch is followed.
                          type: string
                        commit:
                          description: commit is the commit to use, written in full.
                          type: string
                        insecureSkipTLSVerify:
                          description: insecureSkipTLSVerify accepts any certificate.
                            The default is false.
                          type: boolean
                        interval:
                          description: interval is the time between polls, at least
                            a second. Empty means 1m.
                          maxLength: 32
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h))+$
                          type: string
                        paths:
                          description: |-
                            paths are files and directories, besides the reference's own path. A policyRef
                            deploys the YAML and JSON files in them. A kustomizationRef's build sees only
                            them, or the whole repository if there are none. They may be templates.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        secretRef:
                          description: |-
                            secretRef names a Secret of any type. For HTTPS it has the keys username and
                            password, or bearerToken, and optionally ca.crt. For SSH it has identity and
                            known_hosts, and password if the key is locked. An empty namespace means the
                            cluster's. Empty means anonymous.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        tag:
                          description: tag is the tag to follow.
                          type: string
                        template:
                          description: |-
                            template treats the manifests as Go templates. It is for policyRefs only.
                            The default is false.
                          type: boolean
                        url:
                          description: url is an https://, http:// or ssh:// address,
                            or USER@HOST:PATH.
                          minLength: 1
                          type: string
                      required:
                      - url
                      type: object
                      x-kubernetes-validations:
                      - message: set at most one of branch, tag and commit
                        rule: '(has(self.branch) ? 1 : 0) + (has(self.tag) ? 1 : 0)
                          + (has(self.commit) ? 1 : 0) <= 1'
                    kind:
                      description: |-
                        kind is ConfigMap or Secret, or one of Flux's GitRepository, OCIRepository
                        and Bucket. A Secret must have the type addons.projectsveltos.io/cluster-profile.
                      enum:
                      - ConfigMap
                      - Secret
                      - GitRepository
                      - OCIRepository
                      - Bucket
                      type: string
                    name:
                      description: name is the source's name on the hub. It may be
                        a template.
                      type: string
                    namespace:
                      description: |-
                        namespace is the source's namespace on the hub. It may be a template. Empty
                        means the cluster's namespace. A Profile reaches only its own.
                      type: string
                    optional:
                      description: |-
                        optional treats a source that does not exist as empty, so that what it held
                        before is removed. By default a missing source fails the feature and removes
                        nothing. It excuses neither a source that cannot be read nor a missing path.
                      type: boolean
                    path:
                      description: |-
                        path is the file or directory to read, recursively, in a Flux source, a Git
                        repository or a tarball. It may be a template. Empty means the root.
                      type: string
                    remoteURL:
                      description: remoteURL fetches the content from an address,
                        in place of kind and name.
                      properties:
                        insecureSkipTLSVerify:
                          description: insecureSkipTLSVerify accepts any certificate.
                            The default is false.
                          type: boolean
                        interval:
                          description: interval is the time between fetches, at least
                            a second. Empty means 5m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration such as 90s or 1h30m
                            rule: duration(self) >= duration('0s')
                        plainHTTP:
                          description: plainHTTP talks to an OCI registry without
                            TLS. The default is false.
                          type: boolean
                        secretRef:
                          description: |-
                            secretRef names a Secret with the key token, or username and password, and
                            optionally caFile. Name and namespace may be templates. Empty means anonymous.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        template:
                          description: |-
                            template treats the fetched manifests as a Go template. It is for
                            policyRefs only. The default is false.
                          type: boolean
                        url:
                          description: |-
                            url is an http://, https:// or oci:// address. For policyRefs it serves YAML
                            or JSON, plain, gzipped or in a tar; for kustomizationRefs, a tarball.
                          pattern: ^(https?|oci)://
                          type: string
                      required:
                      - url
                      type: object
                    skipNamespaceCreation:
                      description: |-
                        skipNamespaceCreation does not create the namespaces that the objects need.
                        The default is false.
                      type: boolean
                    tier:
                      description: |-
                        tier settles a conflict between this profile's references over one object.
                        The lower number wins. Empty means 100.
                      format: int32
                      maximum: 2147483647
                      minimum: 1
                      type: integer
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of kind and remoteURL, or git alone
                    rule: 'has(self.git) ? !has(self.kind) && !has(self.remoteURL)
                      : has(self.kind) != has(self.remoteURL)'
                type: array
                x-kubernetes-list-type: atomic
              postDeleteChecks:
                description: postDeleteChecks must pass before their feature counts
                  as removed.
                items:
                  description: |-
                    Check judges objects of the managed cluster. Every object that it lists must
                    pass both script and evaluateCEL; with neither, existing is enough. Finding no
                    object fails a check on deployment and passes one on removal. A kind that the
                    cluster does not serve passes neither.
                  properties:
                    evaluateCEL:
                      description: evaluateCEL lists rules, of which any one being
                        true passes the object.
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
                    featureID:
                      description: featureID is the feature that the check runs with.
                      enum:
                      - Resources
                      - Helm
                      - Kustomize
                      type: string
                    group:
                      description: group is the API group of the objects to list.
                        Empty means the core group.
                      type: string
                    jobCheck:
                      description: jobCheck runs a Job, which must succeed. It is
                        not supported.
                      properties:
                        jobRef:
                          description: |-
                            jobRef names the ConfigMap or Secret on the hub that holds the Job, by kind,
                            namespace and name. The last two may be templates.
                          properties:
                            apiVersion:
                              description: API version of the referent.
                              type: string
                            fieldPath:
                              description: |-
                                If referring to a piece of an object instead of an entire object, this string
                                should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                                For example, if the object reference is to a container within a pod, this would take on a value like:
                                "spec.containers{name}" (where "name" refers to the name of the container that triggered
                                the event) or if no container name is specified "spec.containers[2]" (container with
                                index 2 in this pod). This syntax is chosen only to have some well-defined way of
                                referencing a part of an object.
                              type: string
                            kind:
                              description: |-
                                Kind of the referent.
                                More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                              type: string
                            name:
                              description: |-
                                Name of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            namespace:
                              description: |-
                                Namespace of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                              type: string
                            resourceVersion:
                              description: |-
                                Specific resourceVersion to which this reference is made, if any.
                                More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                              type: string
                            uid:
                              description: |-
                                UID of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        timeout:
                          description: timeout is how long the Job may take. Empty
                            means 5m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration such as 90s or 1h30m
                            rule: duration(self) >= duration('0s')
                      required:
                      - jobRef
                      type: object
                    kind:
                      description: kind is the kind of the objects to list. A check
                        without one does not pass.
                      type: string
                    labelFilters:
                      description: labelFilters limit the list to objects for which
                        all of them hold.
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
                    metricQueries:
                      description: metricQueries are offered to script in the table
                        metrics. They are not supported.
                      items:
                        description: MetricQuery is an instant query that yields one
                          number.
                        properties:
                          name:
                            description: name is the result's key in the table metrics.
                            type: string
                          query:
                            description: query is PromQL.
                            type: string
                        required:
                        - name
                        - query
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    metricSource:
                      description: |-
                        metricSource is the Prometheus server that answers metricQueries. It is not
                        supported.
                      properties:
                        path:
                          description: path is the query endpoint. Empty means api/v1/query.
                          type: string
                        secretRef:
                          description: |-
                            secretRef names a Secret in the managed cluster with the key token, or
                            username and password. Empty means anonymous.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        url:
                          description: url is the server's address.
                          type: string
                      required:
                      - url
                      type: object
                    name:
                      description: name identifies the check in status.
                      type: string
                    namespace:
                      description: namespace limits the list. Empty means every namespace.
                      type: string
                    script:
                      description: |-
                        script is Lua 5.1 that defines evaluate(), which sees one object as obj and
                        returns a table with the boolean healthy and an optional message.
                      type: string
                    version:
                      description: |-
                        version is the API version of the objects to list. Empty means the one that
                        the cluster prefers.
                      type: string
                  required:
                  - featureID
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              preDeleteChecks:
                description: preDeleteChecks must pass before their feature is removed.
                items:
                  description: |-
                    Check judges objects of the managed cluster. Every object that it lists must
                    pass both script and evaluateCEL; with neither, existing is enough. Finding no
                    object fails a check on deployment and passes one on removal. A kind that the
                    cluster does not serve passes neither.
                  properties:
                    evaluateCEL:
                      description: evaluateCEL lists rules, of which any one being
                        true passes the object.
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
                    featureID:
                      description: featureID is the feature that the check runs with.
                      enum:
                      - Resources
                      - Helm
                      - Kustomize
                      type: string
                    group:
                      description: group is the API group of the objects to list.
                        Empty means the core group.
                      type: string
                    jobCheck:
                      description: jobCheck runs a Job, which must succeed. It is
                        not supported.
                      properties:
                        jobRef:
                          description: |-
                            jobRef names the ConfigMap or Secret on the hub that holds the Job, by kind,
                            namespace and name. The last two may be templates.
                          properties:
                            apiVersion:
                              description: API version of the referent.
                              type: string
                            fieldPath:
                              description: |-
                                If referring to a piece of an object instead of an entire object, this string
                                should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                                For example, if the object reference is to a container within a pod, this would take on a value like:
                                "spec.containers{name}" (where "name" refers to the name of the container that triggered
                                the event) or if no container name is specified "spec.containers[2]" (container with
                                index 2 in this pod). This syntax is chosen only to have some well-defined way of
                                referencing a part of an object.
                              type: string
                            kind:
                              description: |-
                                Kind of the referent.
                                More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                              type: string
                            name:
                              description: |-
                                Name of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            namespace:
                              description: |-
                                Namespace of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                              type: string
                            resourceVersion:
                              description: |-
                                Specific resourceVersion to which this reference is made, if any.
                                More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                              type: string
                            uid:
                              description: |-
                                UID of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        timeout:
                          description: timeout is how long the Job may take. Empty
                            means 5m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration such as 90s or 1h30m
                            rule: duration(self) >= duration('0s')
                      required:
                      - jobRef
                      type: object
                    kind:
                      description: kind is the kind of the objects to list. A check
                        without one does not pass.
                      type: string
                    labelFilters:
                      description: labelFilters limit the list to objects for which
                        all of them hold.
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
                    metricQueries:
                      description: metricQueries are offered to script in the table
                        metrics. They are not supported.
                      items:
                        description: MetricQuery is an instant query that yields one
                          number.
                        properties:
                          name:
                            description: name is the result's key in the table metrics.
                            type: string
                          query:
                            description: query is PromQL.
                            type: string
                        required:
                        - name
                        - query
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    metricSource:
                      description: |-
                        metricSource is the Prometheus server that answers metricQueries. It is not
                        supported.
                      properties:
                        path:
                          description: path is the query endpoint. Empty means api/v1/query.
                          type: string
                        secretRef:
                          description: |-
                            secretRef names a Secret in the managed cluster with the key token, or
                            username and password. Empty means anonymous.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        url:
                          description: url is the server's address.
                          type: string
                      required:
                      - url
                      type: object
                    name:
                      description: name identifies the check in status.
                      type: string
                    namespace:
                      description: namespace limits the list. Empty means every namespace.
                      type: string
                    script:
                      description: |-
                        script is Lua 5.1 that defines evaluate(), which sees one object as obj and
                        returns a table with the boolean healthy and an optional message.
                      type: string
                    version:
                      description: |-
                        version is the API version of the objects to list. Empty means the one that
                        the cluster prefers.
                      type: string
                  required:
                  - featureID
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              preDeployChecks:
                description: preDeployChecks must pass before their feature is deployed.
                items:
                  description: |-
                    Check judges objects of the managed cluster. Every object that it lists must
                    pass both script and evaluateCEL; with neither, existing is enough. Finding no
                    object fails a check on deployment and passes one on removal. A kind that the
                    cluster does not serve passes neither.
                  properties:
                    evaluateCEL:
                      description: evaluateCEL lists rules, of which any one being
                        true passes the object.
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
                    featureID:
                      description: featureID is the feature that the check runs with.
                      enum:
                      - Resources
                      - Helm
                      - Kustomize
                      type: string
                    group:
                      description: group is the API group of the objects to list.
                        Empty means the core group.
                      type: string
                    jobCheck:
                      description: jobCheck runs a Job, which must succeed. It is
                        not supported.
                      properties:
                        jobRef:
                          description: |-
                            jobRef names the ConfigMap or Secret on the hub that holds the Job, by kind,
                            namespace and name. The last two may be templates.
                          properties:
                            apiVersion:
                              description: API version of the referent.
                              type: string
                            fieldPath:
                              description: |-
                                If referring to a piece of an object instead of an entire object, this string
                                should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                                For example, if the object reference is to a container within a pod, this would take on a value like:
                                "spec.containers{name}" (where "name" refers to the name of the container that triggered
                                the event) or if no container name is specified "spec.containers[2]" (container with
                                index 2 in this pod). This syntax is chosen only to have some well-defined way of
                                referencing a part of an object.
                              type: string
                            kind:
                              description: |-
                                Kind of the referent.
                                More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                              type: string
                            name:
                              description: |-
                                Name of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            namespace:
                              description: |-
                                Namespace of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                              type: string
                            resourceVersion:
                              description: |-
                                Specific resourceVersion to which this reference is made, if any.
                                More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                              type: string
                            uid:
                              description: |-
                                UID of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        timeout:
                          description: timeout is how long the Job may take. Empty
                            means 5m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration such as 90s or 1h30m
                            rule: duration(self) >= duration('0s')
                      required:
                      - jobRef
                      type: object
                    kind:
                      description: kind is the kind of the objects to list. A check
                        without one does not pass.
                      type: string
                    labelFilters:
                      description: labelFilters limit the list to objects for which
                        all of them hold.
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
                    metricQueries:
                      description: metricQueries are offered to script in the table
                        metrics. They are not supported.
                      items:
                        description: MetricQuery is an instant query that yields one
                          number.
                        properties:
                          name:
                            description: name is the result's key in the table metrics.
                            type: string
                          query:
                            description: query is PromQL.
                            type: string
                        required:
                        - name
                        - query
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    metricSource:
                      description: |-
                        metricSource is the Prometheus server that answers metricQueries. It is not
                        supported.
                      properties:
                        path:
                          description: path is the query endpoint. Empty means api/v1/query.
                          type: string
                        secretRef:
                          description: |-
                            secretRef names a Secret in the managed cluster with the key token, or
                            username and password. Empty means anonymous.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        url:
                          description: url is the server's address.
                          type: string
                      required:
                      - url
                      type: object
                    name:
                      description: name identifies the check in status.
                      type: string
                    namespace:
                      description: namespace limits the list. Empty means every namespace.
                      type: string
                    script:
                      description: |-
                        script is Lua 5.1 that defines evaluate(), which sees one object as obj and
                        returns a table with the boolean healthy and an optional message.
                      type: string
                    version:
                      description: |-
                        version is the API version of the objects to list. Empty means the one that
                        the cluster prefers.
                      type: string
                  required:
                  - featureID
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              reloader:
                description: |-
                  reloader restarts this profile's Deployments, StatefulSets and DaemonSets
                  when a ConfigMap or Secret that they mount changes. The default is false.
                type: boolean
              removal:
                description: removal says which removals wait for a confirmation.
                properties:
                  brake:
                    description: brake holds a withdrawal from many clusters. It is
                      on even when this is empty.
                    properties:
                      clusters:
                        description: clusters is how many may always be withdrawn
                          from. Empty means 10.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      disabled:
                        description: disabled switches the brake off. The default
                          is false.
                        type: boolean
                      onDelete:
                        description: onDelete has the brake act when the profile is
                          deleted too. The default is false.
                        type: boolean
                      percent:
                        description: percent is the share of the profile's clusters
                          that may always be withdrawn from. Empty means 50.
                        format: int32
                        maximum: 99
                        minimum: 0
                        type: integer
                      window:
                        description: window is how long a withdrawal counts towards
                          the next. Empty means 10m.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration such as 90s or 1h30m
                          rule: duration(self) >= duration('0s')
                    type: object
                  protected:
                    description: |-
                      protected has every withdrawal wait, and every change that drops a release or
                      an object. What a chart does within its release is not held. The default is false.
                    type: boolean
                type: object
              rollout:
                description: rollout sets the order in which clusters take a change,
                  and what happens when it fails.
                properties:
                  historyLimit:
                    description: historyLimit is how many revisions are kept to return
                      to. Empty means 10.
                    format: int32
                    maximum: 50
                    minimum: 2
                    type: integer
                  orderBy:
                    description: |-
                      orderBy is the key of a cluster label. Under maxUpdate, clusters take their
                      turns in the order of its values: numbers first, by size, then text, then the
                      clusters without the label. Ties, and an empty orderBy, go by namespace and name.
                    maxLength: 317
                    pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                    type: string
                  rollback:
                    description: rollback, even if it is {}, returns clusters to the
                      last good revision when a new one fails.
                    properties:
                      deadline:
                        description: |-
                          deadline is how long a cluster has to become provisioned and healthy once its
                          turn has come. One that gets there, and then breaks within this time or before
                          the rollout has ended, has failed too. Empty means 10m.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration of at least 1s, such as 90s
                            or 1h30m
                          rule: duration(self) >= duration('1s')
                      failureBudget:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          failureBudget is how many clusters may fail without a rollback: a number, or a
                          percentage of the matching clusters, rounded down. Empty means none. A failed
                          cluster keeps its slot, so a budget of maxUpdate or more stops a rollout without undoing it.
                        pattern: ^((100|[0-9]{1,2})%|[0-9]{1,9})$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must not be negative, and must fit in 32 bits
                          rule: type(self) == string || (self >= 0 && self <= 2147483647)
                    type: object
                  silentClusters:
                    description: |-
                      silentClusters says what happens when a cluster that is not ready is next
                      in line. Skip, the meaning of empty, goes on, and gives it a turn when it is
                      back. Halt waits for it. One that falls silent during its turn keeps its slot under both.
                    enum:
                    - Skip
                    - Halt
                    type: string
                type: object
              setRefs:
                description: |-
                  setRefs names ClusterSets (in a ClusterProfile) or Sets (in a Profile)
                  whose selected clusters get the add-ons too. While one of them does not
                  exist, the profile is withdrawn from no cluster.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              stopMatchingBehavior:
                default: WithdrawPolicies
                description: |-
                  stopMatchingBehavior says what becomes of the add-ons when a cluster stops
                  matching or the profile is deleted. WithdrawPolicies, the default, removes
                  them. LeavePolicies leaves them running, unmanaged. An entry dropped from a
                  profile that still matches is removed under either setting.
                enum:
                - WithdrawPolicies
                - LeavePolicies
                type: string
              syncMode:
                default: Continuous
                description: |-
                  syncMode says when add-ons are deployed again.
                  Continuous, the default: whenever the spec or content that it names
                  changes. Edits made in the cluster stay until then.
                  ContinuousWithDriftDetection: also when a deployed object is edited or
                  deleted in the cluster.
                  OneTime: never. A cluster keeps what the profile said when it first matched.
                  DryRun: nothing is changed, and the changes that would be made are reported.
                enum:
                - Continuous
                - ContinuousWithDriftDetection
                - OneTime
                - DryRun
                type: string
              templateResourceRefs:
                description: |-
                  templateResourceRefs offers objects of the hub to templates, as
                  .MgmtResources and through getResource.
                items:
                  description: |-
                    TemplateResourceRef offers one object of the hub to templates. A change to it
                    renders them again.
                  properties:
                    identifier:
                      description: identifier is the name by which templates know
                        the object.
                      type: string
                    ignoreStatusChanges:
                      description: |-
                        ignoreStatusChanges hides the object's status from templates, so that its
                        changes render nothing. The default is false.
                      type: boolean
                    optional:
                      description: |-
                        optional leaves the identifier undefined if the object does not exist. By
                        default that is a failure.
                      type: boolean
                    resource:
                      description: |-
                        resource names the object by apiVersion, kind, namespace and name. The last
                        two may be templates. An empty namespace means the cluster's.
                      properties:
                        apiVersion:
                          description: API version of the referent.
                          type: string
                        fieldPath:
                          description: |-
                            If referring to a piece of an object instead of an entire object, this string
                            should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                            For example, if the object reference is to a container within a pod, this would take on a value like:
                            "spec.containers{name}" (where "name" refers to the name of the container that triggered
                            the event) or if no container name is specified "spec.containers[2]" (container with
                            index 2 in this pod). This syntax is chosen only to have some well-defined way of
                            referencing a part of an object.
                          type: string
                        kind:
                          description: |-
                            Kind of the referent.
                            More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                          type: string
                        name:
                          description: |-
                            Name of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          type: string
                        namespace:
                          description: |-
                            Namespace of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                          type: string
                        resourceVersion:
                          description: |-
                            Specific resourceVersion to which this reference is made, if any.
                            More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                          type: string
                        uid:
                          description: |-
                            UID of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                    watchFields:
                      description: |-
                        watchFields lists dotted paths, and hides every other field. It overrides
                        ignoreStatusChanges. Empty means the whole object.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - identifier
                  - resource
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - identifier
                x-kubernetes-list-type: map
              tier:
                default: 100
                description: |-
                  tier settles a conflict between profiles over one object or release. The
                  lower number wins, and at equal tiers the first to claim it keeps it. A
                  Profile never displaces a ClusterProfile. The default is 100.
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
              validateHealths:
                description: validateHealths must pass before their feature counts
                  as Provisioned.
                items:
                  description: |-
                    Check judges objects of the managed cluster. Every object that it lists must
                    pass both script and evaluateCEL; with neither, existing is enough. Finding no
                    object fails a check on deployment and passes one on removal. A kind that the
                    cluster does not serve passes neither.
                  properties:
                    evaluateCEL:
                      description: evaluateCEL lists rules, of which any one being
                        true passes the object.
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
                    featureID:
                      description: featureID is the feature that the check runs with.
                      enum:
                      - Resources
                      - Helm
                      - Kustomize
                      type: string
                    group:
                      description: group is the API group of the objects to list.
                        Empty means the core group.
                      type: string
                    jobCheck:
                      description: jobCheck runs a Job, which must succeed. It is
                        not supported.
                      properties:
                        jobRef:
                          description: |-
                            jobRef names the ConfigMap or Secret on the hub that holds the Job, by kind,
                            namespace and name. The last two may be templates.
                          properties:
                            apiVersion:
                              description: API version of the referent.
                              type: string
                            fieldPath:
                              description: |-
                                If referring to a piece of an object instead of an entire object, this string
                                should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                                For example, if the object reference is to a container within a pod, this would take on a value like:
                                "spec.containers{name}" (where "name" refers to the name of the container that triggered
                                the event) or if no container name is specified "spec.containers[2]" (container with
                                index 2 in this pod). This syntax is chosen only to have some well-defined way of
                                referencing a part of an object.
                              type: string
                            kind:
                              description: |-
                                Kind of the referent.
                                More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                              type: string
                            name:
                              description: |-
                                Name of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            namespace:
                              description: |-
                                Namespace of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                              type: string
                            resourceVersion:
                              description: |-
                                Specific resourceVersion to which this reference is made, if any.
                                More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                              type: string
                            uid:
                              description: |-
                                UID of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        timeout:
                          description: timeout is how long the Job may take. Empty
                            means 5m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration such as 90s or 1h30m
                            rule: duration(self) >= duration('0s')
                      required:
                      - jobRef
                      type: object
                    kind:
                      description: kind is the kind of the objects to list. A check
                        without one does not pass.
                      type: string
                    labelFilters:
                      description: labelFilters limit the list to objects for which
                        all of them hold.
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
                    metricQueries:
                      description: metricQueries are offered to script in the table
                        metrics. They are not supported.
                      items:
                        description: MetricQuery is an instant query that yields one
                          number.
                        properties:
                          name:
                            description: name is the result's key in the table metrics.
                            type: string
                          query:
                            description: query is PromQL.
                            type: string
                        required:
                        - name
                        - query
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    metricSource:
                      description: |-
                        metricSource is the Prometheus server that answers metricQueries. It is not
                        supported.
                      properties:
                        path:
                          description: path is the query endpoint. Empty means api/v1/query.
                          type: string
                        secretRef:
                          description: |-
                            secretRef names a Secret in the managed cluster with the key token, or
                            username and password. Empty means anonymous.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        url:
                          description: url is the server's address.
                          type: string
                      required:
                      - url
                      type: object
                    name:
                      description: name identifies the check in status.
                      type: string
                    namespace:
                      description: namespace limits the list. Empty means every namespace.
                      type: string
                    script:
                      description: |-
                        script is Lua 5.1 that defines evaluate(), which sees one object as obj and
                        returns a table with the boolean healthy and an optional message.
                      type: string
                    version:
                      description: |-
                        version is the API version of the objects to list. Empty means the one that
                        the cluster prefers.
                      type: string
                  required:
                  - featureID
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
            x-kubernetes-validations:
            - message: driftPolicy needs syncMode ContinuousWithDriftDetection
              rule: '!has(self.driftPolicy) || self.syncMode == ''ContinuousWithDriftDetection'''
          status:
            default:
              observedGeneration: -1
            description: |-
              ProfileStatus rolls up the profile's ClusterSummaries, which hold the detail
              for each cluster.
            properties:
              clusters:
                description: clusters counts the profile's clusters by state.
                properties:
                  drifted:
                    description: drifted is the number on which an object differs
                      from what was applied.
                    format: int32
                    type: integer
                  failed:
                    description: failed is the number on which a feature has failed.
                    format: int32
                    type: integer
                  held:
                    description: held is the number that no longer match, and keep
                      the add-ons for now.
                    format: int32
                    type: integer
                  matched:
                    description: matched is the number of clusters that the profile
                      selects.
                    format: int32
                    type: integer
                  provisioning:
                    description: provisioning is the number on which work is under
                      way.
                    format: int32
                    type: integer
                  ready:
                    description: ready is the number on which every feature is provisioned.
                    format: int32
                    type: integer
                  removing:
                    description: removing is the number from which the add-ons are
                      being withdrawn.
                    format: int32
                    type: integer
                  silent:
                    description: silent is the number whose agent has not joined or
                      has stopped reporting, or that fail their own checks.
                    format: int32
                    type: integer
                  unhealthy:
                    description: unhealthy is the number on which a workload or a
                      health check has broken.
                    format: int32
                    type: integer
                  waiting:
                    description: waiting is the number that have not been given the
                      latest change yet.
                    format: int32
                    type: integer
                type: object
              conditions:
                description: |-
                  conditions are Ready (the current generation is provisioned on every
                  matching cluster), Healthy, Reconciling, Stalled (someone must act), Drifted
                  and SourcesCurrent (False while a source cannot be polled).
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
              dependenciesHash:
                description: |-
                  dependenciesHash is Sveltos's record of the profile's dependants. Capstan
                  does not fill it.
                format: byte
                type: string
              failedClusters:
                description: |-
                  failedClusters is Sveltos's list of clusters whose summary could not be
                  written. Capstan does not fill it; see failures.
                items:
                  description: FailedCluster is a cluster whose summary could not
                    be written.
                  properties:
                    clusterRef:
                      description: clusterRef names the cluster.
                      properties:
                        apiVersion:
                          description: API version of the referent.
                          type: string
                        fieldPath:
                          description: |-
                            If referring to a piece of an object instead of an entire object, this string
                            should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                            For example, if the object reference is to a container within a pod, this would take on a value like:
                            "spec.containers{name}" (where "name" refers to the name of the container that triggered
                            the event) or if no container name is specified "spec.containers[2]" (container with
                            index 2 in this pod). This syntax is chosen only to have some well-defined way of
                            referencing a part of an object.
                          type: string
                        kind:
                          description: |-
                            Kind of the referent.
                            More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                          type: string
                        name:
                          description: |-
                            Name of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          type: string
                        namespace:
                          description: |-
                            Namespace of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                          type: string
                        resourceVersion:
                          description: |-
                            Specific resourceVersion to which this reference is made, if any.
                            More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                          type: string
                        uid:
                          description: |-
                            UID of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                    failureMessage:
                      description: failureMessage is the cause.
                      type: string
                    lastFailureTime:
                      description: lastFailureTime is when it last happened.
                      format: date-time
                      type: string
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              failures:
                description: failures is a capped sample of what has failed, grouped
                  by cause.
                items:
                  description: FailureGroup is one cause of failure and the clusters
                    that share it.
                  properties:
                    clusters:
                      description: clusters is a capped sample of them, as namespace/name.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    count:
                      description: count is the number of clusters with this failure.
                      format: int32
                      type: integer
                    featureID:
                      description: featureID is the feature that failed.
                      enum:
                      - Resources
                      - Helm
                      - Kustomize
                      type: string
                    message:
                      description: message is the cause.
                      type: string
                    reason:
                      description: reason is the kind of failure, in one CamelCase
                        word.
                      type: string
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              heldContent:
                description: heldContent identifies the per-cluster content that waits
                  for the next promotion, if any does.
                type: string
              heldRemovals:
                description: heldRemovals lists the removals that wait for a confirmation.
                items:
                  description: HeldRemoval is a removal that waits for a confirmation.
                    Undoing its cause cancels it.
                  properties:
                    clusters:
                      description: clusters lists up to 1000 of them, as namespace/name.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    command:
                      description: command confirms it.
                      type: string
                    count:
                      description: count is the number of clusters.
                      format: int32
                      type: integer
                    id:
                      description: id is the value of the annotation capstan.dev/confirm-removal
                        that confirms this removal, and no other.
                      type: string
                    items:
                      description: items is a capped list of what a revision would
                        uninstall.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    reason:
                      description: reason is Brake or Protected for a withdrawal,
                        and DropsItems for a revision that would uninstall something.
                      type: string
                  required:
                  - id
                  - reason
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              history:
                description: history lists the latest revisions, oldest first.
                items:
                  description: RevisionRecord is an entry in a profile's history.
                  properties:
                    changes:
                      description: changes is a capped list of what differs from the
                        revision before it. It holds no content.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    deployedAt:
                      description: deployedAt is when it became Deployed.
                      format: date-time
                      type: string
                    number:
                      description: number counts the profile's changes. A revision
                        that comes back gets a new one.
                      format: int64
                      type: integer
                    outcome:
                      description: |-
                        outcome is Progressing, Deployed (provisioned and healthy on the clusters that
                        could take it), Superseded (replaced before that), RolledBack, Undone or DryRun.
                      type: string
                    revision:
                      description: revision identifies the spec and its content.
                      type: string
                    time:
                      description: time is when the hub first saw it.
                      format: date-time
                      type: string
                  required:
                  - number
                  - revision
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              matchingClusters:
                description: matchingClusters lists the clusters that the profile
                  selects, up to 1,000.
                items:
                  description: ObjectReference contains enough information to let
                    you inspect or modify the referred object.
                  properties:
                    apiVersion:
                      description: API version of the referent.
                      type: string
                    fieldPath:
                      description: |-
                        If referring to a piece of an object instead of an entire object, this string
                        should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                        For example, if the object reference is to a container within a pod, this would take on a value like:
                        "spec.containers{name}" (where "name" refers to the name of the container that triggered
                        the event) or if no container name is specified "spec.containers[2]" (container with
                        index 2 in this pod). This syntax is chosen only to have some well-defined way of
                        referencing a part of an object.
                      type: string
                    kind:
                      description: |-
                        Kind of the referent.
                        More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                      type: string
                    name:
                      description: |-
                        Name of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                      type: string
                    namespace:
                      description: |-
                        Namespace of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                      type: string
                    resourceVersion:
                      description: |-
                        Specific resourceVersion to which this reference is made, if any.
                        More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                      type: string
                    uid:
                      description: |-
                        UID of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                      type: string
                  type: object
                  x-kubernetes-map-type: atomic
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                description: |-
                  observedGeneration is the generation that this status describes. It is -1
                  until the hub has seen the profile.
                format: int64
                type: integer
              observedPromotion:
                description: observedPromotion is the value of the annotation capstan.dev/promoted
                  that this status describes.
                type: string
              observedRequests:
                description: observedRequests identifies the annotations to pause,
                  undo, retry and confirm that this status has taken in.
                type: string
              progress:
                description: progress names the clusters that a rollout is waiting
                  on, or has passed over.
                properties:
                  haltedAt:
                    description: haltedAt is the cluster that is next in line and
                      not ready, under silentClusters Halt.
                    type: string
                  skipped:
                    description: skipped are those that were passed over because they
                      are paused or not ready.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  updating:
                    description: updating are those that hold a slot.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              readyClusters:
                description: readyClusters is the ready count out of the matched count,
                  such as "2/3".
                type: string
              recentWithdrawals:
                description: recentWithdrawals is what the brake counts, as of the
                  last withdrawal.
                items:
                  description: Withdrawals lists the clusters that left a profile
                    at about one time.
                  properties:
                    clusters:
                      description: clusters lists them, as namespace/name.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    time:
                      description: time is when.
                      format: date-time
                      type: string
                  required:
                  - time
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              reconciliationSuspended:
                description: reconciliationSuspended is true while the profile is
                  paused.
                type: boolean
              revision:
                description: revision identifies the current spec together with the
                  content that it names.
                type: string
              rollout:
                description: rollout is what the hub has decided about the latest
                  change.
                properties:
                  finishedAt:
                    description: finishedAt is when the last of them was done, apart
                      from any that were skipped.
                    format: date-time
                    type: string
                  lastGoodRevision:
                    description: lastGoodRevision is where a rollback of the present
                      revision would lead.
                    type: string
                  revisionsInUse:
                    description: revisionsInUse lists the revisions that summaries
                      may name.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  rollback:
                    description: rollback is set from an automatic rollback until
                      an input changes or someone asks for a retry.
                    properties:
                      cause:
                        description: cause says which clusters failed, and how.
                        type: string
                      clusterContent:
                        description: clusterContent identifies the per-cluster content
                          that was part of the change.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      id:
                        description: id is the value of the annotation capstan.dev/retry
                          that tries it again.
                        type: string
                      revision:
                        description: revision is the one that failed.
                        type: string
                      time:
                        description: time is when it was decided.
                        format: date-time
                        type: string
                      to:
                        description: to is the revision that runs instead. It is the
                          same one if only content that is named per cluster failed.
                        type: string
                    required:
                    - id
                    - revision
                    - to
                    type: object
                  startedAt:
                    description: startedAt is when clusters began to take turns at
                      the latest change.
                    format: date-time
                    type: string
                type: object
              runningRevision:
                description: |-
                  runningRevision is the one that clusters are given when their turns come, which
                  none does during a pause; each summary names its own. It differs from revision
                  after a rollback or an undo, and the Ready condition then says why.
                type: string
              suspensionReason:
                description: suspensionReason says why the profile is paused.
                type: string
              updatedClusters:
                description: |-
                  updatedClusters is Sveltos's record of the clusters that took a new spec.
                  Capstan does not fill it; see clusters.
                properties:
                  clusters:
                    description: clusters lists the clusters.
                    items:
                      description: ObjectReference contains enough information to
                        let you inspect or modify the referred object.
                      properties:
                        apiVersion:
                          description: API version of the referent.
                          type: string
                        fieldPath:
                          description: |-
                            If referring to a piece of an object instead of an entire object, this string
                            should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                            For example, if the object reference is to a container within a pod, this would take on a value like:
                            "spec.containers{name}" (where "name" refers to the name of the container that triggered
                            the event) or if no container name is specified "spec.containers[2]" (container with
                            index 2 in this pod). This syntax is chosen only to have some well-defined way of
                            referencing a part of an object.
                          type: string
                        kind:
                          description: |-
                            Kind of the referent.
                            More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                          type: string
                        name:
                          description: |-
                            Name of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          type: string
                        namespace:
                          description: |-
                            Namespace of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                          type: string
                        resourceVersion:
                          description: |-
                            Specific resourceVersion to which this reference is made, if any.
                            More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                          type: string
                        uid:
                          description: |-
                            UID of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                    type: array
                    x-kubernetes-list-type: atomic
                  hash:
                    description: hash identifies the spec.
                    format: byte
                    type: string
                type: object
              updatingClusters:
                description: |-
                  updatingClusters is Sveltos's record of the clusters taking a new spec.
                  Capstan does not fill it; see clusters and progress.
                properties:
                  clusters:
                    description: clusters lists the clusters.
                    items:
                      description: ObjectReference contains enough information to
                        let you inspect or modify the referred object.
                      properties:
                        apiVersion:
                          description: API version of the referent.
                          type: string
                        fieldPath:
                          description: |-
                            If referring to a piece of an object instead of an entire object, this string
                            should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                            For example, if the object reference is to a container within a pod, this would take on a value like:
                            "spec.containers{name}" (where "name" refers to the name of the container that triggered
                            the event) or if no container name is specified "spec.containers[2]" (container with
                            index 2 in this pod). This syntax is chosen only to have some well-defined way of
                            referencing a part of an object.
                          type: string
                        kind:
                          description: |-
                            Kind of the referent.
                            More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                          type: string
                        name:
                          description: |-
                            Name of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          type: string
                        namespace:
                          description: |-
                            Namespace of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                          type: string
                        resourceVersion:
                          description: |-
                            Specific resourceVersion to which this reference is made, if any.
                            More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                          type: string
                        uid:
                          description: |-
                            UID of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                    type: array
                    x-kubernetes-list-type: atomic
                  hash:
                    description: hash identifies the spec.
                    format: byte
                    type: string
                type: object
            type: object
            x-kubernetes-map-type: atomic
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - description: Ready clusters out of those matched
      jsonPath: .status.readyClusters
      name: Ready
      type: string
    - description: Clusters on which a feature has failed
      jsonPath: .status.clusters.failed
      name: Failed
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.syncMode
      name: Mode
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Healthy")].status
      name: Healthy
      priority: 1
      type: string
    - jsonPath: .status.runningRevision
      name: Revision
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
          Profile names a set of add-ons and the clusters that get them. It reaches
          only the clusters and sources of its own namespace.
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
              ProfileSpec says which clusters get which add-ons, and how. The add-ons fall
              into three features that proceed independently: Resources (policyRefs), Helm
              (helmCharts) and Kustomize (kustomizationRefs). A profile that sets a field
              which this release does not implement is Stalled, names the field in its
              status, and changes nothing.
            properties:
              clusterRefs:
                description: |-
                  clusterRefs names clusters, in addition to those that clusterSelector
                  picks. Each needs apiVersion, kind and name, and in a ClusterProfile also
                  namespace.
                items:
                  description: ObjectReference contains enough information to let
                    you inspect or modify the referred object.
                  properties:
                    apiVersion:
                      description: API version of the referent.
                      type: string
                    fieldPath:
                      description: |-
                        If referring to a piece of an object instead of an entire object, this string
                        should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                        For example, if the object reference is to a container within a pod, this would take on a value like:
                        "spec.containers{name}" (where "name" refers to the name of the container that triggered
                        the event) or if no container name is specified "spec.containers[2]" (container with
                        index 2 in this pod). This syntax is chosen only to have some well-defined way of
                        referencing a part of an object.
                      type: string
                    kind:
                      description: |-
                        Kind of the referent.
                        More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                      type: string
                    name:
                      description: |-
                        Name of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                      type: string
                    namespace:
                      description: |-
                        Namespace of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                      type: string
                    resourceVersion:
                      description: |-
                        Specific resourceVersion to which this reference is made, if any.
                        More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                      type: string
                    uid:
                      description: |-
                        UID of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                      type: string
                  type: object
                  x-kubernetes-map-type: atomic
                type: array
                x-kubernetes-list-type: atomic
              clusterSelector:
                description: |-
                  clusterSelector picks clusters by label. Write an object with matchLabels
                  and matchExpressions, or a string such as "zone=eu,size in (s,m)". Empty
                  picks no cluster. To pick every cluster, ask for the absence of a label
                  that none has: "!never". A misspelt key or a bad expression stalls the
                  profile.
                x-kubernetes-preserve-unknown-fields: true
              continueOnConflict:
                description: |-
                  continueOnConflict goes on to a feature's later items after one is lost to
                  another profile. The feature still ends Failed. The default is false.
                type: boolean
              continueOnError:
                description: |-
                  continueOnError goes on to a feature's later items after one fails to
                  apply. The feature still ends Failed, and a missing source or a rendering
                  error still stops all of it. The default is false.
                type: boolean
              dependsOn:
                description: |-
                  dependsOn names profiles, of the same kind and namespace, that must be
                  provisioned on a cluster before this one. They are deployed to this
                  profile's clusters whatever their own selectors say, and removed after it.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              driftExclusions:
                description: |-
                  driftExclusions names fields that others may change, such as the replicas
                  of a Deployment with an autoscaler. They are set when an object is created
                  and left alone afterwards.
                items:
                  description: DriftExclusion names fields whose changes are not drift.
                  properties:
                    paths:
                      description: paths are JSON pointers, such as /spec/replicas.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    target:
                      description: target picks the objects. Empty means all of the
                        profile's.
                      properties:
                        annotationSelector:
                          description: annotationSelector is a selector string that
                            is matched against annotations.
                          type: string
                        group:
                          description: group is a regular expression for the API group.
                          type: string
                        kind:
                          description: kind is a regular expression for the kind.
                          type: string
                        labelSelector:
                          description: labelSelector is a selector string, such as
                            "app=web,tier!=db".
                          type: string
                        name:
                          description: name is a regular expression for the name.
                          type: string
                        namespace:
                          description: namespace is a regular expression for the namespace.
                          type: string
                        version:
                          description: version is a regular expression for the API
                            version.
                          type: string
                      type: object
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              driftPolicy:
                description: |-
                  driftPolicy says what syncMode ContinuousWithDriftDetection does about an
                  edited or deleted object. Repair, the meaning of empty, restores it.
                  Report shows it in status and leaves it.
                enum:
                - Repair
                - Report
                type: string
              extraAnnotations:
                additionalProperties:
                  type: string
                description: |-
                  extraAnnotations are put on every deployed object, replacing equal keys.
                  It is an older form of what patches do.
                type: object
              extraLabels:
                additionalProperties:
                  type: string
                description: |-
                  extraLabels are put on every deployed object, replacing equal keys.
                  It is an older form of what patches do.
                type: object
              helmChartOrder:
                description: |-
                  helmChartOrder says whether charts wait for one another. Sequential, the
                  meaning of empty, starts each once the one before it has finished, its wait
                  included. Parallel starts them all at once.
                enum:
                - Sequential
                - Parallel
                type: string
              helmCharts:
                description: |-
                  helmCharts lists the Helm releases to keep in each cluster. Every text
                  field of an entry is a Go template that sees .Cluster and .ClusterValues.
                items:
                  description: |-
                    HelmChart is one Helm release. The hub fetches the chart, so a managed
                    cluster needs no route to the repository.
                  properties:
                    chartName:
                      description: |-
                        chartName is the chart in the repository, such as "web" or "acme/web".
                        It is required, and is not used for Git or a Flux source.
                      type: string
                    chartVersion:
                      description: |-
                        chartVersion is the chart's version, with or without a leading "v", or a range,
                        which is resolved when the spec changes. A lower version than the installed one
                        is a downgrade. It is required, and is not used for Git or a Flux source.
                      type: string
                    git:
                      description: git takes the chart from a directory of a Git repository,
                        in place of repositoryURL.
                      properties:
                        branch:
                          description: |-
                            branch is the branch to follow. Without a branch, tag or commit, the
                            repository's default branch is followed.
                          type: string
                        commit:
                          description: commit is the commit to use, written in full.
                          type: string
                        insecureSkipTLSVerify:
                          description: insecureSkipTLSVerify accepts any certificate.
                            The default is false.
                          type: boolean
                        interval:
                          description: interval is the time between polls, at least
                            a second. Empty means 1m.
                          maxLength: 32
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h))+$
                          type: string
                        path:
                          description: path is the directory that holds Chart.yaml.
                            Empty means the root.
                          type: string
                        secretRef:
                          description: |-
                            secretRef names a Secret of any type. For HTTPS it has the keys username and
                            password, or bearerToken, and optionally ca.crt. For SSH it has identity and
                            known_hosts, and password if the key is locked. An empty namespace means the
                            cluster's. Empty means anonymous.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        tag:
                          description: tag is the tag to follow.
                          type: string
                        url:
                          description: url is an https://, http:// or ssh:// address,
                            or USER@HOST:PATH.
                          minLength: 1
                          type: string
                      required:
                      - url
                      type: object
                      x-kubernetes-validations:
                      - message: set at most one of branch, tag and commit
                        rule: '(has(self.branch) ? 1 : 0) + (has(self.tag) ? 1 : 0)
                          + (has(self.commit) ? 1 : 0) <= 1'
                    helmChartAction:
                      description: |-
                        helmChartAction is Install, the meaning of empty, or Uninstall, which
                        ensures that the release is absent.
                      enum:
                      - Install
                      - Uninstall
                      type: string
                    options:
                      description: options tune Helm's operations.
                      properties:
                        atomic:
                          description: atomic undoes a failed install or upgrade.
                            It implies wait.
                          type: boolean
                        dependencyUpdate:
                          description: dependencyUpdate fetches subcharts that the
                            chart names but lacks.
                          type: boolean
                        description:
                          description: description is shown by "helm history". Empty
                            means Helm's own text.
                          type: string
                        disableHooks:
                          description: disableHooks runs no hook in any operation.
                          type: boolean
                        disableOpenAPIValidation:
                          description: |-
                            disableOpenAPIValidation does not check manifests against the cluster's
                            OpenAPI schema before sending them.
                          type: boolean
                        enableClientCache:
                          description: enableClientCache keeps a registry's access
                            token from one fetch to the next.
                          type: boolean
                        installOptions:
                          description: installOptions apply to installs only.
                          properties:
                            createNamespace:
                              description: createNamespace creates releaseNamespace
                                if it is missing. Empty means true.
                              type: boolean
                            disableHooks:
                              description: disableHooks runs no install hook. The
                                default is false.
                              type: boolean
                            recoverAfterConsecutiveFailures:
                              description: |-
                                recoverAfterConsecutiveFailures clears the release's history after this many
                                failed installs in a row. Empty means 5.
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            replace:
                              description: |-
                                replace reuses the name of an uninstalled release whose history was kept.
                                Empty means true.
                              type: boolean
                            takeOwnership:
                              description: |-
                                takeOwnership absorbs existing objects that lack Helm's marks. The default
                                is false.
                              type: boolean
                          type: object
                        labels:
                          additionalProperties:
                            type: string
                          description: labels are recorded on the release, not on
                            its objects.
                          type: object
                        passCredentialsAll:
                          description: |-
                            passCredentialsAll sends the repository's credentials to whichever hosts its
                            index and the chart's dependencies name.
                          type: boolean
                        postRenderStrategy:
                          description: |-
                            postRenderStrategy says how patches treat hooks: together with the other
                            objects (combined, the meaning of empty), apart from them (separate), or
                            not at all (nohooks).
                          enum:
                          - combined
                          - separate
                          - nohooks
                          type: string
                        runTests:
                          description: |-
                            runTests runs the chart's test hooks after an install or upgrade. A failed
                            test fails the feature.
                          type: boolean
                        skipCRDs:
                          description: skipCRDs leaves out the chart's crds directory.
                          type: boolean
                        skipSchemaValidation:
                          description: skipSchemaValidation does not check values
                            against values.schema.json.
                          type: boolean
                        timeout:
                          description: timeout bounds each wait for readiness or for
                            a hook. Empty means 5m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration such as 90s or 1h30m
                            rule: duration(self) >= duration('0s')
                        uninstallOptions:
                          description: uninstallOptions apply to uninstalls only.
                          properties:
                            deletionPropagation:
                              description: |-
                                deletionPropagation says how dependents of the release's objects are
                                deleted: background (the meaning of empty), foreground or orphan.
                              enum:
                              - background
                              - foreground
                              - orphan
                              type: string
                            disableHooks:
                              description: disableHooks runs no delete hook. The default
                                is false.
                              type: boolean
                            keepHistory:
                              description: keepHistory keeps the release's records.
                                The default is false.
                              type: boolean
                          type: object
                        upgradeOptions:
                          description: upgradeOptions apply to upgrades only.
                          properties:
                            cleanupOnFail:
                              description: cleanupOnFail deletes the objects that
                                a failed upgrade created.
                              type: boolean
                            disableHooks:
                              description: disableHooks runs no upgrade hook.
                              type: boolean
                            force:
                              description: force replaces objects instead of patching
                                them.
                              type: boolean
                            maxHistory:
                              description: maxHistory is the number of revisions kept.
                                Empty means 2, and 0 means all.
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            recreate:
                              description: recreate is accepted and has no effect.
                              type: boolean
                            resetThenReuseValues:
                              description: |-
                                resetThenReuseValues starts from the new chart's defaults, then applies the
                                last release's values, then the new ones.
                              type: boolean
                            resetValues:
                              description: resetValues starts from the chart's defaults,
                                forgetting the last release's values.
                              type: boolean
                            reuseValues:
                              description: reuseValues merges the new values over
                                the last release's.
                              type: boolean
                            subNotes:
                              description: subNotes renders the notes of subcharts
                                too.
                              type: boolean
                            takeOwnership:
                              description: takeOwnership absorbs existing objects
                                that lack Helm's marks.
                              type: boolean
                            upgradeCRDs:
                              description: |-
                                upgradeCRDs applies the chart's crds directory before upgrading. Helm
                                itself only ever creates those CRDs.
                              type: boolean
                          type: object
                        wait:
                          description: wait keeps the release Provisioning until its
                            workloads are ready.
                          type: boolean
                        waitForJobs:
                          description: waitForJobs makes wait cover Jobs too.
                          type: boolean
                      type: object
                    provenanceVerification:
                      description: |-
                        provenanceVerification requires a valid provenance file for a chart from a
                        repository or a registry.
                      properties:
                        keyringSecretRef:
                          description: keyringSecretRef names a Secret whose key keyring.gpg
                            holds the public keys.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                    registryCredentialsConfig:
                      description: |-
                        registryCredentialsConfig says how the hub reaches the repository. Empty
                        means anonymously, trusting the system's certificate authorities.
                      properties:
                        ca:
                          description: |-
                            ca names a Secret whose key ca.crt holds the authorities to trust. An empty
                            namespace means the cluster's.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        credentials:
                          description: |-
                            credentials names a Secret with the keys username and password, or of type
                            kubernetes.io/dockerconfigjson with an entry for the repository's host.
                            An empty namespace means the cluster's.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        insecureSkipTLSVerify:
                          description: insecureSkipTLSVerify accepts any certificate.
                            The default is false.
                          type: boolean
                        key:
                          description: |-
                            key is the key of credentials that holds the Docker config. Empty means
                            the Secret's only key.
                          type: string
                        plainHTTP:
                          description: plainHTTP talks to an OCI registry without
                            TLS. The default is false.
                          type: boolean
                      type: object
                    releaseName:
                      description: |-
                        releaseName is the release's name. With releaseNamespace it identifies the
                        release: changing either removes one release and installs another.
                      minLength: 1
                      type: string
                    releaseNamespace:
                      description: releaseNamespace is the release's namespace in
                        the managed cluster.
                      minLength: 1
                      type: string
                    repositoryName:
                      description: |-
                        repositoryName is the alias that "helm repo add" would be given. Its only
                        effect is that the prefix "<repositoryName>/" is dropped from chartName.
                      type: string
                    repositoryURL:
                      description: |-
                        repositoryURL is an http:// or https:// chart repository, an oci:// path
                        without the chart's name, or a directory of a Flux source, written
                        gitrepository://NAMESPACE/NAME/PATH (likewise ocirepository and bucket).
                      minLength: 1
                      type: string
                    signatureVerification:
                      description: signatureVerification requires a Cosign signature
                        on an OCI chart.
                      properties:
                        matchOIDCIdentity:
                          description: matchOIDCIdentity lists the trusted signers.
                            One match suffices.
                          items:
                            description: OIDCIdentity matches the certificate of a
                              keyless signature.
                            properties:
                              issuer:
                                description: issuer is a regular expression for the
                                  OIDC issuer.
                                type: string
                              subject:
                                description: subject is a regular expression for the
                                  signer.
                                type: string
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        provider:
                          description: |-
                            provider is PublicKey, which uses secretRef, or Keyless, which uses
                            matchOIDCIdentity.
                          enum:
                          - PublicKey
                          - Keyless
                          type: string
                        secretRef:
                          description: secretRef names a Secret whose key cosign.pub
                            holds the public key.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                    values:
                      description: values is a string of YAML, not a map. Empty means
                        the chart's defaults.
                      type: string
                    valuesFrom:
                      description: |-
                        valuesFrom names ConfigMaps and Secrets in which each data key holds a
                        values document. They are merged over values in list order, keys sorted.
                        Maps merge deeply; scalars and lists are replaced. The release is never
                        installed without them.
                      items:
                        description: |-
                          ValueFrom names a ConfigMap or Secret on the hub, all of whose data keys are
                          used. They are Go templates if it has the annotation projectsveltos.io/template.
                        properties:
                          kind:
                            description: |-
                              kind is ConfigMap or Secret. A Secret must have the type
                              addons.projectsveltos.io/cluster-profile.
                            enum:
                            - ConfigMap
                            - Secret
                            type: string
                          name:
                            description: name is the object's name. It may be a template.
                            minLength: 1
                            type: string
                          namespace:
                            description: |-
                              namespace is the object's namespace. It may be a template. Empty means the
                              cluster's namespace. A Profile reaches only its own.
                            type: string
                          optional:
                            description: |-
                              optional skips the object if it does not exist. By default that fails the
                              feature.
                            type: boolean
                        required:
                        - kind
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - releaseName
                  - releaseNamespace
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of repositoryURL and git
                    rule: has(self.repositoryURL) != has(self.git)
                  - message: chartName and chartVersion are required for an HTTP or
                      OCI repository
                    rule: '!has(self.repositoryURL) || !(self.repositoryURL.startsWith(''http'')
                      || self.repositoryURL.startsWith(''oci://'')) || (has(self.chartName)
                      && size(self.chartName) > 0 && has(self.chartVersion) && size(self.chartVersion)
                      > 0)'
                type: array
                x-kubernetes-list-type: atomic
              kustomizationRefs:
                description: kustomizationRefs lists Kustomize trees to build and
                  apply.
                items:
                  description: |-
                    KustomizationRef is a Kustomize tree. A ConfigMap or Secret holds it as a
                    tarball under the key kustomize.tar.gz.
                  properties:
                    components:
                      description: |-
                        components are added to the kustomization's own. They are relative to path
                        and may be templates.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    deploymentType:
                      description: |-
                        deploymentType is Remote, the meaning of empty, to apply the objects to the
                        managed cluster, or Local to apply them to the hub, once for each cluster.
                      enum:
                      - Remote
                      - Local
                      type: string
                    force:
                      description: |-
                        force deletes and recreates an object when an immutable field changes. The
                        default is false.
                      type: boolean
                    git:
                      description: git takes the content from a Git repository, in
                        place of kind and name.
                      properties:
                        branch:
                          description: |-
                            branch is the branch to follow. Without a branch, tag or commit, the
                            repository's default branch is followed.
                          type: string
                        commit:
                          description: commit is the commit to use, written in full.
                          type: string
                        insecureSkipTLSVerify:
                          description: insecureSkipTLSVerify accepts any certificate.
                            The default is false.
                          type: boolean
                        interval:
                          description: interval is the time between polls, at least
                            a second. Empty means 1m.
                          maxLength: 32
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h))+$
                          type: string
                        paths:
                          description: |-
                            paths are files and directories, besides the reference's own path. A policyRef
                            deploys the YAML and JSON files in them. A kustomizationRef's build sees only
                            them, or the whole repository if there are none. They may be templates.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        secretRef:
                          description: |-
                            secretRef names a Secret of any type. For HTTPS it has the keys username and
                            password, or bearerToken, and optionally ca.crt. For SSH it has identity and
                            known_hosts, and password if the key is locked. An empty namespace means the
                            cluster's. Empty means anonymous.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        tag:
                          description: tag is the tag to follow.
                          type: string
                        template:
                          description: |-
                            template treats the manifests as Go templates. It is for policyRefs only.
                            The default is false.
                          type: boolean
                        url:
                          description: url is an https://, http:// or ssh:// address,
                            or USER@HOST:PATH.
                          minLength: 1
                          type: string
                      required:
                      - url
                      type: object
                      x-kubernetes-validations:
                      - message: set at most one of branch, tag and commit
                        rule: '(has(self.branch) ? 1 : 0) + (has(self.tag) ? 1 : 0)
                          + (has(self.commit) ? 1 : 0) <= 1'
                    kind:
                      description: |-
                        kind is ConfigMap or Secret, or one of Flux's GitRepository, OCIRepository
                        and Bucket. A Secret must have the type addons.projectsveltos.io/cluster-profile.
                      enum:
                      - ConfigMap
                      - Secret
                      - GitRepository
                      - OCIRepository
                      - Bucket
                      type: string
                    name:
                      description: name is the source's name on the hub. It may be
                        a template.
                      type: string
                    namespace:
                      description: |-
                        namespace is the source's namespace on the hub. It may be a template. Empty
                        means the cluster's namespace. A Profile reaches only its own.
                      type: string
                    optional:
                      description: |-
                        optional treats a source that does not exist as empty, so that what it held
                        before is removed. By default a missing source fails the feature and removes
                        nothing. It excuses neither a source that cannot be read nor a missing path.
                      type: boolean
                    path:
                      description: path is the directory to build. It may be a template.
                        Empty means the root.
                      type: string
                    remoteURL:
                      description: remoteURL fetches the content from an address,
                        in place of kind and name.
                      properties:
                        insecureSkipTLSVerify:
                          description: insecureSkipTLSVerify accepts any certificate.
                            The default is false.
                          type: boolean
                        interval:
                          description: interval is the time between fetches, at least
                            a second. Empty means 5m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration such as 90s or 1h30m
                            rule: duration(self) >= duration('0s')
                        plainHTTP:
                          description: plainHTTP talks to an OCI registry without
                            TLS. The default is false.
                          type: boolean
                        secretRef:
                          description: |-
                            secretRef names a Secret with the key token, or username and password, and
                            optionally caFile. Name and namespace may be templates. Empty means anonymous.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        template:
                          description: |-
                            template treats the fetched manifests as a Go template. It is for
                            policyRefs only. The default is false.
                          type: boolean
                        url:
                          description: |-
                            url is an http://, https:// or oci:// address. For policyRefs it serves YAML
                            or JSON, plain, gzipped or in a tar; for kustomizationRefs, a tarball.
                          pattern: ^(https?|oci)://
                          type: string
                      required:
                      - url
                      type: object
                    skipNamespaceCreation:
                      description: |-
                        skipNamespaceCreation does not create the namespaces that the objects need.
                        The default is false.
                      type: boolean
                    targetNamespace:
                      description: |-
                        targetNamespace is set on every namespaced object after the build.
                        References between objects are not rewritten. Empty leaves namespaces as built.
                      maxLength: 63
                      minLength: 1
                      type: string
                    tier:
                      description: |-
                        tier settles a conflict between this profile's references over one object.
                        The lower number wins. Empty means 100.
                      format: int32
                      maximum: 2147483647
                      minimum: 1
                      type: integer
                    values:
                      additionalProperties:
                        type: string
                      description: |-
                        values are variables, which may be templates. If there is any, each built
                        object is run as a Go template that sees just them, as in {{ .Zone }}.
                      type: object
                    valuesFrom:
                      description: |-
                        valuesFrom names ConfigMaps and Secrets in which each data key is one
                        variable. They override values, and those that are not templates override
                        those that are.
                      items:
                        description: |-
                          ValueFrom names a ConfigMap or Secret on the hub, all of whose data keys are
                          used. They are Go templates if it has the annotation projectsveltos.io/template.
                        properties:
                          kind:
                            description: |-
                              kind is ConfigMap or Secret. A Secret must have the type
                              addons.projectsveltos.io/cluster-profile.
                            enum:
                            - ConfigMap
                            - Secret
                            type: string
                          name:
                            description: name is the object's name. It may be a template.
                            minLength: 1
                            type: string
                          namespace:
                            description: |-
                              namespace is the object's namespace. It may be a template. Empty means the
                              cluster's namespace. A Profile reaches only its own.
                            type: string
                          optional:
                            description: |-
                              optional skips the object if it does not exist. By default that fails the
                              feature.
                            type: boolean
                        required:
                        - kind
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of kind and remoteURL, or git alone
                    rule: 'has(self.git) ? !has(self.kind) && !has(self.remoteURL)
                      : has(self.kind) != has(self.remoteURL)'
                type: array
                x-kubernetes-list-type: atomic
              maxConsecutiveFailures:
                description: |-
                  maxConsecutiveFailures stops retrying a feature after this many failures in
                  a row, until one of its inputs changes. Removal is always retried. Empty
                  means no limit.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              maxUpdate:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  maxUpdate limits how many clusters take a change at once, be it to the spec
                  or to content: a number, or a percentage of the matching clusters, rounded
                  up. A cluster holds its slot until it is provisioned and healthy. First
                  installs count too. Empty, 0 and 0% mean no limit.
                pattern: ^((100|[0-9]{1,2})%|[0-9]+)$
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must fit in 32 bits
                  rule: type(self) == string || (self >= -2147483648 && self <= 2147483647)
              patches:
                description: |-
                  patches change the objects of all three features before they are applied,
                  in list order.
                items:
                  description: Patch changes objects before they are applied.
                  properties:
                    patch:
                      description: |-
                        patch is a string that holds a JSON patch (RFC 6902), or a strategic merge
                        patch with metadata.name. It may be a template.
                      type: string
                    target:
                      description: |-
                        target picks the objects to patch. Empty means the object that a strategic
                        merge patch names.
                      properties:
                        annotationSelector:
                          description: annotationSelector is a selector string that
                            is matched against annotations.
                          type: string
                        group:
                          description: group is a regular expression for the API group.
                          type: string
                        kind:
                          description: kind is a regular expression for the kind.
                          type: string
                        labelSelector:
                          description: labelSelector is a selector string, such as
                            "app=web,tier!=db".
                          type: string
                        name:
                          description: name is a regular expression for the name.
                          type: string
                        namespace:
                          description: namespace is a regular expression for the namespace.
                          type: string
                        version:
                          description: version is a regular expression for the API
                            version.
                          type: string
                      type: object
                  required:
                  - patch
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              patchesFrom:
                description: |-
                  patchesFrom names ConfigMaps and Secrets with further patches, applied
                  after the inline ones: first those that are templates, then the others.
                  Each data key holds one {patch, target} pair.
                items:
                  description: |-
                    ValueFrom names a ConfigMap or Secret on the hub, all of whose data keys are
                    used. They are Go templates if it has the annotation projectsveltos.io/template.
                  properties:
                    kind:
                      description: |-
                        kind is ConfigMap or Secret. A Secret must have the type
                        addons.projectsveltos.io/cluster-profile.
                      enum:
                      - ConfigMap
                      - Secret
                      type: string
                    name:
                      description: name is the object's name. It may be a template.
                      minLength: 1
                      type: string
                    namespace:
                      description: |-
                        namespace is the object's namespace. It may be a template. Empty means the
                        cluster's namespace. A Profile reaches only its own.
                      type: string
                    optional:
                      description: |-
                        optional skips the object if it does not exist. By default that fails the
                        feature.
                      type: boolean
                  required:
                  - kind
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              policyRefs:
                description: policyRefs lists sources of plain YAML or JSON manifests
                  to apply.
                items:
                  description: |-
                    PolicyRef is a source of manifests. Each data key or file holds YAML or JSON,
                    with any number of documents. They are Go templates if the source has the
                    annotation projectsveltos.io/template.
                  properties:
                    deploymentType:
                      description: |-
                        deploymentType is Remote, the meaning of empty, to apply the objects to the
                        managed cluster, or Local to apply them to the hub, once for each cluster.
                      enum:
                      - Remote
                      - Local
                      type: string
                    force:
                      description: |-
                        force deletes and recreates an object when an immutable field changes. The
                        default is false.
                      type: boolean
                    git:
                      description: git takes the content from a Git repository, in
                        place of kind and name.
                      properties:
                        branch:
                          description: |-
                            branch is the branch to follow. Without a branch, tag or commit, the
                            repository's default branch is followed.
                          type: string
                        commit:
                          description: commit is the commit to use, written in full.
                          type: string
                        insecureSkipTLSVerify:
                          description: insecureSkipTLSVerify accepts any certificate.
                            The default is false.
                          type: boolean
                        interval:
                          description: interval is the time between polls, at least
                            a second. Empty means 1m.
                          maxLength: 32
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h))+$
                          type: string
                        paths:
                          description: |-
                            paths are files and directories, besides the reference's own path. A policyRef
                            deploys the YAML and JSON files in them. A kustomizationRef's build sees only
                            them, or the whole repository if there are none. They may be templates.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        secretRef:
                          description: |-
                            secretRef names a Secret of any type. For HTTPS it has the keys username and
                            password, or bearerToken, and optionally ca.crt. For SSH it has identity and
                            known_hosts, and password if the key is locked. An empty namespace means the
                            cluster's. Empty means anonymous.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        tag:
                          description: tag is the tag to follow.
                          type: string
                        template:
                          description: |-
                            template treats the manifests as Go templates. It is for policyRefs only.
                            The default is false.
                          type: boolean
                        url:
                          description: url is an https://, http:// or ssh:// address,
                            or USER@HOST:PATH.
                          minLength: 1
                          type: string
                      required:
                      - url
                      type: object
                      x-kubernetes-validations:
                      - message: set at most one of branch, tag and commit
                        rule: '(has(self.branch) ? 1 : 0) + (has(self.tag) ? 1 : 0)
                          + (has(self.commit) ? 1 : 0) <= 1'
                    kind:
                      description: |-
                        kind is ConfigMap or Secret, or one of Flux's GitRepository, OCIRepository
                        and Bucket. A Secret must have the type addons.projectsveltos.io/cluster-profile.
                      enum:
                      - ConfigMap
                      - Secret
                      - GitRepository
                      - OCIRepository
                      - Bucket
                      type: string
                    name:
                      description: name is the source's name on the hub. It may be
                        a template.
                      type: string
                    namespace:
                      description: |-
                        namespace is the source's namespace on the hub. It may be a template. Empty
                        means the cluster's namespace. A Profile reaches only its own.
                      type: string
                    optional:
                      description: |-
                        optional treats a source that does not exist as empty, so that what it held
                        before is removed. By default a missing source fails the feature and removes
                        nothing. It excuses neither a source that cannot be read nor a missing path.
                      type: boolean
                    path:
                      description: |-
                        path is the file or directory to read, recursively, in a Flux source, a Git
                        repository or a tarball. It may be a template. Empty means the root.
                      type: string
                    remoteURL:
                      description: remoteURL fetches the content from an address,
                        in place of kind and name.
                      properties:
                        insecureSkipTLSVerify:
                          description: insecureSkipTLSVerify accepts any certificate.
                            The default is false.
                          type: boolean
                        interval:
                          description: interval is the time between fetches, at least
                            a second. Empty means 5m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration such as 90s or 1h30m
                            rule: duration(self) >= duration('0s')
                        plainHTTP:
                          description: plainHTTP talks to an OCI registry without
                            TLS. The default is false.
                          type: boolean
                        secretRef:
                          description: |-
                            secretRef names a Secret with the key token, or username and password, and
                            optionally caFile. Name and namespace may be templates. Empty means anonymous.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        template:
                          description: |-
                            template treats the fetched manifests as a Go template. It is for
                            policyRefs only. The default is false.
                          type: boolean
                        url:
                          description: |-
                            url is an http://, https:// or oci:// address. For policyRefs it serves YAML
                            or JSON, plain, gzipped or in a tar; for kustomizationRefs, a tarball.
                          pattern: ^(https?|oci)://
                          type: string
                      required:
                      - url
                      type: object
                    skipNamespaceCreation:
                      description: |-
                        skipNamespaceCreation does not create the namespaces that the objects need.
                        The default is false.
                      type: boolean
                    tier:
                      description: |-
                        tier settles a conflict between this profile's references over one object.
                        The lower number wins. Empty means 100.
                      format: int32
                      maximum: 2147483647
                      minimum: 1
                      type: integer
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of kind and remoteURL, or git alone
                    rule: 'has(self.git) ? !has(self.kind) && !has(self.remoteURL)
                      : has(self.kind) != has(self.remoteURL)'
                type: array
                x-kubernetes-list-type: atomic
              postDeleteChecks:
                description: postDeleteChecks must pass before their feature counts
                  as removed.
                items:
                  description: |-
                    Check judges objects of the managed cluster. Every object that it lists must
                    pass both script and evaluateCEL; with neither, existing is enough. Finding no
                    object fails a check on deployment and passes one on removal. A kind that the
                    cluster does not serve passes neither.
                  properties:
                    evaluateCEL:
                      description: evaluateCEL lists rules, of which any one being
                        true passes the object.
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
                    featureID:
                      description: featureID is the feature that the check runs with.
                      enum:
                      - Resources
                      - Helm
                      - Kustomize
                      type: string
                    group:
                      description: group is the API group of the objects to list.
                        Empty means the core group.
                      type: string
                    jobCheck:
                      description: jobCheck runs a Job, which must succeed. It is
                        not supported.
                      properties:
                        jobRef:
                          description: |-
                            jobRef names the ConfigMap or Secret on the hub that holds the Job, by kind,
                            namespace and name. The last two may be templates.
                          properties:
                            apiVersion:
                              description: API version of the referent.
                              type: string
                            fieldPath:
                              description: |-
                                If referring to a piece of an object instead of an entire object, this string
                                should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                                For example, if the object reference is to a container within a pod, this would take on a value like:
                                "spec.containers{name}" (where "name" refers to the name of the container that triggered
                                the event) or if no container name is specified "spec.containers[2]" (container with
                                index 2 in this pod). This syntax is chosen only to have some well-defined way of
                                referencing a part of an object.
                              type: string
                            kind:
                              description: |-
                                Kind of the referent.
                                More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                              type: string
                            name:
                              description: |-
                                Name of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            namespace:
                              description: |-
                                Namespace of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                              type: string
                            resourceVersion:
                              description: |-
                                Specific resourceVersion to which this reference is made, if any.
                                More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                              type: string
                            uid:
                              description: |-
                                UID of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        timeout:
                          description: timeout is how long the Job may take. Empty
                            means 5m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration such as 90s or 1h30m
                            rule: duration(self) >= duration('0s')
                      required:
                      - jobRef
                      type: object
                    kind:
                      description: kind is the kind of the objects to list. A check
                        without one does not pass.
                      type: string
                    labelFilters:
                      description: labelFilters limit the list to objects for which
                        all of them hold.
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
                    metricQueries:
                      description: metricQueries are offered to script in the table
                        metrics. They are not supported.
                      items:
                        description: MetricQuery is an instant query that yields one
                          number.
                        properties:
                          name:
                            description: name is the result's key in the table metrics.
                            type: string
                          query:
                            description: query is PromQL.
                            type: string
                        required:
                        - name
                        - query
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    metricSource:
                      description: |-
                        metricSource is the Prometheus server that answers metricQueries. It is not
                        supported.
                      properties:
                        path:
                          description: path is the query endpoint. Empty means api/v1/query.
                          type: string
                        secretRef:
                          description: |-
                            secretRef names a Secret in the managed cluster with the key token, or
                            username and password. Empty means anonymous.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        url:
                          description: url is the server's address.
                          type: string
                      required:
                      - url
                      type: object
                    name:
                      description: name identifies the check in status.
                      type: string
                    namespace:
                      description: namespace limits the list. Empty means every namespace.
                      type: string
                    script:
                      description: |-
                        script is Lua 5.1 that defines evaluate(), which sees one object as obj and
                        returns a table with the boolean healthy and an optional message.
                      type: string
                    version:
                      description: |-
                        version is the API version of the objects to list. Empty means the one that
                        the cluster prefers.
                      type: string
                  required:
                  - featureID
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              preDeleteChecks:
                description: preDeleteChecks must pass before their feature is removed.
                items:
                  description: |-
                    Check judges objects of the managed cluster. Every object that it lists must
                    pass both script and evaluateCEL; with neither, existing is enough. Finding no
                    object fails a check on deployment and passes one on removal. A kind that the
                    cluster does not serve passes neither.
                  properties:
                    evaluateCEL:
                      description: evaluateCEL lists rules, of which any one being
                        true passes the object.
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
                    featureID:
                      description: featureID is the feature that the check runs with.
                      enum:
                      - Resources
                      - Helm
                      - Kustomize
                      type: string
                    group:
                      description: group is the API group of the objects to list.
                        Empty means the core group.
                      type: string
                    jobCheck:
                      description: jobCheck runs a Job, which must succeed. It is
                        not supported.
                      properties:
                        jobRef:
                          description: |-
                            jobRef names the ConfigMap or Secret on the hub that holds the Job, by kind,
                            namespace and name. The last two may be templates.
                          properties:
                            apiVersion:
                              description: API version of the referent.
                              type: string
                            fieldPath:
                              description: |-
                                If referring to a piece of an object instead of an entire object, this string
                                should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                                For example, if the object reference is to a container within a pod, this would take on a value like:
                                "spec.containers{name}" (where "name" refers to the name of the container that triggered
                                the event) or if no container name is specified "spec.containers[2]" (container with
                                index 2 in this pod). This syntax is chosen only to have some well-defined way of
                                referencing a part of an object.
                              type: string
                            kind:
                              description: |-
                                Kind of the referent.
                                More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                              type: string
                            name:
                              description: |-
                                Name of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            namespace:
                              description: |-
                                Namespace of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                              type: string
                            resourceVersion:
                              description: |-
                                Specific resourceVersion to which this reference is made, if any.
                                More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                              type: string
                            uid:
                              description: |-
                                UID of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        timeout:
                          description: timeout is how long the Job may take. Empty
                            means 5m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration such as 90s or 1h30m
                            rule: duration(self) >= duration('0s')
                      required:
                      - jobRef
                      type: object
                    kind:
                      description: kind is the kind of the objects to list. A check
                        without one does not pass.
                      type: string
                    labelFilters:
                      description: labelFilters limit the list to objects for which
                        all of them hold.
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
                    metricQueries:
                      description: metricQueries are offered to script in the table
                        metrics. They are not supported.
                      items:
                        description: MetricQuery is an instant query that yields one
                          number.
                        properties:
                          name:
                            description: name is the result's key in the table metrics.
                            type: string
                          query:
                            description: query is PromQL.
                            type: string
                        required:
                        - name
                        - query
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    metricSource:
                      description: |-
                        metricSource is the Prometheus server that answers metricQueries. It is not
                        supported.
                      properties:
                        path:
                          description: path is the query endpoint. Empty means api/v1/query.
                          type: string
                        secretRef:
                          description: |-
                            secretRef names a Secret in the managed cluster with the key token, or
                            username and password. Empty means anonymous.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        url:
                          description: url is the server's address.
                          type: string
                      required:
                      - url
                      type: object
                    name:
                      description: name identifies the check in status.
                      type: string
                    namespace:
                      description: namespace limits the list. Empty means every namespace.
                      type: string
                    script:
                      description: |-
                        script is Lua 5.1 that defines evaluate(), which sees one object as obj and
                        returns a table with the boolean healthy and an optional message.
                      type: string
                    version:
                      description: |-
                        version is the API version of the objects to list. Empty means the one that
                        the cluster prefers.
                      type: string
                  required:
                  - featureID
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              preDeployChecks:
                description: preDeployChecks must pass before their feature is deployed.
                items:
                  description: |-
                    Check judges objects of the managed cluster. Every object that it lists must
                    pass both script and evaluateCEL; with neither, existing is enough. Finding no
                    object fails a check on deployment and passes one on removal. A kind that the
                    cluster does not serve passes neither.
                  properties:
                    evaluateCEL:
                      description: evaluateCEL lists rules, of which any one being
                        true passes the object.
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
                    featureID:
                      description: featureID is the feature that the check runs with.
                      enum:
                      - Resources
                      - Helm
                      - Kustomize
                      type: string
                    group:
                      description: group is the API group of the objects to list.
                        Empty means the core group.
                      type: string
                    jobCheck:
                      description: jobCheck runs a Job, which must succeed. It is
                        not supported.
                      properties:
                        jobRef:
                          description: |-
                            jobRef names the ConfigMap or Secret on the hub that holds the Job, by kind,
                            namespace and name. The last two may be templates.
                          properties:
                            apiVersion:
                              description: API version of the referent.
                              type: string
                            fieldPath:
                              description: |-
                                If referring to a piece of an object instead of an entire object, this string
                                should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                                For example, if the object reference is to a container within a pod, this would take on a value like:
                                "spec.containers{name}" (where "name" refers to the name of the container that triggered
                                the event) or if no container name is specified "spec.containers[2]" (container with
                                index 2 in this pod). This syntax is chosen only to have some well-defined way of
                                referencing a part of an object.
                              type: string
                            kind:
                              description: |-
                                Kind of the referent.
                                More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                              type: string
                            name:
                              description: |-
                                Name of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            namespace:
                              description: |-
                                Namespace of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                              type: string
                            resourceVersion:
                              description: |-
                                Specific resourceVersion to which this reference is made, if any.
                                More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                              type: string
                            uid:
                              description: |-
                                UID of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        timeout:
                          description: timeout is how long the Job may take. Empty
                            means 5m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration such as 90s or 1h30m
                            rule: duration(self) >= duration('0s')
                      required:
                      - jobRef
                      type: object
                    kind:
                      description: kind is the kind of the objects to list. A check
                        without one does not pass.
                      type: string
                    labelFilters:
                      description: labelFilters limit the list to objects for which
                        all of them hold.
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
                    metricQueries:
                      description: metricQueries are offered to script in the table
                        metrics. They are not supported.
                      items:
                        description: MetricQuery is an instant query that yields one
                          number.
                        properties:
                          name:
                            description: name is the result's key in the table metrics.
                            type: string
                          query:
                            description: query is PromQL.
                            type: string
                        required:
                        - name
                        - query
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    metricSource:
                      description: |-
                        metricSource is the Prometheus server that answers metricQueries. It is not
                        supported.
                      properties:
                        path:
                          description: path is the query endpoint. Empty means api/v1/query.
                          type: string
                        secretRef:
                          description: |-
                            secretRef names a Secret in the managed cluster with the key token, or
                            username and password. Empty means anonymous.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        url:
                          description: url is the server's address.
                          type: string
                      required:
                      - url
                      type: object
                    name:
                      description: name identifies the check in status.
                      type: string
                    namespace:
                      description: namespace limits the list. Empty means every namespace.
                      type: string
                    script:
                      description: |-
                        script is Lua 5.1 that defines evaluate(), which sees one object as obj and
                        returns a table with the boolean healthy and an optional message.
                      type: string
                    version:
                      description: |-
                        version is the API version of the objects to list. Empty means the one that
                        the cluster prefers.
                      type: string
                  required:
                  - featureID
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              reloader:
                description: |-
                  reloader restarts this profile's Deployments, StatefulSets and DaemonSets
                  when a ConfigMap or Secret that they mount changes. The default is false.
                type: boolean
              removal:
                description: removal says which removals wait for a confirmation.
                properties:
                  brake:
                    description: brake holds a withdrawal from many clusters. It is
                      on even when this is empty.
                    properties:
                      clusters:
                        description: clusters is how many may always be withdrawn
                          from. Empty means 10.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      disabled:
                        description: disabled switches the brake off. The default
                          is false.
                        type: boolean
                      onDelete:
                        description: onDelete has the brake act when the profile is
                          deleted too. The default is false.
                        type: boolean
                      percent:
                        description: percent is the share of the profile's clusters
                          that may always be withdrawn from. Empty means 50.
                        format: int32
                        maximum: 99
                        minimum: 0
                        type: integer
                      window:
                        description: window is how long a withdrawal counts towards
                          the next. Empty means 10m.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration such as 90s or 1h30m
                          rule: duration(self) >= duration('0s')
                    type: object
                  protected:
                    description: |-
                      protected has every withdrawal wait, and every change that drops a release or
                      an object. What a chart does within its release is not held. The default is false.
                    type: boolean
                type: object
              rollout:
                description: rollout sets the order in which clusters take a change,
                  and what happens when it fails.
                properties:
                  historyLimit:
                    description: historyLimit is how many revisions are kept to return
                      to. Empty means 10.
                    format: int32
                    maximum: 50
                    minimum: 2
                    type: integer
                  orderBy:
                    description: |-
                      orderBy is the key of a cluster label. Under maxUpdate, clusters take their
                      turns in the order of its values: numbers first, by size, then text, then the
                      clusters without the label. Ties, and an empty orderBy, go by namespace and name.
                    maxLength: 317
                    pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                    type: string
                  rollback:
                    description: rollback, even if it is {}, returns clusters to the
                      last good revision when a new one fails.
                    properties:
                      deadline:
                        description: |-
                          deadline is how long a cluster has to become provisioned and healthy once its
                          turn has come. One that gets there, and then breaks within this time or before
                          the rollout has ended, has failed too. Empty means 10m.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration of at least 1s, such as 90s
                            or 1h30m
                          rule: duration(self) >= duration('1s')
                      failureBudget:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          failureBudget is how many clusters may fail without a rollback: a number, or a
                          percentage of the matching clusters, rounded down. Empty means none. A failed
                          cluster keeps its slot, so a budget of maxUpdate or more stops a rollout without undoing it.
                        pattern: ^((100|[0-9]{1,2})%|[0-9]{1,9})$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must not be negative, and must fit in 32 bits
                          rule: type(self) == string || (self >= 0 && self <= 2147483647)
                    type: object
                  silentClusters:
                    description: |-
                      silentClusters says what happens when a cluster that is not ready is next
                      in line. Skip, the meaning of empty, goes on, and gives it a turn when it is
                      back. Halt waits for it. One that falls silent during its turn keeps its slot under both.
                    enum:
                    - Skip
                    - Halt
                    type: string
                type: object
              setRefs:
                description: |-
                  setRefs names ClusterSets (in a ClusterProfile) or Sets (in a Profile)
                  whose selected clusters get the add-ons too. While one of them does not
                  exist, the profile is withdrawn from no cluster.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              stopMatchingBehavior:
                default: WithdrawPolicies
                description: |-
                  stopMatchingBehavior says what becomes of the add-ons when a cluster stops
                  matching or the profile is deleted. WithdrawPolicies, the default, removes
                  them. LeavePolicies leaves them running, unmanaged. An entry dropped from a
                  profile that still matches is removed under either setting.
                enum:
                - WithdrawPolicies
                - LeavePolicies
                type: string
              syncMode:
                default: Continuous
                description: |-
                  syncMode says when add-ons are deployed again.
                  Continuous, the default: whenever the spec or content that it names
                  changes. Edits made in the cluster stay until then.
                  ContinuousWithDriftDetection: also when a deployed object is edited or
                  deleted in the cluster.
                  OneTime: never. A cluster keeps what the profile said when it first matched.
                  DryRun: nothing is changed, and the changes that would be made are reported.
                enum:
                - Continuous
                - ContinuousWithDriftDetection
                - OneTime
                - DryRun
                type: string
              templateResourceRefs:
                description: |-
                  templateResourceRefs offers objects of the hub to templates, as
                  .MgmtResources and through getResource.
                items:
                  description: |-
                    TemplateResourceRef offers one object of the hub to templates. A change to it
                    renders them again.
                  properties:
                    identifier:
                      description: identifier is the name by which templates know
                        the object.
                      type: string
                    ignoreStatusChanges:
                      description: |-
                        ignoreStatusChanges hides the object's status from templates, so that its
                        changes render nothing. The default is false.
                      type: boolean
                    optional:
                      description: |-
                        optional leaves the identifier undefined if the object does not exist. By
                        default that is a failure.
                      type: boolean
                    resource:
                      description: |-
                        resource names the object by apiVersion, kind, namespace and name. The last
                        two may be templates. An empty namespace means the cluster's.
                      properties:
                        apiVersion:
                          description: API version of the referent.
                          type: string
                        fieldPath:
                          description: |-
                            If referring to a piece of an object instead of an entire object, this string
                            should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                            For example, if the object reference is to a container within a pod, this would take on a value like:
                            "spec.containers{name}" (where "name" refers to the name of the container that triggered
                            the event) or if no container name is specified "spec.containers[2]" (container with
                            index 2 in this pod). This syntax is chosen only to have some well-defined way of
                            referencing a part of an object.
                          type: string
                        kind:
                          description: |-
                            Kind of the referent.
                            More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                          type: string
                        name:
                          description: |-
                            Name of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          type: string
                        namespace:
                          description: |-
                            Namespace of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                          type: string
                        resourceVersion:
                          description: |-
                            Specific resourceVersion to which this reference is made, if any.
                            More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                          type: string
                        uid:
                          description: |-
                            UID of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                    watchFields:
                      description: |-
                        watchFields lists dotted paths, and hides every other field. It overrides
                        ignoreStatusChanges. Empty means the whole object.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - identifier
                  - resource
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - identifier
                x-kubernetes-list-type: map
              tier:
                default: 100
                description: |-
                  tier settles a conflict between profiles over one object or release. The
                  lower number wins, and at equal tiers the first to claim it keeps it. A
                  Profile never displaces a ClusterProfile. The default is 100.
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
              validateHealths:
                description: validateHealths must pass before their feature counts
                  as Provisioned.
                items:
                  description: |-
                    Check judges objects of the managed cluster. Every object that it lists must
                    pass both script and evaluateCEL; with neither, existing is enough. Finding no
                    object fails a check on deployment and passes one on removal. A kind that the
                    cluster does not serve passes neither.
                  properties:
                    evaluateCEL:
                      description: evaluateCEL lists rules, of which any one being
                        true passes the object.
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
                    featureID:
                      description: featureID is the feature that the check runs with.
                      enum:
                      - Resources
                      - Helm
                      - Kustomize
                      type: string
                    group:
                      description: group is the API group of the objects to list.
                        Empty means the core group.
                      type: string
                    jobCheck:
                      description: jobCheck runs a Job, which must succeed. It is
                        not supported.
                      properties:
                        jobRef:
                          description: |-
                            jobRef names the ConfigMap or Secret on the hub that holds the Job, by kind,
                            namespace and name. The last two may be templates.
                          properties:
                            apiVersion:
                              description: API version of the referent.
                              type: string
                            fieldPath:
                              description: |-
                                If referring to a piece of an object instead of an entire object, this string
                                should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                                For example, if the object reference is to a container within a pod, this would take on a value like:
                                "spec.containers{name}" (where "name" refers to the name of the container that triggered
                                the event) or if no container name is specified "spec.containers[2]" (container with
                                index 2 in this pod). This syntax is chosen only to have some well-defined way of
                                referencing a part of an object.
                              type: string
                            kind:
                              description: |-
                                Kind of the referent.
                                More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                              type: string
                            name:
                              description: |-
                                Name of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            namespace:
                              description: |-
                                Namespace of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                              type: string
                            resourceVersion:
                              description: |-
                                Specific resourceVersion to which this reference is made, if any.
                                More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                              type: string
                            uid:
                              description: |-
                                UID of the referent.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        timeout:
                          description: timeout is how long the Job may take. Empty
                            means 5m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration such as 90s or 1h30m
                            rule: duration(self) >= duration('0s')
                      required:
                      - jobRef
                      type: object
                    kind:
                      description: kind is the kind of the objects to list. A check
                        without one does not pass.
                      type: string
                    labelFilters:
                      description: labelFilters limit the list to objects for which
                        all of them hold.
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
                    metricQueries:
                      description: metricQueries are offered to script in the table
                        metrics. They are not supported.
                      items:
                        description: MetricQuery is an instant query that yields one
                          number.
                        properties:
                          name:
                            description: name is the result's key in the table metrics.
                            type: string
                          query:
                            description: query is PromQL.
                            type: string
                        required:
                        - name
                        - query
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    metricSource:
                      description: |-
                        metricSource is the Prometheus server that answers metricQueries. It is not
                        supported.
                      properties:
                        path:
                          description: path is the query endpoint. Empty means api/v1/query.
                          type: string
                        secretRef:
                          description: |-
                            secretRef names a Secret in the managed cluster with the key token, or
                            username and password. Empty means anonymous.
                          properties:
                            name:
                              description: name is unique within a namespace to reference
                                a secret resource.
                              type: string
                            namespace:
                              description: namespace defines the space within which
                                the secret name must be unique.
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        url:
                          description: url is the server's address.
                          type: string
                      required:
                      - url
                      type: object
                    name:
                      description: name identifies the check in status.
                      type: string
                    namespace:
                      description: namespace limits the list. Empty means every namespace.
                      type: string
                    script:
                      description: |-
                        script is Lua 5.1 that defines evaluate(), which sees one object as obj and
                        returns a table with the boolean healthy and an optional message.
                      type: string
                    version:
                      description: |-
                        version is the API version of the objects to list. Empty means the one that
                        the cluster prefers.
                      type: string
                  required:
                  - featureID
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
            x-kubernetes-validations:
            - message: driftPolicy needs syncMode ContinuousWithDriftDetection
              rule: '!has(self.driftPolicy) || self.syncMode == ''ContinuousWithDriftDetection'''
          status:
            default:
              observedGeneration: -1
            description: |-
              ProfileStatus rolls up the profile's ClusterSummaries, which hold the detail
              for each cluster.
            properties:
              clusters:
                description: clusters counts the profile's clusters by state.
                properties:
                  drifted:
                    description: drifted is the number on which an object differs
                      from what was applied.
                    format: int32
                    type: integer
                  failed:
                    description: failed is the number on which a feature has failed.
                    format: int32
                    type: integer
                  held:
                    description: held is the number that no longer match, and keep
                      the add-ons for now.
                    format: int32
                    type: integer
                  matched:
                    description: matched is the number of clusters that the profile
                      selects.
                    format: int32
                    type: integer
                  provisioning:
                    description: provisioning is the number on which work is under
                      way.
                    format: int32
                    type: integer
                  ready:
                    description: ready is the number on which every feature is provisioned.
                    format: int32
                    type: integer
                  removing:
                    description: removing is the number from which the add-ons are
                      being withdrawn.
                    format: int32
                    type: integer
                  silent:
                    description: silent is the number whose agent has not joined or
                      has stopped reporting, or that fail their own checks.
                    format: int32
                    type: integer
                  unhealthy:
                    description: unhealthy is the number on which a workload or a
                      health check has broken.
                    format: int32
                    type: integer
                  waiting:
                    description: waiting is the number that have not been given the
                      latest change yet.
                    format: int32
                    type: integer
                type: object
              conditions:
                description: |-
                  conditions are Ready (the current generation is provisioned on every
                  matching cluster), Healthy, Reconciling, Stalled (someone must act), Drifted
                  and SourcesCurrent (False while a source cannot be polled).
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
              dependenciesHash:
                description: |-
                  dependenciesHash is Sveltos's record of the profile's dependants. Capstan
                  does not fill it.
                format: byte
                type: string
              failedClusters:
                description: |-
                  failedClusters is Sveltos's list of clusters whose summary could not be
                  written. Capstan does not fill it; see failures.
                items:
                  description: FailedCluster is a cluster whose summary could not
                    be written.
                  properties:
                    clusterRef:
                      description: clusterRef names the cluster.
                      properties:
                        apiVersion:
                          description: API version of the referent.
                          type: string
                        fieldPath:
                          description: |-
                            If referring to a piece of an object instead of an entire object, this string
                            should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                            For example, if the object reference is to a container within a pod, this would take on a value like:
                            "spec.containers{name}" (where "name" refers to the name of the container that triggered
                            the event) or if no container name is specified "spec.containers[2]" (container with
                            index 2 in this pod). This syntax is chosen only to have some well-defined way of
                            referencing a part of an object.
                          type: string
                        kind:
                          description: |-
                            Kind of the referent.
                            More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                          type: string
                        name:
                          description: |-
                            Name of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          type: string
                        namespace:
                          description: |-
                            Namespace of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                          type: string
                        resourceVersion:
                          description: |-
                            Specific resourceVersion to which this reference is made, if any.
                            More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                          type: string
                        uid:
                          description: |-
                            UID of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                    failureMessage:
                      description: failureMessage is the cause.
                      type: string
                    lastFailureTime:
                      description: lastFailureTime is when it last happened.
                      format: date-time
                      type: string
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              failures:
                description: failures is a capped sample of what has failed, grouped
                  by cause.
                items:
                  description: FailureGroup is one cause of failure and the clusters
                    that share it.
                  properties:
                    clusters:
                      description: clusters is a capped sample of them, as namespace/name.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    count:
                      description: count is the number of clusters with this failure.
                      format: int32
                      type: integer
                    featureID:
                      description: featureID is the feature that failed.
                      enum:
                      - Resources
                      - Helm
                      - Kustomize
                      type: string
                    message:
                      description: message is the cause.
                      type: string
                    reason:
                      description: reason is the kind of failure, in one CamelCase
                        word.
                      type: string
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              heldContent:
                description: heldContent identifies the per-cluster content that waits
                  for the next promotion, if any does.
                type: string
              heldRemovals:
                description: heldRemovals lists the removals that wait for a confirmation.
                items:
                  description: HeldRemoval is a removal that waits for a confirmation.
                    Undoing its cause cancels it.
                  properties:
                    clusters:
                      description: clusters lists up to 1000 of them, as namespace/name.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    command:
                      description: command confirms it.
                      type: string
                    count:
                      description: count is the number of clusters.
                      format: int32
                      type: integer
                    id:
                      description: id is the value of the annotation capstan.dev/confirm-removal
                        that confirms this removal, and no other.
                      type: string
                    items:
                      description: items is a capped list of what a revision would
                        uninstall.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    reason:
                      description: reason is Brake or Protected for a withdrawal,
                        and DropsItems for a revision that would uninstall something.
                      type: string
                  required:
                  - id
                  - reason
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              history:
                description: history lists the latest revisions, oldest first.
                items:
                  description: RevisionRecord is an entry in a profile's history.
                  properties:
                    changes:
                      description: changes is a capped list of what differs from the
                        revision before it. It holds no content.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    deployedAt:
                      description: deployedAt is when it became Deployed.
                      format: date-time
                      type: string
                    number:
                      description: number counts the profile's changes. A revision
                        that comes back gets a new one.
                      format: int64
                      type: integer
                    outcome:
                      description: |-
                        outcome is Progressing, Deployed (provisioned and healthy on the clusters that
                        could take it), Superseded (replaced before that), RolledBack, Undone or DryRun.
                      type: string
                    revision:
                      description: revision identifies the spec and its content.
                      type: string
                    time:
                      description: time is when the hub first saw it.
                      format: date-time
                      type: string
                  required:
                  - number
                  - revision
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              matchingClusters:
                description: matchingClusters lists the clusters that the profile
                  selects, up to 1,000.
                items:
                  description: ObjectReference contains enough information to let
                    you inspect or modify the referred object.
                  properties:
                    apiVersion:
                      description: API version of the referent.
                      type: string
                    fieldPath:
                      description: |-
                        If referring to a piece of an object instead of an entire object, this string
                        should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                        For example, if the object reference is to a container within a pod, this would take on a value like:
                        "spec.containers{name}" (where "name" refers to the name of the container that triggered
                        the event) or if no container name is specified "spec.containers[2]" (container with
                        index 2 in this pod). This syntax is chosen only to have some well-defined way of
                        referencing a part of an object.
                      type: string
                    kind:
                      description: |-
                        Kind of the referent.
                        More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                      type: string
                    name:
                      description: |-
                        Name of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                      type: string
                    namespace:
                      description: |-
                        Namespace of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                      type: string
                    resourceVersion:
                      description: |-
                        Specific resourceVersion to which this reference is made, if any.
                        More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                      type: string
                    uid:
                      description: |-
                        UID of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                      type: string
                  type: object
                  x-kubernetes-map-type: atomic
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                description: |-
                  observedGeneration is the generation that this status describes. It is -1
                  until the hub has seen the profile.
                format: int64
                type: integer
              observedPromotion:
                description: observedPromotion is the value of the annotation capstan.dev/promoted
                  that this status describes.
                type: string
              observedRequests:
                description: observedRequests identifies the annotations to pause,
                  undo, retry and confirm that this status has taken in.
                type: string
              progress:
                description: progress names the clusters that a rollout is waiting
                  on, or has passed over.
                properties:
                  haltedAt:
                    description: haltedAt is the cluster that is next in line and
                      not ready, under silentClusters Halt.
                    type: string
                  skipped:
                    description: skipped are those that were passed over because they
                      are paused or not ready.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  updating:
                    description: updating are those that hold a slot.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              readyClusters:
                description: readyClusters is the ready count out of the matched count,
                  such as "2/3".
                type: string
              recentWithdrawals:
                description: recentWithdrawals is what the brake counts, as of the
                  last withdrawal.
                items:
                  description: Withdrawals lists the clusters that left a profile
                    at about one time.
                  properties:
                    clusters:
                      description: clusters lists them, as namespace/name.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    time:
                      description: time is when.
                      format: date-time
                      type: string
                  required:
                  - time
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              reconciliationSuspended:
                description: reconciliationSuspended is true while the profile is
                  paused.
                type: boolean
              revision:
                description: revision identifies the current spec together with the
                  content that it names.
                type: string
              rollout:
                description: rollout is what the hub has decided about the latest
                  change.
                properties:
                  finishedAt:
                    description: finishedAt is when the last of them was done, apart
                      from any that were skipped.
                    format: date-time
                    type: string
                  lastGoodRevision:
                    description: lastGoodRevision is where a rollback of the present
                      revision would lead.
                    type: string
                  revisionsInUse:
                    description: revisionsInUse lists the revisions that summaries
                      may name.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  rollback:
                    description: rollback is set from an automatic rollback until
                      an input changes or someone asks for a retry.
                    properties:
                      cause:
                        description: cause says which clusters failed, and how.
                        type: string
                      clusterContent:
                        description: clusterContent identifies the per-cluster content
                          that was part of the change.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      id:
                        description: id is the value of the annotation capstan.dev/retry
                          that tries it again.
                        type: string
                      revision:
                        description: revision is the one that failed.
                        type: string
                      time:
                        description: time is when it was decided.
                        format: date-time
                        type: string
                      to:
                        description: to is the revision that runs instead. It is the
                          same one if only content that is named per cluster failed.
                        type: string
                    required:
                    - id
                    - revision
                    - to
                    type: object
                  startedAt:
                    description: startedAt is when clusters began to take turns at
                      the latest change.
                    format: date-time
                    type: string
                type: object
              runningRevision:
                description: |-
                  runningRevision is the one that clusters are given when their turns come, which
                  none does during a pause; each summary names its own. It differs from revision
                  after a rollback or an undo, and the Ready condition then says why.
                type: string
              suspensionReason:
                description: suspensionReason says why the profile is paused.
                type: string
              updatedClusters:
                description: |-
                  updatedClusters is Sveltos's record of the clusters that took a new spec.
                  Capstan does not fill it; see clusters.
                properties:
                  clusters:
                    description: clusters lists the clusters.
                    items:
                      description: ObjectReference contains enough information to
                        let you inspect or modify the referred object.
                      properties:
                        apiVersion:
                          description: API version of the referent.
                          type: string
                        fieldPath:
                          description: |-
                            If referring to a piece of an object instead of an entire object, this string
                            should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                            For example, if the object reference is to a container within a pod, this would take on a value like:
                            "spec.containers{name}" (where "name" refers to the name of the container that triggered
                            the event) or if no container name is specified "spec.containers[2]" (container with
                            index 2 in this pod). This syntax is chosen only to have some well-defined way of
                            referencing a part of an object.
                          type: string
                        kind:
                          description: |-
                            Kind of the referent.
                            More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                          type: string
                        name:
                          description: |-
                            Name of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          type: string
                        namespace:
                          description: |-
                            Namespace of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                          type: string
                        resourceVersion:
                          description: |-
                            Specific resourceVersion to which this reference is made, if any.
                            More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                          type: string
                        uid:
                          description: |-
                            UID of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                    type: array
                    x-kubernetes-list-type: atomic
                  hash:
                    description: hash identifies the spec.
                    format: byte
                    type: string
                type: object
              updatingClusters:
                description: |-
                  updatingClusters is Sveltos's record of the clusters taking a new spec.
                  Capstan does not fill it; see clusters and progress.
                properties:
                  clusters:
                    description: clusters lists the clusters.
                    items:
                      description: ObjectReference contains enough information to
                        let you inspect or modify the referred object.
                      properties:
                        apiVersion:
                          description: API version of the referent.
                          type: string
                        fieldPath:
                          description: |-
                            If referring to a piece of an object instead of an entire object, this string
                            should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                            For example, if the object reference is to a container within a pod, this would take on a value like:
                            "spec.containers{name}" (where "name" refers to the name of the container that triggered
                            the event) or if no container name is specified "spec.containers[2]" (container with
                            index 2 in this pod). This syntax is chosen only to have some well-defined way of
                            referencing a part of an object.
                          type: string
                        kind:
                          description: |-
                            Kind of the referent.
                            More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                          type: string
                        name:
                          description: |-
                            Name of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          type: string
                        namespace:
                          description: |-
                            Namespace of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                          type: string
                        resourceVersion:
                          description: |-
                            Specific resourceVersion to which this reference is made, if any.
                            More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                          type: string
                        uid:
                          description: |-
                            UID of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                    type: array
                    x-kubernetes-list-type: atomic
                  hash:
                    description: hash identifies the spec.
                    format: byte
                    type: string
                type: object
            type: object
            x-kubernetes-map-type: atomic
        type: object
    served: true
    storage: true
    subresources:
      status: {}
