apiVersion: v2
name: ingress
description: A stand-in for an ingress controller
version: 1.0.0
appVersion: 1.0.0
