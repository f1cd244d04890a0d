# shellcheck shell=bash
# Debian roots: folders with a newer Debian's HIP toolchain, which tests enter with `bwrap`.

if ((EUID == 0)); then
    roots=${HIP_BUILD_ROOTS:-/var/cache/hip-build-roots}
else
    roots=${HIP_BUILD_ROOTS:-${XDG_CACHE_HOME:-$HOME/.cache}/hip-build-roots}
fi

debian_keyring=/usr/share/keyrings/debian-archive-keyring.gpg
# A mirror's copy of testing or unstable expires within days. Its signature is still checked.
accept_old_lists='Acquire::Check-Valid-Until "false"'

# Adds what `scripts/test --matrix --all` needs to `packages`. The argument is LLVM's version.
add_whole_suite_packages() {
    packages+=(cmake make ninja-build git redis-server sccache bubblewrap bsdutils gdb ccache xz-utils
        g++-15 "clangd-$1" {libomp,libc++,libc++abi}-"$1"-dev)
}

# Describes a root in three arrays. `suites` are Debian's, and later ones override earlier ones.
# `packages` are installed. `pins` are PACKAGE=VERSION for what the manual says the root holds.
describe_root() {
    packages=(libamdhip64-dev libamd-comgr-dev librocprim-dev g++ binutils)
    case $1 in
        trixie)
            suites=(trixie) pins=(libamdhip64-dev=5.7 clang-17=17)
            packages+=(hipcc)
            ;;
        forky)
            suites=(forky) pins=(libamdhip64-dev=6.4 clang-21=21)
            packages+=(hipcc libhipcub-dev librocthrust-dev)
            packages+=(cmake make ninja-build) # For the examples, and the benchmark's peer.
            ;;
        sid-22)
            # The versions that AMD pairs in ROCm 7.2.
            suites=(sid experimental) pins=(libamdhip64-dev=7.2 hipcc=7.2 clang-22=22)
            packages+=(hipcc libclang-rt-22-dev)
            add_whole_suite_packages 22
            ;;
        sid | experimental)
            local llvm=23
            [[ $1 == sid ]] || llvm=24
            suites=(sid experimental)
            pins=(libamdhip64-dev=7.2 rocm-device-libs-22=7.2 "clang-$llvm=$llvm")
            packages+=(rocm-device-libs-22 {clang,clang-tools,lld,llvm}-"$llvm" "libclang-rt-$llvm-dev")
            [[ $1 != sid ]] || add_whole_suite_packages 23
            ;;
    esac
}

# Prints the mirror that this machine uses if it runs Debian, and otherwise Debian's own.
debian_mirror() (
    # shellcheck source=/dev/null
    source /etc/os-release
    if [[ $ID == debian ]]; then
        # shellcheck disable=SC2016 # apt expands it
        apt-get indextargets --no-release-info --format '$(REPO_URI)' \
            "Release: ${VERSION_CODENAME-}" 'Component: main' | sed -n 1p
    else
        # mmdebstrap knows Debian's own address, and shows it in a dry run.
        mmdebstrap --dry-run --variant=extract --verbose sid /dev/null 2>&1 |
            grep --only-matching 'http[^ ]*/debian' | sed -n 1p
    fi
)

# Prints "PACKAGE VERSION" for all that the apt sources in a file offer.
list_archive() {
    local sources=$1 state=$1.state
    mkdir -p "$state/lists/partial"
    local apt=(-o "Dir::Etc::SourceList=$sources" -o Dir::Etc::SourceParts=- -o "Dir::State=$state"
        -o Dir::State::Status=/dev/null -o "Dir::Cache=$state" -o Acquire::Languages=none
        -o Acquire::Check-Valid-Until=false -o "APT::Sandbox::User=$(id -un)")
    apt-get -qq "${apt[@]}" update >&2
    apt-cache "${apt[@]}" dumpavail | awk '/^Package:/ { name = $2 } /^Version:/ { print name, $2 }'
}

# Fails unless the listing on standard input has every pin. It names what is there instead.
check_pins() {
    local listing pin package version found
    listing=$(sed -E 's/ [0-9]+:/ /') # A version's leading "1:" only orders Debian's uploads.
    for pin; do
        package=${pin%=*} version=${pin#*=}
        grep --quiet "^$package ${version}[.~]" <<<"$listing" && continue
        found=$(grep -E "^${package%-[0-9]*}(-[0-9]+)? " <<<"$listing" | paste -sd, -) || true
        fail "$package $version has left Debian's archive, which now has: ${found:-nothing like it}
Change describe_root in scripts/roots.sh, and docs/toolchains.md with it."
    done
}

# HIP 7.2 leaves it to clang to declare the functions on `half`, and clang 23 has stopped doing so.
# Without this change to HIP's header, not even plain clang compiles <hip/hip_fp16.h> or rocPRIM.
declare_half_functions() {
    sed --in-place 's/^#ifndef __CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__/#if 1/' \
        "$1/usr/include/hip/amd_detail/hip_fp16_math_fwd.h"
}

# A root gets its name only once it is complete.
make_root() (
    local name=$1 suites packages pins suite mirror
    describe_root "$name"
    need_commands mmdebstrap
    ((EUID == 0)) || need_commands newuidmap:uidmap
    [[ -e $debian_keyring ]] || install_packages debian-archive-keyring
    mirror=$(debian_mirror)

    say "Making the Debian root $name in $roots with: ${packages[*]}"
    mkdir -p "$roots"
    partial=$(mktemp -d "$roots/$name.partial.XXXXXX")
    trap 'rm -rf "$partial"' EXIT
    for suite in "${suites[@]}"; do
        echo "deb [signed-by=$debian_keyring] $mirror $suite main" | tee -a "$partial/all.list" \
            >"$partial/$suite.list"
        list_archive "$partial/$suite.list" >>"$partial/listing"
    done
    check_pins "${pins[@]}" <"$partial/listing"

    # apt takes a package from experimental only when told to, and HIP's libraries must match.
    printf '%s\n' 'Package: /hip|rocm|rocprim|comgr|hsa/' 'Pin: release a=experimental' \
        'Pin-Priority: 900' >"$partial/preferences"
    mkdir "$partial/root"
    # Going through tar leaves the files with the user, whoever that is.
    mmdebstrap --variant=apt --include="${packages[*]}" --aptopt="$accept_old_lists" \
        --setup-hook="upload $(printf %q "$partial/preferences") /etc/apt/preferences" \
        "${suites[0]}" - "$partial/all.list" |
        tar --extract --directory "$partial/root" --exclude './dev/*'
    [[ $name != sid && $name != experimental ]] || declare_half_functions "$partial/root"
    mv --no-target-directory "$partial/root" "$roots/$name" || [[ -d $roots/$name ]]
)
