//! Names of the symbols that we put into host objects.
//!
//! Some mistakes show only when the whole program is linked, as an undefined or duplicate symbol.
//! That symbol's name is then all that the user sees of us, so each name says what to change.
//!
//! Crates built by different versions of hip-build must agree on these.

use crate::formats::digest::Digest;
use crate::sys::paths::identifier;

const FIX: &str =
    "call_HipBuild_compile_in_a_crate_that_depends_on_all_its_users__each_needs_a_links_key";

/// Linkers print a name whole, so the parts that come from the user are cut to these lengths.
const LONGEST_PLACE: usize = 40;
const LONGEST_SYMBOL: usize = 60;

/// The symbol by which a source's host object refers to its GPU code. It is undefined if no crate
/// linked that code, and defined twice if two crates did.
pub(crate) fn image(package: &str, source: &str, id: &str) -> String {
    let file = source.rsplit('/').next().unwrap_or(source);
    format!(
        "hip_build__{}__{}__{id}__must_be_linked_once__{FIX}",
        identifier(package, LONGEST_PLACE),
        identifier(file, LONGEST_PLACE)
    )
}

/// The variable in which host code keeps the handle that the runtime gave it for `image`.
pub(crate) fn handle(image: &str) -> String {
    format!("{image}__handle")
}

/// The function with which an object of nvcc's registers its kernels and variables in `image`.
pub(crate) fn registrar(image: &str) -> String {
    format!("{image}__registrar")
}

/// Defined by every image, in a way that tells its vendor.
pub(crate) const VENDOR: &str =
    "hip_build__crates_are_built_for_both_AMD_and_NVIDIA__set_HIP_BUILD_ARCH_to_choose_for_all";

/// Defined by the unit's host object. Undefined if Rust code never names the unit's crate.
pub(crate) fn host(image: &str) -> String {
    format!("{image}__and_name_its_crate_in_a_use_statement")
}

/// Defined by each image that assumes something about a device symbol, such as that it holds the
/// only copy. The link fails if two images disagree.
pub(crate) fn claim(symbol: &str, processor: &str) -> String {
    let unique = Digest::of_all([symbol, processor]).short();
    format!(
        "hip_build__crates_disagree_on__{}__{unique:016x}__{FIX}",
        identifier(symbol, LONGEST_SYMBOL)
    )
}

/// Defined by the object that claims a library's strong definitions.
pub(crate) fn definitions(library: &str) -> String {
    format!("hip_build_definitions_{:016x}", Digest::of(library).short())
}

/// The COMDAT group that holds an image. Of all groups with one name, a linker keeps the first.
pub(crate) fn group(image: Digest) -> String {
    format!("hip_build_image_{image}")
}
