#!/usr/bin/env bash
# Installs a real tritonserver with the Python backend, from NVIDIA's wheel, as .tools/bin/tritonserver.
set -euo pipefail
tools=$(cd "$(dirname "$0")/../.." && pwd)/.tools
[ -x "$tools/bin/tritonserver" ] && exit 0

environment=$tools/triton
python3.11 -m venv --clear "$environment"
"$environment/bin/pip" install --quiet --no-deps nvidia-pytriton==0.7.0
# Under NumPy 2 this Triton reports ready and returns empty tensors.
"$environment/bin/pip" install --quiet 'numpy<2' onnxruntime
server=$environment/lib/python3.11/site-packages/pytriton/tritonserver
ln -sf ../../python_backend_stubs/3.11/triton_python_backend_stub "$server/backends/python/"
libraries=$("$environment/bin/python" -c 'import sysconfig; print(sysconfig.get_config_var("LIBDIR"))')

mkdir -p "$tools/bin"
cat > "$tools/bin/tritonserver" <<WRAPPER
#!/bin/sh
# The Python backend finds its environment through PATH.
export PATH="$environment/bin:\$PATH" LD_LIBRARY_PATH="$libraries"
exec "$server/bin/tritonserver" --backend-directory="$server/backends" "\$@"
WRAPPER
chmod +x "$tools/bin/tritonserver"
