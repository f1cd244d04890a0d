//! Reads a source's [`Interface`] from the textual IR of a pass with debug information.

mod builtin;
mod metadata;
mod names;
mod records;
mod types;

use std::collections::{BTreeMap, HashMap};

use metadata::{Metadata, Node, split_list, unquote};

use super::model::{Definition, Form, Interface, Item, Kind, PRIVATE, Signature};
use crate::formats::elf::MANAGED_SUFFIX;

/// The variable through which the host pass is made to describe the types of kernels.
pub(super) const PROBE: &str = "hip_build_probe";

/// The largest block of a kernel without `__launch_bounds__`.
pub(super) const MAX_THREADS: u32 = 1024;

struct Reader<'a> {
    metadata: Metadata<'a>,
    /// By node number.
    aligns: HashMap<usize, u64>,
    types: BTreeMap<String, Definition>,
}

/// The line that starts a function's definition.
struct Function<'a> {
    line: &'a str,
    symbol: String,
    parameters: Vec<&'a str>,
    node: Node<'a>,
}

/// `shown` gives the name by which the user knows a file, and none for a system header.
pub(super) fn interface(
    ir: &str,
    is_host: bool,
    shown: &dyn Fn(&str) -> Option<String>,
) -> Interface {
    // The instructions, which are indented, are most of the text and say nothing about types.
    let lines: Vec<_> = ir.lines().filter(|line| !line.starts_with(' ')).collect();
    let metadata = Metadata::new(&lines);
    let mut reader = Reader { metadata, aligns: HashMap::new(), types: BTreeMap::new() };
    let wanted =
        |line: &&&str| line.starts_with("define ") && (is_host || line.contains(" amdgpu_kernel "));
    let functions: Vec<_> =
        lines.iter().filter(wanted).filter_map(|it| reader.function(it)).collect();
    functions.iter().filter(|_| !is_host).for_each(|kernel| reader.note_alignments(kernel));

    let mut items = Vec::new();
    for function in functions.iter().filter(|function| !is_host || function.is_c_export()) {
        let Some(place) = reader.place(&function.node, shown) else { continue };
        items.push(reader.callable(function, place, is_host, &lines));
    }
    for node in reader.metadata.all("DIGlobalVariable") {
        if !is_host {
            items.extend(reader.variable(&node, &lines, shown));
        } else if node.text("name") == PROBE {
            reader.type_of(&reader.metadata.follow(&node, "type"));
        }
    }
    Interface { items, types: reader.types }
}

impl Function<'_> {
    fn is_c_export(&self) -> bool {
        let linkage = self.line.split(' ').nth(1).unwrap_or_default();
        !self.symbol.starts_with("_Z")
            && !["internal", "private", "linkonce_odr", "available_externally"].contains(&linkage)
    }

    /// Attributes stand on a line of their own: `attributes #5 = { "…-group-size"="1,64" }`.
    fn max_threads(&self, lines: &[&str]) -> Option<u32> {
        let group = self.line.rsplit(' ').find(|word| word.starts_with('#'))?;
        let start = format!("attributes {group} ");
        let attributes = lines.iter().find(|line| line.starts_with(&start))?;
        let (_, range) = attributes.split_once("\"amdgpu-flat-work-group-size\"=\"")?;
        range.split([',', '"']).nth(1)?.parse().ok()
    }
}

/// clang exports a private kernel or variable too, so that the runtime can find it.
fn is_private(symbol: &str) -> bool {
    [".intern.", ".static.", "_GLOBAL__N_"].iter().any(|sign| symbol.contains(sign))
}

impl<'a> Reader<'a> {
    fn function(&self, line: &'a str) -> Option<Function<'a>> {
        let (symbol, rest) = line.split_once(" @")?.1.split_once('(')?;
        let node = self.metadata.node(rest.split_once(" !dbg ")?.1.split(' ').next()?);
        Some(Function { line, symbol: unquote(symbol), parameters: split_list(rest), node })
    }

    /// Debug information does not say that a struct is packed, but a by-value parameter has its
    /// true alignment: `ptr addrspace(4) byref(%struct.Line) align 4 %0`.
    fn note_alignments(&mut self, kernel: &Function) {
        let types = self.metadata.list(&self.metadata.follow(&kernel.node, "type"), "types");
        for (parameter, node) in kernel.parameters.iter().zip(types.iter().skip(1)) {
            let words = parameter.split_once("byref(").and_then(|it| it.1.rsplit_once(" align "));
            let align = words.and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
            let bare = self.bare(node);
            // A typedef may have an alignment of its own.
            if let Some(align) = align.filter(|_| bare.typedef_align == 0) {
                self.aligns.insert(bare.node.number, align);
            }
        }
    }

    fn place(&self, node: &Node, shown: &dyn Fn(&str) -> Option<String>) -> Option<String> {
        let file = self.metadata.follow(node, "file");
        let path = std::path::Path::new(&file.text("directory")).join(file.text("filename"));
        shown(&path.to_string_lossy())
    }

    fn callable(
        &mut self,
        function: &Function,
        place: String,
        is_host: bool,
        lines: &[&str],
    ) -> Item {
        let (name, symbol) = (self.name(&function.node), function.symbol.clone());
        if is_private(&symbol) {
            let kind = Kind::LeftOut(PRIVATE.into());
            return Item { name, symbol, declaration: String::new(), place, kind };
        }
        let mut signature = self.signature(&self.metadata.follow(&function.node, "type"));
        for variable in self.metadata.list(&function.node, "retainedNodes") {
            let position = (variable.count("arg") as usize).checked_sub(1);
            if let Some(parameter) = position.and_then(|at| signature.parameters.get_mut(at)) {
                parameter.name = variable.text("name");
            }
        }
        let declaration = declare(&name.qualified(), &signature);
        let kind = match is_host {
            true => Kind::HostFunction(signature),
            false => Kind::Kernel {
                signature,
                max_threads: function.max_threads(lines).unwrap_or(MAX_THREADS),
            },
        };
        Item { name, symbol, declaration, place, kind }
    }

    fn variable(
        &mut self,
        node: &Node,
        lines: &[&str],
        shown: &dyn Fn(&str) -> Option<String>,
    ) -> Option<Item> {
        let in_function = self.is_in_function(node);
        // A string literal has no name.
        let place =
            self.place(node, shown).filter(|_| !in_function && !node.word("name").is_empty())?;
        let mut name = self.name(node);
        let symbol =
            node.text(if node.word("linkageName").is_empty() { "name" } else { "linkageName" });
        let line_of = |symbol: &str| {
            let defines = |line: &&&str| {
                let global = line.strip_prefix('@').and_then(|rest| rest.split_once(" = "));
                global.is_some_and(|(name, _)| unquote(name) == symbol)
            };
            lines.iter().find(defines)
        };
        // `__shared__` memory, in address space 3, exists only while a kernel runs.
        if line_of(&symbol).is_some_and(|line| line.contains(" addrspace(3) global ")) {
            return None;
        }
        let arguments = self.metadata.list(node, "templateParams");
        if !arguments.is_empty() {
            let arguments: Vec<_> = arguments.iter().map(|it| self.template_argument(it)).collect();
            name.rest = format!("{}<{}>", name.rest, arguments.join(", "));
        }
        let type_node = self.metadata.follow(node, "type");
        let is_const = self.is_const(&type_node);
        if node.word("isLocal") == "true" || is_private(&symbol) || line_of(&symbol).is_none() {
            // Most constants are folded into the code, and were never meant to be read.
            let kind = Kind::LeftOut(match is_const {
                true => {
                    format!("{PRIVATE}, as is any constant without an earlier `extern` declaration")
                }
                false => PRIVATE.into(),
            });
            return Some(Item { name, symbol, declaration: String::new(), place, kind });
        }
        let of = self.type_of(&type_node);
        let is_managed = line_of(&format!("{symbol}{MANAGED_SUFFIX}")).is_some();
        let declaration = match (&of.form, of.spelling.find('[')) {
            (Form::Array { .. }, Some(at)) => {
                format!("{} {}{}", &of.spelling[..at], name.qualified(), &of.spelling[at..])
            }
            _ => format!("{} {}", of.spelling, name.qualified()),
        };
        let kind = Kind::Variable { of, is_const, is_managed };
        Some(Item { name, symbol, declaration, place, kind })
    }
}

fn declare(name: &str, signature: &Signature) -> String {
    let named = signature.parameters.iter().map(|it| format!("{} {}", it.of.spelling, it.name));
    let mut parameters: Vec<_> = named.map(|text| text.trim_end().to_owned()).collect();
    parameters.extend(signature.is_variadic.then(|| "...".to_owned()));
    format!("{} {name}({})", signature.result.spelling, parameters.join(", "))
}
