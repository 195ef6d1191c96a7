apiVersion: v2
name: gardener-extension-admission-worker-application
description: Registers the webhook that warns which nodes an edit of a Shoot replaces
version: 0.1.0
appVersion: 0.1.0
