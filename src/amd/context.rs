//! What every stage of a build for AMD needs at hand.

use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

use crate::amd::toolchain::Toolchain;
use crate::call::Call;
use crate::context::{self, Tools};
use crate::error::{IoContext, Result};
use crate::formats::target::Platform;
use crate::settings::flag::UserFlags;

pub(crate) struct Context<'a> {
    shared: context::Context<'a>,
    pub toolchain: Toolchain,
    /// Read when they are first needed.
    pub user_flags: OnceLock<Result<UserFlags>>,
}

impl<'a> std::ops::Deref for Context<'a> {
    type Target = context::Context<'a>;

    fn deref(&self) -> &Self::Target {
        &self.shared
    }
}

impl<'a> Context<'a> {
    pub fn new(call: Call<'a>) -> Result<Self> {
        let mut toolchain =
            Toolchain::locate(call.env, call.request.gpus.compiler.as_deref(), Some(call.store))?;
        toolchain.watched_paths().iter().for_each(|path| call.watch(path));
        let targets = call.choose_targets(&toolchain.architectures())?;
        let tools = Tools {
            platform: Platform::Amd,
            name: toolchain.description(),
            identity: toolchain.identity(call.store)?,
            include_dirs: vec![toolchain.include_dir().to_owned()],
            library_dir: toolchain.library_dir().to_owned(),
        };
        let shared = context::Context::new(call, tools, targets)?;
        // clang 15 leaves an empty temporary folder behind for each compile. A wrapper's server would
        // outlive our folder, so it keeps the system's.
        if shared.settings.wrapper.is_empty() {
            toolchain.set_temporary_folder(call.store.temporary_folder());
        }
        Ok(Self { shared, toolchain, user_flags: OnceLock::new() })
    }

    /// The folder for a source's files from `-save-temps`, which is made if need be.
    pub fn temporaries_folder(&self, source: &str) -> Result<PathBuf> {
        let name = source.replace(['/', '$'], "_");
        let folder = self.package.out_dir.join(format!("{}-temps", self.library.name)).join(name);
        fs::create_dir_all(&folder).cannot("create", &folder)?;
        Ok(folder)
    }
}
