#!/usr/bin/env bash
# Usage: setup.sh CXX
# Configures the project beside mock toolkits, most of which cannot work, and for drivers of known GPUs.
set -euo pipefail
source "$(dirname "$0")/../../tools/setup.sh"
mocks=$(mktemp -d)
trap 'rm -rf "$mocks"' EXIT
export PATH=$mocks:$PATH LD_LIBRARY_PATH=$mocks

# mock NAME LINE...
mock() { printf '%s\n' "${@:2}" >"$mocks/$1" && chmod +x "$mocks/$1"; }

# set_up OPTION...
set_up() {
  local again=()
  [ ! -d "$mocks/build" ] || again=(--reconfigure)
  meson setup "${again[@]}" "$mocks/build" "$root" -D{tests,program,openmp,io}=disabled \
    -Dcpp_args=-D_GLIBCXX_USE_CXX11_ABI=0 "$@"
}

# is_left_out REASON
is_left_out() { set_up -Dcuda=auto | grep "nvcc $1.*Building without CUDA"; }

mock nvcc '#!/no/such/shell'
is_left_out 'cannot run'
mock nvcc '#!/bin/sh' 'echo compute_35'
is_left_out '.*knows none of gpu_architectures'
mock nvcc '#!/bin/sh' 'echo compute_75' '[ $# -eq 1 ]'
is_left_out 'compiles a kernel with none'
mock nvcc '#!/bin/sh' 'echo compute_75' "echo '#\$ LIBRARIES= \"-L$mocks\"' >&2"
is_left_out 'comes without libcudart_static'
if set_up -Dcuda=enabled >"$mocks/log"; then exit 1; fi
grep 'ERROR.*comes without libcudart_static' "$mocks/log"

# A toolkit whose nvcc is the C++ compiler. It quotes only some folders, and speaks Latin-1 if it may.
mock probe.cpp '#include <string>' 'void probe(float*, const std::string&) {}'
mock nvcc '#!/bin/bash' "mocks='$mocks' cxx='$1'" "$(
  cat <<'END'
[ "$LC_ALL" = C ] || printf '\351chec\n'
printf "compute_%s\n" 72 75
echo "#$ INCLUDES=-I/bare \"-I/with space\"" >&2
echo "#$ LIBRARIES=  -L$mocks/stubs -L$mocks" >&2
[ $# -eq 1 ] || [ -n "$NO_OBJECT" ] || "$cxx" $(printf '%s\n' "$@" | grep ^-D) -c "$mocks/probe.cpp" -o "${@: -1}"
END
)"
mock libcudart_static.a 'junk'
is_left_out 'makes a kernel that does not link'
mock libcudart_static.a '!<arch>'
LC_ALL=C.UTF-8 set_up -Dcuda=enabled >"$mocks/log"
grep -q -- "-isystem/bare '-isystem/with\\$ space'" "$mocks/build/build.ninja"
grep -q -- 'nvcc .*-D_GLIBCXX_USE_CXX11_ABI=0 .*kernels.cu' "$mocks/build/build.ninja"
NO_OBJECT=1 is_left_out 'makes a kernel that does not link'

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
