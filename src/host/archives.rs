//! Puts objects into static archives. A library that links its own relocatable code has up to three,
//! and one that leaves the link to a dependent has one.

use std::io;
use std::path::{Path, PathBuf};

use super::code::HostObject;
use crate::cache::Task;
use crate::call::Call;
use crate::cargo::package::check_name;
use crate::error::Result;
use crate::formats::archive_writer::write_archive;
use crate::formats::digest::Digest;
use crate::runner::Runner;
use crate::sys::jobs::Priority;
use crate::sys::paths;

/// The archives that a build wrote. One that would be empty is left out.
#[derive(Clone, Debug, Default)]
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
    /// `images` carry the device code and the claims, and `hosts` are all other objects.
    pub fn write(
        call: Call,
        runner: &Runner,
        images: &[HostObject],
        hosts: &[HostObject],
    ) -> Result<Self> {
        let paths = runner.jobs.map(&Kind::ALL, |&kind| {
            let (path, members) = (kind.path(call)?, members(call, kind, [images, hosts]));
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
fn members<'a>(
    call: Call,
    kind: Kind,
    [images, hosts]: [&'a [HostObject]; 2],
) -> Vec<&'a HostObject> {
    let of = |all: &'a [HostObject], relocatable| {
        all.iter().filter(move |it| it.relocatable == relocatable)
    };
    let parts = match (kind, call.links_now()) {
        (Kind::Base, true) => vec![of(images, false), of(hosts, false)],
        (Kind::Host, true) => vec![of(hosts, true)],
        (Kind::Device, true) => vec![of(images, true), of(hosts, true)],
        (Kind::Base, false) => {
            vec![of(images, false), of(images, true), of(hosts, false), of(hosts, true)]
        }
        (Kind::Host | Kind::Device, false) => Vec::new(),
    };
    parts.into_iter().flatten().collect()
}

/// What a linker's messages call a member.
fn name_of(HostObject { id, shown, .. }: &HostObject) -> String {
    const LONGEST: usize = 60;
    // A prebuilt object's source reads like `libmath.a(lerp.o)`.
    let file = shown.trim_end_matches(')').rsplit(['/', '(']).next().unwrap_or(shown);
    format!("{}-{id}.o", paths::identifier(file, LONGEST))
}

fn write(runner: &Runner, path: &Path, members: &[&HostObject]) -> Result<()> {
    let names = Vec::from_iter(members.iter().map(|member| name_of(member)));
    let contents =
        names.iter().zip(members).flat_map(|(name, it)| [name.as_bytes(), it.blob.as_ref()]);
    let step = runner.step(Task::Archive, &[&paths::file_name(path)]);
    let step = step.input("an object", Digest::of_all(contents));
    let read = |at: usize| runner.store.read(members[at].blob).map_err(io::Error::other);
    let write = |draft: &Path| {
        runner.perform(&step, Priority::Critical, || write_archive(draft, &names, &read))
    };
    runner.store.publish_on_success(runner.store.file(&step, write)?, path);
    Ok(())
}
