#!/usr/bin/env bash
# Installs Khronos' glTF validator as .tools/bin/gltf-validate, which prints a line of JSON for each file it is given.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
tools=$root/.tools
[ -x "$tools/bin/gltf-validate" ] && exit 0

mkdir -p "$tools/gltf-validator" "$tools/bin"
npm install --silent --no-package-lock --prefix "$tools/gltf-validator" gltf-validator@2.0.0-dev.3.10
cat > "$tools/bin/gltf-validate" <<WRAPPER
#!/bin/sh
NODE_PATH="$tools/gltf-validator/node_modules" exec node "$root/tests/export/validate.cjs" "\$@"
WRAPPER
chmod +x "$tools/bin/gltf-validate"
