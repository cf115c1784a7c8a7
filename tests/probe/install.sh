#!/usr/bin/env bash
# Installs the newest and the oldest PyTorch that the probe is tested with.
set -euo pipefail
ROOT=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=scripts/setup.sh
source "$ROOT/scripts/setup.sh"

cache=${XDG_CACHE_HOME:-$HOME/.cache}/cudawhy
find_conda || die "micromamba, mamba or conda must be on PATH"
conda_ensure "$cache/torch" python=3.12 pytorch-cpu=2.13 numpy ipython
conda_ensure "$cache/torch-oldest" python=3.8 pytorch-cpu=1.13.1 'numpy<2'
