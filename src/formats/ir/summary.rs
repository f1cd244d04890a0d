//! What the planner knows of a unit: its symbols, and what each one reaches.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::scan::{indirect_calls, signature, words};
use super::{Form, Global, Module, Role, extract};
use crate::formats::digest::Digest;

/// Weak functions that HIP's and clang's headers put into every unit. All copies do the same.
const RUNTIME_FUNCTIONS: [&str; 8] = [
    "__assert_fail",
    "__assertfail",
    "__cxa_deleted_virtual",
    "__cxa_pure_virtual",
    "_Z5abortv",
    "abort",
    "free",
    "malloc",
];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Kernel,
    Function,
    /// Device code can write it.
    Variable,
    /// Read-only for device code, or `__shared__`, which lasts for one block only.
    Constant,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Binding {
    Local,
    Strong,
    /// A default that another definition may replace.
    Weak,
    /// One of any number of equal definitions: inline functions and templates.
    Inline,
    Undefined,
    /// Undefined, and allowed to stay so.
    Optional,
}

impl Binding {
    /// Whether this is a definition that other units can use.
    pub fn is_exported(self) -> bool {
        matches!(self, Self::Strong | Self::Weak | Self::Inline)
    }

    pub fn is_defined(self) -> bool {
        self.is_exported() || self == Self::Local
    }
}

/// Local functions and constants are no symbols: what they reach counts for their users.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Symbol {
    pub name: String,
    pub kind: Kind,
    pub binding: Binding,
    /// The host or the loader may look it up: a kernel, a HIP variable or a constructor list.
    pub entry: bool,
    /// Indices of the symbols that it mentions.
    pub uses: Vec<usize>,
    /// Signatures of the functions whose address it takes.
    pub takes: Option<Vec<String>>,
    /// Signatures of the calls that it makes through a pointer.
    pub calls: Option<Vec<String>>,
    /// For a weak definition, a hash that equal ones share.
    pub body: Option<Digest>,
}

impl Symbol {
    /// `const` data and, from clang 20 on, `__constant__` variables look alike in IR.
    /// Only the host object shows whether one is registered, and whether it can be written.
    pub fn needs_host(&self) -> bool {
        self.entry && self.kind == Kind::Constant && self.binding != Binding::Local
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub symbols: Vec<Symbol>,
    /// It has constructors or a table of `printf` formats, which a code object holds only once.
    pub indivisible: bool,
}

/// One global's own mentions.
#[derive(Default)]
struct Direct {
    uses: Vec<usize>,
    takes: Vec<String>,
    calls: Vec<String>,
}

impl Summary {
    pub fn of(module: &Module) -> Self {
        let globals = &module.globals;
        let used =
            ["llvm.used", "llvm.compiler.used"].iter().filter_map(|list| module.by_name.get(*list));
        let used: BTreeSet<_> =
            used.flat_map(|&list| module.mentions(&globals[list])).map(|m| m.0).collect();

        let (mut symbols, mut sources) = (Vec::new(), Vec::new());
        let mut numbers = vec![None; globals.len()];
        for (index, global) in globals.iter().enumerate() {
            if let Some(symbol) = describe(module, global, used.contains(&index)) {
                numbers[index] = Some(symbols.len());
                symbols.push(symbol);
                sources.push(index);
            }
        }

        let direct: Vec<_> = globals.iter().map(|global| Direct::of(module, global)).collect();
        for (symbol, index) in symbols.iter_mut().zip(sources) {
            let (mut uses, mut takes, mut calls) =
                (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
            // An alias needs its target in the same module, so it stands for that very copy.
            let mut pending: Vec<_> =
                module.aliasee(&globals[index]).into_iter().chain([index]).collect();
            let mut seen = BTreeSet::new();
            while let Some(next) = pending.pop() {
                takes.extend(&direct[next].takes);
                calls.extend(&direct[next].calls);
                for &other in &direct[next].uses {
                    match numbers[other] {
                        Some(number) => _ = uses.insert(number),
                        None => pending.extend(seen.insert(other).then_some(other)),
                    }
                }
            }
            let list = |set: BTreeSet<&String>| {
                (!set.is_empty()).then(|| set.into_iter().cloned().collect())
            };
            (symbol.uses, symbol.takes, symbol.calls) =
                (uses.into_iter().collect(), list(takes), list(calls));
        }

        let has_formats = module
            .named_metadata
            .iter()
            .any(|line| module.at(line).starts_with("!llvm.printf.fmts"));
        Self {
            indivisible: has_formats || symbols.iter().any(|s| is_structor_list(&s.name)),
            symbols,
        }
    }

    /// Whether the host registers `__managed__` memory for this unit.
    pub fn has_managed_variable(&self) -> bool {
        self.symbols.iter().any(|symbol| symbol.entry && symbol.name.ends_with(".managed"))
    }
}

impl Direct {
    fn of(module: &Module, global: &Global) -> Self {
        if !global.binding.is_defined() {
            return Self::default();
        }
        let mut direct = Self::default();
        for (index, called) in module.mentions(global) {
            direct.uses.push(index);
            let target = &module.globals[module.aliasee(&module.globals[index]).unwrap_or(index)];
            let escapes = !called && global.form != Form::Alias && !is_structor_list(&global.name);
            // The placeholders for pure virtual functions only ever trap.
            if escapes && target.form == Form::Function && !target.name.starts_with("__cxa_") {
                direct.takes.extend(signature(module.header(target), '@'));
            }
        }
        if global.form == Form::Function {
            direct.calls.extend(indirect_calls(module.at(&global.span)));
        }
        direct
    }
}

fn is_structor_list(name: &str) -> bool {
    matches!(name, "llvm.global_ctors" | "llvm.global_dtors")
}

/// The empty objects behind `threadIdx.x` and its kin.
fn is_coordinate(name: &str) -> bool {
    name.starts_with("_ZN17__HIP_Coordinates")
        || matches!(name, "threadIdx" | "blockIdx" | "blockDim" | "gridDim")
}

/// The symbol for `global`, without what it reaches; `None` if the planner need not see it.
fn describe(module: &Module, global: &Global, marked_used: bool) -> Option<Symbol> {
    let name = global.name.as_str();
    let bookkeeping = ["llvm.", "__hip_cuid_", "__clang_gpu_used_external"];
    if bookkeeping.iter().any(|prefix| name.starts_with(prefix)) && !is_structor_list(name) {
        return None;
    }
    let mut traits = Vec::new();
    for word in words(module.header(global)) {
        traits.push(word);
        if word.starts_with('@') || matches!(word, "global" | "constant" | "alias") {
            break;
        }
    }
    let has = |word| traits.contains(&word);

    let mut binding = global.binding;
    let (kind, entry) = match global.form {
        Form::Function if has("amdgpu_kernel") => (Kind::Kernel, true),
        Form::Function | Form::Alias => (Kind::Function, marked_used),
        Form::Variable if is_structor_list(name) => (Kind::Constant, true),
        Form::Variable if has("addrspace(3)") || is_coordinate(name) => {
            binding = match binding {
                Binding::Undefined => Binding::Optional,
                Binding::Weak => Binding::Inline,
                other => other,
            };
            (Kind::Constant, false)
        }
        Form::Variable => {
            let kind = if has("global") { Kind::Variable } else { Kind::Constant };
            // From clang 23, only the list of used symbols marks a registered `const` variable.
            let for_the_host = has("externally_initialized") || marked_used;
            (kind, for_the_host && binding != Binding::Local)
        }
    };
    let entry = entry && binding.is_defined();
    if binding == Binding::Local && kind != Kind::Variable && !entry {
        return None;
    }
    let body = (binding == Binding::Weak).then(|| body_digest(module, name));
    Some(Symbol {
        name: name.to_owned(),
        kind,
        binding,
        entry,
        uses: Vec::new(),
        takes: None,
        calls: None,
        body,
    })
}

fn body_digest(module: &Module, name: &str) -> Digest {
    if RUNTIME_FUNCTIONS.contains(&name) {
        return Digest::default();
    }
    let text = extract(module, "", &[(name, Role::Private)]);
    // Target features and metadata may differ between units that agree on what the code does.
    Digest::of_all(text.lines().filter(|line| !line.starts_with(['a', '!', 't'])))
}
