//! The Rust text of kernels, host functions, variables and modules.

use std::ptr;

use super::identifiers::{self, LIBRARY, comment, path};
use super::tables::tables_file;
use super::types::Site;
use super::{Embedded, Numbered, Unit, Writer, docs, naming};
use crate::bindings::model::{Form, Item, Kind, Parameter, Signature, Type};

/// rustfmt's limit.
const WIDTH: usize = 100;

/// `start(parameters)end` on one line, or with a line for each parameter.
fn wrap(depth: usize, indent: &str, start: &str, parameters: &[String], end: &str) -> String {
    let line = format!("{indent}{start}({}){end}\n", parameters.join(", "));
    if 4 * depth + line.trim_end().chars().count() <= WIDTH {
        return line;
    }
    let lines: String = parameters.iter().map(|it| format!("{indent}    {it},\n")).collect();
    format!("{indent}{start}(\n{}{indent}){end}\n", lines.replace("...,", "..."))
}

/// A larger variable is read onto the heap. An unoptimised build copies a value several times, and a
/// thread's stack has 2 MiB.
const LARGEST_ON_STACK: u64 = 256 << 10;

/// How a kernel's Rust function takes one argument.
#[derive(PartialEq)]
pub(super) struct Argument {
    /// The method of `hip_launch`'s `Passed`.
    pub passing: &'static str,
    /// The type of the value, or of what it points to, which `void*` leaves open.
    pub rust: Option<String>,
}

impl Argument {
    fn parameter_type(&self) -> String {
        let target = self.rust.as_ref().map_or(String::new(), |it| format!("<Target = {it}>"));
        match self.passing {
            "reads" => format!("impl hip_launch::Ptr{target}"),
            "writes" => format!("impl hip_launch::PtrMutOrNone{target}"),
            _ => self.rust.clone().unwrap_or_default(),
        }
    }
}

/// A kernel's function, from the end of its doc comment on.
pub(super) struct Function<'a> {
    /// With its generic parameters.
    pub name: &'a str,
    pub scope: &'a [String],
    /// The names of the parameters, and then the name of the `Launch` argument.
    pub names: Vec<String>,
    pub arguments: Vec<Argument>,
    /// An expression for the kernel's number.
    pub number: String,
    /// What stands between the result's type and the body.
    pub condition: &'a str,
}

impl Function<'_> {
    pub fn text(mut self) -> String {
        let launch = self.names.pop().unwrap_or_default();
        let Self { name, scope, number, condition, .. } = &self;
        let named = || self.names.iter().zip(&self.arguments);
        let mut parameters = vec![format!("{launch}: hip_launch::Launch")];
        parameters.extend(named().map(|(name, it)| format!("{name}: {}", it.parameter_type())));
        let (start, end) = (format!("pub unsafe fn {name}"), " -> hip_launch::Result<()>");
        let head = wrap(scope.len(), "", &start, &parameters, &format!("{end}{condition} {{"));
        let passed: Vec<_> = named().map(|(name, it)| format!("{} {name}", it.passing)).collect();
        let mut list = passed.join(", ");
        if 4 * scope.len() + "            arguments: [],".len() + list.len() > WIDTH {
            let indent = "\n                ";
            list = format!("{indent}{},\n            ", passed.join(&format!(",{indent}")));
        }
        format!(
            "{head}    \
             // SAFETY: the compiler gave the parameters' types; the rest is the caller's promise.\n    \
             unsafe {{\n        hip_launch::launch! {{\n            \
             kernel: ({}, {number}),\n            launch: {launch},\n            \
             arguments: [{list}],\n        }}\n    }}\n}}\n",
            path(scope, &[], LIBRARY)
        )
    }
}

pub(super) const SAFETY: &str = "///\n/// # Safety\n///\n/// See [`hip_launch::Launch`].\n";

impl<'a> Writer<'a> {
    pub(super) fn preamble(&self) -> Vec<String> {
        let archs_file = self.library.archs_file;
        let mut items = vec![
            format!(
                "/// The architectures that the kernels were built for, separated by commas.\n\
                 pub const ARCHS: &str = include_str!({archs_file:?});\n"
            ),
            format!(
                "#[rustfmt::skip]\nstatic {LIBRARY}: hip_launch::internal::Library = include!({:?});\n",
                tables_file(archs_file)
            ),
        ];
        let modules =
            self.library.embedded.iter().map(|it| naming::scope(it.module.as_deref(), &[]));
        let modules: String =
            modules.map(|scope| format!("    &{},\n", path(&[], &scope, "MODULE"))).collect();
        items.extend((!modules.is_empty()).then(|| {
            format!(
                "/// Every module, for a loader of your own.\n#[rustfmt::skip]\n\
                 pub static MODULES: &[&hip_launch::Module] = &[\n{modules}];\n"
            )
        }));
        let find = format!("hip_launch::Kernel::find(&{LIBRARY}, None, __name)");
        items.push(self.by_name(&[], "the library or of any of its modules", &find));
        items
    }

    pub(super) fn module(&self, embedded: &Embedded, scope: &[String]) -> Vec<String> {
        let mut items = vec![format!(
            "/// The fat binary, which is loaded on first use.\n#[rustfmt::skip]\n\
             pub static MODULE: hip_launch::Module = hip_launch::Module::new(&{}, {:?});\n",
            path(scope, &[], LIBRARY),
            embedded.name
        )];
        let by_name = || self.by_name(scope, "this module", "MODULE.kernel(__name)");
        items.extend(embedded.module.is_some().then(by_name));
        items
    }

    /// The function `kernel`, which gives way to a C++ item of that name.
    fn by_name(&self, scope: &[String], whose: &str, body: &str) -> String {
        let wanted = if self.names.is_taken(scope, "kernel") { "kernel_by_name" } else { "kernel" };
        format!(
            "/// A kernel of {whose}, by a name known only at run time.\n\
             pub fn {}(__name: &str) -> hip_launch::Result<hip_launch::Kernel> {{\n    {body}\n}}\n",
            self.names.free(scope, wanted)
        )
    }

    pub(super) fn item(
        &self,
        unit: &'a Unit,
        item: &'a Item,
        scope: &'a [String],
        name: &str,
    ) -> Vec<String> {
        let site = Site { unit, scope, in_host_function: false, in_device_memory: false };
        let docs = format!(
            "{}/// `{}`\n///\n/// Defined in `{}`.\n",
            docs::paragraph(&item.comment),
            comment(&item.declaration),
            comment(&item.place)
        );
        let number = |all: &[Numbered]| all.iter().take_while(|it| !ptr::eq(it.item, item)).count();
        match &item.kind {
            Kind::Kernel { signature, .. } => {
                let names = self.parameter_names(signature, "launch", scope, &[]);
                let (arguments, number) = (self.arguments(signature, site), number(&self.kernels));
                let number = number.to_string();
                let function = Function { name, scope, names, arguments, number, condition: "" };
                vec![docs + SAFETY + &function.text()]
            }
            Kind::HostFunction(signature) => {
                let site = Site { in_host_function: true, ..site };
                vec![self.host_function(&docs, name, &item.symbol, signature, site)]
            }
            Kind::Variable { of, is_const, .. } => {
                let kind = if *is_const { "Constant" } else { "Variable" };
                let mut types = self.rust_type(of, Site { in_device_memory: true, ..site });
                if self.catalog.size_and_align(unit, of).0 > LARGEST_ON_STACK {
                    types = format!("{types}, ::std::boxed::Box<{types}>");
                }
                let (library, number) = (path(scope, &[], LIBRARY), number(&self.variables));
                let mut items = vec![format!(
                    "{docs}#[rustfmt::skip]\npub static {name}: hip_launch::{kind}<{types}> =\n    \
                     // SAFETY: the compiler gave the type, and any bytes are valid for it.\n    \
                     unsafe {{ hip_launch::{kind}::new(&{library}, {number}) }};\n"
                )];
                items.extend(self.bound_within(unit, of).into_iter().map(|rust| {
                    format!(
                        "const _: () = hip_launch::internal::assert_any_bytes_are_valid::<{rust}>();\n"
                    )
                }));
                items
            }
            Kind::Alias(of) => vec![self.alias(&item.declaration, name, of, site)],
            Kind::Constant { of, bits } => {
                vec![self.constant(&item.declaration, name, of, *bits, site)]
            }
            Kind::LeftOut(_) | Kind::Template => Vec::new(),
        }
    }

    /// Rust names for the parameters, and then one for our own parameter `extra`, which is changed
    /// if a parameter has that name. None of them is among `generics`.
    pub(super) fn parameter_names(
        &self,
        signature: &Signature,
        extra: &str,
        scope: &[String],
        generics: &[String],
    ) -> Vec<String> {
        let parameters = (1..).zip(&signature.parameters);
        let names: Vec<_> = parameters
            .map(|(at, it)| if it.name.is_empty() { format!("arg{at}") } else { it.name.clone() })
            .collect();
        let taken = |name: &str| {
            ["Some", "None", "Ok", "Err"].contains(&name)
                || self.names.is_reserved(scope, name)
                || generics.iter().any(|generic| generic == name)
        };
        identifiers::in_order(names.iter().map(String::as_str).chain([extra]), &taken)
    }

    /// A parameter that points to data accepts buffers and raw pointers alike.
    pub(super) fn arguments(&self, signature: &'a Signature, site: Site<'a>) -> Vec<Argument> {
        let argument = |of: &'a Type| match &of.form {
            Form::Pointer { to, is_const }
                if self.catalog.bound(of).is_none() && !matches!(to.form, Form::Function(_)) =>
            {
                let rust = || self.rust_type(to, Site { in_device_memory: true, ..site });
                let passing = if *is_const { "reads" } else { "writes" };
                Argument { passing, rust: (!matches!(to.form, Form::Void)).then(rust) }
            }
            _ => Argument { passing: "copies", rust: Some(self.rust_type(of, site)) },
        };
        signature.parameters.iter().map(|parameter| argument(&parameter.of)).collect()
    }

    fn host_function(
        &self,
        docs: &str,
        name: &str,
        symbol: &str,
        signature: &'a Signature,
        site: Site<'a>,
    ) -> String {
        let names = self.parameter_names(signature, "_", site.scope, &[]);
        let declare = |(name, it): (&String, &'a Parameter)| {
            format!("{name}: {}", self.rust_type(&it.of, site))
        };
        let mut parameters: Vec<_> = names.iter().zip(&signature.parameters).map(declare).collect();
        parameters.extend(signature.is_variadic.then(|| "...".into()));
        let mut text = format!("hip_launch::host_function! {{\n    #[link_name = {symbol:?}]\n");
        text.extend(docs.lines().map(|line| format!("    {line}\n")));
        let end = self.result(signature, site) + ";";
        text + &wrap(site.scope.len(), "    ", &format!("pub fn {name}"), &parameters, &end) + "}\n"
    }
}
