//! The Rust text of what `bind` has asked for by name.

use super::types::Site;
use super::{Unit, Writer, identifiers};
use crate::bindings::model::{Body, Form, Item, Kind, Type};

/// Whether the item names a struct or enum as its definition does, and so needs no alias.
pub(super) fn is_own_name(unit: &Unit, item: &Item) -> bool {
    let Kind::Alias(Type { form: Form::Defined(key), .. }) = &item.kind else { return false };
    let names = [&item.name, &unit.interface.types[key].name];
    let [asked, own] = names.map(|name| identifiers::of_type(&name.qualified()));
    asked == own
}

impl<'a> Writer<'a> {
    pub(super) fn alias(&self, cpp: &str, name: &str, of: &'a Type, site: Site<'a>) -> String {
        format!(
            "/// `{}`\n#[rustfmt::skip]\npub type {name} = {};\n",
            identifiers::comment(cpp),
            self.rust_type(of, Site { in_device_memory: true, ..site })
        )
    }

    /// A constant is a number, a `bool` or an enum's value.
    pub(super) fn constant(
        &self,
        cpp: &str,
        name: &str,
        of: &'a Type,
        bits: u64,
        site: Site<'a>,
    ) -> String {
        let (rust, value) = match &of.form {
            Form::Number(rust) => (rust.clone(), literal(rust, bits)),
            Form::Defined(key) => match &self.catalog.find(site.unit, key).definition.body {
                // A type from `bind_type` may have no such value.
                Body::Enum { integer, .. } if self.catalog.bound(of).is_some() => {
                    (integer.clone(), literal(integer, bits))
                }
                Body::Enum { integer, .. } => {
                    let rust = self.rust_type(of, site);
                    (rust.clone(), format!("{rust}({})", literal(integer, bits)))
                }
                _ => ("u64".into(), bits.to_string()),
            },
            _ => ("bool".into(), (bits != 0).to_string()),
        };
        format!(
            "/// `{}`\n#[rustfmt::skip]\npub const {name}: {rust} = {value};\n",
            identifiers::comment(cpp)
        )
    }
}

/// `bits` are those of the value as a `double` or a 64-bit integer.
fn literal(rust: &str, bits: u64) -> String {
    let real = f64::from_bits(bits);
    match rust.split_at(1) {
        ("f", _) if real.is_nan() => format!("{rust}::NAN"),
        ("f", _) if real.is_infinite() => {
            format!("{rust}::{}INFINITY", if real < 0.0 { "NEG_" } else { "" })
        }
        ("f", "32") => format!("{:?}", real as f32),
        ("f", _) => format!("{real:?}"),
        ("i", _) => (bits as i64).to_string(),
        _ => bits.to_string(),
    }
}
