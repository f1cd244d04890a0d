//! Puts objects into the archives that the library's mode calls for.

use std::fs;
use std::path::{Path, PathBuf};

use super::linked::{Linked, Member};
use crate::cargo::package::check_name;
use crate::compile::HostCode;
use crate::context::{Call, Context};
use crate::error::Result;
use crate::formats::archive;
use crate::formats::digest::Digest;
use crate::sys::jobs::Priority;
use crate::sys::paths;

/// The archives that a build wrote. One that would be empty is left out.
#[derive(Default)]
pub(crate) struct Archives {
    pub for_linker: Vec<PathBuf>,
    pub host: Option<PathBuf>,
    pub device: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Ordinary code, and relocatable code that a dependent will link.
    Base,
    /// The host objects of code that was linked here. It is for other build systems.
    Host,
    /// Those objects again, with their images.
    Device,
}

impl Kind {
    const ALL: [Self; 3] = [Self::Base, Self::Host, Self::Device];

    fn path(self, call: Call) -> Result<PathBuf> {
        let suffix = call.request.suffix.as_deref().unwrap_or("_earlyrdc");
        if !suffix.is_empty() {
            check_name("the suffix of an archive", suffix)?;
        }
        let ending = match self {
            Self::Base => String::new(),
            Self::Host => format!("{suffix}_host"),
            Self::Device => format!("{suffix}_device"),
        };
        Ok(call.package.out_dir.join(format!("lib{}{ending}.a", call.library.id)))
    }
}

impl Archives {
    /// Removes what an earlier build left.
    pub fn remove_old(call: Call) -> Result<()> {
        for kind in Kind::ALL {
            fs::remove_file(kind.path(call)?).ok();
        }
        Ok(())
    }

    pub fn write(context: &Context, linked: &Linked, host: &HostCode) -> Result<Self> {
        Self::remove_old(**context)?;
        let paths = context.jobs.map(&Kind::ALL, |&kind| {
            let (path, members) = (kind.path(**context)?, members(context, kind, linked, host));
            (!members.is_empty())
                .then(|| write(context, &path, &members).map(|()| path))
                .transpose()
        })?;
        let path = |kind: Kind| paths[kind as usize].clone();
        Ok(Self {
            for_linker: [Kind::Base, Kind::Device].into_iter().filter_map(path).collect(),
            host: path(Kind::Host),
            device: path(Kind::Device),
        })
    }
}

/// Images come first. A linker that takes only the members it needs, as from a `staticlib`, then
/// meets a replacing image before the one that it replaces.
fn members(context: &Context, kind: Kind, linked: &Linked, host: &HostCode) -> Vec<Member> {
    let hosts = |relocatable: bool| -> Vec<_> {
        let objects = host.objects.iter().filter(|object| object.relocatable == relocatable);
        objects.map(|object| Member::new(&object.shown, &object.id, object.blob)).collect()
    };
    let (ordinary, relocatable) = (&linked.ordinary_objects[..], &linked.relocatable_objects[..]);
    match (kind, context.links_now()) {
        (Kind::Base, true) => [ordinary, &hosts(false)].concat(),
        (Kind::Host, true) => hosts(true),
        (Kind::Device, true) => [relocatable, &hosts(true)].concat(),
        (Kind::Base, false) => [ordinary, relocatable, &hosts(false), &hosts(true)].concat(),
        (Kind::Host | Kind::Device, false) => Vec::new(),
    }
}

fn write(context: &Context, path: &Path, members: &[Member]) -> Result<()> {
    let contents = members.iter().flat_map(|member| [member.name.as_bytes(), member.blob.as_ref()]);
    let step = context
        .step(format!("archived {}", paths::file_name(path)))
        .input("an object", Digest::of_all(contents));
    let blob = context.store.explained_file(&step, |draft| {
        context.perform(&step, Priority::Critical, || {
            let read = |it: &Member| Ok((it.name.clone(), context.store.read(it.blob)?));
            archive::write_archive(draft, members.iter().map(read).collect::<Result<_>>()?)
        })
    })?;
    context.store.publish(blob, path)
}
