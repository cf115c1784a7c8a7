#!/usr/bin/env bash
# Installs Alertmanager for system_alertmanager.py.
set -euo pipefail
ROOT=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=scripts/setup.sh
source "$ROOT/scripts/setup.sh"

have prometheus-alertmanager && exit 0
mask_service prometheus-alertmanager
apt_require prometheus-alertmanager
