//! Has rustc compare each type from `bind_type` with the C++ type that it stands for.

use std::collections::BTreeSet;

use super::catalog::Defined;
use super::identifiers::{self, comment};
use super::types::{VOID, assertions, field_names};
use super::{Unit, Writer};
use crate::bindings::model::{Body, Constant, Form, Type};
use crate::settings::bindings::Bound;

/// rustc's own error for a missing field shows the line, and with it this comment.
const HINT: &str = "// Named otherwise, or private? See `bind_field` and `bind_opaque`.";

/// A member, at any depth, of the type that is being checked.
#[derive(Clone, Default)]
struct Member {
    /// As `bind_field` names it: `Ray::from::x`.
    cpp: String,
    /// How Rust reaches it: `.from.x`. Empty for the type itself.
    rust: String,
    offset: u64,
}

/// Finds the fields that one Rust type must have.
struct Comparison<'w, 'a> {
    writer: &'w Writer<'a>,
    /// An array has no names to compare, and stands for any struct whose members are its elements.
    is_array: bool,
    /// Each with the type that the bindings would give it, if they have one.
    fields: Vec<(Member, Option<String>)>,
    /// The members that are types from `bind_type` too, and need their own comparison.
    pending: &'w mut Vec<(&'a Bound, &'a Unit, &'a Type)>,
    used: &'w mut BTreeSet<&'a Bound>,
}

impl<'a> Writer<'a> {
    /// The assertions, and the C++ names that the build script has bound in vain.
    pub(super) fn bound_checks(&self) -> (Vec<String>, Vec<String>) {
        let mut pending = self.catalog.bound_types.clone();
        let (mut used, mut items) = (BTreeSet::new(), BTreeSet::new());
        while let Some((bound, unit, of)) = pending.pop() {
            used.insert(bound);
            let (size, align) = self.catalog.size_and_align(unit, of);
            // A type that is only declared has nothing to compare.
            if size == 0 {
                continue;
            }
            let (is_array, fields) = (bound.rust.starts_with('['), Vec::new());
            let (pending, used) = (&mut pending, &mut used);
            let lines =
                Comparison { writer: self, is_array, fields, pending, used }.lines(bound, unit, of);
            let title = format!("// `{}` stands for `{}`.\n", bound.rust, comment(&bound.cpp));
            items.insert((bound, 0, title + &assertions(&bound.rust, size, align, "")));
            items.extend((!lines.is_empty()).then(|| {
                let safety = "// SAFETY: it takes only the addresses of fields, and enums' values.";
                (
                    bound,
                    1,
                    format!("{safety}\n#[rustfmt::skip]\nconst _: () = unsafe {{\n{lines}}};\n"),
                )
            }));
        }
        let is_unused = |it: &&Bound| !used.contains(it) && !it.cpp.ends_with(Bound::ANY_MEMBER);
        let unused = self.library.bound.iter().filter(is_unused).map(|bound| bound.cpp.clone());
        (items.into_iter().map(|(.., text)| text).collect(), unused.collect())
    }
}

impl<'a> Comparison<'_, 'a> {
    fn lines(mut self, bound: &'a Bound, unit: &'a Unit, of: &'a Type) -> String {
        let Bound { cpp, rust } = bound;
        if self.renamed(&format!("{cpp}::{}", Bound::ANY_MEMBER)).is_some() {
            return String::new();
        }
        if let Form::Defined(key) = &of.form {
            let body = &self.writer.catalog.find(unit, key).definition.body;
            if let Body::Enum { integer, constants } = body {
                return self.constants(bound, integer, constants);
            }
        }
        self.visit(unit, of, Member { cpp: cpp.clone(), ..Member::default() });
        let first_element = "[0]".repeat(
            rust.chars().take_while(|&it| it == '[' || it == ' ').filter(|&it| it == '[').count(),
        );
        let mut lines = Vec::new();
        for (member, wanted) in &self.fields {
            let (path, offset) =
                if self.is_array { (&first_element, 0) } else { (&member.rust, member.offset) };
            let line = match wanted {
                Some(wanted) => {
                    format!("hip_launch::field!({rust}, [{path}], {wanted}, {offset}); {HINT}")
                }
                None => {
                    let member = comment(&member.cpp);
                    let message = format!("Rust has no type like `{member}`: use `bind_opaque`");
                    format!("compile_error!({message:?});")
                }
            };
            lines.extend((!lines.contains(&line)).then_some(line));
        }
        lines.iter().fold(String::new(), |text, line| text + "    " + line + "\n")
    }

    fn constants(&mut self, bound: &Bound, integer: &str, constants: &[Constant]) -> String {
        let Bound { cpp, rust } = bound;
        let names = identifiers::in_order(constants.iter().map(|it| it.name.as_str()), &|_| false);
        let mut lines = String::new();
        for (own, Constant { name, value }) in
            names.iter().zip(constants).filter(|_| rust != integer)
        {
            let renamed = self.renamed(&format!("{cpp}::{name}"));
            let own = renamed.as_ref().map_or(&**own, |path| path.trim_start_matches('.'));
            lines += &format!(
                "    hip_launch::constant!(<{rust}>::{own}, {integer}, {value}); {HINT}\n"
            );
        }
        lines
    }

    /// The path that `bind_field` has given a member.
    fn renamed(&mut self, cpp: &str) -> Option<String> {
        let bound = self.writer.library.bound.iter().find(|bound| bound.is_for(cpp))?;
        self.used.insert(bound);
        let step = |name: &str| match name.parse::<u32>() {
            Ok(position) => format!(".{position}"),
            Err(_) => format!(".{}", identifiers::value(name.trim_start_matches("r#"))),
        };
        Some(bound.rust.split("::").map(str::trim).map(step).collect())
    }

    fn visit(&mut self, unit: &'a Unit, of: &'a Type, member: Member) {
        let catalog = &self.writer.catalog;
        let own_type = catalog.bound(of).filter(|_| !member.rust.is_empty() && !self.is_array);
        if let Some(bound) = own_type {
            self.pending.push((bound, unit, of));
            return self.fields.push((member, Some(bound.rust.clone())));
        }
        let wanted = match &of.form {
            Form::Number(name) => Some(name.clone()),
            Form::Bool => Some("bool".into()),
            Form::Half => Some("u16".into()),
            Form::Pointer { to, .. } => {
                let to = match (catalog.bound(to), &to.form) {
                    (Some(bound), _) => &bound.rust,
                    (None, Form::Number(name)) => name,
                    (None, Form::Void) => VOID,
                    _ => "_",
                };
                Some(format!("hip_launch::internal::PointerTo<{to}>"))
            }
            Form::Array { of, len } => {
                let stride = catalog.size_and_align(unit, of).0;
                return ends(&member, *len, stride).for_each(|it| self.visit(unit, of, it));
            }
            Form::Defined(key) => return self.visit_defined(catalog.find(unit, key), member),
            _ => None,
        };
        self.fields.push((member, wanted));
    }

    fn visit_defined(&mut self, defined: Defined<'a>, member: Member) {
        match (&defined.definition.body, self.writer.catalog.layout(defined)) {
            (Body::Enum { integer, .. }, _) => self.fields.push((member, Some(integer.clone()))),
            (_, Some((record, Ok(_)))) => {
                for (field, own) in record.fields.iter().zip(field_names(record)) {
                    let cpp = format!("{}::{}", member.cpp, field.name);
                    let rust = self.renamed(&cpp).unwrap_or(format!("{}.{own}", member.rust));
                    let offset = member.offset + field.bit_offset / 8;
                    self.visit(defined.unit, &field.of, Member { cpp, rust, offset });
                }
            }
            // The bindings of another crate have this field for what Rust cannot lay out.
            _ => {
                let bytes = Member { rust: format!("{}.bytes", member.rust), ..member };
                let ends = ends(&bytes, defined.definition.size, 1);
                self.fields.extend(ends.map(|member| (member, Some("u8".into()))));
            }
        }
    }
}

/// An array's first and last elements, whose places fix those of all between.
fn ends(array: &Member, len: u64, stride: u64) -> impl Iterator<Item = Member> {
    [0, len.saturating_sub(1)].into_iter().filter(move |_| len > 0).map(move |index| Member {
        cpp: format!("{}[{index}]", array.cpp),
        rust: format!("{}[{index}]", array.rust),
        offset: array.offset + index * stride,
    })
}
