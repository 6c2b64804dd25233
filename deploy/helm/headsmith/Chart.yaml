apiVersion: v2
name: headsmith
description: Headsmith's stages, Triton and the orchestrator, each scaled on its own
type: application
version: 0.1.0
appVersion: "0.1.0"
# For the `sleep` action before a pod stops.
kubeVersion: ">=1.30.0-0"
