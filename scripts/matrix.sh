# shellcheck shell=bash
# `scripts/test --matrix`: the same tests on this machine's clang and in newer Debian roots.

# shellcheck source=scripts/roots.sh
source scripts/roots.sh

all_toolchains=(host 17 21 21-new-driver 22 23 24)

# Debian has no clang 20, the version of ROCm 7.0 and 7.1. Not every machine has micromamba, so this
# toolchain is tested only when it is named. It lies in the target folder, which a root can see.
clang_20=$(realpath --canonicalize-missing "${CARGO_TARGET_DIR:-target}/clang-20")
need_clang_20() {
    [[ ! -e $clang_20/libraries/lib/amdgcn/bitcode/ocml.bc ]] || return 0
    command -v micromamba >/dev/null || fail "the toolchain 20 comes from conda-forge: install micromamba"
    say "Installing clang 20 from conda-forge in $clang_20"
    local create=(micromamba create --quiet --yes --channel conda-forge --prefix)
    "${create[@]}" "$clang_20/llvm" {clangxx,lld,llvm-tools}=20
    # Their package asks for another LLVM, which is of no use to the bitcode.
    "${create[@]}" "$clang_20/libraries" --no-deps rocm-device-libs=6.4
}

# Sets `root`, which is empty for this machine, and the `variables` that choose the toolchain there.
# Makes that root if it is missing.
prepare_toolchain() {
    variables=()
    case $1 in
        host) root= ;;
        17) root=trixie ;;
        20)
            need_clang_20
            root=forky
            variables=(ROCM_PATH=/usr "HIP_BUILD_CLANG=$clang_20/llvm/bin/clang++"
                "HIP_DEVICE_LIB_PATH=$clang_20/libraries/lib/amdgcn/bitcode")
            ;;
        21) root=forky ;;
        21-new-driver) root=forky variables=(HIP_BUILD_FLAGS=--offload-new-driver) ;;
        22) root=sid-22 ;;
        23) root=sid ;;
        24) root=experimental ;;
        *) fail "unknown toolchain '$1'; choose 20 or one of: ${all_toolchains[*]}" ;;
    esac
    # HIP 7.2's device libraries come with clang 22, and later versions can read them.
    [[ $1 != 2[34] ]] || variables=(HIP_DEVICE_LIB_PATH=/usr/lib/llvm-22/lib/clang/22/amdgcn/bitcode)
    # Debian unstable's own GCC is newer than nvcc accepts.
    [[ $1 != 2[23] ]] || variables+=(NVCC_CCBIN=g++-15)
    [[ -n $root ]] || return 0
    need_commands bwrap:bubblewrap
    [[ -d $roots/$root ]] || make_root "$root"
}

# Arguments: the toolchain, then those of `cargo test`.
test_on() {
    local toolchain=$1 root variables name runner listed tests=(cargo test)
    prepare_toolchain "$toolchain"
    if [[ -z $root ]]; then
        need_toolchain
        need_test_libraries
    else
        # A root gets none of this machine's variables, so pass on those that choose seeds and nvcc.
        for name in LANGUAGE_SEEDS DIFFERENTIAL_SEEDS BINDINGS_SEEDS NVCC RUST_TEST_NOCAPTURE; do
            [[ -z ${!name-} ]] || variables+=("$name=${!name}")
        done
        # The test programs are compiled once, on this machine, and only run in each root.
        runner=$(printf "'%s'," "$PWD/scripts/in-root" "$roots/$root" "${variables[@]}")
        tests+=(--config "target.'cfg(all())'.runner=[$runner]")
    fi

    fetch_crates
    say "Testing on the toolchain $toolchain"
    listed=$("${tests[@]}" "${@:2}" --list)
    [[ $listed == *': test'* ]] || fail "no test matches: ${*:2}"
    "${tests[@]}" "${@:2}"
}

run_matrix() {
    local toolchain toolchains=() filters=() selection=()
    while (($#)); do
        case $1 in
            --toolchain) toolchains+=("${2:?--toolchain needs a name}") && shift ;;
            --toolchain=*) toolchains+=("${1#*=}") ;;
            --test) selection+=(--test "${2:?--test needs a name}") && shift ;;
            # The headers of CUDA 13.0 conflict with the C library of Debian unstable.
            --all) selection+=(--workspace --tests) && CUDA_VERSION=${CUDA_VERSION:-13.2} need_nvcc ;;
            -*) unknown_option "$1" ;;
            *) filters+=("$1") ;;
        esac
        shift
    done
    ((${#toolchains[@]})) || toolchains=("${all_toolchains[@]}")
    ((${#selection[@]})) || selection=(--test linking --test shared_state)
    for toolchain in "${toolchains[@]}"; do
        test_on "$toolchain" --all-features --no-fail-fast "${selection[@]}" -- "${filters[@]}"
    done
    say "Passed on: ${toolchains[*]}"
}
