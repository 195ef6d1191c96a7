apiVersion: v2
name: nvidia-device-plugin
description: Offers the GPUs of a shoot's worker pools to pods as nvidia.com/gpu
version: 0.1.0
