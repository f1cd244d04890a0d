//! The objects that go into a library's archives.

use crate::cache::blobs;
use crate::cargo::manifest::Unit;
use crate::formats::digest::Digest;
use crate::sources::prebuilt::PlainObject;
use crate::sys::paths;

/// The longest part of a source's name that goes into the name of an archive's member.
const LONGEST_NAME: usize = 60;

/// A source's host object, changed to refer to an image of ours.
#[derive(Clone, Copy)]
pub(crate) struct Adapted {
    pub blob: Digest,
    /// A blob that lists the kernels and variables which it registers, unless it registers no image.
    pub registrations: Option<Digest>,
}
blobs!(Adapted { blob, registrations });

#[derive(Default)]
pub(crate) struct HostCode {
    pub objects: Vec<HostObject>,
}

pub(crate) struct HostObject {
    /// The id of its source.
    pub id: String,
    /// What messages call its source.
    pub shown: String,
    pub relocatable: bool,
    pub blob: Digest,
    /// A blob that lists the kernels and variables that it registers, if it registers an image.
    pub registrations: Option<Digest>,
}

impl HostObject {
    pub fn of_plain(PlainObject { id, shown, blob }: &PlainObject) -> Self {
        Self {
            id: id.clone(),
            shown: shown.clone(),
            relocatable: true,
            blob: *blob,
            registrations: None,
        }
    }
}

impl HostCode {
    /// Completes the records of `units`, which were made before their host passes had ended.
    pub fn add_registrations(&self, mut units: Vec<Unit>) -> Vec<Unit> {
        for unit in &mut units {
            if let Some(host) = &mut unit.host {
                host.registrations = self.objects[unit.position].registrations;
            }
        }
        units
    }
}

/// An object that goes into an archive.
#[derive(Clone)]
pub(crate) struct Member {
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

/// The objects that carry images and claims into the program.
pub(crate) struct Carriers {
    pub ordinary: Vec<Member>,
    pub relocatable: Vec<Member>,
}
