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
