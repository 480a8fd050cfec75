# Shared by the scripts beside it, which source it. All chatter goes to stderr.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
build_packages=(g++ meson ninja-build pkg-config libeigen3-dev libcli11-dev liblzf-dev rapidjson-dev)

# apt-get as root. A freshly booted machine holds apt's locks while it updates itself, so this waits
# for up to ten minutes. DPkg::Lock::Timeout would not do: it leaves out the lock of the lists.
apt_get() {
  local as_root=() output deadline=$((SECONDS + 600))
  [ "$(id -u)" -eq 0 ] || as_root=(sudo)
  until output=$("${as_root[@]}" env LC_ALL=C DEBIAN_FRONTEND=noninteractive apt-get -qq "$@" 2>&1 </dev/null); do
    if [[ $output != *'Could not get lock'* ]] || [ $SECONDS -ge $deadline ]; then
      echo "$output" >&2
      return 1
    fi
    echo "Waiting for another program to release apt's lock" >&2
    sleep 5
  done
}

# Installs those of the named Debian or Ubuntu packages that are missing. On other systems Meson
# says what it cannot find.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=()
  for package; do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing with apt-get: ${missing[*]}" >&2
  apt_get update
  apt_get install -y --no-install-recommends "${missing[@]}"
}

# The compute capability of this machine's GPU, if nvcc knows it. The driver is asked, since a Jetson
# may have no nvidia-smi. Otherwise it is 75, whose PTX runs on every later card, and on Arm also
# those of Xavier and Orin.
gpu_architectures() {
  local found
  found=$(python3 2>/dev/null <<'END'
from ctypes import CDLL, byref, c_int
driver, major, minor = CDLL("libcuda.so.1"), c_int(), c_int()
driver.cuInit(0)
driver.cuDeviceComputeCapability(byref(major), byref(minor), 0)
print(10 * major.value + minor.value)
END
  ) || true
  if nvcc --list-gpu-arch 2>/dev/null | grep -x "compute_$found" >/dev/null; then
    echo "$found"
  elif [ "$(uname -m)" = aarch64 ]; then
    echo 72,75,87
  else
    echo 75
  fi
}

# configure DIR [-DOPTION=VALUE...]: sets a build directory up for this machine, or changes its
# options.
configure() {
  local directory=$1
  shift
  if [ ! -f "$directory/build.ninja" ]; then
    meson setup "$directory" "$root" -Dgpu_architectures="$(gpu_architectures)" "$@" >&2
  elif [ $# -gt 0 ]; then
    meson configure "$directory" "$@" >&2
  fi
}
