//! The fuzzer's way to the readers of debug information.

use std::rc::Rc;

use super::compare::{self, View};
use super::probe::Teller;
use super::read::{self, Comments, UserFile};

/// Reads the bytes in every format, and compares what it finds with itself, which follows every
/// key. Gives whether there was any item.
pub(crate) fn read_and_compare(output: &[u8]) -> bool {
    let comments = Comments::of(&"/// é\n".repeat(9));
    let file = Rc::new(UserFile { shown: "a.hip".into(), is_source: true, comments });
    let mut has_items = false;
    for teller in [Teller::Gcc, Teller::NvccForDevice, Teller::ClangForDevice, Teller::ClangForHost]
    {
        if let Some(interface) = &read::interface(output, teller, true, &|_| Some(file.clone())) {
            let view = View { source: "", side: "", interface };
            _ = compare::check(view, view);
            has_items |= !interface.items.is_empty();
        }
    }
    has_items
}
