//! The functions and variables in the textual IR that clang makes.

use super::{Files, MAX_THREADS, Reader, Role, Symbol};
use crate::bindings::model::{Form, Interface, Kind, Signature, Type};
use crate::bindings::probe;
use crate::formats::elf::MANAGED_SUFFIX;
use crate::formats::ir::metadata::Node;
use crate::formats::ir::{Definition, Listing};

pub(super) fn interface(ir: &str, is_host: bool, files: Files) -> Option<Interface> {
    let listing = Listing::of(ir);
    let mut reader = Reader::new(&listing.lines, files);
    let is_probe = |symbol: &str| symbol.contains(probe::PREFIX);
    let mut functions =
        listing.definitions(&|it| is_host && (!it.starts_with("_Z") || is_probe(it)));
    functions.retain(|it| it.is_kernel || it.is_exported || is_probe(&it.symbol));
    let mut symbols = Vec::new();
    for function in &functions {
        let (name, node) = (function.symbol.clone(), reader.metadata.node(function.debug_node));
        let role = if is_host {
            Role::HostFunction
        } else {
            reader.note_alignments(function, &node);
            Role::Kernel { max_threads: listing.max_threads(function).unwrap_or(MAX_THREADS) }
        };
        symbols.push(Symbol { is_private: is_private(&name), name, node, role });
    }
    if !is_host {
        symbols.extend(reader.variables(&listing));
    }
    let mut interface = reader.read(&symbols)?;
    let mut items = std::mem::take(&mut interface.items);
    for item in &mut items {
        let Kind::HostFunction(signature) = &mut item.kind else { continue };
        let function = functions.iter().find(|function| function.symbol == item.symbol)?;
        signature.is_unusual |= !passes_as_expected(function, signature, &interface);
    }
    Some(Interface { items, ..interface })
}

/// clang exports a private kernel or variable too, so that the runtime can find it.
fn is_private(symbol: &str) -> bool {
    [".intern.", ".static.", "_GLOBAL__N_"].iter().any(|sign| symbol.contains(sign))
}

/// In debug information a `matrix_type` looks like an array, but it sends a small struct
/// through memory that an array would leave in registers. The parameters in IR show that.
fn passes_as_expected(function: &Definition, signature: &Signature, interface: &Interface) -> bool {
    let definition = |of: &Type| match &of.form {
        Form::Defined(key) => interface.types.get(key),
        _ => None,
    };
    let types = signature.types();
    let in_memory = function.parameters.iter().filter(|it| it.is_in_memory()).count();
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

impl<'a> Reader<'a> {
    /// Debug information does not say that a struct is packed, but a by-value parameter has its
    /// true alignment.
    fn note_alignments(&mut self, kernel: &Definition, node: &Node) {
        for (parameter, node) in kernel.parameters.iter().zip(self.parameter_types(node)) {
            let align = parameter.struct_alignment();
            let bare = self.bare(&node);
            // A typedef may have an alignment of its own.
            if let Some(align) = align.filter(|&align| align > 0 && bare.typedef_align == 0) {
                self.stated_aligns.insert(bare.node.number, align);
            }
        }
    }

    fn variables(&self, listing: &Listing) -> Vec<Symbol<'a>> {
        let globals = listing.variables();
        let symbol = |node: Node<'a>| {
            let name =
                node.text(if node.word("linkageName").is_empty() { "name" } else { "linkageName" });
            let definition = globals.get(&name);
            // `__shared__` memory exists only while a kernel runs.
            if definition.is_some_and(|&is_shared| is_shared) {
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
