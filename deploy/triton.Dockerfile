# Triton with the default pack's networks. From the root of the checkout:
#   docker build -f deploy/triton.Dockerfile -t headsmith-triton:0.1.0 .
FROM nvcr.io/nvidia/tritonserver:25.08-py3
# The CPU configuration runs under the Python backend, which returns empty tensors with NumPy 2.
RUN pip install --no-cache-dir numpy==1.26.4 onnxruntime==1.22.1
COPY model_repo /models
USER 10001:10001
EXPOSE 8001 8002
# Triton has no token, so it stays on loopback until the chart or the Compose file says otherwise.
CMD ["tritonserver", "--model-repository=/models", "--allow-http=false", "--grpc-address=127.0.0.1", "--metrics-address=127.0.0.1"]
