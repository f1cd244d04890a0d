//! Reads the textual LLVM IR that clang prints, as far as linking needs it.
//!
//! Text and not bitcode, because its top level has barely changed between LLVM versions and
//! function bodies can be copied without being understood.

mod extract;
mod scan;
mod summary;

use std::collections::HashMap;
use std::ops::Range;

pub(crate) use extract::{Role, extract};
use scan::{Sigil, references, words};
pub(crate) use summary::{Binding, Kind, Summary, Symbol};

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Function,
    Variable,
    Alias,
}

/// A function, variable or alias, defined or declared.
struct Global {
    name: String,
    form: Form,
    binding: Binding,
    /// The whole entry.
    span: Range<usize>,
    /// Linkage, preemption and visibility, which extraction may replace.
    qualifiers: Range<usize>,
}

pub(crate) struct Module {
    text: String,
    globals: Vec<Global>,
    by_name: HashMap<String, usize>,
    types: HashMap<String, Range<usize>>,
    /// The right-hand sides of `attributes #N = …` and `!N = …`, by number.
    attributes: Vec<Range<usize>>,
    metadata: Vec<Range<usize>>,
    /// The target, module assembly and unnamed types: what every extract begins with.
    preamble: Vec<Range<usize>>,
    named_metadata: Vec<Range<usize>>,
}

/// `text` without its first lines, which hold the source's path.
pub(crate) fn without_source_name(text: &str) -> &str {
    text.find("\ntarget ").map_or(text, |at| &text[at + 1..])
}

impl Module {
    pub fn parse(text: String) -> Self {
        let mut module = Self {
            text: String::new(),
            globals: Vec::new(),
            by_name: HashMap::new(),
            types: HashMap::new(),
            attributes: Vec::new(),
            metadata: Vec::new(),
            preamble: Vec::new(),
            named_metadata: Vec::new(),
        };
        let mut start = 0;
        while start < text.len() {
            let end = entry_end(&text, start);
            module.add(&text[start..end], start..end);
            start = end + 1;
        }
        Self { text, ..module }
    }

    fn add(&mut self, entry: &str, span: Range<usize>) {
        let numbered = |table: &mut Vec<Range<usize>>, prefix: usize| {
            let (number, value) = entry.get(prefix..)?.split_once(" = ")?;
            // Numbers count up from zero, so none can exceed the bytes before it.
            let number: usize = number.parse().ok().filter(|&number| number <= span.start)?;
            table.resize(table.len().max(number + 1), 0..0);
            table[number] = span.end - value.len()..span.end;
            Some(())
        };
        match entry.as_bytes() {
            [b'@', ..] | [b'd', b'e', ..] => {
                if let Some(global) = Global::parse(entry, span) {
                    self.by_name.insert(global.name.clone(), self.globals.len());
                    self.globals.push(global);
                }
            }
            [b'%', b'0'..=b'9', ..] | [b't' | b'm', ..] => self.preamble.push(span),
            [b'%', ..] => {
                let name = references(entry).next().map(|reference| reference.name.to_owned());
                self.types.insert(name.unwrap_or_default(), span);
            }
            [b'a', ..] => _ = numbered(&mut self.attributes, "attributes #".len()),
            [b'!', b'0'..=b'9', ..] => _ = numbered(&mut self.metadata, 1),
            [b'!', ..] => self.named_metadata.push(span),
            _ => {}
        }
    }

    fn at(&self, span: &Range<usize>) -> &str {
        &self.text[span.clone()]
    }

    /// What follows the qualifiers on the entry's first line.
    fn header(&self, global: &Global) -> &str {
        let rest = &self.text[global.qualifiers.end..global.span.end];
        rest.split('\n').next().unwrap_or(rest)
    }

    /// The globals that `global` mentions, and whether each mention is a direct call.
    fn mentions(&self, global: &Global) -> Vec<(usize, bool)> {
        let text = &self.text[global.qualifiers.end..global.span.end];
        let named = references(text).filter(|reference| reference.sigil == Sigil::Global);
        let own_name = usize::from(global.form == Form::Function);
        let resolve = |reference: scan::Reference| {
            Some((*self.by_name.get(reference.name)?, text[reference.span.end..].starts_with('(')))
        };
        named.skip(own_name).filter_map(resolve).collect()
    }

    fn aliasee(&self, global: &Global) -> Option<usize> {
        (global.form == Form::Alias).then(|| self.mentions(global).last().map(|target| target.0))?
    }

    /// The wavefront size that the module's own functions were compiled for.
    pub fn wavefront(&self, processor: &str) -> Option<u32> {
        let own = |global: &&Global| global.form == Form::Function && global.binding.is_exported();
        let header = self.header(self.globals.iter().rfind(own)?);
        let group = references(header).find(|reference| reference.sigil == Sigil::Attributes)?;
        let features = self.at(self.attributes.get(group.number())?);
        // Older compilers name the size only where it is not the default, which is 32 from gfx10 on.
        let narrow = processor.starts_with("gfx1") && !features.contains("+wavefrontsize64");
        Some(if narrow { 32 } else { 64 })
    }

    pub fn code_object_version(&self) -> Option<u32> {
        let flags = self.named_metadata.iter().map(|span| self.at(span));
        let flags =
            flags.filter(|line| line.starts_with("!llvm.module.flags")).flat_map(references);
        flags.filter_map(|flag| self.metadata.get(flag.number())).find_map(|span| {
            let (_, value) = self.at(span).split_once("_code_object_version\", i32 ")?;
            Some(value.trim_end_matches('}').parse::<u32>().ok()? / 100)
        })
    }
}

/// A function's body ends at a lone brace. Every other entry is one line.
fn entry_end(text: &str, start: usize) -> usize {
    let line_end = |from: usize| text[from..].find('\n').map_or(text.len(), |at| from + at);
    let mut end = line_end(start);
    if text[start..].starts_with("define ") {
        while end < text.len() && !text[..end].ends_with("\n}") {
            end = line_end(end + 1);
        }
    }
    end
}

impl Global {
    fn parse(entry: &str, span: Range<usize>) -> Option<Self> {
        let name = references(entry).find(|reference| reference.sigil == Sigil::Global)?;
        let is_function = name.span.start > 0;
        let start = if is_function { entry.find(' ')? + 1 } else { name.span.end + " = ".len() };
        let declared = entry.starts_with("declare ");
        let mut binding = if declared { Binding::Undefined } else { Binding::Strong };
        let mut end = start;
        for word in words(entry.get(start..)?) {
            binding = match word {
                "private" | "internal" | "appending" => Binding::Local,
                "weak" | "linkonce" | "common" => Binding::Weak,
                "weak_odr" | "linkonce_odr" => Binding::Inline,
                "external" | "available_externally" => Binding::Undefined,
                "extern_weak" => Binding::Optional,
                "dso_local" | "dso_preemptable" | "default" | "hidden" | "protected" => binding,
                _ => break,
            };
            end += word.len() + 1;
        }
        let keyword = |word: &&str| matches!(*word, "global" | "constant" | "alias");
        let form = match is_function {
            true => Form::Function,
            false if words(entry.get(end..)?).find(keyword)? == "alias" => Form::Alias,
            false => Form::Variable,
        };
        let qualifiers = span.start + start..span.end.min(span.start + end);
        Some(Self { name: name.name.to_owned(), form, binding, span, qualifiers })
    }
}

#[cfg(test)]
mod tests;
