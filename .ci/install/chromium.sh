#!/usr/bin/env bash
# Installs Debian's Chromium, which the studio's tests drive.
set -euo pipefail
command -v chromium > /dev/null && exit 0

apt-get update --quiet
apt-get install --yes --quiet --no-install-recommends chromium fonts-dejavu-core
