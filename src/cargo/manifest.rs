//! What a crate tells its dependents: its libraries and all that it received, each once.
//!
//! Two versions of hip-build can meet in one graph. A reader ignores fields that it does not
//! know, so a new field must be optional, and anything else needs a new `FORMAT`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::error::{Error, IoContext, Result, ScriptCause};
use crate::formats::digest::Digest;
use crate::formats::target::{Platform, Target};
use crate::formats::{checksum, json};
use crate::settings::env::Env;

const FORMAT: u32 = 2;

pub(crate) const FILE_NAME: &str = "manifest.json";

/// Begins the last field, which covers all the text before it. Releases before 0.2 wrote none.
const CHECKSUM: &str = ",\"checksum\":";

/// Dependents see it as `DEP_<LINKS>_HIP_BUILD_MANIFEST`.
pub(crate) const METADATA_KEY: &str = "hip_build_manifest";

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    /// The package that wrote it.
    pub package: String,
    pub libraries: Vec<Library>,
}

/// The fields that every format has.
#[derive(Deserialize)]
struct Header {
    format: u32,
    package: String,
}

/// The result of one `compile`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Library {
    #[serde(flatten)]
    pub identity: Identity,
    /// It was disabled or skipped, so it has exports and nothing else.
    pub disabled: bool,
    pub toolchain: String,
    pub targets: Vec<Target>,
    pub ordinary_sources: Vec<String>,
    /// Those that the linker is given.
    pub archives: Vec<PathBuf>,
    pub device_archive: Option<PathBuf>,
    pub units: Vec<Unit>,
    pub images: Vec<Image>,
    /// The paths of the types in its bindings that dependents can use, by a hash of each.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub rust_types: BTreeMap<u64, String>,
}

/// What is known of a library before anything is built.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Identity {
    /// Unique in a program: the package's name and version, and `name`.
    pub id: String,
    pub package: String,
    pub version: String,
    pub name: String,
    /// The length of the longest chain of dependencies below the package.
    pub depth: u32,
    /// How many `compile` calls came before it in its script.
    pub call: u32,
    pub root: String,
    pub out_dir: String,
    /// The folder of the files that its units name by hash.
    pub blobs: String,
    /// The folders and macros that it exports.
    pub includes: Vec<String>,
    pub defines: Vec<String>,
    #[serde(skip)]
    pub chosen_label: Option<String>,
    /// Whether the package that has received it depends on its package directly.
    #[serde(skip)]
    pub is_direct: bool,
}

impl std::ops::Deref for Library {
    type Target = Identity;

    fn deref(&self) -> &Identity {
        &self.identity
    }
}

/// One relocatable source.
#[derive(Clone, Serialize, Deserialize)]
pub struct Unit {
    pub id: String,
    pub source: String,
    /// The paths of the sources that a unity build made it of.
    pub members: Vec<String>,
    /// Its place among its library's sources.
    pub position: usize,
    /// `None` for device-only code.
    pub host: Option<Host>,
    pub variants: Vec<Variant>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Host {
    /// The host object refers to its image by this name, and by names derived from it.
    pub symbol: String,
    /// It has kernels or variables to register.
    pub registers: bool,
    /// The variables that the host object registers and that neither side can write, such as a
    /// `const __device__` table.
    pub reads: BTreeSet<String>,
    /// The registered variables that look read-only in IR but that the host can write, such as a
    /// `__constant__` array from clang 20 on.
    pub writes: BTreeSet<String>,
    /// The public constants that the host object registers, but that its own code never names.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub unused: BTreeSet<String>,
    /// The constants of other sources that this host object names, among those that their own
    /// sources list as `unused`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub uses: BTreeSet<String>,
    /// A blob with all that the host object registers. Version 0.1.0 wrote none.
    pub registrations: Option<Digest>,
}

/// A unit's device code for one target.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Variant {
    pub target: Target,
    /// Its text, which is what gets cut. Under nvcc, a fat binary.
    pub ir: Digest,
    /// Manifest format 1 kept no bitcode, and its summaries are of an older kind.
    pub bitcode: Option<Digest>,
    /// Only clang's front end has run.
    #[serde(default)]
    pub unoptimised: bool,
    /// The code comes from an ordinary source. Such a variant is used within one build, and never
    /// written to a manifest.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub self_contained: bool,
    pub summary: Digest,
    pub wavefront: Option<u32>,
    pub code_object_version: Option<u32>,
    /// The files of `device_lib` that nvcc's link of it needs. clang has linked them already.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub device_libs: Vec<Digest>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Image {
    /// Names its COMDAT group.
    pub name: Digest,
    pub units: Vec<String>,
    pub targets: Vec<Target>,
    pub assumptions: Digest,
    pub has_code: bool,
    pub sliced: bool,
    /// Its units went to the linker whole.
    #[serde(default)]
    pub uncut: bool,
    /// The images that this one replaces, directly or through others, each as its library's id and
    /// its name. The name alone would not do: a sibling crate can make an equal image, and only a
    /// dependent is sure to come first on the link line.
    pub replaces: Vec<(String, Digest)>,
    pub reasons: Vec<String>,
}

impl Identity {
    /// What messages call it.
    pub fn label(&self) -> &str {
        self.chosen_label.as_deref().unwrap_or(self.package_or_name())
    }

    /// Outside a build script there is no package.
    pub fn package_or_name(&self) -> &str {
        if self.package.is_empty() { &self.name } else { &self.package }
    }

    /// The path of the manifest that this library's script wrote. Touching that file has Cargo run
    /// the script again.
    pub(crate) fn manifest(&self) -> Option<PathBuf> {
        // The blobs lie in `store/<name>/blobs`.
        Some(Path::new(&self.blobs).ancestors().nth(3)?.join(FILE_NAME))
    }

    pub fn same_script(&self, other: &Self) -> bool {
        (&self.package, &self.version) == (&other.package, &other.version)
    }

    /// Sorts dependents before their dependencies, the same way in every crate that sees both.
    pub fn precedence(&self) -> impl Ord + use<'_> {
        (Reverse(self.depth), &self.package, &self.version, self.call)
    }
}

impl Unit {
    /// For a variant from manifest format 1, whose summary leaves out too much: the name under
    /// which a build keeps the summary that it makes afresh.
    pub(crate) fn renewed_summary(&self, variant: &Variant) -> Option<Digest> {
        let is_amds = variant.target.platform() == Platform::Amd;
        let is_old = is_amds && variant.bitcode.is_none() && !variant.self_contained;
        is_old.then(|| Digest::of_all([self.id.as_bytes(), variant.ir.as_ref()]))
    }

    pub fn registers(&self) -> bool {
        self.host.as_ref().is_some_and(|host| host.registers)
    }
}

impl Manifest {
    pub fn new(package: &str, libraries: Vec<Library>) -> Self {
        Self { format: FORMAT, package: package.to_owned(), libraries }
    }

    pub(crate) fn text(&self) -> String {
        let mut text = json(self);
        text.pop();
        format!("{text}{CHECKSUM}{}}}", checksum::of(text.as_bytes()))
    }

    /// `reader` is the package that an error should blame.
    pub fn read(path: &Path, reader: &str) -> Result<Self> {
        let text = fs::read(path).cannot("read the manifest", path)?;
        let text = String::from_utf8_lossy(&text);
        let manifest = serde_json::from_str::<Self>(&text);
        let header = match &manifest {
            Ok(manifest) => Some((manifest.format, manifest.package.clone())),
            Err(_) => serde_json::from_str::<Header>(&text)
                .ok()
                .map(|header| (header.format, header.package)),
        };
        if let Some((format, writer)) = header.filter(|(format, _)| *format > FORMAT) {
            let (reader, path, newest_known) = (reader.to_owned(), path.to_owned(), FORMAT);
            return Err(Error::of(ScriptCause::NewerManifest {
                writer,
                reader,
                path,
                format,
                newest_known,
            }));
        }
        let checked = text.strip_suffix('}').and_then(|text| text.rsplit_once(','));
        let is_damaged = checked.is_some_and(|(covered, _)| {
            let sum = text[covered.len()..text.len() - 1].strip_prefix(CHECKSUM);
            sum.is_some_and(|sum| sum.parse() != Ok(checksum::of(covered.as_bytes())))
        });
        let problem = match manifest {
            Ok(manifest) if !is_damaged => return Ok(manifest),
            Ok(_) => "its checksum is wrong".to_owned(),
            Err(problem) => problem.to_string(),
        };
        Err(Error::of(ScriptCause::DamagedManifest { path: path.into(), problem }))
    }
}

/// Has Cargo run the script that wrote the manifest at `path` again, in the next build.
pub(crate) fn rerun_its_script(path: &Path) {
    set_modified(path, SystemTime::now());
}

/// Lets a script watch its own manifest. Cargo would take a new file for a changed one.
pub(crate) fn backdate(path: &Path) {
    set_modified(path, SystemTime::UNIX_EPOCH + Duration::from_secs(1));
}

fn set_modified(path: &Path, time: SystemTime) {
    fs::File::options().write(true).open(path).and_then(|file| file.set_modified(time)).ok();
}

/// The libraries of all dependencies, through any depth.
pub(crate) fn receive(env: &Env, reader: &str) -> Result<Vec<Library>> {
    let mut libraries = BTreeMap::new();
    for path in env.dependency_metadata(&format!("_{}", METADATA_KEY.to_uppercase())) {
        let path = Path::new(path);
        let manifest = Manifest::read(path, reader).inspect_err(|_| rerun_its_script(path))?;
        for library in manifest.libraries {
            let is_direct = library.package == manifest.package;
            libraries.entry(library.id.clone()).or_insert(library).identity.is_direct |= is_direct;
        }
    }
    let mut libraries: Vec<_> = libraries.into_values().collect();
    libraries.sort_by(|a, b| a.precedence().cmp(&b.precedence()));
    Ok(libraries)
}

/// The images that no other replaces, each with the library that made it.
pub fn live_images(libraries: &[Library]) -> Vec<(&Library, &Image)> {
    let images = || {
        libraries
            .iter()
            .flat_map(|library| library.images.iter().map(move |image| (library, image)))
    };
    let replaced: HashSet<_> =
        images().flat_map(|(_, image)| &image.replaces).map(|(id, name)| (id, *name)).collect();
    images().filter(|(library, image)| !replaced.contains(&(&library.id, image.name))).collect()
}
