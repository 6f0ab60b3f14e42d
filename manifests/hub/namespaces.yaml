apiVersion: v1
kind: Namespace
metadata:
  name: capstan-system
---
# Content that clusters share, such as charts.
apiVersion: v1
kind: Namespace
metadata:
  name: capstan-content
---
# The record of what is applied to the hub itself.
apiVersion: v1
kind: Namespace
metadata:
  name: capstan-local
