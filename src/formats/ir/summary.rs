//! What the planner knows of a unit: its symbols, and what each one uses.

use serde::{Deserialize, Serialize};

use crate::formats::digest::Digest;

/// The names of LLVM's lists of device constructors and destructors.
pub(super) const STRUCTOR_LISTS: [&str; 2] = ["llvm.global_ctors", "llvm.global_dtors"];

/// A symbol's place in its summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct SymbolId(pub usize);

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Kind {
    Kernel,
    #[default]
    Function,
    /// Device code can write it.
    Variable,
    /// Device code cannot write it, but the host may.
    Constant,
    /// It holds nothing from one launch to the next: `__shared__` memory, and the empty objects
    /// behind `threadIdx.x` and its kin.
    Transient,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Binding {
    Local,
    Strong,
    /// A default that another definition may replace.
    Weak,
    /// One of any number of equal definitions: inline functions and templates.
    Inline,
    #[default]
    Undefined,
    /// Undefined, and allowed to stay so.
    Optional,
    /// A word in inline assembly. It is a symbol if some unit defines it, and otherwise no doubt an
    /// instruction or a register.
    InAssembly,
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

/// Whether the host can pass addresses on the GPU through a function's parameters or a variable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Traffic {
    Never,
    #[default]
    Possible,
}

/// What a symbol does with the addresses of the constants that it names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Escape {
    /// It only reads through them.
    #[default]
    Never,
    /// It returns one, or gives one to a function that we did not follow.
    Passed,
    /// It stores or compares one, or we lost track of it.
    Shown,
}

/// Two hashes of an inline function's body: its class and its code. Two bodies of one class must
/// have the same code. See `bodies.rs`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Wording(pub u32, pub u32);

impl Wording {
    pub fn contradicts(self, Self(class, code): Self) -> bool {
        self.0 == class && self.1 != code
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A function or variable of a unit. A summary leaves out a local function or constant that leads
/// to no other symbol, because that is simply copied to wherever it is used.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Symbol {
    /// In the spelling of [`name_of`](super::name_of).
    pub name: String,
    pub kind: Kind,
    pub binding: Binding,
    /// It is needed even if no code uses it: a kernel, a variable that the host may register, a
    /// constructor, or anything that is marked `used` or put in a named section.
    #[serde(skip_serializing_if = "is_default")]
    pub entry: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub uses: Vec<SymbolId>,
    /// It takes the address of a function.
    #[serde(skip_serializing_if = "is_default")]
    pub takes_address: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub calls_indirectly: bool,
    /// For a weak definition, a hash that equal ones share.
    #[serde(skip_serializing_if = "is_default")]
    pub body: Option<Digest>,
    #[serde(skip_serializing_if = "is_default")]
    pub section: Option<String>,
    /// For a kernel or a large table: bytes of IR, counting each call as if it were inlined. It
    /// predicts the time to compile it.
    #[serde(skip_serializing_if = "is_default")]
    pub weight: u32,
    /// A large table, or a large function that will not be inlined: copies of it are costly.
    #[serde(skip_serializing_if = "is_default")]
    pub is_bulky: bool,
    /// A constant whose address some code may compare.
    #[serde(skip_serializing_if = "is_default")]
    pub address_matters: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub constants: Escape,
    /// It may store or compare an address that another function has passed or returned to it.
    #[serde(skip_serializing_if = "is_default")]
    pub shows_received: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub traffic: Traffic,
    /// It passes a pointer among its parameters to a function of another source.
    #[serde(skip_serializing_if = "is_default")]
    pub hands_on: bool,
    /// It turns an address into a number, or a number into an address.
    #[serde(skip_serializing_if = "is_default")]
    pub casts_address: bool,
    /// The flags about function pointers are only the worst case that an outline assumes. The IR
    /// itself calls functions by name alone.
    #[serde(skip_serializing_if = "is_default")]
    pub is_guess: bool,
    /// Set for an inline function or a template, if its body can be compared with other copies.
    #[serde(skip_serializing_if = "is_default")]
    pub wording: Option<Wording>,
}

impl Symbol {
    /// Whether the planner must ask the host object about this symbol. `const` data and, from clang
    /// 20 on, `__constant__` variables look alike in IR, and only the host object shows whether one
    /// is registered and whether it can be written.
    pub fn needs_host(&self) -> bool {
        self.entry && self.kind == Kind::Constant && self.binding != Binding::Local
    }

    /// Whether the two are known to be different definitions of one inline function or template.
    pub fn contradicts(&self, other: &Self) -> bool {
        self.wording.zip(other.wording).is_some_and(|(own, other)| own.contradicts(other))
    }

    /// Whether the device code alone shows that the host object registers it.
    pub fn is_surely_registered(&self) -> bool {
        let is_variable = self.kind == Kind::Variable && self.binding != Binding::Local;
        self.entry && (is_variable || self.kind == Kind::Kernel)
    }

    /// For the symbols `__start_table` and `__stop_table`, which the linker defines, the section
    /// `table`.
    pub fn bounded_section(&self) -> Option<&str> {
        let name = Some(&self.name).filter(|_| !self.binding.is_defined())?;
        name.strip_prefix("__start_").or_else(|| name.strip_prefix("__stop_"))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Summary {
    pub symbols: Vec<Symbol>,
    /// An image that holds any of this unit must be one slice. The unit has a variable with two
    /// names, or something that a code object holds only once: constructors, or a table of `printf`
    /// formats.
    pub indivisible: bool,
    /// Why its IR must not be cut, if so. The symbols are then only an outline.
    pub not_understood: Option<String>,
}

impl Summary {
    /// Makes an entry of each constant that other sources can name. From clang 23 on, the host
    /// registers all of them, though the IR marks only those that this source's host code uses.
    pub fn register_external_constants(&mut self) {
        for symbol in &mut self.symbols {
            let is_external = matches!(symbol.binding, Binding::Strong | Binding::Weak);
            // Virtual tables and type information are the compiler's own, and never registered.
            let is_users = !symbol.name.starts_with("_ZT");
            symbol.entry |= symbol.kind == Kind::Constant && is_external && is_users;
        }
    }

    /// Whether the host registers `__managed__` memory for this unit.
    pub fn has_managed_variable(&self) -> bool {
        self.symbols.iter().any(|symbol| symbol.entry && symbol.name.ends_with(".managed"))
    }

    /// Whether it has code that runs when an image that holds it is loaded or unloaded.
    pub fn has_constructors(&self) -> bool {
        self.indivisible && self.symbols.iter().any(|it| STRUCTOR_LISTS.contains(&&*it.name))
    }
}

/// Whether clang or LLVM made this symbol for its own use.
pub(super) fn is_bookkeeping(name: &str) -> bool {
    name.starts_with("__hip_cuid_") || name == "__clang_gpu_used_external"
}

/// Whether this is one of the empty objects behind `threadIdx.x` and its kin.
pub(super) fn is_coordinate(name: &str) -> bool {
    name.starts_with("_ZN17__HIP_Coordinates")
        || matches!(name, "threadIdx" | "blockIdx" | "blockDim" | "gridDim")
}

/// Whether HIP's or clang's headers put this weak function into every unit. All copies do the same.
pub(super) fn is_runtime_function(name: &str) -> bool {
    let is_abort = matches!(name, "__assert_fail" | "__assertfail" | "_Z5abortv" | "abort");
    is_abort || matches!(name, "__cxa_deleted_virtual" | "__cxa_pure_virtual")
}

/// Whether this is one of the functions behind device `malloc`. Every unit that uses them has a
/// copy, and before code object version 5 each copy has a heap of its own. A whole-program link
/// keeps one copy, and so one heap.
pub(super) fn is_heap_function(name: &str) -> bool {
    matches!(name, "malloc" | "free")
}
