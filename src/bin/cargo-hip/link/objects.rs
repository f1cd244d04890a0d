//! Reads the inputs of a link.

use std::path::PathBuf;

use hip_build::internal::{self, Digest, Problem, Target};
use object::{Object as _, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};

use crate::failure::Result;

/// An input, or a member of one.
pub struct Object {
    pub name: String,
    pub digest: Digest,
    pub targets: Vec<Target>,
    pub shareable_functions: Vec<String>,
}

pub fn read(inputs: &[PathBuf]) -> Result<Vec<Object>> {
    let mut objects = Vec::new();
    for path in inputs {
        internal::for_each_object(path, |name, bytes| {
            let bitcode = internal::embedded_bitcode(bytes)?;
            let functions = shareable_functions(bytes);
            objects.push(Object {
                name: name.to_owned(),
                digest: Digest::of(bytes),
                targets: bitcode.into_iter().map(|(target, _)| target).collect(),
                shareable_functions: functions.map_err(Problem::DamagedSymbols)?,
            });
            Ok(())
        })?;
    }
    if objects.iter().all(|object| object.targets.is_empty()) {
        let names: Vec<_> = inputs.iter().map(|path| path.display().to_string()).collect();
        return Err(format!(
            "there is no relocatable device code in {}\nhelp: compile the sources with -fgpu-rdc",
            names.join(", ")
        )
        .into());
    }
    Ok(objects)
}

/// The host functions of an object that has no kernel and no variable. If two outputs hold such a
/// helper, the host linker may keep either copy, as it would from an archive given twice.
fn shareable_functions(bytes: &[u8]) -> object::Result<Vec<String>> {
    let file = object::File::parse(bytes)?;
    let mut functions = Vec::new();
    for symbol in file.symbols() {
        let Some(section) = symbol.section_index() else { continue };
        let (name, section) = (symbol.name()?, file.section_by_index(section)?.kind());
        let is_constant =
            matches!(section, SectionKind::ReadOnlyData | SectionKind::ReadOnlyString);
        let is_bookkeeping = name.starts_with("__hip_cuid_") || name.starts_with("DW.ref.");
        match symbol.kind() {
            SymbolKind::Text if symbol.is_global() => functions.push(name.to_owned()),
            SymbolKind::Data | SymbolKind::Tls if !is_constant && !is_bookkeeping => {
                return Ok(Vec::new());
            }
            _ => {}
        }
    }
    Ok(functions)
}
