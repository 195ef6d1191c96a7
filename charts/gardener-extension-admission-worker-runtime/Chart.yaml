apiVersion: v2
name: gardener-extension-admission-worker-runtime
description: Runs the webhook that warns which nodes an edit of a Shoot replaces
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">= 1.27.0-0"
