//! Lists the functions and variables of IR that is only described, and never linked.
//!
//! A [`Module`](super::Module) refuses all that it could not cut safely, such as most host code.
//! This reads the same first lines, and makes do with what is known of each.

use std::collections::HashMap;

use super::addresses::callee_in;
use super::global::{Form, Global, SHARED_MEMORY};
use super::names::unquote;
use super::scan::{split, words};
use super::summary::Binding;

pub(crate) struct Listing<'a> {
    /// All lines but the instructions, which are most of the text.
    pub lines: Vec<&'a str>,
}

/// The first line of a function's definition.
pub(crate) struct Definition<'a> {
    pub symbol: String,
    pub is_kernel: bool,
    /// The object file defines the function even if nothing calls it, and other files can call it.
    pub is_exported: bool,
    pub parameters: Vec<Parameter<'a>>,
    /// The node of debug information that describes the function, such as `!20`.
    pub debug_node: &'a str,
    /// The function's group of attributes, such as `#5`.
    attributes: Option<&'a str>,
}

/// One parameter as IR writes it, such as `ptr addrspace(4) byref(%struct.Line) align 4 %0`.
pub(crate) struct Parameter<'a>(&'a str);

impl<'a> Listing<'a> {
    pub fn of(ir: &'a str) -> Self {
        Self { lines: ir.lines().filter(|line| !line.starts_with(' ')).collect() }
    }

    /// The kernels, and the other functions that `is_wanted` accepts, if they have debug
    /// information. Most are not wanted, so `is_wanted` gets the unparsed line, from the symbol's
    /// name on.
    pub fn definitions(&self, is_wanted: &dyn Fn(&str) -> bool) -> Vec<Definition<'a>> {
        let read = |line: &&'a str| {
            let (before, rest) = line.strip_prefix("define")?.split_once(" @")?;
            let is_wanted = before.contains(" amdgpu_kernel ") || is_wanted(rest);
            let (global, _) = is_wanted.then(|| Global::read(line, line, line))?;
            let (_, parameters) = callee_in(line.get(global.signature)?)?;
            let after = Vec::from_iter(words(rest));
            Some(Definition {
                symbol: unquote(&global.name),
                is_kernel: global.form == Form::Kernel,
                is_exported: matches!(global.binding, Binding::Strong | Binding::Weak),
                parameters: split(parameters, b',').map(|it| Parameter(it.trim_start())).collect(),
                debug_node: after.windows(2).find(|pair| pair[0] == "!dbg")?[1],
                attributes: after.into_iter().find(|word| word.starts_with('#')),
            })
        };
        self.lines.iter().filter_map(read).collect()
    }

    /// Attributes stand on a line of their own: `attributes #5 = { "…-group-size"="1,64" }`.
    pub fn max_threads(&self, kernel: &Definition) -> Option<u32> {
        let start = format!("attributes {} ", kernel.attributes?);
        let attributes = self.lines.iter().find(|line| line.starts_with(&start))?;
        let (_, range) = attributes.split_once("\"amdgpu-flat-work-group-size\"=\"")?;
        range.split([',', '"']).nth(1)?.parse().ok()
    }

    /// Each variable's name, and whether it is `__shared__` memory.
    pub fn variables(&self) -> HashMap<String, bool> {
        let read = |line: &&str| {
            let (global, _) = Global::read(line, line, line);
            (unquote(&global.name), &line[global.address_space] == SHARED_MEMORY)
        };
        self.lines.iter().filter(|line| line.starts_with('@')).map(read).collect()
    }
}

impl Parameter<'_> {
    /// Whether a host function gets this parameter, or gives its result, through memory and not in
    /// registers.
    pub fn is_in_memory(&self) -> bool {
        words(self.0).any(|word| word.starts_with("byval(") || word.starts_with("sret("))
    }

    /// The alignment of a struct that a kernel takes by value.
    pub fn struct_alignment(&self) -> Option<u64> {
        let after = words(self.0).skip_while(|word| !word.starts_with("byref("));
        after.skip_while(|word| *word != "align").nth(1)?.parse().ok()
    }
}
