//! Leaves optimisation to the slices of a source, so that an edit costs only the kernels it changes.
//!
//! clang then runs just its front end, and `lld` runs clang's usual passes on each slice.

/// The starts of flags that add to clang's passes, change them or report on them. `lld` would not
/// hear of these, so a source with any of them is optimised by clang.
const FLAGS_OF_THE_OPTIMISER: [&str; 16] = [
    "-fsanitize",
    "-fprofile",
    "-fcs-profile",
    "-fcoverage",
    "--coverage",
    "-finstrument",
    "-fpass-plugin",
    "-fsave-optimization-record",
    "-Rpass",
    "-save-temps",
    "--save-temps",
    "-fno-unroll",
    "-fno-vectorize",
    "-fno-slp-vectorize",
    "-fno-tree-",
    "-disable-llvm",
];

/// The flags that keep clang from optimising.
pub(super) const FRONT_END_ONLY: [&str; 2] = ["-Xclang", "-disable-llvm-passes"];

/// Whether code that is compiled with these flags can be optimised later, to the same effect.
pub(super) fn suits<'f>(flags: impl Iterator<Item = &'f String> + Clone) -> bool {
    let level = flags.clone().filter(|flag| flag.starts_with("-O")).last();
    let steers_passes =
        |flag: &String| FLAGS_OF_THE_OPTIMISER.iter().any(|it| flag.starts_with(it));
    level.is_some_and(|level| level != "-O0") && !flags.clone().any(steers_passes)
}

/// The flag that has `lld` run the passes which clang left out, in place of its own.
pub(crate) fn optimising_flag(link_flags: &[String]) -> String {
    let level = link_flags.iter().rev().find_map(|flag| flag.strip_prefix("-plugin-opt=O"));
    // A crate at -O0 may link a dependency's code. Its own functions are marked to be left alone.
    format!("--lto-newpm-passes=default<O{}>", level.filter(|level| *level != "0").unwrap_or("2"))
}
