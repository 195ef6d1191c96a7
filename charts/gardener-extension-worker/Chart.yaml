apiVersion: v2
name: gardener-extension-worker
description: A Gardener extension that turns Worker resources into machines
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">= 1.25.0-0"
