//! The device code inside a program, an archive or a fat binary.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ObjectSymbol};

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";

/// One uncompressed offload bundle.
pub struct Image {
    pub bundle: Vec<u8>,
    /// By target id, such as `gfx90a:xnack-`.
    pub code_objects: BTreeMap<String, Vec<u8>>,
}

impl Image {
    fn parse(bytes: &[u8]) -> Self {
        let number = |at: usize| usize::from_le_bytes(bytes[at..at + 8].try_into().unwrap());
        let mut code_objects = BTreeMap::new();
        let (mut entry, mut end) = (MAGIC.len() + 8, 0);
        for _ in 0..number(MAGIC.len()) {
            let (offset, size, id_size) = (number(entry), number(entry + 8), number(entry + 16));
            let id = String::from_utf8_lossy(&bytes[entry + 24..][..id_size]);
            if let Some((_, target)) = id.split_once("amdhsa--") {
                code_objects.insert(target.to_owned(), bytes[offset..][..size].to_vec());
            }
            entry += 24 + id_size;
            end = end.max(entry).max(offset + size);
        }
        Self { bundle: bytes[..end].to_vec(), code_objects }
    }

    pub fn archs(&self) -> Vec<&str> {
        self.code_objects.keys().map(String::as_str).collect()
    }

    /// The mangled names of one architecture's kernels, sorted.
    pub fn kernels(&self, arch: &str) -> Vec<String> {
        let file = object::File::parse(&*self.code_objects[arch]).unwrap();
        let names = file.dynamic_symbols().filter_map(|it| it.name().ok()?.strip_suffix(".kd"));
        let mut names: Vec<_> = names.map(str::to_owned).collect();
        names.sort();
        names
    }
}

/// Every bundle in the file, whether or not a program registers it.
pub fn images(path: impl AsRef<Path>) -> Vec<Image> {
    images_in(&fs::read(path).unwrap())
}

fn images_in(bytes: &[u8]) -> Vec<Image> {
    let starts = (0..bytes.len()).filter(|&at| bytes[at] == b'_' && bytes[at..].starts_with(MAGIC));
    // The magic also starts some section names, where text follows it instead of a small count.
    let bundles = starts.filter(|at| bytes[at + MAGIC.len() + 1..].starts_with(&[0; 7]));
    bundles.map(|at| Image::parse(&bytes[at..])).collect()
}

/// What archives hold, whatever the order of the device symbols: the bytes of each host object, and
/// of each symbol and the metadata in the images.
pub fn unordered_content(archives: &[Vec<u8>]) -> Vec<(String, Vec<u8>)> {
    let mut content = Vec::new();
    for archive in archives {
        for member in ArchiveFile::parse(&**archive).unwrap().members() {
            let bytes = member.unwrap().data(&**archive).unwrap();
            let images = images_in(bytes);
            content.extend(images.is_empty().then(|| ("host".to_owned(), bytes.to_vec())));
            for code in images.iter().flat_map(|image| image.code_objects.values()) {
                let file = object::File::parse(&**code).unwrap();
                let metadata = file.section_by_name(".note").unwrap().data().unwrap();
                content.push(("metadata".to_owned(), metadata.to_vec()));
                for symbol in file.symbols() {
                    let section =
                        symbol.section_index().map(|it| file.section_by_index(it).unwrap());
                    let bytes = section
                        .and_then(|it| it.data_range(symbol.address(), symbol.size()).unwrap());
                    content.push((
                        symbol.name().unwrap().to_owned(),
                        bytes.unwrap_or_default().to_vec(),
                    ));
                }
            }
        }
    }
    content.sort();
    content
}

/// The kernels of all images in the file, sorted. One that is in two images is listed twice.
pub fn kernels(path: impl AsRef<Path>, arch: &str) -> Vec<String> {
    let mut names: Vec<_> = images(path).iter().flat_map(|image| image.kernels(arch)).collect();
    names.sort();
    names
}

pub fn linked_by_lld(program: &Path) -> bool {
    let bytes = fs::read(program).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let comment = file.section_by_name(".comment").map(|section| section.data().unwrap());
    String::from_utf8_lossy(comment.unwrap_or_default()).contains("LLD")
}
