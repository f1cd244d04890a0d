//! Reads the first line of a function, variable or alias. Every word on it must be known.

use std::iter::Peekable;
use std::ops::Range;

use super::names::{global_name, is_c_identifier};
use super::scan::{span_of, split, words};
use super::summary::Binding;

/// The linker puts sections whose names begin like this with all other code or data.
const ORDINARY_SECTIONS: [&str; 3] = [".text.", ".data.", ".rodata."];

/// What may stand between a function's linkage and its result type.
const CONVENTIONS_AND_RESULT_ATTRIBUTES: [&str; 16] = [
    "amdgpu_kernel",
    "amdgpu_gfx",
    "fastcc",
    "coldcc",
    "align",
    "dereferenceable",
    "dereferenceable_or_null",
    "inreg",
    "noalias",
    "noext",
    "nofpclass",
    "nonnull",
    "noundef",
    "range",
    "signext",
    "zeroext",
];

/// The metadata of a global that only describes it. Other kinds, such as `!associated`, tie it to
/// further symbols.
const DESCRIPTIVE_ATTACHMENTS: [&str; 10] = [
    "!dbg",
    "!type",
    "!prof",
    "!guid",
    "!annotation",
    "!srcloc",
    "!reqd_work_group_size",
    "!work_group_size_hint",
    "!vec_type_hint",
    "!max_work_group_size",
];

/// The address space of `__shared__` memory.
pub(super) const SHARED_MEMORY: &str = "addrspace(3)";

/// Why a module cannot be cut up safely.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum NotUnderstood {
    #[error("its IR has an entry that is not known: {0:.60}")]
    Entry(String),
    #[error("its IR says `{word:.60}` of `{symbol}`, which is not known")]
    Word { symbol: String, word: String },
    #[error("its IR mentions `{0:.60}`, which it does not declare")]
    Undeclared(String),
    #[error("its assembly has `{0}`")]
    Assembly(String),
    #[error("the alias `{0}` stands for something that another file may replace")]
    Alias(String),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Form {
    #[default]
    Function,
    Kernel,
    Variable,
    Constant,
    Alias,
}

/// A function, variable or alias, defined or declared. Ranges are positions in the module's text.
#[derive(Default)]
pub(super) struct Global {
    pub name: String,
    pub form: Form,
    pub binding: Binding,
    /// It is `available_externally`: its body may be inlined, but another file defines the symbol.
    pub is_copy: bool,
    /// LLVM has found or been told that no code depends on its address.
    pub unnamed_addr: bool,
    pub externally_initialized: bool,
    /// Such as `addrspace(3)`, for a variable.
    pub address_space: Range<usize>,
    pub section: Option<String>,
    pub alignment: Option<u64>,
    /// The whole entry.
    pub span: Range<usize>,
    /// Linkage, preemption and visibility, with the space after them.
    pub qualifiers: Range<usize>,
    /// The part that a declaration must repeat: from the end of the qualifiers to the end of a
    /// function's parameters, or of a variable's type.
    pub signature: Range<usize>,
    /// Its membership of a COMDAT group, with the separator before it.
    pub comdat: Option<Range<usize>>,
}

impl Global {
    /// `entry` and `line`, its first, are slices of `text`. At a word that it does not know, this
    /// stops with what it has read so far, and gives that word too.
    pub fn read<'t>(text: &str, entry: &str, line: &'t str) -> (Self, Option<&'t str>) {
        let mut global =
            Self { binding: Binding::Strong, span: span_of(text, entry), ..Self::default() };
        let read = match line.starts_with('@') {
            true => global.read_variable(text, line),
            false => global.read_function(text, line),
        };
        // A leading `\01` tells LLVM not to mangle a name. One symbol could then have two
        // spellings, which we would take for two symbols.
        let read = read.and(if global.name.starts_with("\\01") { Err("\\01") } else { Ok(()) });
        (global, read.err())
    }

    pub fn is_code(&self) -> bool {
        matches!(self.form, Form::Function | Form::Kernel)
    }

    /// Whether each slice that uses this global simply gets a copy, so that the planner need not
    /// know of it.
    pub fn is_implied(&self) -> bool {
        self.binding == Binding::Local || self.is_copy
    }

    // The readers below give the word that they do not know as their error.

    fn read_function<'t>(&mut self, text: &str, line: &'t str) -> Result<(), &'t str> {
        let mut words = words(line).peekable();
        if words.next() == Some("declare") {
            self.binding = Binding::Undefined;
        }
        // A declaration has its metadata here, and a definition at the end.
        while let Some(kind) = words.next_if(|word| word.starts_with('!')) {
            attachment(kind, &mut words)?;
        }
        self.read_qualifiers(text, &mut words).ok_or(line)?;
        let mut before_name = Vec::new();
        let call = loop {
            match words.next().ok_or(line)? {
                word if word.starts_with('@') => break word,
                word => before_name.push(word),
            }
        };
        let name_end = match call[1..].strip_prefix('"') {
            Some(quoted) => quoted.find('"').map(|at| at + "@\"\"".len()),
            None => call.find('('),
        };
        self.name = global_name(&call[1..name_end.ok_or(call)?]).into_owned();
        self.signature.end = span_of(text, call).end;

        before_name.retain(|word| !word.starts_with("addrspace(") && word.parse::<u64>().is_err());
        let _result_type = before_name.pop();
        for word in before_name {
            if !CONVENTIONS_AND_RESULT_ATTRIBUTES.contains(&word.split('(').next().unwrap_or(word))
            {
                return Err(word);
            } else if word == "amdgpu_kernel" {
                self.form = Form::Kernel;
            }
        }
        self.read_properties(text, words, " ")
    }

    fn read_variable<'t>(&mut self, text: &str, line: &'t str) -> Result<(), &'t str> {
        let mut clauses = split(line, b',');
        let mut words = words(clauses.next().ok_or(line)?).peekable();
        self.name = global_name(&words.next().ok_or(line)?[1..]).into_owned();
        words.next_if_eq(&"=").ok_or(line)?;
        self.read_qualifiers(text, &mut words).ok_or(line)?;
        self.form = loop {
            match words.next().ok_or(line)? {
                "global" => break Form::Variable,
                "constant" => break Form::Constant,
                "alias" => break Form::Alias,
                "unnamed_addr" | "local_unnamed_addr" => self.unnamed_addr = true,
                "externally_initialized" => self.externally_initialized = true,
                word if word.starts_with("addrspace(") => self.address_space = span_of(text, word),
                word => return Err(word),
            }
        };
        let value_type = words.next().ok_or(line)?;
        let last = words.next_if(|word| word.starts_with("addrspace(")).unwrap_or(value_type);
        self.signature.end = span_of(text, last).end;
        if self.form == Form::Alias {
            let _aliasee = clauses.next().ok_or(line)?;
        }
        clauses.try_for_each(|it| {
            self.read_properties(text, super::scan::words(it.trim_start()), ", ")
        })
    }

    /// Reads the linkage and the words around it. Gives `None` if the line ends before anything
    /// else comes.
    fn read_qualifiers<'t>(
        &mut self,
        text: &str,
        words: &mut Peekable<impl Iterator<Item = &'t str>>,
    ) -> Option<()> {
        let start = span_of(text, words.peek()?).start;
        loop {
            let word = *words.peek()?;
            self.is_copy |= word == "available_externally";
            self.binding = match word {
                "private" | "internal" | "appending" => Binding::Local,
                "weak" | "linkonce" => Binding::Weak,
                "weak_odr" | "linkonce_odr" => Binding::Inline,
                "external" | "available_externally" => Binding::Undefined,
                "extern_weak" => Binding::Optional,
                "dso_local" | "dso_preemptable" | "default" | "hidden" | "protected" => {
                    self.binding
                }
                _ => {
                    let end = span_of(text, word).start;
                    (self.qualifiers, self.signature) = (start..end, end..end);
                    return Some(());
                }
            };
            words.next();
        }
    }

    /// Reads what follows a function's parameters or a variable's value.
    fn read_properties<'t>(
        &mut self,
        text: &str,
        mut words: impl Iterator<Item = &'t str>,
        separator: &str,
    ) -> Result<(), &'t str> {
        while let Some(word) = words.next() {
            match word.split('(').next().unwrap_or(word) {
                "unnamed_addr" | "local_unnamed_addr" => self.unnamed_addr = true,
                "align" => self.alignment = words.next().and_then(|bytes| bytes.parse().ok()),
                "comdat" => {
                    let span = span_of(text, word);
                    let before = text[..span.start].strip_suffix(separator).ok_or(word)?;
                    self.comdat = Some(before.len()..span.end);
                }
                // The linker gives a meaning to many other names, such as `.init_array`.
                "section" => match words.next().ok_or(word)?.trim_matches('"') {
                    "llvm.metadata" => {}
                    name if ORDINARY_SECTIONS.iter().any(|start| name.starts_with(start)) => {}
                    name if is_c_identifier(name) => self.section = Some(name.to_owned()),
                    name => return Err(name),
                },
                "{" | "prefalign" | "no_sanitize_address" => {}
                _ if word.starts_with('#') => {}
                _ => attachment(word, &mut words)?,
            }
        }
        Ok(())
    }
}

fn attachment<'t>(kind: &'t str, words: &mut impl Iterator<Item = &'t str>) -> Result<(), &'t str> {
    let is_known = DESCRIPTIVE_ATTACHMENTS.contains(&kind) || kind.starts_with("!kernel_arg_");
    words.next().filter(|_| is_known).map(drop).ok_or(kind)
}
