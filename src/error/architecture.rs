//! Errors in the choice of GPU architectures.

const HOW_TO_NAME: &str = "name one with HIP_BUILD_ARCH, for example in .cargo/config.toml:\n\
    \x20   [env]\n\
    \x20   HIP_BUILD_ARCH = \"gfx90a\"  # or, for NVIDIA, such as \"sm_90\"";

/// In these, `origin` says who named the architecture: a variable, or the build script.
#[derive(Debug, thiserror::Error)]
pub enum ArchitectureCause {
    #[error("no GPU architecture is set, and this machine has no GPU\nhelp: {HOW_TO_NAME}")]
    NoneSet,

    #[error(
        "{origin} asks for the architecture `native`, but this machine has no {platform} GPU\n\
         help: {HOW_TO_NAME}"
    )]
    NativeWithoutGpu { origin: String, platform: String },

    #[error(
        "`{word}` (from {origin}) is not a GPU target id\n\
         help: write a processor, then any of xnack and sramecc once with a sign: gfx90a:xnack-"
    )]
    NotATargetId { word: String, origin: String },

    #[error(
        "the architecture `{word}` (from {origin}) is not supported\n  \
         clang {clang_version} and its device libraries know: {}\n\
         help: {}",
        known.join(", "), advice_for_unsupported(word, nearest.as_deref())
    )]
    Unsupported {
        word: String,
        origin: String,
        clang_version: String,
        known: Vec<String>,
        /// The known name that `word` most likely misspells.
        nearest: Option<String>,
    },

    #[error(
        "`{word}` (from {origin}) is not the architecture of an NVIDIA GPU\n\
         help: write one like sm_90, sm_90a or sm_100f, or compute_90 for PTX alone"
    )]
    NotACapability { word: String, origin: String },

    #[error(
        "the architecture `{word}` (from {origin}) is not supported\n  nvcc {version} knows: {}\n\
         help: name one of these, or use another CUDA: 13 dropped the GPUs before sm_75",
        known.join(", ")
    )]
    UnknownToNvcc { word: String, origin: String, version: String, known: Vec<String> },

    #[error(
        "{chooser} chooses {platform}, but {origin} names only architectures of the other vendor: {names}\n\
         help: name one of {platform}'s there, or choose the other vendor"
    )]
    NoneOfPlatform { chooser: &'static str, platform: String, origin: String, names: String },

    #[error(
        "this build could be for AMD or for NVIDIA: both toolchains are installed, and there are \
         architectures of both\n\
         help: set HIP_PLATFORM to amd or nvidia, or name one vendor's architectures in HIP_BUILD_ARCH"
    )]
    EitherPlatform,

    #[error("HIP_PLATFORM is `{0}`\nhelp: set it to amd or nvidia, or unset it")]
    UnknownPlatform(String),

    #[error(
        "`{}` is built for {} and `{}` for {}, but the linked code of a program has one vendor\n\
         help: give both crates the same targets: HIP_BUILD_ARCH sets them for every crate",
        .0.library, .0.value, .1.library, .1.value
    )]
    TwoVendors(super::Choice, super::Choice),

    #[error(
        "{first} and {second} cannot be built together\n\
         help: for one processor, give a feature in every target or in none"
    )]
    Conflict { first: String, second: String },

    #[error(
        "{variable} is `{value}`, with which the HIP runtime finds no GPU\n\
         help: write three decimal numbers: 10.3.0 for gfx1030, or 9.0.10 for gfx90a"
    )]
    BadOverride { variable: String, value: String },

    #[error(
        "the HIP runtime cannot read a fat binary for {count} targets\n\
         help: build for fewer: about 60 fit"
    )]
    TooManyForOneBundle { count: usize },
}

fn advice_for_unsupported(word: &str, nearest: Option<&str>) -> String {
    match nearest {
        _ if word == "amdgcnspirv" => {
            "SPIR-V is linked at run time, not early: name processors instead".to_owned()
        }
        Some(name) => format!("did you mean `{name}`? If not, install a newer ROCm"),
        None => "name one of these, or install a newer ROCm".to_owned(),
    }
}
