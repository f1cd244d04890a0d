//! Fat binaries: the code objects for several targets in clang's offload bundle format.

use crate::amd::context::Context;
use crate::cache::Task;
use crate::device::machine_code::CodeObject;
use crate::error::{LinkCause, Result};
use crate::formats::bundle::{self, ALIGNMENT, HOST_ID, id};
use crate::sys::paths;

pub(crate) fn bundle(context: &Context, code_objects: &[CodeObject]) -> Result<Vec<u8>> {
    if context.request.link.compress {
        return compressed(context, code_objects);
    }
    let read = |it: &CodeObject| context.store.read(it.blob);
    let contents = code_objects.iter().map(read).collect::<Result<Vec<_>>>()?;
    let entries = code_objects.iter().zip(&contents).map(|(it, code)| (&it.target, &code[..]));
    bundle::write(&Vec::from_iter(entries))
}

/// Only clang's own tool knows which compressed format its runtime reads.
fn compressed(context: &Context, code_objects: &[CodeObject]) -> Result<Vec<u8>> {
    let scratch = context.store.scratch()?;
    let ids: Vec<_> = code_objects.iter().map(|it| id(&it.target)).collect();
    let files = code_objects.iter().map(|it| context.store.path(it.blob));
    let inputs = files.map(|file| format!("-input={}", paths::file_name(&file)));
    let output = scratch.join("bundle");
    let command =
        (context.toolchain.tool("clang-offload-bundler").in_folder(context.store.folder()))
            .args([
                "-type=o",
                "-compress",
                &format!("-bundle-align={ALIGNMENT}"),
                &format!("-targets={HOST_ID},{}", ids.join(",")),
            ])
            .arg("-input=/dev/null")
            .args(inputs)
            .arg(format!("-output={}", paths::text(&output)));
    let (step, toolchain) = (context.step(Task::Compress, &[]), context.tools.name.clone());
    context.run(&step, &command, |failure| LinkCause::Compression { toolchain, failure })?;
    paths::read(&output)
}
