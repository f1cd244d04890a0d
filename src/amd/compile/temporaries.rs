//! Obeys `-save-temps`: keeps what each stage of the compiler made of a source, for a person to read.
//!
//! With that flag clang works differently, and can even give other code. So the program is built
//! without it, and clang runs once more for these files alone.

use std::time::SystemTime;

use crate::amd::clang::run::Compile;
use crate::cache::{Step, Task, blobs};
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::sys::paths;

const OUTPUT: &str = "output";

struct Saved {
    /// The name of each of `files`, on a line of its own.
    names: Digest,
    files: Vec<Digest>,
}
blobs!(Saved { names, files });

/// `pass` is the step that compiled the source, with all its inputs, if those are known.
pub(super) fn save(compile: &Compile, pass: Option<Step>) -> Result<()> {
    let (&Compile { context, source, recipe, .. }, store) = (compile, compile.context.store);
    let inputs = pass.map_or_else(|| Digest::of(format!("{:?}", SystemTime::now())), |it| it.key());
    let step = context.step(Task::SaveTemporaries, &[&source.shown, &recipe.side]);
    let step = step.input("the source, a header or a flag", inputs);
    let saved = store.remember(&step, || {
        let (scratch, cuid) = (store.scratch()?, format!("-cuid={}", source.id));
        let command = compile.command().args([&cuid, "-save-temps=obj", "-w", "-c"]);
        compile.run(&step, command, &source.path, &scratch.join(OUTPUT))?;
        let mut files = paths::entries(&scratch);
        files.retain(|file| file.with_extension("") != scratch.join(OUTPUT));
        let names = Vec::from_iter(files.iter().map(|file| paths::file_name(file))).join("\n");
        let files = files.iter().map(|it| store.put_file(it)).collect::<Result<_>>()?;
        Ok(Saved { names: store.put(names)?, files })
    })?;
    let (folder, names) =
        (context.temporaries_folder(&source.shown)?, store.read_text(saved.names)?);
    let mut files = names.lines().zip(saved.files);
    files.try_for_each(|(name, blob)| store.publish(blob, &folder.join(name)))
}
