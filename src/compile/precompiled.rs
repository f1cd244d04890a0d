//! Precompiled HIP headers. Parsing them is most of a small compile.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

use super::clang::{Clang, Job, Recipe};
use super::flags::Flags;
use super::headers::{Lookup, Tracked};
use super::prelude::Prelude;
use super::sources::Source;
use crate::cache::Step;
use crate::context::Context;
use crate::error::{IoContext, Result};
use crate::formats::digest::Digest;
use crate::sys::jobs::Priority;
use crate::sys::paths;

/// For each prelude, how many sources must use it before it saves more than it costs.
const BREAK_EVEN: [usize; 2] = [3, 2];

/// With these, something else comes before a source, or HIP's headers do not.
const FLAGS_THAT_PREVENT: [&str; 6] =
    ["-include", "--include", "-imacros", "-nogpuinc", "--no-offload-inc", "@"];

pub(super) struct Precompiled {
    /// The ordinary and the relocatable sources that may use a precompiled header.
    candidates: [Vec<PathBuf>; 2],
    /// For each of those, which preludes are worth making.
    worthwhile: [OnceLock<[bool; 2]>; 2],
    include_folders: Vec<PathBuf>,
    /// By recipe, for each prelude.
    headers: HashMap<Digest, [OnceLock<Result<Tracked>>; 2]>,
}

impl Precompiled {
    pub fn new(
        clang: &Clang,
        flags: &Flags,
        recipes: &[&Recipe],
        sources: &[Source],
    ) -> Result<Self> {
        let has = |prefix: &&str| {
            flags.host.iter().chain(&flags.device).any(|flag| flag.starts_with(prefix))
        };
        // A wrapper such as sccache would not find a compile again that names our header's file.
        let allowed = !clang.is_wrapped() && !FLAGS_THAT_PREVENT.iter().any(has);
        let candidates = [false, true].map(|rdc| {
            let plain =
                |source: &&Source| allowed && source.relocatable == rdc && source.flags.is_empty();
            sources.iter().filter(plain).map(|source| source.path.clone()).collect()
        });
        let [host_folders, device_folders] = [&flags.host, &flags.device].map(|flags| {
            flags
                .iter()
                .filter_map(|flag| flag.strip_prefix("-I"))
                .map(PathBuf::from)
                .collect::<Vec<_>>()
        });
        // We follow a source into the include folders only if we know them as clang does.
        let known = host_folders == device_folders
            && !host_folders.contains(&PathBuf::new())
            && !has(&"-iquote");

        // Looking them up keeps them in the store through a build that compiles nothing.
        for (recipe, prelude) in
            recipes.iter().flat_map(|recipe| Prelude::ALL.map(|prelude| (recipe, prelude)))
        {
            clang.tracker.lookup(clang.context, &step(clang.context, recipe, prelude))?;
        }
        Ok(Self {
            candidates,
            worthwhile: Default::default(),
            include_folders: if known { host_folders } else { Vec::new() },
            headers: recipes.iter().map(|recipe| (recipe.digest, Default::default())).collect(),
        })
    }

    /// The header that `source` should use, made now if need be.
    pub fn for_source(
        &self,
        clang: &Clang,
        source: &Source,
        recipe: &Recipe,
        priority: Priority,
    ) -> Result<Option<&Tracked>> {
        if !source.flags.is_empty() {
            return Ok(None);
        }
        let kind = usize::from(source.relocatable);
        let worthwhile = self.worthwhile[kind].get_or_init(|| self.count(&self.candidates[kind]));
        let usable = [Prelude::of(&source.path, &self.include_folders), Prelude::Wrapper];
        let Some(prelude) = usable.into_iter().find(|&prelude| worthwhile[prelude as usize]) else {
            return Ok(None);
        };
        let header = &self.headers[&recipe.digest][prelude as usize];
        header
            .get_or_init(|| make(clang, recipe, prelude, priority))
            .as_ref()
            .map(Some)
            .map_err(Clone::clone)
    }

    fn count(&self, sources: &[PathBuf]) -> [bool; 2] {
        let [wrapper_needs, runtime_needs] = BREAK_EVEN;
        let is_runtime =
            |path: &&PathBuf| Prelude::of(path, &self.include_folders) == Prelude::Runtime;
        let runtime = sources.iter().filter(is_runtime).count();
        let served = if runtime >= runtime_needs { runtime } else { 0 };
        [sources.len() - served >= wrapper_needs, served > 0]
    }
}

/// A precompiled header holds absolute paths, so it is of no use in another place.
fn step(context: &Context, recipe: &Recipe, prelude: Prelude) -> Step {
    let place = Digest::of_all(recipe.flags.iter().chain([&paths::text(context.store.folder())]));
    let step = context.step(format!("precompiled {} for {}", prelude.name(), recipe.side));
    step.input("a flag", recipe.digest).input("a folder", place)
}

fn make(clang: &Clang, recipe: &Recipe, prelude: Prelude, priority: Priority) -> Result<Tracked> {
    let (context, store) = (clang.context, clang.context.store);
    let step = step(context, recipe, prelude);
    let explained = match clang.tracker.lookup(context, &step)? {
        Lookup::Fresh(tracked) => return Ok(tracked),
        Lookup::Stale(explained) => explained,
    };
    let (scratch, text) = (store.scratch()?, store.put(prelude.text())?);
    let output = &scratch.join("header.pch");
    let command = (clang.command(recipe).args(["-S", "-emit-llvm", "-Xclang", "-emit-pch"]))
        // Otherwise every source instantiates the headers' templates again, for half of its time.
        .arg("-fpch-instantiate-templates")
        // We judge the headers by content. clang would also refuse one that was merely touched.
        .args(["-Xclang", "-fno-pch-timestamp"]);
    let (read, _) = clang.run(Job {
        step: &explained,
        priority,
        command,
        input: &store.path(text),
        output,
        shown: prelude.name(),
        side: &recipe.side,
        is_unity: false,
    })?;
    let this_run = step.clone().input("the time", Digest::of(format!("{:?}", read.start)));
    let header = store.file(&this_run, |path| fs::rename(output, path).cannot("write", path))?;
    clang.tracker.record(context, &step, read, vec![header, text])
}
