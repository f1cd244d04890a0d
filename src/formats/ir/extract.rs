//! Cuts chosen symbols out of a module, as a module of their own.
//!
//! Whatever LLVM numbers is numbered afresh, in the order of first mention. So an edit elsewhere in
//! the source leaves the extract as it was, and that is what lets a kernel skip its compile.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::ops::Range;

use super::global::{Form, Global};
use super::module::{Entry, GlobalId, Module, Reference, Referent};
use super::names::NUMBERED;
use super::summary::Binding;

/// A slice normally only declares a constant that another slice defines. Up to this many bytes of
/// IR, it also gets the value, so that the optimiser can use it.
const FOLDABLE: usize = 32 << 10;

/// Precedes the position of an `asm` in its source, which changes with every edit above it.
const SOURCE_LOCATION: &str = ", !srcloc ";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// Defined for this link alone.
    Private,
    /// Defined, and visible to the runtime.
    Exported,
    /// A variable defined here for other slices too.
    Lent,
    /// A variable that another slice defines.
    Borrowed,
}

/// The module of `symbols` and the local symbols that they need. Anything else is declared.
///
/// `unit_id` makes the name of a static variable unique when slices share it.
pub(crate) fn extract(module: &Module, unit_id: &str, symbols: &[(&str, Role)]) -> String {
    let roles = symbols.iter().filter_map(|&(name, role)| Some((module.find(name)?, role)));
    let mut writer = Writer::new(module, unit_id, roles.collect());
    let [mut preamble, mut metadata, mut types] = [const { String::new() }; 3];
    module.preamble.iter().for_each(|entry| writer.copy_entry(entry, &mut preamble));
    let mut code = writer.globals();
    writer.write_used_list(&mut code);

    writer.code_is_complete = true;
    module.named_metadata.iter().for_each(|entry| writer.copy_entry(entry, &mut metadata));
    while let Some((new, old)) = writer.metadata.next_unwritten() {
        _ = write!(metadata, "!{new} = ");
        module.metadata[old].iter().for_each(|entry| writer.copy_entry(entry, &mut metadata));
    }
    while let Some((new, old)) = writer.attributes.next_unwritten() {
        _ = write!(code, "attributes #{new} = ");
        module.attributes[old].iter().for_each(|entry| writer.copy_entry(entry, &mut code));
    }
    writer.write_types(&mut types);
    [preamble, types, code, metadata].concat()
}

/// A definition's text without its attributes and metadata, which may differ between two copies of
/// the same function.
pub(super) fn code_of(module: &Module, id: GlobalId) -> String {
    let mut writer = Writer::new(module, "", BTreeMap::from([(id, Role::Private)]));
    let mut code = writer.globals();
    writer.write_types(&mut code);
    code
}

/// Gives new numbers to old ones, in the order of their first mention.
#[derive(Default)]
struct Numbering {
    old_numbers: Vec<usize>,
    /// The index is the old number. A hash map would take most of the time of a build script, which
    /// is not optimised.
    new_numbers: Vec<Option<usize>>,
    written: usize,
}

impl Numbering {
    fn renumber(&mut self, old: usize) -> usize {
        if self.new_numbers.len() <= old {
            self.new_numbers.resize(old + 1, None);
        }
        *self.new_numbers[old].get_or_insert_with(|| {
            self.old_numbers.push(old);
            self.old_numbers.len() - 1
        })
    }

    /// The new and the old number of something that has been mentioned but not yet written.
    fn next_unwritten(&mut self) -> Option<(usize, usize)> {
        let next = (self.written, *self.old_numbers.get(self.written)?);
        self.written += 1;
        Some(next)
    }
}

struct Writer<'a> {
    module: &'a Module,
    unit_id: &'a str,
    roles: BTreeMap<GlobalId, Role>,
    names: HashMap<GlobalId, String>,
    /// The globals of the extract, in the order of their first mention.
    order: Vec<GlobalId>,
    code_is_complete: bool,
    types: Numbering,
    attributes: Numbering,
    metadata: Numbering,
}

impl<'a> Writer<'a> {
    fn new(module: &'a Module, unit_id: &'a str, mut roles: BTreeMap<GlobalId, Role>) -> Self {
        // An alias cannot stand for a declaration.
        for target in Vec::from_iter(roles.keys().map(|&id| module.behind_alias(id))) {
            roles.entry(target).or_insert(Role::Private);
        }
        let (names, order, types, attributes, metadata) = Default::default();
        Self {
            module,
            unit_id,
            roles,
            names,
            order,
            code_is_complete: false,
            types,
            attributes,
            metadata,
        }
    }

    /// The text of the chosen globals, and of all that they mention.
    fn globals(&mut self) -> String {
        let mut chosen = Vec::from_iter(self.roles.keys().copied());
        // Sorted by name, because their order in the module changes when the first use of a
        // template moves.
        chosen.sort_by_key(|&id| &self.module.global(id).name);
        chosen.into_iter().for_each(|id| _ = self.name(id));
        let (mut code, mut written) = (String::new(), 0);
        while let Some(&id) = self.order.get(written) {
            self.write_global(id, &mut code);
            code.push('\n');
            written += 1;
        }
        code
    }

    fn write_types(&mut self, out: &mut String) {
        while let Some((_, old)) = self.types.next_unwritten() {
            self.copy_entry(&self.module.types[old], out);
        }
    }

    /// The new name of a global, which from now on belongs to the extract.
    fn name(&mut self, id: GlobalId) -> &str {
        self.names.entry(id).or_insert_with(|| {
            let Global { name, binding, .. } = self.module.global(id);
            self.order.push(id);
            match (binding, self.roles.get(&id)) {
                (Binding::Local, Some(Role::Lent | Role::Borrowed)) => {
                    format!("@\"{}.shared.{}\"", name.trim_start_matches(NUMBERED), self.unit_id)
                }
                // clang numbers string literals through the whole source: `.str.1`, `.str.2`.
                _ if name.starts_with(NUMBERED)
                    || *binding == Binding::Local && name.starts_with('.') =>
                {
                    format!("@__unnamed_{}", self.order.len())
                }
                _ => format!("@\"{name}\""),
            }
        })
    }

    fn copy_entry(&mut self, entry: &Entry, out: &mut String) {
        self.copy(self.module.references(entry), entry.span.clone(), out);
        out.push('\n');
    }

    /// Copies a part of an entry that has these `references`, with their new names and numbers.
    fn copy(&mut self, references: &[Reference], part: Range<usize>, out: &mut String) {
        let (text, mut copied) = (&self.module.text, part.start);
        for Reference { to, span } in references {
            if span.start >= part.end {
                break;
            } else if span.start < part.start
                || matches!(to, Referent::String | Referent::IndirectCall | Referent::Undeclared)
            {
                continue;
            }
            out.push_str(&text[copied..span.start]);
            copied = span.end;
            match *to {
                // Debug information can name any function. That must not bring the function in.
                Referent::Global(id) if self.code_is_complete && !self.names.contains_key(&id) => {
                    write_absent(out)
                }
                Referent::Global(id) => out.push_str(self.name(id)),
                Referent::Type(old) => _ = write!(out, "%type_{}", self.types.renumber(old)),
                Referent::Attributes(old) => _ = write!(out, "#{}", self.attributes.renumber(old)),
                Referent::Metadata(_) if out.ends_with(SOURCE_LOCATION) => {
                    out.truncate(out.len() - SOURCE_LOCATION.len())
                }
                Referent::Metadata(old) => _ = write!(out, "!{}", self.metadata.renumber(old)),
                Referent::String | Referent::IndirectCall | Referent::Undeclared => {}
            }
        }
        out.push_str(&text[copied..part.end]);
    }

    fn write_global(&mut self, id: GlobalId, out: &mut String) {
        let (module, global) = (self.module, self.module.global(id));
        let original = module.at(&global.qualifiers);
        match self.roles.get(&id).copied().or(global.is_implied().then_some(Role::Private)) {
            Some(Role::Borrowed) if is_foldable(module, id) => {
                self.write_definition(id, "available_externally protected ", out)
            }
            Some(Role::Borrowed) => self.write_declaration(id, out),
            Some(role) => self.write_definition(id, &qualifiers(global, original, role), out),
            None if global.binding.is_defined() => self.write_declaration(id, out),
            None => self.write_definition(id, original, out),
        }
    }

    /// Symbols are chosen one by one, so a COMDAT group has no meaning left and is dropped.
    fn write_definition(&mut self, id: GlobalId, qualifiers: &str, out: &mut String) {
        let (global, references) = (self.module.global(id), self.module.references_of(id));
        let comdat = global.comdat.clone().unwrap_or(global.span.end..global.span.end);
        self.copy(references, global.span.start..global.qualifiers.start, out);
        out.push_str(qualifiers);
        self.copy(references, global.qualifiers.end..comdat.start, out);
        self.copy(references, comdat.end..global.span.end, out);
    }

    fn write_declaration(&mut self, id: GlobalId, out: &mut String) {
        let (module, name) = (self.module, self.name(id).to_owned());
        let shape = module.behind_alias(id);
        let global = module.global(shape);
        if global.is_code() && shape != id {
            _ = write!(out, "declare hidden void {name}()");
            return;
        }
        let mut signature = String::new();
        self.copy(module.references_of(shape), global.signature.clone(), &mut signature);
        if global.is_code() {
            _ = write!(out, "declare hidden {signature}");
        } else {
            let signature = signature.replace("externally_initialized ", "");
            _ = write!(out, "{name} = external protected {signature}");
            global.alignment.iter().for_each(|bytes| _ = write!(out, ", align {bytes}"));
        }
    }

    /// Keeps what only the runtime or another slice refers to from being optimised away.
    fn write_used_list(&self, out: &mut String) {
        let mut items = Vec::new();
        for id in &self.order {
            let (global, name) =
                (self.module.global(self.module.behind_alias(*id)), &self.names[id]);
            let is_kept_anyway = global.name.starts_with("llvm.") || global.form == Form::Kernel;
            if !is_kept_anyway && matches!(self.roles.get(id), Some(Role::Exported | Role::Lent)) {
                items.push(match self.module.at(&global.address_space) {
                    "" => format!("ptr {name}"),
                    space => format!("ptr addrspacecast (ptr {space} {name} to ptr)"),
                });
            }
        }
        if !items.is_empty() {
            let list = format!("[{} x ptr] [{}]", items.len(), items.join(", "));
            _ = writeln!(
                out,
                "@llvm.compiler.used = appending addrspace(1) global {list}, section \"llvm.metadata\""
            );
        }
    }
}

/// Writes what stands for a global that only metadata names, and that the extract therefore lacks.
/// `out` already ends with the global's type.
fn write_absent(out: &mut String) {
    // In a list such as `!inline_history`, LLVM accepts an empty place but not a null pointer.
    if out.ends_with("{ptr ") || out.ends_with(", ptr ") {
        out.truncate(out.len() - "ptr ".len());
    }
    out.push_str("null");
}

/// Whether the optimiser of a whole program would use this constant's value, and we can show it.
fn is_foldable(module: &Module, id: GlobalId) -> bool {
    let global = module.global(id);
    let is_fixed = global.form == Form::Constant && !global.externally_initialized;
    let is_plain = global.span.len() <= FOLDABLE && module.globals_in(id).next().is_none();
    is_fixed && is_plain && global.binding != Binding::Weak
}

/// `llvm-link` drops a `linkonce` definition that only a later module uses, so those become weak.
fn qualifiers(global: &Global, original: &str, role: Role) -> String {
    let linkage = match global.binding {
        Binding::Weak => "weak ",
        Binding::Inline => "weak_odr ",
        _ => "",
    };
    let was_local = ["private", "internal", "appending"].iter().any(|it| original.starts_with(it));
    match role {
        _ if global.is_copy => original.to_owned(),
        Role::Lent => format!("{linkage}protected "),
        _ if global.binding == Binding::Local && !was_local => "internal ".to_owned(),
        Role::Private if global.binding != Binding::Local => format!("{linkage}hidden "),
        _ => original.replace("linkonce", "weak"),
    }
}
