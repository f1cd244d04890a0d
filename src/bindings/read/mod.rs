//! Reads a source's [`Interface`] from the output of a pass with debug information.
//!
//! `llvm_ir` finds the functions and variables in what clang made, and `nvcc` those in what nvcc
//! made. Both give them as nodes of [`Metadata`], from which all the rest is read.

mod builtin;
mod comments;
mod dwarf;
mod llvm_ir;
mod names;
mod nvcc;
mod records;
mod spelling;
mod types;

use std::collections::HashMap;
use std::rc::Rc;

pub(super) use comments::Comments;

use super::model::{Form, Interface, Item, Kind, PRIVATE};
use super::probe::{self, Teller};
use crate::formats::ir::metadata::{Metadata, Node};

/// The largest block of a kernel without `__launch_bounds__`.
pub(super) const MAX_THREADS: u32 = 1024;

/// A source or a header that is not the system's.
pub(super) struct UserFile {
    /// The name by which the user knows it.
    pub shown: String,
    pub is_source: bool,
    pub comments: Comments,
}

/// Finds a file by its path in debug information.
pub(super) type Files<'a> = &'a dyn Fn(&str) -> Option<Rc<UserFile>>;

/// `None` if the output is damaged, or in a form that we do not know. `is_hip` means that the source
/// calls CUDA's types by HIP's names.
pub(super) fn interface(
    output: &[u8],
    teller: Teller,
    is_hip: bool,
    files: Files,
) -> Option<Interface> {
    match teller {
        Teller::ClangForHost | Teller::ClangForDevice => llvm_ir::interface(
            &String::from_utf8_lossy(output),
            teller == Teller::ClangForHost,
            files,
        ),
        Teller::Gcc => nvcc::host_interface(output, is_hip, files),
        Teller::NvccForDevice => nvcc::device_interface(output, files),
    }
}

/// A function or variable that the compiler has emitted.
struct Symbol<'a> {
    name: String,
    node: Node<'a>,
    role: Role,
    is_private: bool,
}

#[derive(Clone, Copy)]
enum Role {
    Kernel {
        max_threads: u32,
    },
    HostFunction,
    Variable {
        is_managed: bool,
    },
    /// nvcc's host code has a pointer in the place of a `__managed__` variable.
    PointerToManaged,
}

struct Reader<'a> {
    metadata: Metadata<'a>,
    find_file: Files<'a>,
    interface: Interface,
    /// Our headers have turned HIP's names of types into CUDA's, and Rust is to get HIP's.
    restores_hip_names: bool,
    /// The keys and node numbers of the types whose bodies are yet to be read.
    unread: Vec<(String, usize)>,
    // This map and those below are by node number.
    files: HashMap<usize, Option<Rc<UserFile>>>,
    stated_aligns: HashMap<usize, u64>,
    deduced_aligns: HashMap<usize, u64>,
    /// The integer types of enums that are only declared.
    underlying: HashMap<usize, Node<'a>>,
    parameters: HashMap<usize, Vec<Node<'a>>>,
}

impl<'a> Reader<'a> {
    fn new(lines: &[&'a str], find_file: Files<'a>) -> Self {
        let metadata = Metadata::new(lines);
        let mut parameters = HashMap::<_, Vec<_>>::new();
        for variable in metadata.all("DILocalVariable", "arg: ") {
            let function = variable.word("scope").trim_start_matches('!').parse();
            parameters.entry(function.unwrap_or_default()).or_default().push(variable);
        }
        Self {
            metadata,
            find_file,
            interface: Interface::default(),
            restores_hip_names: false,
            unread: Vec::new(),
            files: HashMap::new(),
            stated_aligns: HashMap::new(),
            deduced_aligns: HashMap::new(),
            underlying: HashMap::new(),
            parameters,
        }
    }

    fn read(mut self, symbols: &[Symbol<'a>]) -> Option<Interface> {
        symbols.iter().for_each(|symbol| self.note_answers(&symbol.node));
        for symbol in symbols {
            let item = self.item(symbol);
            self.interface.items.extend(item);
        }
        self.read_bodies();
        (!self.metadata.is_tangled()).then_some(self.interface)
    }

    /// The types of a function's parameters.
    fn parameter_types(&self, function: &Node) -> Vec<Node<'a>> {
        let types = self.metadata.list(&self.metadata.follow(function, "type"), "types");
        types.into_iter().skip(1).collect()
    }

    /// Learns what the parameters of a function from [`probe`] tell about the first one's type.
    fn note_answers(&mut self, function: &Node) {
        if !function.text("name").starts_with(probe::ABOUT_A_TYPE) {
            return;
        }
        let pointee = |pointer: &Node<'a>| {
            self.bare(&self.metadata.follow(&self.bare(pointer).node, "baseType")).node
        };
        let pointees: Vec<_> = self.parameter_types(function).iter().map(pointee).collect();
        match &pointees[..] {
            [about, _, integer] if about.tag() == "enumeration_type" => {
                self.underlying.insert(about.number, integer.clone());
            }
            [about, _, bytes] if bytes.tag() == "array_type" => {
                self.stated_aligns.insert(about.number, (self.bits(bytes) / 8).max(1));
            }
            _ => {}
        }
    }

    /// Where a node is defined, unless that is in a system header.
    fn file(&mut self, node: &Node) -> Option<Rc<UserFile>> {
        let file = self.metadata.follow(node, "file");
        let find = || {
            let path = std::path::Path::new(&file.text("directory")).join(file.text("filename"));
            (self.find_file)(&path.to_string_lossy())
        };
        self.files.entry(file.number).or_insert_with(find).clone()
    }

    fn item(&mut self, symbol: &Symbol<'a>) -> Option<Item> {
        let (node, file) = (&symbol.node, self.file(&symbol.node)?);
        let is_variable = node.kind == "DIGlobalVariable";
        let mut name = self.name(node);
        // A string literal has no name.
        if is_variable && (self.is_in_function(node) || node.text("name").is_empty()) {
            return None;
        }
        let arguments = self.metadata.list(node, "templateParams");
        if is_variable && !arguments.is_empty() && !name.rest.ends_with('>') {
            let arguments: Vec<_> = arguments.iter().map(|it| self.template_argument(it)).collect();
            name.rest = format!("{}<{}>", name.rest, arguments.join(", "));
        }
        if symbol.is_private && !name.rest.starts_with(probe::PREFIX) {
            let reason = match is_variable && self.is_const(&self.metadata.follow(node, "type")) {
                true => {
                    format!("{PRIVATE}, as is any constant without an earlier `extern` declaration")
                }
                false => PRIVATE.into(),
            };
            // A header's variable is emitted only if some code uses it, and no edit within a kernel
            // may change the bindings.
            let is_listed = !is_variable || file.is_source;
            return is_listed
                .then(|| Item::unbound(name, file.shown.clone(), Kind::LeftOut(reason)));
        }
        let (declaration, kind) = match symbol.role {
            Role::Variable { .. } | Role::PointerToManaged => {
                self.variable(symbol, &name.qualified())
            }
            Role::Kernel { .. } | Role::HostFunction => self.function(symbol, &name.qualified()),
        };
        let (symbol, place) = (symbol.name.clone(), file.shown.clone());
        let comment = file.comments.at(node.count("line"));
        Some(Item { name, symbol, declaration, place, comment, kind })
    }

    fn function(&mut self, symbol: &Symbol, name: &str) -> (String, Kind) {
        let mut signature = self.signature(&self.metadata.follow(&symbol.node, "type"));
        for variable in self.parameters.get(&symbol.node.number).into_iter().flatten() {
            let position = (variable.count("arg") as usize).checked_sub(1);
            if let Some(parameter) = position.and_then(|at| signature.parameters.get_mut(at)) {
                parameter.name = variable.text("name");
            }
        }
        let declaration = signature.declare(name);
        match symbol.role {
            Role::Kernel { max_threads } => {
                signature.is_unusual = false;
                (declaration, Kind::Kernel { signature, max_threads })
            }
            _ => (declaration, Kind::HostFunction(signature)),
        }
    }

    fn variable(&mut self, symbol: &Symbol, name: &str) -> (String, Kind) {
        let mut node = self.metadata.follow(&symbol.node, "type");
        if matches!(symbol.role, Role::PointerToManaged) {
            node = self.metadata.follow(&self.bare(&node).node, "baseType");
        }
        let (of, is_const) = (self.type_of(&node), self.is_const(&node));
        let declaration = match (&of.form, of.spelling.find('[')) {
            (Form::Array { .. }, Some(at)) => {
                format!("{} {name}{}", &of.spelling[..at], &of.spelling[at..])
            }
            _ => format!("{} {name}", of.spelling),
        };
        let is_managed = !matches!(symbol.role, Role::Variable { is_managed: false });
        (declaration, Kind::Variable { of, is_const, is_managed })
    }
}
