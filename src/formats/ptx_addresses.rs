//! Whether an address on an NVIDIA GPU can travel between a kernel and the host.
//!
//! A cubin shows which symbols a function names, but not what it does with them. Its PTX does. We
//! follow an address from register to register, and take anything unknown for a way out.

use std::collections::{HashMap, HashSet};

use super::ir::{Binding, Kind, Summary, Traffic};
use crate::formats::ir::Fate;

/// The types that hold no address. Bytes are not among them, because any object can be copied in bytes.
const NARROW: [&str; 9] = ["b16", "s16", "u16", "f16", "b32", "s32", "u32", "f32", "f64"];

/// Instructions whose result may point to where an operand does.
const DERIVING: [&str; 6] = ["mov", "cvta", "add", "sub", "selp", "mad"];

/// Replaces the worst that `summary` assumes of each function with what its `ptx` shows.
pub(crate) fn refine(summary: &mut Summary, ptx: &str) {
    let lines: Vec<_> = ptx.lines().map(str::trim).map(without_comment).collect();
    let (functions, narrow_variables) = (functions(&lines), narrow_variables(&lines));
    let constants =
        summary.symbols.iter().filter(|it| it.address_matters).map(|it| it.name.clone());
    let constants: HashSet<_> = constants.collect();
    let mut has_local_traffic = false;
    for symbol in &mut summary.symbols {
        let name = symbol.name.as_str();
        if narrow_variables.contains(name) {
            symbol.traffic = Traffic::Never;
        }
        let Some(body) = functions.get(name).filter(|_| symbol.binding.is_defined()) else {
            continue;
        };
        let code = Vec::from_iter(body.split(';').filter_map(Instruction::parse));
        let is_parameter =
            |word: &str| word.strip_prefix(name).is_some_and(|it| it.starts_with("_param_"));
        let of_parameters = follow(&code, is_parameter);
        let of_results = follow(&code, |word| word.starts_with("retval"));
        symbol.constants = follow(&code, |word| constants.contains(word)).escape();
        symbol.shows_received =
            of_results.is_lost || of_parameters.is_lost && symbol.kind != Kind::Kernel;
        symbol.hands_on = of_parameters.is_handed_on;
        symbol.traffic = symbol.traffic.min(of_parameters.traffic());
        has_local_traffic |= symbol.binding == Binding::Local && symbol.traffic != Traffic::Never;
    }
    // The planner asks only public functions what they do with a parameter that is handed on.
    for symbol in summary.symbols.iter_mut().filter(|it| it.hands_on && has_local_traffic) {
        symbol.traffic = Traffic::Possible;
    }
}

fn without_comment(line: &str) -> &str {
    line.split_once("//").map_or(line, |(code, _)| code)
}

/// Names, numbers and opcodes.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_$%.:@".contains(c)).filter(|it| !it.is_empty())
}

/// The text of each function, by its name. It goes on to the next function, since all that stands
/// between two is directives.
fn functions<'t>(lines: &[&'t str]) -> HashMap<&'t str, String> {
    let is_header = |line: &str| {
        line.starts_with('.') && words(line).take(2).any(|it| it == ".entry" || it == ".func")
    };
    let function = |lines: &[&'t str]| {
        let name = words(lines[0]).find(|it| {
            !it.starts_with('.') && !it.starts_with("func_retval") && it.parse::<u64>().is_err()
        });
        let body = lines.iter().skip_while(|line| **line != "{");
        // Some directives, such as `.loc`, end without a semicolon.
        let instructions = body.filter(|line| !line.starts_with('.') || line.contains(';'));
        Some((
            name.filter(|_| is_header(lines[0]))?,
            Vec::from_iter(instructions.copied()).join(" "),
        ))
    };
    // A definition comes after any declaration, and so takes its place.
    lines.chunk_by(|_, next| !is_header(next)).filter_map(function).collect()
}

fn narrow_variables<'t>(lines: &[&'t str]) -> HashSet<&'t str> {
    let variable = |line: &&'t str| {
        let words = Vec::from_iter(words(line).take(8));
        let name = words
            .windows(2)
            .find(|it| it[0].strip_prefix('.').is_some_and(|it| NARROW.contains(&it)));
        Some(name.filter(|_| words.contains(&".global") || words.contains(&".const"))?[1])
    };
    lines.iter().filter(|line| line.starts_with('.')).filter_map(variable).collect()
}

struct Instruction<'t> {
    /// The opcode in its parts, such as `ld`, `global` and `u32`.
    opcode: Vec<&'t str>,
    results: Vec<&'t str>,
    /// The words between square brackets.
    address: Vec<&'t str>,
    values: Vec<&'t str>,
}

impl<'t> Instruction<'t> {
    /// `None` for a directive.
    fn parse(text: &'t str) -> Option<Self> {
        let is_label_or_predicate = |it: &&str| it.ends_with(':') || it.starts_with(['@', '%']);
        let opcode =
            words(text).find(|it| !is_label_or_predicate(it)).filter(|it| !it.starts_with('.'))?;
        let operands = text[text.find(opcode)? + opcode.len()..].trim_start();
        let first_ends = if operands.starts_with('{') { '}' } else { ',' };
        let (results, rest) = match operands.split_once(first_ends) {
            Some(split) if !operands.starts_with('[') && !opcode.starts_with("call") => split,
            _ => ("", operands),
        };
        let pieces =
            |skipped| rest.split(['[', ']']).skip(skipped).step_by(2).flat_map(words).collect();
        Some(Self {
            opcode: opcode.split('.').collect(),
            results: words(results).collect(),
            address: pieces(1),
            values: pieces(0),
        })
    }

    fn has(&self, part: &str) -> bool {
        self.opcode.contains(&part)
    }

    fn is_wide(&self) -> bool {
        // The optimiser copies structs as vectors of integers.
        let is_vector = self.has("v2") || self.has("v4") || self.has("v8");
        !self
            .opcode
            .last()
            .is_some_and(|it| NARROW.contains(it) && (!is_vector || it.starts_with('f')))
    }
}

fn follow(code: &[Instruction], is_start: impl Fn(&str) -> bool) -> Fate {
    let mut registers = HashSet::new();
    loop {
        let (mut fate, before) = (Fate::default(), registers.len());
        for instruction in code {
            let Instruction { opcode, results, address, values } = instruction;
            let is_followed = |word: &&str| registers.contains(word) || is_start(word);
            let (is_address, is_value) =
                (address.iter().any(is_followed), values.iter().any(is_followed));
            let mut derives = false;
            match opcode[0] {
                _ if !is_address && !is_value => {}
                "ld" if instruction.has("param") => derives = instruction.is_wide(),
                "st" if instruction.has("param") => fate.is_handed_on = true,
                _ if !is_value => fate.moves_wide |= instruction.is_wide(),
                // Arguments are stored before the call, so an address here is the callee.
                "call" => fate.is_lost |= values.iter().any(|it| registers.contains(it)),
                "setp" if instruction.has("eq") || instruction.has("ne") => {
                    fate.is_lost |= !values.iter().all(|it| is_followed(it) || *it == "0")
                }
                "setp" => {}
                name if DERIVING.contains(&name) && results.len() == 1 => derives = true,
                _ => fate.is_lost = true,
            }
            registers.extend(results.iter().copied().filter(|_| derives));
        }
        if registers.len() == before {
            return fate;
        }
    }
}
