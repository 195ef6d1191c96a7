apiVersion: v2
name: machine-controller-manager
description: machine-controller-manager for one shoot, in that shoot's namespace of the seed
version: 0.1.0
