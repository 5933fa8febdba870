# shellcheck shell=bash
# What the scripts share. Nothing here changes the current directory or writes to stdout.

set -euo pipefail

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
build=$(realpath -m "${VOLFILT_BUILD_DIR:-$root/build}")
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# shellcheck disable=SC2034  # For the scripts that source this.
everything=(-DVOLFILT_CLI=ON -DVOLFILT_ITK=ON -DVOLFILT_TESTS=ON -DVOLFILT_BENCHMARKS=ON)

# For builds that go to other machines. Code for 8.0 also runs on 8.6 and 8.9, and PTX for 9.0 lets
# later chips use the tensor copies.
# shellcheck disable=SC2034
portable_architectures=${CUDAARCHS:-75-real;80-real;90}

declare -A debian_packages=(
  [program]="g++ cmake ninja-build libcli11-dev libfftw3-dev libhwy-dev libisal-dev libpng-dev
    libinsighttoolkit5-dev libtbb-dev zlib1g-dev"
  [tests]="libgmock-dev libgtest-dev mricron-data"
  [benchmarks]="libbenchmark-dev"
  [archive]="patchelf xz-utils"
  [lint]="clang-format clang-tidy-22 git python3-venv shellcheck"
  [ci]="ccache"
)

say() {
  echo "volfilt: $*" >&2
}

fail() {
  say "$@"
  exit 1
}

# Installs what is missing from the named groups of packages. A conda environment brings its own.
install_packages_for() {
  if [[ -n ${CONDA_PREFIX:-} ]] || ! command -v apt-get >/dev/null; then return; fi

  local group package missing=()
  for group; do
    for package in ${debian_packages[$group]}; do
      if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
        missing+=("$package")
      fi
    done
  done
  if ((${#missing[@]} == 0)); then return; fi

  say "installing with apt-get: ${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q)
  if (($(id -u) != 0)); then apt=(sudo "${apt[@]}"); fi
  # One broken source fails the update, though the others may have all that is needed.
  "${apt[@]}" update >&2 </dev/null || true
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 </dev/null ||
    fail "could not install the packages. Without root, use environment.yml: see docs/install.md"
}

# Runs CMake with these options. If that fails, the build keeps the settings that it had.
configure() {
  local cache=$build/CMakeCache.txt saved=
  if [[ -f $cache ]]; then saved=$(<"$cache"); fi
  if CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} \
    CMAKE_PREFIX_PATH=${CONDA_PREFIX:+$CONDA_PREFIX:}${CMAKE_PREFIX_PATH:-} \
    cmake -S "$root" -B "$build" "$@" >/dev/null; then return; fi

  if [[ -n $saved ]]; then echo "$saved" >"$cache"; else rm -f "$cache"; fi
  if [[ -n ${CONDA_PREFIX:-} ]]; then
    fail "could not configure. Activate an environment made from environment.yml, or none"
  fi
  fail "could not configure. docs/install.md lists what the build needs"
}

builds_cuda() {
  grep -q '\.cu"' "$build/compile_commands.json"
}

build_targets() {
  cmake --build "$build" --parallel "$jobs" --target "$@" </dev/null |
    sed -u '/^ninja: no work to do/d' >&2
}
