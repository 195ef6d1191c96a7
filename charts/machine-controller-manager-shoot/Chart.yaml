apiVersion: v2
name: machine-controller-manager
description: The permissions that machine-controller-manager needs in the shoot
version: 0.1.0
