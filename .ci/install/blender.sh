#!/usr/bin/env bash
# Installs Blender as a Python module, in an environment of its own, whose interpreter is .tools/bin/blender-python.
set -euo pipefail
tools=$(cd "$(dirname "$0")/../.." && pwd)/.tools
[ -x "$tools/bin/blender-python" ] && exit 0

environment=$tools/blender
python3.11 -m venv --clear "$environment"
"$environment/bin/pip" install --quiet 'bpy==4.5.*' pillow
if ! "$environment/bin/python" -c 'import bpy'; then
  # The wheel links to these even with no display.
  apt-get update --quiet
  apt-get install --yes --quiet --no-install-recommends libgl1 libsm6 libxfixes3 libxi6 libxkbcommon0 libxrender1 libxxf86vm1
fi

mkdir -p "$tools/bin"
cat > "$tools/bin/blender-python" <<WRAPPER
#!/bin/sh
exec "$environment/bin/python" "\$@"
WRAPPER
chmod +x "$tools/bin/blender-python"
