//! Cuts chosen symbols out of a module, as a module of their own.
//!
//! Whatever LLVM numbers is numbered afresh, so an edit elsewhere in the source leaves the
//! extract as it was. That is what lets a kernel skip its link.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;

use super::scan::{Reference, Sigil, references, words};
use super::{Binding, Form, Global, Module};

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
    let roles =
        symbols.iter().filter_map(|(name, role)| Some((*module.by_name.get(*name)?, *role)));
    let mut writer = Writer {
        module,
        unit_id,
        roles: roles.collect(),
        names: HashMap::new(),
        globals: Vec::new(),
        types: Vec::new(),
        seen_types: HashSet::new(),
        attributes: Numbering::default(),
        metadata: Numbering::default(),
    };
    let aliasees: Vec<_> =
        writer.roles.keys().filter_map(|&i| module.aliasee(&module.globals[i])).collect();
    for index in aliasees {
        writer.roles.entry(index).or_insert(Role::Private);
    }
    for index in writer.roles.keys().copied().collect::<Vec<_>>() {
        writer.name(index);
    }
    writer.finish()
}

/// Old numbers in the order of their first mention, which gives the new ones.
#[derive(Default)]
struct Numbering {
    order: Vec<usize>,
    renumbered: HashMap<usize, usize>,
}

impl Numbering {
    fn renumber(&mut self, old: usize) -> usize {
        *self.renumbered.entry(old).or_insert_with(|| {
            self.order.push(old);
            self.order.len() - 1
        })
    }
}

struct Writer<'a> {
    module: &'a Module,
    unit_id: &'a str,
    roles: BTreeMap<usize, Role>,
    names: HashMap<usize, String>,
    globals: Vec<usize>,
    types: Vec<&'a str>,
    seen_types: HashSet<&'a str>,
    attributes: Numbering,
    metadata: Numbering,
}

impl<'a> Writer<'a> {
    fn finish(mut self) -> String {
        let module = self.module;
        let [mut preamble, mut types, mut globals, mut metadata] = [const { String::new() }; 4];
        for line in &module.preamble {
            self.copy_line(module.at(line), &mut preamble);
        }
        let (mut written_globals, mut written_metadata) = (0, 0);
        let mut named_metadata = module.named_metadata.iter();
        loop {
            if let Some(&index) = self.globals.get(written_globals) {
                // Debug information can name any function. It must not bring one in.
                self.write_global(index, written_metadata == 0, &mut globals);
                written_globals += 1;
            } else if let Some(line) = named_metadata.next() {
                self.copy_line(module.at(line), &mut metadata);
            } else if let Some(&old) = self.metadata.order.get(written_metadata) {
                _ = write!(metadata, "!{written_metadata} = ");
                self.copy_line(
                    module.metadata.get(old).map_or("!{}", |span| module.at(span)),
                    &mut metadata,
                );
                written_metadata += 1;
            } else if let Some(definition) = self.types.pop() {
                self.copy_line(definition, &mut types);
            } else {
                break;
            }
        }
        self.write_used_list(&mut globals);
        for (new, &old) in self.attributes.order.iter().enumerate() {
            let group = module.attributes.get(old).map_or("{ }", |span| module.at(span));
            _ = writeln!(globals, "attributes #{new} = {group}");
        }
        [preamble, types, globals, metadata].concat()
    }

    /// The new name of a global, which from now on belongs to the extract.
    fn name(&mut self, index: usize) -> &str {
        self.names.entry(index).or_insert_with(|| {
            let global = &self.module.globals[index];
            self.globals.push(index);
            let anonymous = global.name.starts_with(|c: char| c == '.' || c.is_ascii_digit());
            match (global.binding, self.roles.get(&index)) {
                (Binding::Local, Some(Role::Lent | Role::Borrowed)) => {
                    format!("@\"{}.shared.{}\"", global.name, self.unit_id)
                }
                (Binding::Local, _) if anonymous => format!("@__unnamed_{}", self.globals.len()),
                _ => format!("@\"{}\"", global.name),
            }
        })
    }

    fn copy_line(&mut self, text: &str, out: &mut String) {
        let mut copied = 0;
        for reference in references(text) {
            out.push_str(&text[copied..reference.span.start]);
            copied = reference.span.end;
            self.write_reference(&reference, &text[reference.span.clone()], out);
        }
        out.push_str(&text[copied..]);
        out.push('\n');
    }

    fn write_reference(&mut self, reference: &Reference, spelling: &str, out: &mut String) {
        let module = self.module;
        match reference.sigil {
            Sigil::Attributes => {
                _ = write!(out, "#{}", self.attributes.renumber(reference.number()))
            }
            Sigil::Metadata => _ = write!(out, "!{}", self.metadata.renumber(reference.number())),
            Sigil::Global => match module.by_name.get(reference.name) {
                Some(&index) => out.push_str(self.name(index)),
                None => out.push_str(spelling),
            },
            Sigil::Type => {
                let definition = module.types.get_key_value(reference.name);
                let new = definition.filter(|(name, _)| self.seen_types.insert(name));
                self.types.extend(new.map(|(_, span)| module.at(span)));
                out.push_str(spelling);
            }
        }
    }

    fn write_global(&mut self, index: usize, needed_by_code: bool, out: &mut String) {
        let module = self.module;
        let global = &module.globals[index];
        let implied = (global.binding == Binding::Local && needed_by_code).then_some(Role::Private);
        let original = module.at(&global.qualifiers);
        let entry = match self.roles.get(&index).copied().or(implied) {
            Some(Role::Borrowed) => declaration(module, global, "protected "),
            Some(role) => definition(module, global, &qualifiers(global.binding, original, role)),
            None if global.binding.is_defined() || original.contains("available_externally") => {
                declaration(
                    module,
                    global,
                    if global.form == Form::Variable { "protected " } else { "hidden " },
                )
            }
            None => module.at(&global.span).to_owned(),
        };
        self.copy_line(&entry, out);
    }

    /// Keeps what only the runtime or another slice refers to from being optimised away.
    fn write_used_list(&self, out: &mut String) {
        let mut items = Vec::new();
        for (index, role) in &self.roles {
            let (global, name) = (&self.module.globals[*index], &self.names[index]);
            let header = self.module.header(global);
            let kept_anyway =
                global.name.starts_with("llvm.") || header.starts_with("amdgpu_kernel");
            if kept_anyway || !matches!(role, Role::Exported | Role::Lent) {
                continue;
            }
            let mut traits =
                words(header).take_while(|word| !matches!(*word, "global" | "constant"));
            items.push(match traits.find(|word| word.starts_with("addrspace(")) {
                Some(space) if global.form == Form::Variable => {
                    format!("ptr addrspacecast (ptr {space} {name} to ptr)")
                }
                _ => format!("ptr {name}"),
            });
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

/// `llvm-link` drops a `linkonce` definition that only a later module uses, so those become weak.
fn qualifiers(binding: Binding, original: &str, role: Role) -> String {
    let linkage = match binding {
        Binding::Weak => "weak ",
        Binding::Inline => "weak_odr ",
        _ => "",
    };
    match role {
        Role::Lent => format!("{linkage}protected "),
        Role::Private if binding != Binding::Local => format!("{linkage}hidden "),
        _ => original.replace("linkonce", "weak"),
    }
}

fn definition(module: &Module, global: &Global, qualifiers: &str) -> String {
    let header = module.header(global);
    let before = &module.text[global.span.start..global.qualifiers.start];
    let body = &module.text[global.qualifiers.end + header.len()..global.span.end];
    [before, qualifiers, &without_comdat(header), body].concat()
}

/// Symbols are chosen one by one, so their groups have no meaning left.
fn without_comdat(header: &str) -> String {
    let outside_strings = |at: &usize| header[*at..].matches('"').count() % 2 == 0;
    let Some(at) = header.rfind(" comdat").filter(outside_strings) else {
        return header.to_owned();
    };
    let word = words(&header[at + 1..]).next().unwrap_or_default().trim_end_matches(',');
    [header[..at].trim_end_matches(','), &header[at + 1 + word.len()..]].concat()
}

fn declaration(module: &Module, global: &Global, visibility: &str) -> String {
    let header = module.header(global);
    let mut words = words(header);
    let mut through = |is_last: fn(&str) -> bool| {
        let mut taken = Vec::new();
        for word in words.by_ref() {
            taken.push(word.trim_end_matches(','));
            if is_last(word) {
                break;
            }
        }
        taken.retain(|word| *word != "externally_initialized");
        taken.join(" ")
    };
    match global.form {
        Form::Alias => format!("declare {visibility}void @\"{}\"()", global.name),
        Form::Function => format!("declare {visibility}{}", through(|word| word.starts_with('@'))),
        Form::Variable => {
            let traits = through(|word| matches!(word, "global" | "constant"));
            let value_type = through(|_| true);
            let space =
                words.next().filter(|word| word.starts_with("addrspace(")).unwrap_or_default();
            let align = header
                .rsplit_once(", align ")
                .and_then(|(_, n)| n.split([',', ' ']).next()?.parse().ok());
            let (name, align): (_, u64) = (&global.name, align.unwrap_or(1));
            format!(
                "@\"{name}\" = external {visibility}{traits} {value_type} {space}, align {align}"
            )
        }
    }
}
