//! Obeys `-save-temps`: keeps what each stage of the compiler made of a source, for a person to read.
//!
//! With that flag clang works differently, and can even give other code. So the program is built
//! without it, and clang runs once more for these files alone.

use std::path::PathBuf;

use crate::amd::clang::run::{Clang, Job, Recipe};
use crate::cache::{Input, Step, Task, blobs};
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::sources::source::Source;
use crate::sys::jobs::Priority;
use crate::sys::paths;

const OUTPUT: &str = "output";

struct Saved {
    /// The name of each of `files`, on a line of its own.
    names: Digest,
    files: Vec<Digest>,
}
blobs!(Saved { names, files });

/// Does nothing unless the flags ask for it. `pass` is the step that compiled the source, and
/// `headers` are those that it read.
pub(super) fn save(
    clang: &Clang,
    source: &Source,
    recipe: &Recipe,
    pass: &Step,
    headers: &[PathBuf],
) -> Result<()> {
    let arguments = recipe.arguments_for(source);
    if !arguments.saves_temporaries {
        return Ok(());
    }
    let (context, store) = (clang.context, clang.context.store);
    let headers = headers.iter().map(|path| context.input(path)).collect::<Result<Vec<_>>>()?;
    let step = context.step(Task::SaveTemporaries, &[&source.shown, &recipe.side]);
    let step = step
        .input("the source or a flag", pass.key())
        .input(Input::Headers, Digest::of_all(headers));
    let saved = store.remember(&step, || {
        let scratch = store.scratch()?;
        let cuid = format!("-cuid={}", source.id);
        let command =
            clang.command_with(recipe, &arguments).args([&cuid, "-save-temps=obj", "-w", "-c"]);
        clang.run(Job {
            step: &step,
            priority: Priority::Spare,
            command,
            input: &source.path,
            output: &scratch.join(OUTPUT),
            shown: &source.shown,
            side: &recipe.side,
            is_unity: false,
        })?;
        let mut files = paths::entries(&scratch);
        files.retain(|file| file.with_extension("") != scratch.join(OUTPUT));
        let names = Vec::from_iter(files.iter().map(|file| paths::file_name(file))).join("\n");
        let files = files.iter().map(|it| store.put_file(it)).collect::<Result<_>>()?;
        Ok(Saved { names: store.put(names)?, files })
    })?;
    let (folder, names) =
        (context.temporaries_folder(&source.shown)?, store.read_text(saved.names)?);
    names
        .lines()
        .zip(saved.files)
        .try_for_each(|(name, blob)| store.publish(blob, &folder.join(name)))
}
