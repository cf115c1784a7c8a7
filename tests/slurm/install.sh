#!/bin/bash
# Installs Slurm with its accounting database, and sudo.
set -euo pipefail
ROOT=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=scripts/setup.sh
source "$ROOT/scripts/setup.sh"

apt_require slurm-wlm slurmdbd mariadb-server-core munge iproute2 sudo mount
