#!/usr/bin/env bash
# Installs what system_browser.py needs: Chromium, Firefox, nginx, Node.js and the npm packages.
set -euo pipefail
ROOT=$(cd "$(dirname "$0")/../.." && pwd)
cd "$ROOT"
# shellcheck source=scripts/setup.sh
source scripts/setup.sh

have chromium || apt_require chromium
have firefox-esr || apt_require firefox-esr
PATH=$PATH:/usr/sbin have nginx || apt_require nginx-light
have npm || apt_require nodejs npm
[[ node_modules -nt package-lock.json ]] || npm ci --silent
