//! The fuzzer's way to the readers of debug information.

use std::rc::Rc;

use super::compare::{self, View};
use super::read::{self, Comments, Format, UserFile};

/// Reads the bytes in every format, and compares what it finds with itself, which follows every
/// key. Gives whether there was any item.
pub(crate) fn read_and_compare(output: &[u8]) -> bool {
    let comments = Comments::of(&"/// é\n".repeat(9));
    let file = Rc::new(UserFile { shown: "a.hip".into(), is_source: true, comments });
    let mut has_items = false;
    for format in
        [Format::HostObject { is_hip: true }, Format::Cubin, Format::DeviceIr, Format::HostIr]
    {
        if let Some(interface) = &read::interface(output, format, &|_| Some(file.clone())) {
            let view = View { source: "", side: "", interface };
            _ = compare::check(view, view);
            has_items |= !interface.items.is_empty();
        }
    }
    has_items
}
