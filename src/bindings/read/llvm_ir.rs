//! The functions and variables in the textual IR that clang makes.

use std::collections::HashMap;

use super::metadata::{Node, split_list, unquote};
use super::{Files, MAX_THREADS, Reader, Role, Symbol};
use crate::bindings::model::{Form, Interface, Kind, Signature, Type};
use crate::bindings::probe;
use crate::formats::elf::MANAGED_SUFFIX;

/// The line that starts a function's definition.
struct Function<'a> {
    line: &'a str,
    symbol: String,
    parameters: Vec<&'a str>,
    node: Node<'a>,
}

pub(super) fn interface(ir: &str, is_host: bool, files: Files) -> Option<Interface> {
    // The instructions, which are indented, are most of the text and say nothing about types.
    let lines: Vec<_> = ir.lines().filter(|line| !line.starts_with(' ')).collect();
    let mut reader = Reader::new(&lines, files);
    let is_wanted = |line: &&&str| match is_host {
        true => is_c_export(line) || line.contains(probe::PREFIX),
        false => line.contains(" amdgpu_kernel "),
    };
    let definitions = lines.iter().filter(|line| line.starts_with("define ")).filter(is_wanted);
    let functions: Vec<_> = definitions.filter_map(|line| reader.definition(line)).collect();
    let symbol = |function: &Function<'_>| {
        let max_threads = || function.max_threads(&lines).unwrap_or(MAX_THREADS);
        let role =
            if is_host { Role::HostFunction } else { Role::Kernel { max_threads: max_threads() } };
        let (name, node) =
            (function.symbol.clone(), reader.metadata.numbered(function.node.number));
        Symbol { is_private: is_private(&name), name, node, role }
    };
    let mut symbols: Vec<_> = functions.iter().map(symbol).collect();
    if !is_host {
        functions.iter().for_each(|kernel| reader.note_alignments(kernel));
        symbols.extend(reader.variables(&lines));
    }
    let mut interface = reader.read(&symbols)?;
    let mut items = std::mem::take(&mut interface.items);
    for item in &mut items {
        let Kind::HostFunction(signature) = &mut item.kind else { continue };
        let function = functions.iter().find(|function| function.symbol == item.symbol)?;
        signature.is_unusual |= !function.passes_as_expected(signature, &interface);
    }
    Some(Interface { items, ..interface })
}

fn is_c_export(line: &str) -> bool {
    let linkage = line.split(' ').nth(1).unwrap_or_default();
    line.split_once(" @").is_some_and(|(_, symbol)| !symbol.starts_with("_Z"))
        && !["internal", "private", "linkonce_odr", "available_externally"].contains(&linkage)
}

/// clang exports a private kernel or variable too, so that the runtime can find it.
fn is_private(symbol: &str) -> bool {
    [".intern.", ".static.", "_GLOBAL__N_"].iter().any(|sign| symbol.contains(sign))
}

impl Function<'_> {
    /// Attributes stand on a line of their own: `attributes #5 = { "…-group-size"="1,64" }`.
    fn max_threads(&self, lines: &[&str]) -> Option<u32> {
        let group = self.line.rsplit(' ').find(|word| word.starts_with('#'))?;
        let start = format!("attributes {group} ");
        let attributes = lines.iter().find(|line| line.starts_with(&start))?;
        let (_, range) = attributes.split_once("\"amdgpu-flat-work-group-size\"=\"")?;
        range.split([',', '"']).nth(1)?.parse().ok()
    }

    /// In debug information a `matrix_type` looks like an array, but it sends a small struct
    /// through memory that an array would leave in registers. The parameters in IR show that.
    fn passes_as_expected(&self, signature: &Signature, interface: &Interface) -> bool {
        let definition = |of: &Type| match &of.form {
            Form::Defined(key) => interface.types.get(key),
            _ => None,
        };
        let types = signature.types();
        let is_in_memory = |it: &&&str| it.contains(" byval(") || it.contains(" sret(");
        let in_memory = self.parameters.iter().filter(is_in_memory).count();
        let (large, mut small): (Vec<_>, Vec<_>) = types.into_iter().partition(|of| of.size > 16);
        if in_memory == large.len() {
            return true;
        }
        let mut seen = Vec::new();
        while let Some(of) = small.pop() {
            match &of.form {
                Form::Array { .. } => return false,
                Form::Defined(key) if !seen.contains(&key) => seen.push(key),
                _ => continue,
            }
            small.extend(definition(of).iter().flat_map(|it| it.fields()).map(|field| &field.of));
        }
        true
    }
}

impl<'a> Reader<'a> {
    fn definition(&self, line: &'a str) -> Option<Function<'a>> {
        let (symbol, rest) = line.split_once(" @")?.1.split_once('(')?;
        let node = self.metadata.node(rest.split_once(" !dbg ")?.1.split(' ').next()?);
        Some(Function { line, symbol: unquote(symbol), parameters: split_list(rest), node })
    }

    /// Debug information does not say that a struct is packed, but a by-value parameter has its
    /// true alignment: `ptr addrspace(4) byref(%struct.Line) align 4 %0`.
    fn note_alignments(&mut self, kernel: &Function) {
        for (parameter, node) in kernel.parameters.iter().zip(self.parameter_types(&kernel.node)) {
            let words = parameter.split_once("byref(").and_then(|it| it.1.rsplit_once(" align "));
            let align = words.and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
            let bare = self.bare(&node);
            // A typedef may have an alignment of its own.
            if let Some(align) = align.filter(|&align| align > 0 && bare.typedef_align == 0) {
                self.stated_aligns.insert(bare.node.number, align);
            }
        }
    }

    fn variables(&self, lines: &[&str]) -> Vec<Symbol<'a>> {
        let globals = lines.iter().filter_map(|line| line.strip_prefix('@')?.split_once(" = "));
        let globals: HashMap<_, _> = globals.map(|(name, rest)| (unquote(name), rest)).collect();
        let symbol = |node: Node<'a>| {
            let name =
                node.text(if node.word("linkageName").is_empty() { "name" } else { "linkageName" });
            let definition = globals.get(&name);
            // `__shared__` memory, in address space 3, exists only while a kernel runs.
            if definition.is_some_and(|text| text.contains("addrspace(3) global ")) {
                return None;
            }
            // A constant that is folded into the code has no definition.
            let is_private =
                node.word("isLocal") == "true" || is_private(&name) || definition.is_none();
            let is_managed = globals.contains_key(&format!("{name}{MANAGED_SUFFIX}"));
            Some(Symbol { name, node, role: Role::Variable { is_managed }, is_private })
        };
        self.metadata.all("DIGlobalVariable", "").into_iter().filter_map(symbol).collect()
    }
}
