//! The tables through which `hip-launch` finds each kernel, variable and module.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde::{Deserialize, Serialize};

use super::identifiers::LIBRARY;
use super::{HEADER, Numbered, Unit, Writer};
use crate::bindings::model::{Form, Kind, Parameter, Type};
use crate::context::Tools;
use crate::formats::target::Platform;
use crate::sys::paths;

/// The tables of a skipped build.
pub(in crate::bindings) const WITHOUT_CODE: &str =
    "hip_launch::internal::Library::without_code()\n";

pub(in crate::bindings) fn tables_file(archs_file: &str) -> String {
    format!("{archs_file}.rs")
}

/// That of a vendor's runtime, or 0 if it is unknown. `libamdhip64.so`, for example, leads to a
/// file such as `libamdhip64.so.6.4.43484`.
fn major_version(tools: &Tools, library: &str) -> u32 {
    let real = tools.library_dir.join(library).canonicalize().unwrap_or_default();
    let version = paths::file_name(&real).split_once(".so.").unwrap_or_default().1;
    version.split('.').next().and_then(|major| major.parse().ok()).unwrap_or(0)
}

#[derive(Default, Serialize, Deserialize)]
pub(in crate::bindings) struct Tables {
    /// The host symbols of linked kernels and variables.
    symbols: Vec<String>,
    /// Each module's name, and its files' name without the extension.
    modules: Vec<(String, String)>,
    kernels: Vec<String>,
    variables: Vec<String>,
}

impl Tables {
    /// An expression for the library's static, which also registers it as the program starts.
    pub fn text(&self, archs: &str, toolchains: &[Tools]) -> String {
        let is_linked = !self.symbols.is_empty();
        let of = |platform| toolchains.iter().find(|tools| tools.platform == platform);
        let (amd, nvidia) = (of(Platform::Amd), of(Platform::Nvidia));
        let hip = amd.map(|it| (paths::text(&it.library_dir), major_version(it, "libamdhip64.so")));
        let cuda = nvidia.map_or(0, |tools| major_version(tools, "libcudart.so"));
        let links_cudart = is_linked && nvidia.is_some();
        let cudart = if links_cudart { "Some(hip_launch::cudart!())" } else { "None" };
        let mut text = format!(
            "{HEADER}{{\n    use hip_launch::internal::{{Kind::*, Passing::*, Place::*}};\n    \
             use hip_launch::internal::{{Aligned, Built, Code, Library, Shape}};\n    \
             use hip_launch::internal::{{KernelCode, ModuleCode, VariableCode}};\n"
        );
        for (number, symbol) in self.symbols.iter().enumerate() {
            _ = writeln!(
                text,
                "    unsafe extern \"C\" {{ #[link_name = {symbol:?}] static mut SYMBOL_{number}: u8; }}"
            );
        }
        let module = |(name, stem): &(String, String)| {
            let [amd, nvidia] = [amd, nvidia].map(|tools| {
                let Some(tools) = tools else { return "&[]".into() };
                let extension = tools.platform.fat_binary_extension();
                let bytes =
                    format!("&Aligned(*include_bytes!({:?}))", format!("{stem}.{extension}"));
                format!("{{ static BYTES: &Aligned<[u8]> = {bytes}; &BYTES.0 }}")
            });
            format!("ModuleCode {{ name: {name:?}, amd: {amd}, nvidia: {nvidia} }}")
        };
        let modules = self.modules.iter().map(module).collect();
        for (name, row, rows) in [
            ("MODULES", "ModuleCode", &modules),
            ("KERNELS", "KernelCode", &self.kernels),
            ("VARIABLES", "VariableCode", &self.variables),
        ] {
            _ = writeln!(text, "    static {name}: [{row}; {}] = [", rows.len());
            rows.iter().for_each(|row| _ = writeln!(text, "        {row},"));
            text += "    ];\n";
        }
        text + &format!(
            r#"    extern "C" fn register() {{ {LIBRARY}.register() }}
    #[used]
    #[unsafe(link_section = ".init_array")]
    static REGISTER: extern "C" fn() = register;
    const BUILT: Built = Built {{ archs: {archs:?}, is_linked: {is_linked}, hip: {hip:?}, cuda: {cuda}, cudart: {cudart} }};
    // SAFETY: the tables describe the code that hip-build made along with them.
    unsafe {{ Library::new(Code {{ built: BUILT, modules: &MODULES, kernels: &KERNELS, variables: &VARIABLES }}) }}
}}
"#
        )
    }
}

impl<'a> Writer<'a> {
    pub(super) fn tables(&self) -> Tables {
        let modules = self.library.embedded.iter().map(|it| (it.name.clone(), it.stem.clone()));
        let mut tables = Tables { modules: modules.collect(), ..Tables::default() };
        for numbered @ Numbered { unit, item, scope, name } in
            self.kernels.iter().chain(&self.variables)
        {
            let place = self.place(numbered, &mut tables.symbols);
            let common = format!("name: {:?}, place: {place}", item.name.qualified());
            let Kind::Kernel { signature, max_threads } = &item.kind else {
                tables.variables.push(format!("VariableCode {{ {common} }}"));
                continue;
            };
            let namespaces = scope.iter().skip(unit.module.is_some().into()).map(String::as_str);
            let rust_name = namespaces.chain([*name]).collect::<Vec<_>>().join("::");
            let parameter =
                |it: &'a Parameter| format!("({:?}, {})", it.name, self.shape(unit, &it.of));
            let parameters: Vec<_> = signature.parameters.iter().map(parameter).collect();
            tables.kernels.push(format!(
                "KernelCode {{ {common}, rust_name: {rust_name:?}, max_threads: {max_threads}, \
                 parameters: &[{}] }}",
                parameters.join(", ")
            ));
        }
        tables
    }

    fn place(
        &self,
        &Numbered { unit, item, .. }: &Numbered<'a>,
        linked: &mut Vec<String>,
    ) -> String {
        if let Some(module) = self.library.embedded_number(unit) {
            let twins = self.library.twins(unit, item);
            let symbols: BTreeSet<_> = twins.map(|it| format!("c{:?}", it.symbol)).collect();
            return format!("InModule({module}, &[{}])", Vec::from_iter(symbols).join(", "));
        }
        let is_managed = matches!(item.kind, Kind::Variable { is_managed: true, .. });
        linked.push(item.symbol.clone());
        let variant = if is_managed { "Managed" } else { "Linked" };
        format!("{variant}(&raw const SYMBOL_{})", linked.len() - 1)
    }

    /// What a launch by name compares with its argument.
    fn shape(&self, unit: &'a Unit, of: &'a Type) -> String {
        let (passing, of) = match &of.form {
            Form::Pointer { to, is_const } if *is_const || matches!(to.form, Form::Function(_)) => {
                ("Const", &**to)
            }
            Form::Pointer { to, .. } => ("Mut", &**to),
            _ => ("Value", of),
        };
        let kind = match &of.form {
            Form::Number(name) if name.starts_with('i') => "Signed",
            Form::Number(name) if name.starts_with('u') => "Unsigned",
            Form::Number(_) => "Float",
            Form::Bool => "Boolean",
            _ => "Other",
        };
        format!("Shape({passing}, {kind}, {})", self.catalog.size_and_align(unit, of).0)
    }
}
