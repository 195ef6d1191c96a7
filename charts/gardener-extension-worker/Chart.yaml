# Old gardenlets render with Helm 2, so the templates keep to its functions too.
apiVersion: v1
name: gardener-extension-worker
description: A Gardener extension that turns Worker resources into machines
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">= 1.25.0-0"
