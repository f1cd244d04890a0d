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
    cargo fetch --quiet --locked --manifest-path tests/compatibility/released/Cargo.toml
    cargo fetch --quiet --locked --manifest-path example-crates/Cargo.toml
    # Real code, for tests and the benchmark. `cargo info` downloads it without its dependencies.
    cargo info --quiet mwa_hyperbeam@0.13.1 >/dev/null
}
