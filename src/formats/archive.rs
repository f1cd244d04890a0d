//! Reads an object file or each member of an archive. Nothing is extracted.

use std::fs;
use std::path::{Component, Path};

use object::read::archive::ArchiveFile;

use crate::error::{Error, FormatCause, Problem, Result};

/// A larger file is refused before it is read.
const LARGEST_FILE: u64 = 4 << 30;

/// Begins both an ordinary archive and a thin one, which holds only the paths of its members.
const MAGIC: &[u8] = b"!<";

/// A file that is no archive, or a member of one.
pub struct Object<'a> {
    /// `libmath.a(lerp.o)`, as linkers write it.
    pub name: &'a str,
    /// The file that holds the bytes, which for a thin archive is not the archive.
    pub file: &'a Path,
    pub bytes: &'a [u8],
}

/// An error that names a file or member, and says what is wrong with it.
pub fn unreadable(name: &str, problem: Problem) -> Error {
    Error::of(FormatCause::Unreadable { name: name.to_owned(), problem })
}

/// Visits the objects in the file at `path`, which messages call `shown`.
pub fn for_each(
    path: &Path,
    shown: &str,
    visit: &mut dyn FnMut(Object) -> Result<()>,
) -> Result<()> {
    for_each_in(&read(path, shown)?, path, shown, visit)
}

/// Like [`for_each`], for a file that has been read already.
pub fn for_each_in(
    bytes: &[u8],
    path: &Path,
    shown: &str,
    visit: &mut dyn FnMut(Object) -> Result<()>,
) -> Result<()> {
    if !bytes.starts_with(MAGIC) {
        return visit(Object { name: shown, file: path, bytes });
    }
    let damaged = |name: &str, cause| unreadable(name, Problem::DamagedArchive(cause));
    for member in ArchiveFile::parse(bytes).map_err(|cause| damaged(shown, cause))?.members() {
        let member = member.map_err(|cause| damaged(shown, cause))?;
        let own_name = String::from_utf8_lossy(member.name());
        let (name, own_path) = (&format!("{shown}({own_name})"), Path::new(&*own_name));
        let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if member.is_thin() {
            let file = &path.with_file_name("").join(own_path);
            visit(Object { name, file, bytes: &read(file, name)? })?;
        } else if own_path.components().all(stays_inside) {
            let bytes = member.data(bytes).map_err(|cause| damaged(name, cause))?;
            visit(Object { name, file: path, bytes })?;
        } else {
            return Err(unreadable(name, Problem::MemberOutsideArchive));
        }
    }
    Ok(())
}

/// The archive that a member is or holds. In an rlib, rustc wraps each one that is to be linked whole
/// in an object with a single section.
#[cfg(feature = "cli")]
pub fn inner_archive(member: &[u8]) -> Option<&[u8]> {
    use object::read::elf::ElfFile64;
    use object::{LittleEndian, Object, ObjectSection};

    let wrapped = ElfFile64::<LittleEndian>::parse(member)
        .ok()
        .and_then(|file| file.section_by_name(".bundled_lib")?.data().ok());
    Some(wrapped.unwrap_or(member)).filter(|bytes| bytes.starts_with(&object::archive::MAGIC))
}

fn read(path: &Path, shown: &str) -> Result<Vec<u8>> {
    let missing = |cause| unreadable(shown, Problem::Inaccessible { path: path.into(), cause });
    let metadata = path.metadata().map_err(missing)?;
    if !metadata.is_file() || metadata.len() > LARGEST_FILE {
        return Err(unreadable(shown, Problem::NotAFileOrTooLarge));
    }
    fs::read(path).map_err(missing)
}
