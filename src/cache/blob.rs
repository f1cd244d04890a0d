//! The names of stored files. Each ends in the checksum of the file's content, so whoever has the
//! name can check the file, in any store or cache.

use std::path::Path;
use std::{fs, io};

use crate::formats::checksum;
use crate::formats::digest::Digest;

pub(crate) fn name_of(content: &[u8]) -> Digest {
    Digest::of(content).with_checksum(checksum::of(content))
}

/// For a file that `origin` tells apart from all others, which spares the hashing of its content.
pub(crate) fn name_of_file(origin: Digest, file: &Path) -> io::Result<Digest> {
    Ok(origin.with_checksum(checksum::of_file(file)?))
}

pub(super) fn matches(name: Digest, content: &[u8]) -> bool {
    // Releases before 0.2 named a file by its hash alone.
    name == name.with_checksum(checksum::of(content)) || name == Digest::of(content)
}

/// Whether `file` still has the content for which it got `name`.
pub(crate) fn is_intact(name: Digest, file: &Path) -> bool {
    name_of_file(name, file).is_ok_and(|now| now == name)
        || fs::read(file).is_ok_and(|content| matches(name, &content))
}
