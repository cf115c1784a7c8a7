#!/usr/bin/env bash
# Installs promtool, which Debian 12 has only with the Prometheus server.
set -euo pipefail
ROOT=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=scripts/setup.sh
source "$ROOT/scripts/setup.sh"

have promtool && exit 0
mask_service prometheus
apt_require prometheus
