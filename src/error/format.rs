//! Errors in the contents of files: archives, objects, fat binaries and our own records.

use std::io;
use std::path::PathBuf;

use super::ErrorKind;

#[derive(Debug, thiserror::Error)]
pub enum FormatCause {
    /// `name` is a file, or an archive's member as in `libmath.a(lerp.o)`.
    #[error("cannot read {name}: {problem}")]
    Unreadable { name: String, problem: Problem },

    #[error("{} is missing or damaged\nhelp: run `cargo clean` and build again", path.display())]
    DamagedRecord { path: PathBuf },

    #[error(
        "one image would replace {count} others, and an object holds 32,000\n\
         help: use `early_rdc(false)` in the dependencies, so that they make no images"
    )]
    TooManyReplacedImages { count: usize },

    #[error("cannot write the object that carries an image: {cause}")]
    UnwritableObject { cause: object::write::Error },
}

impl FormatCause {
    pub(super) fn kind(&self) -> ErrorKind {
        match self {
            Self::TooManyReplacedImages { .. } | Self::UnwritableObject { .. } => ErrorKind::Link,
            _ => ErrorKind::Input,
        }
    }
}

/// What is wrong with a file. A reader sees only bytes, so its caller adds the file's name.
#[derive(Debug, thiserror::Error)]
#[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only `cargo hip` reads fat binaries"))]
pub enum Problem {
    #[error("{cause}\nhelp: check that {} is there to read", path.display())]
    Inaccessible { path: PathBuf, cause: io::Error },
    #[error(
        "it is not a file of at most 4 GiB\nhelp: name an object or archive, and split a larger one"
    )]
    NotAFileOrTooLarge,
    #[error("it is empty")]
    Empty,
    #[error("it is not a program, library, archive, code object or fat binary")]
    Foreign,

    #[error("the archive is truncated or damaged ({0})\nhelp: build it again")]
    DamagedArchive(object::Error),
    #[error(
        "the member's name leads out of the archive\n\
         help: build the archive again with plain file names"
    )]
    MemberOutsideArchive,

    #[error("it is not an x86-64 ELF object")]
    NotAHostObject,
    #[error("it is truncated or damaged ({0})")]
    DamagedObject(object::Error),
    #[error("it is damaged ({0})")]
    DamagedSymbols(object::Error),
    #[error("it is truncated, damaged or no 64-bit ELF file ({0})")]
    DamagedElf(object::Error),
    #[error("its section {0} is for no AMD GPU")]
    SectionForOtherDevice(String),
    #[error("its sections of device code overlap")]
    OverlappingSections,
    #[error("its section .llvm.offloading is damaged")]
    DamagedOffloading,
    #[error("its section .llvm.offloading has version {0}, and this hip-build knows 1 and 2")]
    UnknownOffloadingVersion(u32),

    #[error("its device code is no offload bundle")]
    NotABundle,
    #[error("a bundle is truncated or damaged")]
    DamagedBundle,
    #[error("a fat binary is truncated or damaged")]
    DamagedFatBinary,
    #[error("the entries of a bundle overlap")]
    OverlappingEntries,
    #[error("a compressed bundle has version {0}; 1 to 3 are known")]
    UnknownBundleVersion(usize),
    #[error("a bundle is compressed by the unknown method {0}")]
    UnknownCompression(usize),
    #[error("the {method} data of a bundle is truncated or damaged")]
    DamagedCompression { method: &'static str },
    #[error(
        "a compressed bundle says that it holds {size} bytes, and the limit is {limit}\n\
         help: if you trust the file, raise the limit with --max-decompressed"
    )]
    BundleTooLarge { size: usize, limit: u64 },

    #[error("a code object is truncated or damaged ({0})")]
    DamagedCodeObject(String),
}
