//! The command line of the tool that makes NVIDIA's fat binaries.

use crate::error::{NvidiaCause, Result};
use crate::formats::digest::Digest;
use crate::formats::target::Target;
use crate::nvidia::context::Context;
use crate::sys::jobs::Priority;
use crate::sys::paths;

/// `state` says whether the code is linked. Each entry has the tool's name for its kind, and a blob.
pub(crate) fn create(
    context: &Context,
    state: &str,
    entries: &[(&str, &Target, Digest)],
) -> Result<Vec<u8>> {
    let (store, scratch) = (context.store, context.store.scratch()?);
    let image = |&(kind, target, blob): &(&str, &Target, Digest)| {
        // A whole path might hold a comma.
        let file = paths::file_name(&store.path(blob)).to_owned();
        format!("--image3=kind={kind},sm={},file={file}", target.capability().unwrap_or_default())
    };
    let compression =
        if context.request.link.compress { "--compress-all" } else { "--compress=false" };
    let output = scratch.join("bundle");
    let command = context.toolchain.tool("fatbinary").in_folder(store.folder());
    let command = command.args(["-64", state, compression]).args(entries.iter().map(image));
    let command = command.arg("--create").path(&output);
    context.jobs.with_slot(Priority::Critical, || command.run(NvidiaCause::Bundling))?;
    paths::read(&output)
}
