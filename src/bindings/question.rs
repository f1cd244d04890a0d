//! What we can ask a compiler about a source.

use super::model::{Form, Type};

/// Each has the C++ name of its subject.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Question {
    /// Has a class described in full. A template is instantiated for that.
    Members(String),
    /// The same, with its alignment.
    Layout(String),
    /// The integer type of an enum.
    Integer(String),
    Convention(String),
    // What a name from `bind` is.
    Type(String),
    Whole(String),
    Real(String),
    Namespace(String),
}

/// The number that `char (*)[1 + number]` stands for.
pub(super) fn number(parameter: &Type) -> Option<u64> {
    match parameter.parts().first()?.form {
        Form::Array { len, .. } => len.checked_sub(1),
        _ => None,
    }
}
