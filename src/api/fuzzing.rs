//! The private readers that the targets in the repository's `fuzz` folder call. It is no part of
//! the API, and changes in any release.

use std::path::Path;

use crate::amd::precompiled::{directives, lost_state};
use crate::amd::toolchain::syntax::CLANG;
use crate::error::Result;
use crate::formats::elf::{Editor, Place, Prefixes};
use crate::formats::ir::{self, Module, Role};
use crate::formats::{archive, arguments, depfile, diagnostics, kernel_bodies, symbol_name};
use crate::sources::has_include;

/// A module of LLVM IR, cut to all the symbols that it defines. An error says what is not understood.
pub fn cut_to_all_symbols(text: &str) -> std::result::Result<String, String> {
    let module = Module::parse(text.to_owned(), false).map_err(|why| why.to_string())?;
    let summary = ir::summarise(&module, "unit").map_err(|why| why.to_string())?;
    let defined = summary.symbols.iter().filter(|symbol| symbol.binding.is_defined());
    let roles: Vec<_> = defined.map(|symbol| (symbol.name.as_str(), Role::Exported)).collect();
    Ok(ir::extract(&module, "unit", &roles))
}

/// Whether the symbols of a unit can be told from this machine code.
pub fn has_outline(object: &[u8]) -> bool {
    ir::outline(object, "", "unit", String::new()).is_ok()
}

/// A host object after each kind of change that a build makes to one.
pub fn edit_host_object(object: &[u8]) -> Option<Vec<u8>> {
    let mut editor = Editor::parse(object)?;
    editor.registrations();
    editor.export(&Prefixes { library: "library_", source: "source_" }, true);
    if let Some(&symbol) = editor.globals("__hip_fatbin").first() {
        editor.rename(symbol, "renamed");
    }
    editor.add("added", Place::Absolute);
    editor.replace_debug_prefix("/", "/new/");
    editor.weaken(|name| name.starts_with(b"_Z"));
    editor.localize(|name| name.starts_with(b"__hip"));
    editor.empty_sections(crate::formats::elf::holds_bitcode);
    Some(editor.finish())
}

/// The sizes of an archive's members.
pub fn member_sizes(bytes: &[u8]) -> Result<Vec<usize>> {
    let mut sizes = Vec::new();
    archive::for_each_in(bytes, Path::new(""), "archive", &mut |member| {
        sizes.push(member.bytes.len());
        Ok(())
    })?;
    Ok(sizes)
}

/// The words of a file, if it is a response file and if it is a configuration file.
pub fn arguments_in(bytes: &[u8]) -> [Vec<String>; 2] {
    let text = arguments::decode(bytes);
    [arguments::split(&text), arguments::split_configuration(&text)]
}

/// The flags among `words`, each as it was typed.
pub fn flags_in(words: &[String]) -> Vec<String> {
    CLANG.parse(words).into_iter().map(|flag| flag.typed).collect()
}

pub fn prerequisites_in(text: &str) -> Vec<String> {
    depfile::parse(text)
}

/// The lines of each warning that a compiler printed.
pub fn diagnostics_in(printed: &str) -> Vec<Vec<&str>> {
    diagnostics::split(printed).into_iter().map(|diagnostic| diagnostic.lines).collect()
}

/// A symbol's name after the way into our spelling and back, and its name in the source.
pub fn respell_and_demangle(name: &[u8]) -> (Vec<u8>, String) {
    let spelling = ir::name_of(name);
    (ir::name_bytes(&spelling), symbol_name::demangle(&spelling))
}

/// Runs every scanner of C++. Gives where each leading directive ends, and the text without the
/// bodies of its kernels.
pub fn scan_source(text: &str) -> (Vec<usize>, String) {
    has_include::Questions::of(text.as_bytes());
    lost_state::obstacle(text);
    let ends = directives::leading(text).map(|directive| directive.end).collect();
    let bodies = kernel_bodies::Bodies::of(text);
    _ = (bodies.declared(), bodies.shared_names(), bodies.moved(&bodies.shape()));
    (ends, bodies.outline())
}

/// Whether this debug information describes any kernel, variable or host function.
pub fn describes_anything(output: &[u8]) -> bool {
    crate::bindings::fuzzing::read_and_compare(output)
}
