# shellcheck shell=bash
# `scripts/test --matrix`: the same tests on this machine's clang and in two newer Debian roots.

if ((EUID == 0)); then
    roots=${HIP_BUILD_ROOTS:-/var/cache/hip-build-roots}
else
    roots=${HIP_BUILD_ROOTS:-${XDG_CACHE_HOME:-$HOME/.cache}/hip-build-roots}
fi

# Prints this machine's Debian mirror. On other systems it prints nothing, and mmdebstrap chooses.
debian_mirror() (
    # shellcheck source=/dev/null
    source /etc/os-release
    [[ $ID == debian ]] || return 0
    # shellcheck disable=SC2016 # apt expands it
    apt-get indextargets --no-release-info --format '$(REPO_URI)' \
        "Release: ${VERSION_CODENAME-}" 'Component: main' | sed -n 1p
)

# A root gets its name only once it is complete.
make_root() (
    local suite=$1 mirror options=()
    local packages=hipcc,libamdhip64-dev,libamd-comgr-dev,librocprim-dev,g++,binutils
    need_commands mmdebstrap
    ((EUID == 0)) || need_commands newuidmap:uidmap
    [[ -e /usr/share/keyrings/debian-archive-keyring.gpg ]] || install_packages debian-archive-keyring
    # A mirror's copy of testing expires within days. Its signature is still checked.
    [[ $suite != forky ]] || options+=(--aptopt='Acquire::Check-Valid-Until "false"')
    mirror=$(debian_mirror)

    say "Making a Debian $suite root in $roots with: $packages"
    mkdir -p "$roots"
    partial=$(mktemp -d "$roots/$suite.partial.XXXXXX")
    trap 'rm -rf "$partial"' EXIT
    # Going through tar leaves the files with the user, whoever that is.
    mmdebstrap --variant=apt --include="$packages" "${options[@]}" "$suite" - ${mirror:+"$mirror"} |
        tar --extract --directory "$partial" --exclude './dev/*'
    mv --no-target-directory "$partial" "$roots/$suite" || [[ -d $roots/$suite ]]
)

# Runs a command with a root's system files, this machine's Rust, and none of its variables.
in_root() {
    local root=$roots/$1 target
    target=$(realpath --canonicalize-missing "${CARGO_TARGET_DIR:-target}/matrix/$1")
    mkdir -p "$target"
    bwrap --die-with-parent --ro-bind "$root/usr" /usr --ro-bind "$root/etc" /etc \
        --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64 \
        --dev /dev --proc /proc --tmpfs /tmp \
        --ro-bind "$(rustc --print sysroot)" /rust --bind "${CARGO_HOME:-$HOME/.cargo}" /cargo \
        --bind "$PWD" /hip-build --bind "$target" /target --chdir /hip-build \
        env --ignore-environment PATH=/rust/bin:/usr/bin HOME=/tmp \
        CARGO_HOME=/cargo CARGO_TARGET_DIR=/target CARGO_NET_OFFLINE=true "${@:2}"
}

test_on() {
    local toolchain=$1 suite='' enter=() listed
    local tests=(cargo test --test linking --test shared_state -- "${@:2}")
    case $toolchain in
        host) ;;
        17) suite=trixie enter=(in_root trixie) ;;
        21) suite=forky enter=(in_root forky) ;;
        21-new-driver) suite=forky enter=(in_root forky HIP_BUILD_FLAGS=--offload-new-driver) ;;
        *) fail "unknown toolchain '$toolchain'; choose host, 17, 21 or 21-new-driver" ;;
    esac
    if [[ -z $suite ]]; then
        need_toolchain
        need_test_libraries
    else
        need_commands bwrap:bubblewrap
        [[ -d $roots/$suite ]] || make_root "$suite"
    fi

    cargo fetch --quiet
    say "Testing on the toolchain $toolchain"
    listed=$("${enter[@]}" "${tests[@]}" --list)
    [[ $listed == *': test'* ]] || fail "no test matches: ${*:2}"
    "${enter[@]}" "${tests[@]}"
}

run_matrix() {
    local toolchain toolchains=(host 17 21 21-new-driver) filters=()
    while (($#)); do
        case $1 in
            --toolchain) toolchains=("${2:?--toolchain needs a name}") && shift ;;
            -*) unknown_option "$1" ;;
            *) filters+=("$1") ;;
        esac
        shift
    done
    for toolchain in "${toolchains[@]}"; do
        test_on "$toolchain" "${filters[@]}"
    done
    say "Passed on: ${toolchains[*]}"
}
