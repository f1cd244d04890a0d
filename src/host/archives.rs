//! Puts objects into static archives. A library that links its own relocatable code has up to three,
//! and one that leaves the link to a dependent has one.

use std::io;
use std::path::{Path, PathBuf};

use super::code::{Carriers, HostCode, Member};
use crate::cache::Task;
use crate::call::Call;
use crate::cargo::package::check_name;
use crate::error::Result;
use crate::formats::archive_writer::write_large_archive;
use crate::formats::digest::Digest;
use crate::runner::Runner;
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
        let suffix = call.request.link.suffix.as_deref().unwrap_or("_earlyrdc");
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
    pub fn write(
        runner: &Runner,
        call: Call,
        carriers: &Carriers,
        host: &HostCode,
    ) -> Result<Self> {
        let paths = runner.jobs.map(&Kind::ALL, |&kind| {
            let (path, members) = (kind.path(call)?, members(call, kind, carriers, host));
            (!members.is_empty()).then(|| write(runner, &path, &members).map(|()| path)).transpose()
        })?;
        let path = |kind: Kind| paths[kind as usize].clone();
        Ok(Self {
            for_linker: [Kind::Base, Kind::Device].into_iter().filter_map(path).collect(),
            host: path(Kind::Host),
            device: path(Kind::Device),
        })
    }
}

/// The members of one archive, with images first. A linker that takes only the members it needs, as
/// from a `staticlib`, then meets a replacing image before the one that it replaces.
fn members(call: Call, kind: Kind, carriers: &Carriers, host: &HostCode) -> Vec<Member> {
    let (mut ordinary_hosts, mut relocatable_hosts) = (Vec::new(), Vec::new());
    for object in &host.objects {
        let hosts = if object.relocatable { &mut relocatable_hosts } else { &mut ordinary_hosts };
        hosts.push(Member::new(&object.shown, &object.id, object.blob));
    }
    let ordinary_images = &carriers.ordinary[..];
    let relocatable_images = &carriers.relocatable[..];
    match kind {
        Kind::Base if call.links_now() => [ordinary_images, &ordinary_hosts].concat(),
        Kind::Host if call.links_now() => relocatable_hosts,
        Kind::Device if call.links_now() => [relocatable_images, &relocatable_hosts].concat(),
        Kind::Base => {
            [ordinary_images, relocatable_images, &ordinary_hosts, &relocatable_hosts].concat()
        }
        Kind::Host | Kind::Device => Vec::new(),
    }
}

fn write(runner: &Runner, path: &Path, members: &[Member]) -> Result<()> {
    let contents = members.iter().flat_map(|member| [member.name.as_bytes(), member.blob.as_ref()]);
    let step = runner
        .step(Task::Archive, &[&paths::file_name(path)])
        .input("an object", Digest::of_all(contents));
    let blob = runner.store.file(&step, |draft| {
        runner.perform(&step, Priority::Critical, || {
            let names = Vec::from_iter(members.iter().map(|member| member.name.as_str()));
            let read = |at: usize| runner.store.read(members[at].blob).map_err(io::Error::other);
            write_large_archive(draft, &names, &read)
        })
    })?;
    runner.store.publish_on_success(blob, path);
    Ok(())
}
