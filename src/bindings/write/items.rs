//! The Rust text of kernels, host functions, variables and modules.

use super::identifiers::{self, comment, path};
use super::types::{Site, assertions};
use super::{Embedded, Unit, Writer, naming};
use crate::bindings::model::{Form, Item, Kind, Signature, Type};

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

pub(super) fn module(embedded: &Embedded, scope: &[String]) -> String {
    let (Embedded { name, file, .. }, archs) = (embedded, path(scope, &[], "ARCHS"));
    format!(
        "/// The fat binary, which is loaded on first use.\n\
         pub static MODULE: hip_launch::Module = hip_launch::module! {{\n    \
         name: {name:?},\n    file: {file:?},\n    archs: {archs},\n}};\n"
    )
}

impl<'a> Writer<'a> {
    pub(super) fn preamble(&self) -> Vec<String> {
        let mut items = vec![format!(
            "/// The architectures that the kernels were built for, separated by commas.\n\
             pub const ARCHS: &str = include_str!({:?});\n",
            self.library.archs_file
        )];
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
        // A type that is only declared has no size to compare.
        for &(bound, size, align) in
            self.catalog.bound_layouts.iter().filter(|(_, size, _)| *size > 0)
        {
            let title = format!("// `{}` stands for `{}`.\n", bound.rust, comment(&bound.cpp));
            items.push(title + &assertions(&bound.rust, size, align, ""));
        }
        items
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
            "/// `{}`\n///\n/// Defined in `{}`.\n",
            comment(&item.declaration),
            comment(&item.place)
        );
        let (cpp_name, symbol) = (item.name.qualified(), &item.symbol);
        let in_module =
            self.library.embedded.iter().any(|it| it.module == unit.module).then(|| {
                let module = path(scope, &naming::scope(unit.module.as_deref(), &[]), "MODULE");
                format!("module: ({module}, c{symbol:?})")
            });
        match &item.kind {
            Kind::Kernel { signature, max_threads } => {
                let linked = || format!("linked: ({}, {symbol:?})", path(scope, &[], "ARCHS"));
                let code = in_module.unwrap_or_else(linked);
                let facts = format!(
                    "name: {cpp_name:?},\n        {code},\n        max_threads: {max_threads},"
                );
                vec![docs + &self.kernel(name, signature, &facts, site)]
            }
            Kind::HostFunction(signature) => {
                let site = Site { in_host_function: true, ..site };
                vec![self.host_function(&docs, name, symbol, signature, site)]
            }
            Kind::Variable { of, is_const, is_managed } => {
                let kind = if *is_const { "Constant" } else { "Variable" };
                let linkage = if *is_managed { "managed" } else { "linked" };
                let location = in_module.unwrap_or_else(|| format!("{linkage}: {symbol:?}"));
                let rust = self.rust_type(of, Site { in_device_memory: true, ..site });
                let check = |rust| {
                    format!(
                        "const _: () = hip_launch::internal::assert_any_bytes_are_valid::<{rust}>();\n"
                    )
                };
                let mut items = vec![format!(
                    "{docs}pub static {name}: hip_launch::{kind}<{rust}> = hip_launch::variable! {{\n    \
                     kind: {kind},\n    name: {cpp_name:?},\n    {location},\n}};\n"
                )];
                items.extend(self.bound_within(unit, of).into_iter().map(check));
                items
            }
            Kind::LeftOut(_) => Vec::new(),
        }
    }

    /// The parameters' names, then `extra`, which gives way to them.
    fn parameter_names(&self, signature: &Signature, extra: &str, scope: &[String]) -> Vec<String> {
        let parameters = (1..).zip(&signature.parameters);
        let names: Vec<_> = parameters
            .map(|(at, it)| if it.name.is_empty() { format!("arg{at}") } else { it.name.clone() })
            .collect();
        let is_variant = |name: &str| ["Some", "None", "Ok", "Err"].contains(&name);
        let taken = |name: &str| is_variant(name) || self.names.is_reserved(scope, name);
        identifiers::in_order(names.iter().map(String::as_str).chain([extra]), &taken)
    }

    fn kernel(&self, name: &str, signature: &'a Signature, facts: &str, site: Site<'a>) -> String {
        let mut names = self.parameter_names(signature, "launch", site.scope);
        let launch = names.pop().unwrap_or_default();
        let (mut parameters, mut arguments) =
            (vec![format!("{launch}: hip_launch::Launch")], Vec::new());
        for (name, parameter) in names.into_iter().zip(&signature.parameters) {
            let pointer = self.pointer_argument(&parameter.of, site);
            arguments.push(if pointer.is_some() {
                format!("{name}.address()")
            } else {
                name.clone()
            });
            parameters.push(format!(
                "{name}: {}",
                pointer.unwrap_or_else(|| self.rust_type(&parameter.of, site))
            ));
        }
        let start = format!("pub unsafe fn {name}");
        let head = wrap(site.scope.len(), "", &start, &parameters, " -> hip_launch::Result<()> {");
        let mut list = arguments.join(", ");
        if 4 * site.scope.len() + "        arguments: [],".len() + list.len() > WIDTH {
            list = format!("\n            {},\n        ", arguments.join(",\n            "));
        }
        format!(
            "///\n/// # Safety\n///\n/// See [`hip_launch::Launch`].\n{head}    \
             hip_launch::launch! {{\n        {facts}\n        \
             launch: {launch},\n        arguments: [{list}],\n    }}\n}}\n"
        )
    }

    /// The type that accepts buffers and raw pointers alike, if the parameter points to data.
    fn pointer_argument(&self, of: &'a Type, site: Site<'a>) -> Option<String> {
        let Form::Pointer { to, is_const } = &of.form else { return None };
        let bound = format!("impl hip_launch::{}", if *is_const { "Ptr" } else { "PtrMut" });
        match to.form {
            _ if self.catalog.bound(of).is_some() => None,
            Form::Function(_) => None,
            Form::Void => Some(bound),
            _ => Some(format!(
                "{bound}<Target = {}>",
                self.rust_type(to, Site { in_device_memory: true, ..site })
            )),
        }
    }

    fn host_function(
        &self,
        docs: &str,
        name: &str,
        symbol: &str,
        signature: &'a Signature,
        site: Site<'a>,
    ) -> String {
        let names = self.parameter_names(signature, "_", site.scope);
        let declare = |(name, it): (&String, &'a crate::bindings::model::Parameter)| {
            format!("{name}: {}", self.rust_type(&it.of, site))
        };
        let mut parameters: Vec<_> = names.iter().zip(&signature.parameters).map(declare).collect();
        parameters.extend(signature.is_variadic.then(|| "...".into()));
        let mut text =
            "#[allow(clashing_extern_declarations, improper_ctypes)]\nunsafe extern \"C\" {\n"
                .to_owned();
        text.extend(docs.lines().map(|line| format!("    {line}\n")));
        if name.trim_start_matches("r#") != symbol {
            text += &format!("    #[link_name = {symbol:?}]\n");
        }
        let end = self.result(signature, site) + ";";
        text + &wrap(site.scope.len(), "    ", &format!("pub fn {name}"), &parameters, &end) + "}\n"
    }
}
