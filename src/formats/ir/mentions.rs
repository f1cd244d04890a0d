//! What the definition of one global does with others.

use super::global::{Form, NotUnderstood};
use super::module::{GlobalId, Module, Reference, Referent};
use super::names::{name_bytes, name_of};
use super::summary::{Binding, STRUCTOR_LISTS};

/// Directives of the assembler that neither define a symbol nor leave the function's own code.
const HARMLESS_DIRECTIVES: [&str; 11] = [
    ".align", ".balign", ".p2align", ".byte", ".short", ".long", ".if", ".else", ".endif", ".rept",
    ".endr",
];

#[derive(Default)]
pub(super) struct Mentions {
    /// The globals that the definition names, once for each mention.
    pub globals: Vec<GlobalId>,
    pub takes_address: bool,
    pub calls_indirectly: bool,
    /// The words of its inline assembly that could be symbols.
    pub assembly_words: Vec<String>,
}

impl Mentions {
    pub fn of(module: &Module, id: GlobalId) -> Result<Self, NotUnderstood> {
        let (mut mentions, global) = (Self::default(), module.global(id));
        // An alias or a list such as `llvm.used` names functions, but hands their addresses to no
        // code.
        let only_lists = global.form == Form::Alias || STRUCTOR_LISTS.contains(&&*global.name);
        let mut own_name = Some(id);
        for Reference { to, span } in module.references_of(id) {
            match *to {
                Referent::Global(_) if own_name.take().is_some() => {}
                Referent::Global(other) => {
                    let target = module.global(module.behind_alias(other));
                    let is_call = module.text.as_bytes().get(span.end) == Some(&b'(');
                    // The placeholders for pure virtual functions only ever trap.
                    let is_callable = target.is_code() && !target.name.starts_with("__cxa_");
                    mentions.takes_address |= is_callable && !is_call && !only_lists;
                    mentions.calls_indirectly |= is_call && !target.is_code();
                    mentions.globals.push(other);
                }
                Referent::IndirectCall => mentions.calls_indirectly = true,
                Referent::String if global.is_code() => {
                    let line = module.text[..span.start].rsplit('\n').next().unwrap_or_default();
                    // The second string of an `asm` lists the constraints on its operands.
                    if line.contains(" asm ") && !line.ends_with("\", ") {
                        mentions.read_assembly(module, module.at(span).trim_matches('"'))?;
                    }
                }
                Referent::Undeclared => {
                    return Err(NotUnderstood::Undeclared(module.at(span).into()));
                }
                Referent::String
                | Referent::Type(_)
                | Referent::Attributes(_)
                | Referent::Metadata(_) => {}
            }
        }
        if global.form == Form::Alias {
            let target = module.global(module.behind_alias(id));
            if target.form == Form::Alias
                || target.binding == Binding::Weak
                || !target.binding.is_defined()
            {
                return Err(NotUnderstood::Alias(global.name.clone()));
            }
        }
        Ok(mentions)
    }

    /// LLVM does not look into assembly, so it would rename or remove a symbol that is named there.
    fn read_assembly(&mut self, module: &Module, escaped: &str) -> Result<(), NotUnderstood> {
        let is_in_name =
            |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_.$\"".contains(byte);
        for word in name_bytes(escaped).split(|byte| !is_in_name(byte)).map(name_of) {
            let is_label = word.starts_with(".L") || word == ".";
            let is_operand = word.starts_with(|first: char| first == '$' || first.is_ascii_digit());
            if word.is_empty() || is_label || is_operand || HARMLESS_DIRECTIVES.contains(&&*word) {
                continue;
            }
            let is_quoted = word.contains("\\22");
            if word.starts_with('.') || is_quoted || module.find(&word).is_some() {
                return Err(NotUnderstood::Assembly(word));
            }
            // `s_setpc_b64` and its kin jump to an address in a register.
            self.calls_indirectly |= word.starts_with("s_") && word.contains("pc_");
            self.assembly_words.push(word);
        }
        Ok(())
    }
}
