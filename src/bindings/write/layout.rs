//! How Rust can lay out a record exactly as C++ did.

use crate::bindings::model::{Definition, Form, Record, Type};

pub(super) struct Layout {
    /// The bytes that a padding field must fill before each field, and then after the last.
    pub gaps: Vec<u64>,
    pub is_packed: bool,
    /// It needs `repr(align)`.
    pub is_raised: bool,
}

/// The layout, or the reason why Rust cannot have it and gets only the record's bytes. `align_of`
/// gives the alignment that a type has in Rust.
pub(super) fn of<'a>(
    definition: &Definition,
    record: &'a Record,
    align_of: impl Fn(&Type) -> u64,
) -> Result<Layout, &'a str> {
    const UNUSUAL: &str = "Rust cannot place its members as C++ does";
    if let Some(reason) = &record.opaque {
        return Err(reason);
    }
    let (mut gaps, mut end, mut strictest) = (Vec::new(), 0u64, 1);
    for field in &record.fields {
        let mut element = &field.of;
        while let Form::Array { of, .. } = &element.form {
            element = of;
        }
        if matches!(element.form, Form::Unknown) {
            return Err("Rust has no type for one of its members");
        }
        let own_align = align_of(element);
        let (offset, align) = (field.bit_offset / 8, own_align.min(definition.align));
        let natural = if record.is_union { 0 } else { end.next_multiple_of(align) };
        if offset < natural || offset % align != 0 {
            return Err(UNUSUAL);
        }
        gaps.push(if offset > natural { offset - end } else { 0 });
        (end, strictest) = (end.max(offset + field.of.size), strictest.max(own_align));
    }
    let natural = end.next_multiple_of(definition.align);
    gaps.push(match natural.cmp(&definition.size) {
        std::cmp::Ordering::Greater => return Err(UNUSUAL),
        std::cmp::Ordering::Equal => 0,
        std::cmp::Ordering::Less if record.is_union => definition.size,
        std::cmp::Ordering::Less => definition.size - end,
    });
    Ok(Layout {
        gaps,
        is_packed: strictest > definition.align,
        is_raised: strictest < definition.align,
    })
}
