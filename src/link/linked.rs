//! What the device link hands on.

use crate::cargo::manifest;
use crate::formats::digest::Digest;
use crate::formats::target::Target;
use crate::sys::paths;

/// The longest part of a source's name that goes into the name of an archive's member.
const LONGEST_NAME: usize = 60;

pub(crate) struct Linked {
    /// The images of relocatable code, as dependents are told of them.
    pub records: Vec<manifest::Image>,
    /// The objects that carry the images of ordinary sources.
    pub(super) ordinary_objects: Vec<Member>,
    /// The objects that carry the images and claims of relocatable code.
    pub(super) relocatable_objects: Vec<Member>,
    /// The machine code of all those images.
    pub(super) images: Vec<MachineCode>,
}

pub(super) struct MachineCode {
    /// The ids of the sources whose host objects register it.
    pub serves: Vec<String>,
    pub code_objects: Vec<CodeObject>,
}

/// An ELF file that the HIP runtime can load on GPUs of one target.
#[derive(Clone)]
pub(super) struct CodeObject {
    pub target: Target,
    pub blob: Digest,
}

/// An object that goes into an archive.
#[derive(Clone)]
pub(super) struct Member {
    /// What a linker's messages call it.
    pub name: String,
    pub blob: Digest,
}

impl Member {
    /// `id` tells apart the members whose sources have the same file name.
    pub fn new(source: &str, id: &str, blob: Digest) -> Self {
        // A prebuilt object's source reads like `libmath.a(lerp.o)`.
        let file = source.trim_end_matches(')').rsplit(['/', '(']).next().unwrap_or(source);
        Self { name: format!("{}-{id}.o", paths::identifier(file, LONGEST_NAME)), blob }
    }
}
