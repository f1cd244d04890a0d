//! Fat binaries: the code objects for several targets in clang's offload bundle format.

use super::linked::CodeObject;
use crate::context::Context;
use crate::error::{Error, ErrorKind, IoContext, LinkCause, Result};
use crate::formats::target::Target;
use crate::sys::paths;

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const HOST_ID: &str = "host-x86_64-unknown-linux-gnu-";

/// Code objects are aligned to this, and the runtime reads no more than this of the entry table.
pub(super) const ALIGNMENT: usize = 4096;

fn id(target: &Target) -> String {
    format!("hipv4-amdgcn-amd-amdhsa--{target}")
}

pub(super) fn bundle(context: &Context, code_objects: &[CodeObject]) -> Result<Vec<u8>> {
    if context.request.compress {
        return compressed(context, code_objects);
    }
    let mut entries = vec![(HOST_ID.to_owned(), Vec::new())];
    for CodeObject { target, blob } in code_objects {
        entries.push((id(target), context.store.read(*blob)?));
    }
    let mut table = [MAGIC, &(entries.len() as u64).to_le_bytes()].concat();
    let mut bytes = vec![0; ALIGNMENT];
    for (id, code) in entries {
        bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
        table.extend(
            [bytes.len(), code.len(), id.len()]
                .iter()
                .flat_map(|&number| (number as u64).to_le_bytes()),
        );
        table.extend_from_slice(id.as_bytes());
        bytes.extend_from_slice(&code);
    }
    if table.len() > ALIGNMENT {
        return Err(Error::new(
            ErrorKind::Architecture,
            format!("the HIP runtime cannot read a fat binary for {} targets", code_objects.len()),
        )
        .help("build for fewer: about 60 fit"));
    }
    bytes[..table.len()].copy_from_slice(&table);
    Ok(bytes)
}

/// Only clang's own tool knows which compressed format its runtime reads.
fn compressed(context: &Context, code_objects: &[CodeObject]) -> Result<Vec<u8>> {
    let scratch = context.store.scratch()?;
    let ids: Vec<_> = code_objects.iter().map(|it| id(&it.target)).collect();
    let inputs = code_objects.iter().map(|it| format!("-input={}", it.blob));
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
    let (step, toolchain) =
        (context.step("compressed a fat binary"), context.toolchain_name.clone());
    context.run(&step, &command, |failure| LinkCause::Compression { toolchain, failure })?;
    std::fs::read(&output).cannot("read", &output)
}
