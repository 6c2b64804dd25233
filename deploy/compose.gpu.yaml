# Laid over compose.yaml, this runs the networks on a GPU.
services:
  triton:
    command: tritonserver --model-repository=/pack --allow-http=false
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
