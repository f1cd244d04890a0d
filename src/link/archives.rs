//! Puts objects into the archives that the library's mode calls for.

use std::fs;
use std::path::PathBuf;

use crate::artifacts::Artifacts;
use crate::cargo::manifest::Library;
use crate::cargo::package::check_name;
use crate::context::{Call, Context};
use crate::error::Result;
use crate::formats::archive;
use crate::formats::digest::Digest;
use crate::sys::jobs::Priority;
use crate::sys::paths;

#[derive(Clone)]
pub(crate) struct Member {
    /// What a linker's messages call it.
    name: String,
    blob: Digest,
}

impl Member {
    /// `id` tells apart the members whose sources have the same file name.
    pub fn new(source: &str, id: &str, blob: Digest) -> Self {
        let file = source.trim_end_matches(')').rsplit(['/', '(']).next().unwrap_or(source);
        Self { name: format!("{}-{id}.o", paths::identifier(file, 60)), blob }
    }
}

#[derive(Default)]
pub(crate) struct Contents {
    /// Whether the relocatable code was linked here.
    pub early: bool,
    pub ordinary_images: Vec<Member>,
    pub ordinary_hosts: Vec<Member>,
    pub images: Vec<Member>,
    pub rdc_hosts: Vec<Member>,
}

/// The base, `_host` and `_device` archives.
fn names(call: Call, library: &Library) -> Result<[PathBuf; 3]> {
    let suffix = call.request.suffix.as_deref().unwrap_or("_earlyrdc");
    if !suffix.is_empty() {
        check_name("the suffix of an archive", suffix)?;
    }
    let endings = [String::new(), format!("{suffix}_host"), format!("{suffix}_device")];
    Ok(endings.map(|ending| call.package.out_dir.join(format!("lib{}{ending}.a", library.id))))
}

pub(crate) fn remove_all(call: Call, library: &Library) -> Result<()> {
    names(call, library)?.iter().for_each(|path| drop(fs::remove_file(path)));
    Ok(())
}

/// Images come first: where members are linked lazily, as from a `staticlib`, the linker then
/// meets a replacing image before the one that it replaces.
pub(crate) fn write_all(
    context: &Context,
    library: &Library,
    contents: Contents,
    artifacts: &mut Artifacts,
) -> Result<()> {
    let Contents { early, ordinary_images, ordinary_hosts, images, rdc_hosts } = contents;
    let members = if early {
        [
            [ordinary_images, ordinary_hosts].concat(),
            rdc_hosts.clone(),
            [images, rdc_hosts].concat(),
        ]
    } else {
        [[ordinary_images, images, ordinary_hosts, rdc_hosts].concat(), Vec::new(), Vec::new()]
    };
    let archives: Vec<_> = names(**context, library)?.into_iter().zip(members).collect();
    let written = context.jobs.map(&archives, |(path, members)| {
        fs::remove_file(path).ok();
        (!members.is_empty())
            .then(|| write(context, path, members).map(|()| path.clone()))
            .transpose()
    })?;
    (artifacts.host_archive, artifacts.device_archive) = (written[1].clone(), written[2].clone());
    artifacts.archives = [&written[0], &written[2]].into_iter().flatten().cloned().collect();
    Ok(())
}

fn write(context: &Context, path: &std::path::Path, members: &[Member]) -> Result<()> {
    let contents = members.iter().flat_map(|member| [member.name.as_bytes(), member.blob.as_ref()]);
    let step = context
        .step(format!("archived {}", paths::file_name(path)))
        .input("an object", Digest::of_all(contents));
    let blob = context.store.explained_file(&step, |draft| {
        context.perform(&step, Priority::Critical, || {
            let read =
                |member: &Member| Ok((member.name.clone(), context.store.read(member.blob)?));
            archive::write_archive(draft, members.iter().map(read).collect::<Result<_>>()?)
        })
    })?;
    context.store.publish(blob, path)
}
