# shellcheck shell=bash
# What the scripts share. Nothing here changes the current directory or writes to stdout.

set -euo pipefail

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
build=$(realpath -m "${VOLFILT_BUILD_DIR:-$root/build}")
venv=$build/venv
prefix_path=${CONDA_PREFIX:+$CONDA_PREFIX:}${CMAKE_PREFIX_PATH:-}
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# shellcheck disable=SC2034  # For the scripts that source this.
{
  with_tests=(-DVOLFILT_CLI=ON -DVOLFILT_ITK=ON -DVOLFILT_TESTS=ON)
  with_python=(-DVOLFILT_PYTHON=ON -DPython_EXECUTABLE="$venv/bin/python")
  everything=("${with_tests[@]}" "${with_python[@]}" -DVOLFILT_BENCHMARKS=ON)
}

# For builds that go to other machines. Code for 8.0 also runs on 8.6 and 8.9, and PTX for 9.0 lets
# later chips use the tensor copies.
# shellcheck disable=SC2034
portable_architectures=${CUDAARCHS:-75-real;80-real;90}

declare -A debian_packages=(
  [library]="g++ cmake ninja-build libfftw3-dev libhwy-dev libtbb-dev"
  [program]="dcm2niix libbz2-dev libcli11-dev libisal-dev libpng-dev libinsighttoolkit5-dev nlohmann-json3-dev zlib1g-dev"
  [tests]="libgmock-dev libgtest-dev mricron-data"
  [benchmarks]="libbenchmark-dev"
  [python]="libbz2-dev libisal-dev python3-dev python3-venv zlib1g-dev"
  [archive]="patchelf xz-utils"
  [lint]="clang-format clang-tidy-22 git shellcheck"
  [ci]="ccache"
)

say() {
  echo "volfilt: $*" >&2
}

fail() {
  say "$@"
  exit 1
}

# Installs what is missing for the library and these groups. A conda environment brings its own.
install_packages_for() {
  if [[ -n ${CONDA_PREFIX:-} ]] || ! command -v apt-get >/dev/null; then return; fi

  local group package missing=()
  for group in library "$@"; do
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

pip_install() {
  if [[ ! -x $venv/bin/pip ]]; then python3 -m venv "$venv"; fi
  "$venv/bin/pip" install --disable-pip-version-check "$@" </dev/null |
    sed -un 's/^Installing collected packages:/volfilt: installing with pip:/p' >&2
}

# Installs in the venv what pyproject.toml lists to build and run the package, and these extras.
install_python_requirements() {
  pip_install tomli
  local requirements
  requirements=$("$venv/bin/python" "$root/scripts/list_requirements.py" "$@")
  pip_install --requirement <(echo "$requirements")
}

# Runs CMake with these options. If that fails, the build keeps the settings that it had.
configure() {
  local cache=$build/CMakeCache.txt saved=
  if [[ -f $cache ]]; then saved=$(<"$cache"); fi
  if CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} CMAKE_PREFIX_PATH=$prefix_path \
    cmake -S "$root" -B "$build" "$@" >/dev/null; then return; fi

  if [[ -n $saved ]]; then echo "$saved" >"$cache"; else rm -f "$cache"; fi
  if [[ -n ${CONDA_PREFIX:-} ]]; then
    fail "could not configure. Activate an environment made from environment.yml, or none"
  fi
  fail "could not configure. docs/install.md lists what the build needs"
}

has_driver() {
  command -v nvidia-smi >/dev/null
}

is_configured() {
  [[ -f $build/compile_commands.json ]]
}

# As `configure`, for a build that runs here. A new one is set up to compile quickly: in batches, and
# with no GPU as PTX alone, which serves any. It is built for a GPU once there is one.
ptx_only=$build/ptx-only
configure_for_this_host() {
  if [[ -f $ptx_only ]] && has_driver; then
    configure -UCMAKE_CUDA_ARCHITECTURES "$@"
    rm "$ptx_only"
  elif is_configured; then
    configure "$@"
  elif has_driver || [[ -n ${CUDAARCHS:-} ]]; then
    configure -DVOLFILT_UNITY=ON "$@"
  else
    CUDAARCHS=75-virtual configure -DVOLFILT_UNITY=ON "$@"
    touch "$ptx_only"
  fi
}

builds_cuda() {
  grep -q '\.cu"' "$build/compile_commands.json"
}

# Says what an archive or a wheel from this build lacks, and when it is under the GPL.
say_limits_of() {
  builds_cuda || say "the $1 is for the CPU only, because this build has no CUDA"
  if grep -q '/src/cpu/fft\.cpp"' "$build/compile_commands.json"; then
    say "the $1 holds FFTW, so it falls under the GPL: see docs/install.md"
  fi
}

build_targets() {
  cmake --build "$build" --parallel "$jobs" --target "$@" </dev/null |
    sed -u '/^ninja: no work to do/d; /Re-checking globbed directories/d' >&2
}
