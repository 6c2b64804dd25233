#!/usr/bin/env bash
# Installs buf, which lints the protos, as .tools/bin/buf.
set -euo pipefail
tools=$(cd "$(dirname "$0")/../.." && pwd)/.tools
[ -x "$tools/bin/buf" ] && exit 0

micromamba create --yes --quiet --prefix "$tools/buf" --channel conda-forge buf
mkdir -p "$tools/bin"
ln -sf "$tools/buf/bin/buf" "$tools/bin/buf"
