# What the scripts share: installing, configuring and building. Each step does nothing, quickly,
# if it has been done, and writes only to stderr. None changes the working directory.
# shellcheck shell=bash disable=SC2034

set -euo pipefail

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
preset=${SACCADE_PRESET:-release}
build=$root/build/$preset
venv=$root/build/venv

# Debian's and Ubuntu's names. environment.yml has conda-forge's.
library_packages=(libbz2-dev libcli11-dev libdeflate-dev libeigen3-dev libfmt-dev libhwy-dev
  libjpeg-dev liblz4-dev libmeshoptimizer-dev libpng-dev libpugixml-dev libsqlite3-dev libtbb-dev
  libtiff-dev libyaml-cpp-dev libzstd-dev nlohmann-json3-dev opencl-c-headers zlib1g-dev)
command_packages=(g++ cmake ninja-build ffmpeg libheif-examples "${library_packages[@]}")
test_packages=(ccache clang git libceres-dev libgmock-dev libgtest-dev libopencv-core-dev
  ocl-icd-libopencl1 oclgrind patchelf pocl-opencl-icd python3-dev)
# Some releases lack these. Oclgrind's tests are then left out, and CMake says how to get Highway.
optional_packages=(libhwy-dev oclgrind)

fail() {
  echo "error: $*" >&2
  exit 3
}

# Prints the packages, less the optional ones that apt has lists for and does not know.
available() {
  local package
  for package in "$@"; do
    if [[ " ${optional_packages[*]} " != *" $package "* || -z $(apt-get indextargets) ||
      $(LC_ALL=C apt-cache policy "$package") =~ Candidate:\ [0-9] ]]; then
      echo "$package"
    fi
  done
}

# Without apt, or in environment.yml's environment, CMake names whatever is missing.
install_packages() {
  command -v apt-get >/dev/null && [[ /${CONDA_DEFAULT_ENV:-} != */saccade ]] || return 0
  local installed package missing=() as_root=()
  installed=$(dpkg-query --show --showformat '${db:Status-Status}:${Package} ' "$@" 2>/dev/null) || true
  for package in "$@"; do
    [[ " $installed" == *" installed:$package "* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  # A package that apt is known to lack is no reason to update its lists on every run.
  [[ -n $(available "${missing[@]}") ]] || return 0

  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  # One unreachable source fails the update, though the others may have all that is needed.
  "${as_root[@]}" apt-get update -qq || true
  mapfile -t missing < <(available "${missing[@]}")
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" ||
    fail "as root, run: apt-get install ${missing[*]}"
} >&2 </dev/null

# build_target TARGET. For the command, "saccade_cli", nothing need be there that only the tests or
# the Python package need.
build_target() {
  local target=$1 options=(-DSACCADE_TESTS=OFF)
  if [[ $target != saccade_cli ]]; then
    install_python_packages python
    # The test of `pip install` compiles the library again, elsewhere, and finds it in the cache.
    export CCACHE_BASEDIR=$root
    options=(-DSACCADE_TESTS=ON -DSACCADE_PYTHON=ON -DPython_EXECUTABLE="$venv/bin/python"
      -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache || true)")
  fi
  hash cmake ninja ||
    fail "CMake and Ninja are needed: conda env create -f $root/environment.yml; conda activate saccade"
  mkdir -p "$build"
  {
    flock 9 # Commands that start together must not build together.
    if [[ ! -f $build/build.ninja ]] ||
      { [[ $target != saccade_cli ]] && ! grep -qx 'SACCADE_PYTHON:BOOL=ON' "$build/CMakeCache.txt"; }; then
      cmake -S "$root" --preset "$preset" "${options[@]}" || fail "CMake could not set up the build"
    fi
    if [[ $(ninja -C "$build" -n "$target") != *"no work to do"* ]]; then
      cmake --build "$build" --target "$target" || fail "the build failed"
    fi
  } 9>"$build/.lock"
} >&2 </dev/null

# install_python_packages FOLDER puts FOLDER/requirements.txt into $venv.
install_python_packages() {
  local wanted=$root/$1/requirements.txt installed=$venv/$1-requirements.txt
  cmp -s "$wanted" "$installed" && return 0
  install_packages python3-venv
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$wanted"
  cp "$wanted" "$installed"
} >&2 </dev/null
