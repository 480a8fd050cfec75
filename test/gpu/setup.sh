#!/usr/bin/env bash
# Usage: setup.sh CXX
# Configures the project beside toolkits that cannot work, and for drivers of known GPUs.
set -euo pipefail
source "$(dirname "$0")/../../tools/setup.sh"
mocks=$(mktemp -d)
trap 'rm -rf "$mocks"' EXIT
export PATH=$mocks:$PATH LD_LIBRARY_PATH=$mocks

# mock NAME LINE...
mock() { printf '%s\n' "${@:2}" >"$mocks/$1" && chmod +x "$mocks/$1"; }

# is_left_out REASON
is_left_out() {
  local again=()
  [ ! -d "$mocks/build" ] || again=(--reconfigure)
  meson setup "${again[@]}" "$mocks/build" "$root" -Dcuda=auto -D{tests,program,openmp}=disabled |
    grep "nvcc $1.*Building without CUDA"
}

mock nvcc '#!/no/such/shell'
is_left_out 'cannot run'
mock nvcc '#!/bin/sh' 'echo compute_35'
is_left_out '.*knows none of gpu_architectures'
mock nvcc '#!/bin/sh' 'echo compute_75' '[ $# -eq 1 ]'
is_left_out 'compiles a kernel with none'
mock nvcc '#!/bin/sh' 'echo compute_72 compute_75 | tr " " "\n"' "echo '#\$ LIBRARIES= \"-L$mocks\"' >&2"
is_left_out 'comes without libcudart_static'
if meson setup --reconfigure "$mocks/build" "$root" -Dcuda=enabled >"$mocks/log"; then exit 1; fi
grep 'ERROR.*comes without libcudart_static' "$mocks/log"

"$1" -shared -fPIC -o "$mocks/libcuda.so.1" -x c - <<'END'
#include <stdlib.h>
int cuInit(unsigned flags) { return 0; }
int cuDeviceComputeCapability(int* major, int* minor, int device) {
  *major = atoi(getenv("GPU")) / 10;
  *minor = atoi(getenv("GPU")) % 10;
  return 0;
}
END
mock uname '#!/bin/sh' 'echo "$MACHINE"'
[ "$(GPU=72 MACHINE=aarch64 gpu_architectures)" = 72 ]
[ "$(GPU=0 MACHINE=aarch64 gpu_architectures)" = 72,75,87 ]
[ "$(GPU=120 MACHINE=x86_64 gpu_architectures)" = 75 ]
