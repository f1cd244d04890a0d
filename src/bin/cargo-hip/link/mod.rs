//! `cargo hip link`: one ordinary object from archives of relocatable device code.

mod archs;
mod files;
mod objects;

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use files::{Destination, WorkFolder};
use hip_build::internal::{self, Digest, Editor, Environment, Progress};
use hip_build::{HipBuild, Toolchain};
use objects::Object;

use crate::environment;
use crate::failure::Result;
use crate::terminal::{self, count};

/// How the names of our own symbols, and of those that identify a source, begin. We make them local
/// to the output. Otherwise two outputs that each have a device function of one name would not link.
const PRIVATE_SYMBOLS: [&str; 2] = ["hip_build_", "__hip_cuid_"];

/// Device-link RDC archives into one object that a plain C++ compiler can link
///
/// This replaces BLT's erdc.sh. Several outputs work in one program, but each holds its own copy
/// of every device variable, and nothing checks that they share none. Give all the archives that
/// share a variable to one link.
#[derive(clap::Args)]
#[command(
    args_override_self = true,
    after_help = "Environment:
  ARCH_FLAGS  Such as '--offload-arch=gfx90a --offload-arch=gfx942' [default: what the inputs have]
  ROCM_PATH   ROCm's folder [default: as `cargo hip doctor` finds it]"
)]
pub struct Args {
    /// Archives or objects that were compiled with -fgpu-rdc
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// What to write
    #[arg(short, long, value_enum, default_value_t = Mode::Obj)]
    mode: Mode,
    /// Where to write it [default: uber.o or libERDC.a]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Work in a new folder inside this one
    #[arg(short, long, value_name = "DIR")]
    temp_dir: Option<PathBuf>,
    /// Keep the folder of intermediate files
    #[arg(short, long)]
    keep_temp: bool,
    /// Show each step
    #[arg(short, long)]
    verbose: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Mode {
    /// An object
    Obj,
    /// An archive of that object
    Lib,
}

pub fn run(args: &Args) -> Result<()> {
    let default = if args.mode == Mode::Lib { "libERDC.a" } else { "uber.o" };
    let output = args.output.as_deref().unwrap_or(Path::new(default));
    let mut environment = environment::outside_cargo(Environment::snapshot());
    let mut archs = archs::requested(&environment)?;
    let destination = Destination::new(output, &args.inputs)?;
    let objects = objects::read(&args.inputs)?;
    if archs.is_empty() {
        archs = archs::common(&objects);
    }
    if args.verbose {
        environment.set("HIP_BUILD_VERBOSE", "1");
        let objects = count(objects.len(), "object");
        terminal::status("Linking", format_args!("{objects} for {}", archs.join(", ")));
    }
    let toolchain = environment.toolchain()?;
    let folder = WorkFolder::new(args.temp_dir.as_deref(), args.keep_temp)?;
    let link = Link { args, objects: &objects, environment, toolchain, folder: folder.path() };
    let linked = terminal::with_progress("Linking", |progress| {
        link.join(&link.link_device_code(&archs, output, progress)?)
    })?;
    destination.replace_with(&linked)
}

struct Link<'a> {
    args: &'a Args,
    objects: &'a [Object],
    environment: Environment,
    toolchain: Toolchain,
    folder: &'a Path,
}

impl Link<'_> {
    fn link_device_code(
        &self,
        archs: &[String],
        output: &Path,
        progress: &Arc<Progress>,
    ) -> Result<Vec<PathBuf>> {
        // The name goes into each image's COMDAT group, so no two outputs may share it.
        let content = Digest::of_all(self.objects.iter().map(|object| object.digest));
        let name = format!("erdc_{:016x}", content.short());
        let mut build = HipBuild::new();
        for input in &self.args.inputs {
            build.rdc_archive(input);
        }
        build.archs(archs).whole_program(true).out_dir(self.folder).cargo_metadata(false);
        internal::for_link_command(&mut build, output);
        Ok(self.environment.compile(&build, &name, progress)?.archives().to_vec())
    }

    /// Gives the file to put in the output's place.
    fn join(&self, archives: &[PathBuf]) -> Result<PathBuf> {
        let [object, library] = ["uber.o", "libERDC.a"].map(|name| self.folder.join(name));
        let mut args: Vec<OsString> =
            ["-flavor", "gnu", "-r", "--whole-archive", "-o"].map(Into::into).to_vec();
        args.extend([&object].into_iter().chain(archives).map(Into::into));
        let lld = self.toolchain.llvm_bin_dir().join("lld");
        if self.args.verbose {
            let args = args.join(" ".as_ref());
            terminal::status("Running", format!("{} {}", lld.display(), args.to_string_lossy()));
        }
        self.environment.run(&lld, &args, "join the host objects")?;

        let joined = self.with_final_symbols(&fs::read(&object)?)?;
        fs::write(&object, &joined)?;
        if self.args.mode == Mode::Obj {
            return Ok(object);
        }
        if self.args.verbose {
            terminal::status("Archiving", library.display());
        }
        internal::write_archive(&library, &["uber.o".into()], &|_| fs::read(&object))?;
        Ok(library)
    }

    /// Lets the joined object meet another output in one program.
    fn with_final_symbols(&self, joined: &[u8]) -> Result<Vec<u8>> {
        let mut editor = Editor::parse(joined).ok_or("lld did not make an x86-64 object")?;
        let functions = self.objects.iter().flat_map(|object| &object.shareable_functions);
        let shareable: HashSet<_> = functions.map(String::as_bytes).collect();
        editor.empty_sections(internal::holds_bitcode);
        editor.weaken(|name| shareable.contains(name));
        editor.localize(|name| PRIVATE_SYMBOLS.iter().any(|it| name.starts_with(it.as_bytes())));
        Ok(editor.finish())
    }
}
