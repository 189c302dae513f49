# shellcheck shell=bash
# Finds or installs what Pagefall needs: what is there already, else apt, else conda-forge.
# The other scripts source this file. Source it yourself to use what came from conda-forge.

pagefall_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
pagefall_deps=${PAGEFALL_DEPS:-$pagefall_root/.deps}

apt_packages=(g++ cmake ninja-build git libopenmpi-dev openmpi-bin libhdf5-dev hdf5-tools
  libcli11-dev libfmt-dev libyaml-cpp-dev nlohmann-json3-dev libssl-dev zlib1g-dev libgtest-dev)
# The packages of CUDA 12.4 and before take no g++ 13.
conda_packages=(c-compiler cxx-compiler 'gxx>=12,<14' 'cmake>=3.25' ninja openmpi
  'hdf5=1.14.*=nompi*' cli11 'fmt<11' yaml-cpp nlohmann_json openssl zlib gtest python=3.12 pip)
conda_cuda_packages=(cuda-nvcc cuda-cudart-dev cuda-cupti-dev cuda-nvml-dev cuda-nvtx-dev
  cuda-driver-dev cuda-cuobjdump cuda-sanitizer-api libcublas-dev nccl)
# shellcheck disable=SC2034 # For the scripts that source this one.
analysis_packages=(h5py matplotlib numpy pandas)

note() { printf '== %s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null; }
has_nvidia_driver() {
  [ -e /proc/driver/nvidia/version ] || [ -e /dev/nvidiactl ] || nvidia-smi -L &>/dev/null
}
has_nvcc() { have nvcc || [ -x "${CUDAToolkit_ROOT:-/usr/local/cuda}/bin/nvcc" ]; }

use_conda_packages() {
  [ -d "$pagefall_deps/conda-meta" ] || return 0
  export CONDA_PREFIX=$pagefall_deps PATH=$pagefall_deps/bin:$PATH
  export CMAKE_PREFIX_PATH=$pagefall_deps${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
  local script options=$-
  set +eu # The packages' own scripts are not written for these.
  for script in "$pagefall_deps"/etc/conda/activate.d/*.sh; do
    # shellcheck source=/dev/null
    [ -e "$script" ] && source "$script" >/dev/null
  done
  [[ $options != *e* ]] || set -e
  [[ $options != *u* ]] || set -u
}

# Fails, without asking for a password, where apt cannot be used.
apt_install() {
  have apt-get || return 1
  local package missing=() as_root=()
  for package; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if [ "$(id -u)" != 0 ]; then
    sudo -n true 2>/dev/null || return 1
    as_root=(sudo -n)
  fi
  note "Installing with apt: ${missing[*]}"
  "${as_root[@]}" apt-get -qq update || true # One dead source must not stop the others.
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install -y --no-install-recommends "${missing[@]}" >/dev/null
}

conda_install() {
  local manager action=create
  [ ! -d "$pagefall_deps/conda-meta" ] || action=install
  for manager in micromamba mamba conda; do
    have "$manager" || continue
    note "Installing from conda-forge into $pagefall_deps: $*"
    "$manager" "$action" -q -y -p "$pagefall_deps" --override-channels -c conda-forge "$@" || return
    use_conda_packages
    return 0
  done
  note "Without root, packages come from conda-forge. Put micromamba, mamba or conda on PATH,"
  note "or load modules for what docs/guides/install.md lists, and run this again."
  return 1
}

# Asks CMake, which also sees what cluster modules provide. On failure, prints its complaint.
can_build() {
  have cmake || { note "Missing: cmake"; return 1; }
  local scratch status=0
  scratch=$(mktemp -d)
  ! have ninja || local -x CMAKE_GENERATOR=Ninja
  cmake -S "$pagefall_root/scripts/probe" -B "$scratch" >"$scratch/log" 2>&1 || status=1
  [ $status = 0 ] || grep -m1 -A2 'CMake Error' "$scratch/log" >&2 || true
  rm -rf "$scratch"
  return $status
}

# The newest CUDA that the driver runs, such as 12.4. CONDA_OVERRIDE_CUDA is conda's way to name it.
driver_cuda_version() {
  { echo "${CONDA_OVERRIDE_CUDA:-}" && nvidia-smi 2>/dev/null | grep -o 'CUDA.* Version *: .*'; } |
    grep -oE '[0-9]+(\.[0-9]+)?' | sed -n 1p || true
}

# Prints the toolkits that suit this machine, as conda names them. A driver refuses the PTX of a
# newer toolkit, and lacks the calls that it adds.
suitable_cuda() {
  local newest versions='cuda-version>=12'
  newest=$(driver_cuda_version)
  if [ -n "$newest" ]; then
    [ "${newest%.*}" -ge 12 ] ||
      { note "The NVIDIA driver runs CUDA $newest at most, and Pagefall needs 12"; return 1; }
    versions+=",<=$newest"
  elif has_nvidia_driver; then
    note "nvidia-smi does not say which CUDA the driver runs. Name it, as in CONDA_OVERRIDE_CUDA=12.4"
    return 1
  fi
  # CUDA 13 builds for nothing older than Turing.
  if grep -qE '^([1-6]\.|7\.[0-4])' <(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>&1)
  then
    versions+=',<13'
  fi
  echo "$versions"
}

# CUDA is needed where there is a driver, and where no test may be skipped.
need_build_tools() {
  local cuda=() versions
  if ! has_nvcc && { [ -n "${PAGEFALL_REQUIRE_ALL:-}" ] || has_nvidia_driver; }; then
    versions=$(suitable_cuda) || return
    # Distributions' own toolkits are too old, or not free.
    cuda=("${conda_cuda_packages[@]}" "$versions")
  elif can_build || { apt_install "${apt_packages[@]}" && can_build; }; then
    return 0
  fi
  conda_install "${conda_packages[@]}" "${cuda[@]}" && can_build || return
  rm -f "$pagefall_root/build/CMakeCache.txt" # It names the compiler from before.
}

# Succeeds if the Python in $1 has each of the other arguments, such as `pyyaml` or `ruff~=0.17.0`.
python_has() {
  "$1" - "${@:2}" 2>/dev/null <<'PYTHON'
import importlib.metadata, re, sys
assert sys.version_info >= (3, 10)
for requirement in sys.argv[1:]:
    importlib.metadata.version(re.match(r"[\w-]+", requirement)[0])
PYTHON
}

can_make_venv() { python_has python3 && python3 -c 'import ensurepip' 2>/dev/null; }

# Makes .venv, with the analysis package and the packages named, and puts it on PATH.
need_python() {
  local venv=$pagefall_root/.venv wanted=("$@")
  if python_has "$venv/bin/python" "${wanted[@]}"; then
    :
  elif python_has python3 "${wanted[@]}"; then
    python3 -m venv --clear --system-site-packages --without-pip "$venv"
  else
    if [ ! -x "$venv/bin/pip" ] || ! python_has "$venv/bin/python"; then
      can_make_venv || { apt_install python3 python3-venv && can_make_venv; } ||
        conda_install python=3.12 pip
      python3 -m venv --clear "$venv"
    fi
    note "Installing into .venv: ${wanted[*]}"
    "$venv/bin/python" -m pip install -q --disable-pip-version-check "${wanted[@]}"
  fi
  # What an editable install does, with no need for a network.
  local packages
  packages=$("$venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  echo "$pagefall_root/analysis" >"$packages/pagefall-checkout.pth"
  export PATH=$venv/bin:$PATH
}

# For `pagefall record`, where the toolkit lacks NVIDIA's Sanitizer library. It needs .venv with pip.
need_sanitizer() {
  local folder=$pagefall_root/.venv/sanitizer
  [ ! -e "${CUDAToolkit_ROOT:-/usr/local/cuda}/compute-sanitizer" ] || return 0
  [ ! -e "$pagefall_deps/compute-sanitizer" ] || return 0
  [ -d "$folder" ] || python -m pip install -q --disable-pip-version-check --no-deps \
    --target "$folder" 'nvidia-cuda-sanitizer-api==13.0.*'
  export SANITIZER_ROOT=$folder/nvidia/cu13
}

# A compiler can take 2 GiB for one unit, and login nodes have many cores.
build_jobs() {
  local cores by_memory
  cores=$(env -u OMP_NUM_THREADS nproc)
  by_memory=$(awk '/^MemAvailable/ { print int($2 / 2^21) + 1 }' /proc/meminfo)
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((cores < by_memory ? cores : by_memory))}"
}

# Builds into build/. The arguments go to CMake, and stay in force for later builds.
build_pagefall() {
  local generator=()
  # A build folder that has been configured shows that everything is there.
  [ -e "$pagefall_root/build/cmake_install.cmake" ] || need_build_tools
  [ -e "$pagefall_root/build/CMakeCache.txt" ] || ! have ninja || generator=(-G Ninja)
  has_nvcc || note "No CUDA toolkit: building the cpu and sim devices and predict only"
  note "Building"
  cmake -S "$pagefall_root" --preset default "${generator[@]}" --log-level=NOTICE "$@"
  cmake --build "$pagefall_root/build" --parallel "$(build_jobs)"
}

use_conda_packages
