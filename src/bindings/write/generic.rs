//! One generic Rust function for all the instances of a template kernel.
//!
//! A trait of the same name is implemented for `()` once for each instance. It gives the kernel's
//! number, and the types of the parameters that differ between instances.

use std::collections::{BTreeMap, BTreeSet};

use super::identifiers::{self, comment, path};
use super::items::{Argument, Function, SAFETY};
use super::types::Site;
use super::{LeftOut, Numbered, Writer, docs, left_out_line};
use crate::bindings::model::{Kind, Signature, Type};

/// C++'s own types, as compilers spell them in a template's name, and their Rust types.
const BUILT_IN: [(&str, &str); 15] = [
    ("bool", "bool"),
    ("char", "i8"),
    ("signed char", "i8"),
    ("unsigned char", "u8"),
    ("short", "i16"),
    ("unsigned short", "u16"),
    ("int", "i32"),
    ("unsigned int", "u32"),
    ("long", "i64"),
    ("unsigned long", "u64"),
    ("long long", "i64"),
    ("unsigned long long", "u64"),
    ("__int128", "i128"),
    ("float", "f32"),
    ("double", "f64"),
];

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Type,
    Integer,
    Bool,
}

struct Instance<'a> {
    number: usize,
    comment: &'a str,
    signature: &'a Signature,
    /// Its template arguments, as Rust writes them.
    generics: Vec<(Sort, String)>,
    arguments: Vec<Argument>,
}

/// Empty types for the template arguments that Rust has no type for, by their C++ spelling.
type Markers = BTreeMap<String, String>;

impl<'a> Writer<'a> {
    /// The items to add to each Rust module.
    pub(super) fn generic_functions(
        &self,
        left_out: &mut LeftOut,
    ) -> Vec<(&[String], Vec<String>)> {
        let (mut templates, mut markers) = (BTreeMap::<_, Vec<_>>::new(), Markers::new());
        for (number, kernel) in self.kernels.iter().enumerate() {
            if let Some((name, instance)) = self.instance(number, kernel, &mut markers) {
                templates.entry((kernel.scope, name)).or_default().push(instance);
            }
        }
        let mut all = Vec::new();
        for ((scope, name), instances) in templates {
            match obstacle(&instances) {
                Some(reason) => {
                    _ = left_out
                        .insert((scope.to_vec(), left_out_line(&format!("{name}<...>"), reason)))
                }
                None => all.push((scope, self.generic(scope, name, &instances))),
            }
        }
        let marker = |(cpp, rust): (&String, &String)| {
            format!("/// The template argument `{}`.\npub enum {rust} {{}}\n", comment(cpp))
        };
        all.push((&[], markers.iter().map(marker).collect()));
        all
    }

    /// With the name of its template, if it has one.
    fn instance(
        &self,
        number: usize,
        &Numbered { unit, item, scope, .. }: &Numbered<'a>,
        markers: &mut Markers,
    ) -> Option<(&'a str, Instance<'a>)> {
        let Kind::Kernel { signature, .. } = &item.kind else { return None };
        let (name, list) = item.name.rest.strip_suffix('>')?.split_once('<')?;
        let site = Site { unit, scope, in_host_function: false, in_device_memory: false };
        let generic = |cpp| {
            let known = constant(cpp)
                .or_else(|| Some((Sort::Type, self.type_called(cpp, signature, site)?)));
            known.unwrap_or_else(|| (Sort::Type, path(scope, &[], &self.marker(cpp, markers))))
        };
        let generics = split(list).into_iter().map(generic).collect();
        let arguments = self.arguments(signature, site);
        Some((name, Instance { number, comment: &item.comment, signature, generics, arguments }))
    }

    fn type_called(&self, cpp: &str, signature: &'a Signature, site: Site<'a>) -> Option<String> {
        if let Some(bound) = self.library.bound.iter().find(|bound| bound.is_for(cpp)) {
            return Some(bound.rust.clone());
        }
        if let Some((_, rust)) = BUILT_IN.iter().find(|(name, _)| *name == cpp) {
            return Some((*rust).to_owned());
        }
        let is_it = |name: &str| name.replace(' ', "") == cpp.replace(' ', "");
        let mut pending: Vec<&Type> = signature.types();
        while let Some(of) = pending.pop() {
            if of.names.iter().any(|name| is_it(name)) {
                return Some(self.rust_type(of, site));
            }
            // The parts of a type from `bind_type` have no Rust names.
            pending.extend(of.parts().into_iter().filter(|_| self.catalog.bound(of).is_none()));
        }
        let (&id, _) = self.catalog.entries.iter().find(|(_, entry)| {
            let name = entry.defined.definition.name.qualified();
            entry.users.contains(&site.unit.module.as_deref()) && is_it(&name)
        })?;
        Some(self.names.path(id, site.scope))
    }

    fn marker(&self, cpp: &str, markers: &mut Markers) -> String {
        if !markers.contains_key(cpp) {
            let is_template = |name: &str| {
                self.kernels.iter().any(|it| it.item.name.rest.split('<').next() == Some(name))
            };
            let is_taken = |name: &str| {
                self.names.is_taken(&[], name)
                    || is_template(name)
                    || markers.values().any(|it| it == name)
            };
            let wanted = identifiers::of_type(cpp);
            let name =
                identifiers::in_order([wanted.trim_start_matches("r#")].into_iter(), &is_taken)
                    .concat();
            markers.insert(cpp.to_owned(), name);
        }
        markers[cpp].clone()
    }

    fn generic(&self, scope: &[String], cpp: &str, instances: &[Instance<'a>]) -> Vec<String> {
        let (first, name) = (
            &instances[0],
            self.names.free(scope, identifiers::of_type(cpp).trim_start_matches("r#")),
        );
        let name = if name == "kernel" { self.names.free(scope, "kernel_generic") } else { name };
        let (names, declared) = self.generic_parameters(scope, instances);
        let (bound, declared) =
            (format!("{name}<{}>", names.join(", ")), format!("{name}<{declared}>"));

        // A parameter's type is a template argument, or the same in all instances, or the trait's.
        let (mut arguments, mut varying) = (Vec::new(), Vec::new());
        for (at, &Argument { passing, ref rust }) in first.arguments.iter().enumerate() {
            let is_always = |wanted: &dyn Fn(&Instance) -> Option<String>| {
                instances.iter().all(|it| it.arguments[at].rust == wanted(it))
            };
            let generic =
                (0..names.len()).find(|&of| is_always(&|it| Some(it.generics[of].1.clone())));
            let rust = match generic {
                Some(of) => Some(names[of].clone()),
                None if is_always(&|_| rust.clone()) => rust.clone(),
                None => {
                    varying.push(at);
                    Some(format!("<() as {bound}>::Parameter{}", at + 1))
                }
            };
            arguments.push(Argument { passing, rust });
        }

        let list = |it: &Instance| Vec::from_iter(it.generics.iter().map(|it| &*it.1)).join(", ");
        let all = Vec::from_iter(instances.iter().map(|it| format!("`{name}::<{}>`", list(it))))
            .join(", ");
        let members = |value: &dyn Fn(usize) -> String| {
            let line = |&at: &usize| format!("    type Parameter{}{};\n", at + 1, value(at));
            varying.iter().map(line).collect::<String>()
        };
        let cpp = comment(cpp);
        let mut items = vec![format!(
            "/// The instances of the kernel `{cpp}`, as a bound: `where (): {bound}`.\n\
             #[rustfmt::skip]\n#[diagnostic::on_unimplemented(\n    \
             message = \"the kernel `{name}` has no such instance\",\n    note = {:?},\n    \
             note = \"add one in the source, or with `instantiate` in the build script\"\n)]\n\
             pub unsafe trait {declared} {{\n    const NUMBER: usize;\n{}}}\n",
            format!("its instances are {all}"),
            members(&|_| String::new())
        )];
        items.extend(instances.iter().map(|it| {
            let rust = |at: usize| it.arguments[at].rust.as_deref().unwrap_or(super::types::VOID);
            format!(
                "#[rustfmt::skip]\nunsafe impl {name}<{}> for () {{\n    const NUMBER: usize = {};\n{}}}\n",
                list(it),
                it.number,
                members(&|at| format!(" = {}", rust(at)))
            )
        }));
        let function = Function {
            name: &declared,
            scope,
            names: self.parameter_names(first.signature, "launch", scope, &names),
            arguments,
            number: format!("<() as {bound}>::NUMBER"),
            condition: &format!(" where (): {bound}"),
        };
        let own = docs::paragraph(first.comment);
        let docs = format!("{own}/// Any instance of the kernel `{cpp}`: {all}.\n");
        items.push(format!("{docs}{SAFETY}#[rustfmt::skip]\n{}", function.text()));
        items
    }

    /// Their names, and the list that declares them.
    fn generic_parameters(
        &self,
        scope: &[String],
        instances: &[Instance],
    ) -> (Vec<String>, String) {
        let (mut names, mut declared) = (Vec::new(), Vec::new());
        for (at, (sort, _)) in instances[0].generics.iter().enumerate() {
            let letter = if *sort == Sort::Type { 'T' } else { 'N' };
            let name = self.names.free(scope, &format!("{letter}{}", at + 1));
            let is_negative = |it: &Instance| it.generics[at].1.starts_with('-');
            declared.push(match sort {
                Sort::Type => name.clone(),
                Sort::Bool => format!("const {name}: bool"),
                Sort::Integer if instances.iter().any(is_negative) => format!("const {name}: i128"),
                Sort::Integer => format!("const {name}: usize"),
            });
            names.push(name);
        }
        (names, declared.join(", "))
    }
}

/// Why one Rust function cannot serve all the instances, if it cannot.
fn obstacle(instances: &[Instance]) -> Option<&'static str> {
    let form = |it: &Instance| {
        let sorts: Vec<_> = it.generics.iter().map(|(sort, _)| *sort).collect();
        (sorts, it.arguments.iter().map(|argument| argument.passing).collect::<Vec<_>>())
    };
    let lists = instances.iter().map(|it| Vec::from_iter(it.generics.iter().map(|it| &it.1)));
    if instances.iter().any(|it| form(it) != form(&instances[0])) {
        Some(
            "its instances differ in the number or kinds of their parameters; call each by its own name",
        )
    } else if lists.collect::<BTreeSet<_>>().len() < instances.len() {
        Some("Rust would give two instances the same arguments; call each by its own name")
    } else {
        None
    }
}

/// A list's elements, between the commas that no bracket encloses.
fn split(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |letter| {
        depth += i32::from("<([{".contains(letter)) - i32::from(">)]}".contains(letter));
        letter == ',' && depth == 0
    };
    list.split(is_separator).map(str::trim).filter(|element| !element.is_empty()).collect()
}

/// Compilers write a number as `4`, `4UL` or `(unsigned long)4`.
fn constant(cpp: &str) -> Option<(Sort, String)> {
    let (cast, value) =
        cpp.strip_prefix('(').and_then(|it| it.rsplit_once(')')).unwrap_or(("", cpp));
    let number = value.trim_end_matches(['u', 'U', 'l', 'L']).parse::<i128>();
    match (cast, number) {
        ("bool", Ok(number)) => Some((Sort::Bool, (number != 0).to_string())),
        (_, Ok(number)) => Some((Sort::Integer, number.to_string())),
        _ => value.parse::<bool>().ok().map(|value| (Sort::Bool, value.to_string())),
    }
}
