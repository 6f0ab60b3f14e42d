# "make dist" sets the versions, and adds the install.yaml that the template reads.
apiVersion: v2
name: capstan
description: The hub of Capstan, a pull-based add-on manager for Kubernetes fleets
type: application
version: 0.0.0
annotations:
  artifacthub.io/license: Apache-2.0
