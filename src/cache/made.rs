//! What a step gives: one stored file, or a struct of several.

use crate::formats::digest::Digest;

/// A result that the store can remember. On disk it is a list of blobs, in the order of its fields.
pub(crate) trait Blobs: Sized {
    fn write(&self, list: &mut Vec<Digest>);

    /// Takes its blobs off the front of `list`. `None` if there are too few.
    fn read(list: &mut &[Digest]) -> Option<Self>;
}

/// Implements [`Blobs`] for a struct. Only the last of its fields may be an `Option` or a `Vec`,
/// since those take whatever is left of the list.
macro_rules! blobs {
    ($name:ident $(<$inner:ident>)? { $($field:ident),* }) => {
        impl$(<$inner: $crate::cache::Blobs>)? $crate::cache::Blobs for $name$(<$inner>)? {
            fn write(&self, list: &mut Vec<$crate::formats::digest::Digest>) {
                $($crate::cache::Blobs::write(&self.$field, list);)*
            }

            fn read(list: &mut &[$crate::formats::digest::Digest]) -> Option<Self> {
                Some(Self { $($field: $crate::cache::Blobs::read(list)?),* })
            }
        }
    };
}
pub(crate) use blobs;

/// What a tool made, and the text that it printed meanwhile, which every later build shows again.
pub(crate) struct Warned<T> {
    pub warnings: Digest,
    pub made: T,
}
blobs!(Warned<T> { warnings, made });

impl Blobs for () {
    fn write(&self, _: &mut Vec<Digest>) {}

    fn read(_: &mut &[Digest]) -> Option<Self> {
        Some(())
    }
}

impl Blobs for Digest {
    fn write(&self, list: &mut Vec<Digest>) {
        list.push(*self);
    }

    fn read(list: &mut &[Digest]) -> Option<Self> {
        let (first, rest) = list.split_first()?;
        *list = rest;
        Some(*first)
    }
}

impl<T: Blobs> Blobs for Option<T> {
    fn write(&self, list: &mut Vec<Digest>) {
        if let Some(blobs) = self {
            blobs.write(list);
        }
    }

    fn read(list: &mut &[Digest]) -> Option<Self> {
        if list.is_empty() { Some(None) } else { T::read(list).map(Some) }
    }
}

impl Blobs for Vec<Digest> {
    fn write(&self, list: &mut Vec<Digest>) {
        list.extend_from_slice(self);
    }

    fn read(list: &mut &[Digest]) -> Option<Self> {
        Some(std::mem::take(list).to_vec())
    }
}
