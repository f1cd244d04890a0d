//! Has nvcc describe a source: for the host in an object, and for a GPU in a cubin.

use std::path::PathBuf;

use super::compile::calls;
use super::compile::compiler::Compiler;
use super::compile::run::Pass;
use super::flags::user_flags::Meaning;
use super::toolchain::architectures;
use crate::cache::Blobs;
use crate::error::Result;
use crate::formats::target::Target;
use crate::sources::compiled::Keep;
use crate::sources::described::{DebugPass, Subject};
use crate::sources::source::{HOST, Source};
use crate::sources::unity;
use crate::sys::jobs::Priority;
use crate::sys::paths;

/// Plain DWARF in the object itself, and each function in one piece. These override the user's.
const FOR_HOST: [&str; 7] = [
    "-O0",
    "-g",
    "-gdwarf-5",
    "-gz=none",
    "-gno-split-dwarf",
    "-fno-debug-types-section",
    "-fno-lto",
];

/// How nvcc's own options begin that would work against the pass, and that change no type.
const UNWANTED: [&str; 12] = [
    "-G",
    "--device-debug",
    "-dopt",
    "--dopt",
    "-Xptxas",
    "--ptxas-options",
    "-lineinfo",
    "--generate-line-info",
    "-Werror",
    "--Werror",
    "-Ofc",
    "--Ofast-compile",
];

impl Compiler<'_> {
    pub fn describe<T: Blobs>(
        &self,
        subject: &Subject,
        pass: &DebugPass,
        keep: Keep<T>,
    ) -> Result<T> {
        // The host's stubs are made from one GPU's view, and the newest is likely to have the most.
        let newest = subject.targets.iter().max_by_key(|it| architectures::number(it));
        let target = pass.target.or(newest).expect("a source has a target");
        let number = target.capability().unwrap_or_default();
        // Relocatable code shows what is private, and needs nothing from other sources.
        let task = match pass.target {
            Some(_) => format!("-w -rdc=true -arch=sm_{number} -G -cubin"),
            None => format!("-w -rdc=true -arch=compute_{number} -fdevice-syntax-only -c"),
        };
        let task = &Vec::from_iter(task.split(' ').map(String::from));
        let source = &pass.source(subject.source, self.input(subject.source, pass)?, None);
        let (side, flags) =
            (pass.target.map_or(HOST, Target::as_str), &self.flags(subject, pass, target)?);
        self.nvcc.run(&Pass { source, side, flags, task, priority: Priority::Spare }, keep)
    }

    fn flags(&self, subject: &Subject, pass: &DebugPass, target: &Target) -> Result<Vec<Meaning>> {
        let (context, source) = (self.context, subject.source);
        // Code that is loaded at run time has no host flags: its types are those of the device.
        let is_linked = subject.module.is_none() && !context.request.device_only;
        let is_host = pass.target.is_none() && is_linked;
        let calls = calls::plan(context, source, subject.targets, is_host)?;
        let call = calls.into_iter().find(|call| is_host || call.targets.contains(target));
        let mut flags = call.expect("each target has a call").flags;
        let is_debug = flags.contains(&Meaning::Nvcc("-G".into()));
        flags.retain(|it| !matches!(it, Meaning::Nvcc(word) if UNWANTED.iter().any(|it| word.starts_with(it))));

        // The source must see the macros that it sees in the real build.
        flags.extend(calls::one_list(subject.targets));
        let is_relocatable = self.needs_link(source) || !is_linked;
        for (name, is_defined) in
            [("__CUDACC_RDC__", is_relocatable), ("__CUDACC_DEBUG__", is_debug)]
        {
            flags.push(Meaning::Host(format!("-{}{name}", if is_defined { 'D' } else { 'U' })));
        }
        let mut for_host = Vec::from(FOR_HOST.map(String::from));
        // Otherwise a class with virtual functions is described only where its table is emitted.
        let compiler = &context.toolchain.host_compiler;
        let is_clang = paths::file_name(&compiler.canonicalize().unwrap_or(compiler.clone()))
            .contains("clang");
        for_host
            .push(if is_clang { "-fstandalone-debug" } else { "-femit-class-debug-always" }.into());
        flags.extend(for_host.into_iter().filter(|_| pass.target.is_none()).map(Meaning::Host));
        if let (Some(_), Some(folder)) = (pass.text, source.path.parent()) {
            flags.insert(0, Meaning::Folder("-iquote".into(), paths::text(folder)));
        }
        Ok(flags)
    }

    /// The file to give to nvcc.
    fn input(&self, source: &Source, pass: &DebugPass) -> Result<PathBuf> {
        let text = match pass.text {
            None if pass.epilogue.is_empty() => return Ok(source.path.clone()),
            None => unity::include_line(source)? + pass.epilogue,
            Some(text) => pass.copy(source, text),
        };
        self.context.store.put(text).map(|blob| self.context.store.path(blob))
    }
}
