# shellcheck shell=bash
# Shared by the scripts. Sourcing it moves to the repository's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

say() { printf '\n== %s\n' "$*"; }

fail() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "scripts/${0##*/}"; }

unknown_option() {
    printf 'error: unknown option %s\n\n%s\n' "$1" "$(usage)" >&2
    exit 2
}

install_packages() {
    (($#)) || return 0
    command -v apt-get >/dev/null || fail "install these Debian packages' equivalents: $*"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    say "Installing with apt: $*"
    "${apt[@]}" update
    "${apt[@]}" install --yes --no-install-recommends "$@" >/dev/null
}

# Installs the packages whose commands are missing. Arguments are COMMAND or COMMAND:PACKAGE.
need_commands() {
    local entry missing=()
    for entry; do
        command -v "${entry%:*}" >/dev/null || missing+=("${entry#*:}")
    done
    install_packages "${missing[@]}"
}

# Installs a subcommand of Cargo. Arguments: the subcommand, rustup's component, Debian's package.
need_cargo_command() {
    if cargo "$1" --version &>/dev/null; then
        return
    elif command -v rustup >/dev/null; then
        say "Installing with rustup: $2"
        rustup component add "$2"
    else
        install_packages "$3"
    fi
}

# Builds the simulator, and installs a HIP toolchain unless hip-build finds one.
need_toolchain() {
    command -v cargo >/dev/null || fail "cargo is missing; install Rust 1.85 or later"
    need_commands g++
    local probe=(--package gpu-sim --example machine)
    cargo build "${probe[@]}"
    if ! machine_report=$(cargo run --quiet "${probe[@]}"); then
        # Another toolchain would not mend a variable that names a broken one.
        [[ -z ${HIP_BUILD_CLANG-}${ROCM_PATH-}${HIP_PATH-}${HIP_CLANG_PATH-} ]] || exit 1
        install_packages hipcc libamdhip64-dev
        machine_report=$(cargo run --quiet "${probe[@]}")
    fi
}

# Sets NVCC, after installing CUDA from conda-forge unless there is an nvcc with its tools.
# CUDA_VERSION asks for that version whatever is installed.
need_nvcc() {
    need_commands g++
    local found folder version=${CUDA_VERSION:-13.0}
    found=$(PATH=$PATH:/usr/local/cuda/bin command -v "${NVCC:-nvcc}" || true)
    if [[ -z ${CUDA_VERSION-} && -x ${found%/*}/cuobjdump ]]; then
        export NVCC=$found
        return
    fi
    folder=$(realpath --canonicalize-missing "${CARGO_TARGET_DIR:-target}/cuda-$version")
    export NVCC=$folder/bin/nvcc
    [[ ! -x $folder/bin/cuobjdump ]] || return 0
    command -v micromamba >/dev/null ||
        fail "there is no nvcc: install CUDA, or micromamba so that this script can"
    say "Installing CUDA $version from conda-forge in $folder"
    micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "cuda-version=$version" \
        cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static cuda-cuobjdump cuda-driver-dev
}

# Prints the architectures of this machine's NVIDIA GPUs, if it has any.
nvidia_gpus() {
    nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
        sed -n 's/^\([0-9]*\)\.\([0-9]\)$/sm_\1\2/p' | sort -u | paste -sd, || true
}

# Installs the toolchain for a list of architectures, and sets HIP_PLATFORM.
need_vendor_of() {
    command -v cargo >/dev/null || fail "cargo is missing; install Rust 1.85 or later"
    if [[ ${1,,} == *sm_* || ${1,,} == *compute_* || $1 == native && -n $(nvidia_gpus) ]]; then
        need_nvcc
        export HIP_PLATFORM=nvidia
    else
        need_toolchain
        export HIP_PLATFORM=amd
    fi
}

# Builds those programs of a workspace that suit HIP_PLATFORM, and lists their files in `programs`.
# Arguments: the workspace's folder, then the command that builds.
build_programs() {
    local other_vendors=(beside-cudarc timings) messages
    [[ $HIP_PLATFORM == amd ]] || other_vendors=(beside-hip-sys)
    local excluded=() package
    for package in "${other_vendors[@]}"; do
        [[ ! -d $1/$package ]] || excluded+=(--exclude "$package")
    done
    messages=$("${@:2}" --locked --manifest-path "$1/Cargo.toml" --workspace "${excluded[@]}" \
        --message-format json-render-diagnostics)
    mapfile -t programs < <(sed -n 's/.*"executable":"\([^"]*\)".*/\1/p' <<<"$messages" | sort)
    ((${#programs[@]})) || fail "$1 has no program"
}

# Prints one of the facts that need_toolchain found; see tests/gpu-sim/examples/machine.rs.
machine() { sed -n "s/^$1=//p" <<<"$machine_report"; }

need_test_libraries() {
    local missing=()
    [[ -e $(machine library_dir)/libamd_comgr.so ]] || missing+=(libamd-comgr-dev)
    [[ -d $(machine include_dir)/rocprim ]] || missing+=(librocprim-dev)
    local llvm major
    llvm=$(machine llvm_bin_dir)/.. major=$(machine clang_version)
    major=${major%%.*}
    [[ -e $llvm/lib/libomp.so ]] || missing+=("libomp-$major-dev")
    [[ -e $llvm/lib/libc++.so ]] || missing+=("libc++-$major-dev" "libc++abi-$major-dev")
    compgen -G "$llvm/lib/clang/*/lib/*/libclang_rt.asan*" >/dev/null ||
        missing+=("libclang-rt-$major-dev")
    install_packages "${missing[@]}"
}

# Installs a tool of the toolchain's own LLVM.
need_llvm_tool() {
    local version
    version=$(machine clang_version)
    [[ -x $(machine llvm_bin_dir)/$1 ]] || install_packages "$1-${version%%.*}"
}

# Tests run Cargo offline, so everything that they build is downloaded first.
fetch_crates() {
    cargo fetch --quiet
    # Release 0.1.0 and the example crates have other dependencies than today's library.
    cargo fetch --quiet --locked --manifest-path tests/compatibility/released/0.1.0/Cargo.toml
    cargo fetch --quiet --locked --manifest-path example-crates/Cargo.toml
    # Real code, for tests and the benchmark. `cargo info` downloads it without its dependencies.
    cargo info --quiet mwa_hyperbeam@0.13.1 >/dev/null
    cargo info --quiet candle-kernels@0.11.1 >/dev/null
}
