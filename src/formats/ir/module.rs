//! Splits a module into its top-level entries, and finds what each of them refers to.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use super::global::{Form, Global, NotUnderstood};
use super::names::global_name;
use super::scan::{TokenKind, span_of, tokens, words};
use super::summary::Binding;

/// The `printf` formats, of which a code object has one table.
pub(super) const PRINTF_FORMATS: &str = "!llvm.printf.fmts";

/// Named metadata of which each piece of a module may have a copy.
const COPIED_METADATA: [&str; 8] = [
    "!llvm.module.flags",
    "!llvm.ident",
    "!llvm.commandline",
    "!llvm.dbg.cu",
    "!llvm.errno.tbaa",
    "!opencl.ocl.version",
    "!opencl.spir.version",
    PRINTF_FORMATS,
];

/// The lists of symbols that must stay although no code uses them.
pub(super) const USED_LISTS: [&str; 2] = ["llvm.used", "llvm.compiler.used"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct GlobalId(pub usize);

#[derive(Clone, Copy)]
pub(super) enum Referent {
    Global(GlobalId),
    /// An index into [`Module::types`].
    Type(usize),
    Attributes(usize),
    Metadata(usize),
    String,
    IndirectCall,
    /// A global, group of attributes or metadata node that the module lacks.
    Undeclared,
}

pub(super) struct Reference {
    pub to: Referent,
    pub span: Range<usize>,
}

/// A piece of the text. Few are ever needed, so each is scanned on first use.
pub(super) struct Entry {
    pub span: Range<usize>,
    references: OnceLock<Vec<Reference>>,
}

#[derive(Default)]
pub(crate) struct Module {
    pub(super) text: String,
    pub(super) globals: Vec<Global>,
    /// The text of each of `globals`.
    entries: Vec<Entry>,
    by_name: HashMap<String, GlobalId>,
    pub(super) types: Vec<Entry>,
    types_by_spelling: HashMap<String, usize>,
    /// The right-hand sides of `attributes #N = …` and `!N = …`, by number.
    pub(super) attributes: Vec<Option<Entry>>,
    pub(super) metadata: Vec<Option<Entry>>,
    /// The target and the types that have only numbers: what every extract begins with.
    pub(super) preamble: Vec<Entry>,
    pub(super) named_metadata: Vec<Entry>,
    pub(super) is_self_contained: bool,
}

/// `text` without its first lines, which hold the source's path.
pub(crate) fn without_source_name(text: &str) -> &str {
    text.find("\ntarget ").map_or(text, |at| &text[at + 1..])
}

impl Entry {
    fn new(span: Range<usize>) -> Self {
        Self { span, references: OnceLock::new() }
    }
}

impl Module {
    /// The module of an ordinary source `is_self_contained`.
    pub fn parse(text: String, is_self_contained: bool) -> Result<Self, NotUnderstood> {
        let mut module = Self::default();
        let mut rest = text.as_str();
        while !rest.is_empty() {
            let line = &rest[..rest.find('\n').unwrap_or(rest.len())];
            let entry = if line.starts_with("define ") { with_body(rest) } else { Some(line) };
            let entry = entry.ok_or_else(|| NotUnderstood::Entry(line.to_owned()))?;
            module.add(&text, entry, line)?;
            rest = rest.get(entry.len() + 1..).unwrap_or_default();
        }
        module = Self { text, is_self_contained, ..module };
        Ok(if is_self_contained { module.hide_unused() } else { module })
    }

    fn add(&mut self, text: &str, entry: &str, line: &str) -> Result<(), NotUnderstood> {
        let unknown = || NotUnderstood::Entry(line.to_owned());
        let whole = Entry::new(span_of(text, entry));
        let first = words(line).next().unwrap_or_default();
        let is_numbered =
            |sigil: char| first.strip_prefix(sigil).is_some_and(|it| it.parse::<u32>().is_ok());
        let numbered = |table: &mut Vec<Option<Entry>>, prefix: &str| {
            let (number, value) = line.strip_prefix(prefix)?.split_once('=')?;
            // LLVM numbers from zero up, so a number above the count of bytes before it is damage,
            // and must not decide how much memory we take.
            let number: usize = number.trim().parse().ok().filter(|&it| it <= whole.span.start)?;
            table.resize_with(table.len().max(number + 1), || None);
            table[number] = Some(Entry::new(span_of(text, value.trim_start())));
            Some(())
        };
        match first {
            _ if line.is_empty() || line.starts_with(';') => {}
            _ if is_numbered('!') => numbered(&mut self.metadata, "!").ok_or_else(unknown)?,
            "source_filename" => {}
            "target" => self.preamble.push(whole),
            "attributes" => numbered(&mut self.attributes, "attributes #").ok_or_else(unknown)?,
            _ if matches!(first, "define" | "declare") || first.starts_with('@') => {
                let (global, unknown) = Global::read(text, entry, line);
                if let Some(word) = unknown {
                    return Err(NotUnderstood::Word { symbol: global.name, word: word.into() });
                }
                self.by_name.insert(global.name.clone(), GlobalId(self.globals.len()));
                self.globals.push(global);
                self.entries.push(whole);
            }
            _ if is_numbered('%') => self.preamble.push(whole),
            _ if first.starts_with('%') => {
                self.types_by_spelling.insert(first.to_owned(), self.types.len());
                self.types.push(whole);
            }
            // All the copies of such a group are equal, so its symbols can be chosen one by one.
            _ if first.starts_with('$') && line.ends_with(" = comdat any") => {}
            _ if COPIED_METADATA.contains(&first) => self.named_metadata.push(whole),
            _ => return Err(unknown()),
        }
        Ok(())
    }

    /// Hides all but the kernels and the host's variables, as clang does for an ordinary source.
    fn hide_unused(mut self) -> Self {
        let used = self.marked_used();
        for (global, used) in self.globals.iter_mut().zip(used) {
            let is_needed = used || global.form == Form::Kernel || global.externally_initialized;
            // The host of clang 23 registers such a constant, though nothing in the IR says so.
            let may_be_registered =
                global.form == Form::Constant && global.binding != Binding::Inline;
            if global.binding.is_exported() && !is_needed && !may_be_registered {
                global.binding = Binding::Local;
            }
        }
        self
    }

    /// For each global, whether one of [`USED_LISTS`] has it.
    pub(super) fn marked_used(&self) -> Vec<bool> {
        let mut used = vec![false; self.globals.len()];
        for list in USED_LISTS.iter().filter_map(|name| self.find(name)) {
            self.globals_in(list).for_each(|id| used[id.0] = true);
        }
        used
    }

    pub(super) fn at(&self, span: &Range<usize>) -> &str {
        &self.text[span.clone()]
    }

    pub(super) fn find(&self, name: &str) -> Option<GlobalId> {
        self.by_name.get(name).copied()
    }

    pub(super) fn global(&self, id: GlobalId) -> &Global {
        &self.globals[id.0]
    }

    /// What the definition of `id` refers to, in order. The first global among those is `id`
    /// itself.
    pub(super) fn references_of(&self, id: GlobalId) -> &[Reference] {
        self.references(&self.entries[id.0])
    }

    pub(super) fn references<'m>(&self, entry: &'m Entry) -> &'m [Reference] {
        entry.references.get_or_init(|| {
            let mut references = Vec::new();
            for token in tokens(&self.text, entry.span.clone()) {
                let to = self.referent(token.kind, self.at(&token.span));
                references.extend(to.map(|to| Reference { to, span: token.span }));
            }
            references
        })
    }

    /// What a token refers to, or `None` if it is a local value.
    fn referent(&self, kind: TokenKind, spelling: &str) -> Option<Referent> {
        let number_in = |table: &[Option<Entry>]| {
            spelling[1..]
                .parse()
                .ok()
                .filter(|&number: &usize| matches!(table.get(number), Some(Some(_))))
        };
        let declared = match kind {
            TokenKind::Global => self.find(&global_name(&spelling[1..])).map(Referent::Global),
            TokenKind::Attributes => number_in(&self.attributes).map(Referent::Attributes),
            TokenKind::Metadata => number_in(&self.metadata).map(Referent::Metadata),
            TokenKind::Type => Some(Referent::Type(*self.types_by_spelling.get(spelling)?)),
            TokenKind::String => Some(Referent::String),
            TokenKind::IndirectCall => Some(Referent::IndirectCall),
        };
        Some(declared.unwrap_or(Referent::Undeclared))
    }

    /// The globals that the definition of `id` mentions.
    pub(super) fn globals_in(&self, id: GlobalId) -> impl Iterator<Item = GlobalId> {
        let global = |reference: &Reference| match reference.to {
            Referent::Global(other) => Some(other),
            _ => None,
        };
        self.references_of(id).iter().filter_map(global).skip(1)
    }

    /// What `id` stands for if it is an alias, and otherwise itself.
    pub(super) fn behind_alias(&self, id: GlobalId) -> GlobalId {
        let is_alias = self.global(id).form == Form::Alias;
        is_alias.then(|| self.globals_in(id).next()).flatten().unwrap_or(id)
    }

    /// The wavefront size that the module's own functions were compiled for.
    pub fn wavefront(&self, processor: &str) -> Option<u32> {
        let own = self.globals.iter().rposition(|it| it.is_code() && it.binding.is_exported())?;
        let attributes = self.references_of(GlobalId(own)).iter().find_map(|it| match it.to {
            Referent::Attributes(number) => self.attributes[number].as_ref(),
            _ => None,
        });
        // Older compilers name the size only where it is not the default, which is 32 from gfx10 on.
        let is_wide = self.at(&attributes?.span).contains("+wavefrontsize64");
        Some(if processor.starts_with("gfx1") && !is_wide { 32 } else { 64 })
    }

    pub fn code_object_version(&self) -> Option<u32> {
        self.references(self.named("!llvm.module.flags")?).iter().find_map(|flag| {
            let Referent::Metadata(number) = flag.to else { return None };
            let node = self.at(&self.metadata[number].as_ref()?.span);
            // Version 5 is written as 500.
            let (_, value) = node.split_once("_code_object_version\", i32 ")?;
            Some(value.trim_end_matches('}').parse::<u32>().ok()? / 100)
        })
    }

    pub(super) fn named(&self, name: &str) -> Option<&Entry> {
        self.named_metadata.iter().find(|entry| self.at(&entry.span).starts_with(name))
    }
}

/// The function at the start of `text`, which ends with a brace at the start of a line.
fn with_body(text: &str) -> Option<&str> {
    let (end, _) = text.match_indices('}').find(|&(at, _)| text.as_bytes()[at - 1] == b'\n')?;
    Some(&text[..=end]).filter(|_| matches!(text.as_bytes().get(end + 1), None | Some(b'\n')))
}
