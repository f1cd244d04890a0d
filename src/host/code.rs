//! The objects that go into a library's archives.

use crate::cache::{Step, Task, blobs};
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::formats::elf::{Editor, Place, Registrations};
use crate::formats::{host_symbols, json};
use crate::runner::Runner;
use crate::sources::source::{HOST, Source};

/// A source's host object, changed to refer to an image of ours.
#[derive(Clone, Copy)]
pub(crate) struct Adapted {
    pub blob: Digest,
    /// A blob that lists the kernels and variables which it registers, unless it registers no image.
    pub registrations: Option<Digest>,
}

blobs!(Adapted { blob, registrations });

/// The step that makes an [`Adapted`] of an object that is stored already.
pub(crate) fn adapting(runner: &Runner, source: &Source, object: Digest) -> Step {
    let step = runner.step(Task::ReadObject, &[&source.shown, &HOST]).input("the object", object);
    step.input("its name", Digest::of(&source.symbol))
}

impl Adapted {
    /// Stores `object`, with the symbols by which images and claims find it and it finds them.
    pub fn store(
        runner: &Runner,
        source: &Source,
        mut object: Editor,
        registered: Option<Registrations>,
    ) -> Result<Self> {
        object.add(&host_symbols::host(&source.symbol), Place::Absolute);
        if source.relocatable {
            // From a `staticlib`, a linker takes only the members that something refers to. Without
            // this, the object with the library's claims would be linked only along with an image.
            object.add(&source.definitions, Place::Undefined);
        }
        let registrations = registered.map(|all| runner.store.put(json(&all))).transpose()?;
        Ok(Self { blob: runner.store.put(object.finish())?, registrations })
    }
}

/// The object of a source, or one that carries an image or claims.
#[derive(Clone)]
pub(crate) struct HostObject {
    /// Unique in its library. For a source's own object, it is that source's id.
    pub id: String,
    /// What messages call its source.
    pub shown: String,
    pub relocatable: bool,
    pub blob: Digest,
    /// As in [`Adapted`].
    pub registrations: Option<Digest>,
}

impl HostObject {
    pub fn of(source: &Source, Adapted { blob, registrations }: Adapted) -> Self {
        Self { registrations, ..Self::plain(&source.id, &source.shown, source.relocatable, blob) }
    }

    /// An object that registers nothing.
    pub fn plain(id: &str, shown: &str, relocatable: bool, blob: Digest) -> Self {
        Self { id: id.into(), shown: shown.into(), relocatable, blob, registrations: None }
    }
}

/// `object` after `change`, unless `step` has made that before. One that is no x86-64 object, as
/// under `-flto`, stays as it is.
pub(crate) fn edit(
    runner: &Runner,
    step: Step,
    object: Digest,
    change: impl FnOnce(&mut Editor),
) -> Result<Digest> {
    runner.store.remember(&step.input("its host code", object), || {
        let bytes = runner.store.read(object)?;
        let Some(mut editor) = Editor::parse(&bytes) else { return Ok(object) };
        change(&mut editor);
        runner.store.put(editor.finish())
    })
}
