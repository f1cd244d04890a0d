//! Runs clang once: on one source, for the host or for one target.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use nanoserde::SerJson;

use super::driver::{self, LinkFlags};
use super::flags::{self, Flags};
use super::headers::{Lookup, Read, Tracked, Tracker};
use super::host::{self, HostObject};
use super::prelude::Prelude;
use super::sources::{Origin, Source};
use super::{depfile, device_libs, prebuilt};
use crate::arch::Target;
use crate::cache::Step;
use crate::command::Command;
use crate::context::Context;
use crate::digest::Digest;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::ir::{self, Module, Summary};
use crate::jobs::Priority;
use crate::manifest::{Library, Variant};
use crate::paths;

/// With fewer sources than this, precompiling a header costs more than it saves.
const SOURCES_TO_PRECOMPILE: usize = 2;

/// The arguments that all sources share for one side and one kind of device code.
pub(super) struct Recipe {
    /// `host` or a target id.
    side: String,
    pub flags: Vec<String>,
    digest: Digest,
    /// For each prelude.
    precompiled: [OnceLock<Result<Tracked>>; 2],
}

pub(super) struct Passes<'a> {
    context: &'a Context<'a>,
    targets: Vec<Target>,
    /// Ordinary, then relocatable.
    pub host: [Recipe; 2],
    device: Vec<[Recipe; 2]>,
    pub link_flags: LinkFlags,
    wrapper: Vec<String>,
    tracker: Tracker,
    /// The ordinary and the relocatable sources that have no flags of their own.
    plain_sources: [Vec<PathBuf>; 2],
    /// The preludes that enough of those can use.
    preludes: [OnceLock<[bool; 2]>; 2],
    /// `None` if no header may be precompiled.
    prelude_folders: Option<Vec<PathBuf>>,
}

impl<'a> Passes<'a> {
    pub fn new(context: &'a Context<'a>, library: &Library, sources: &[Source]) -> Result<Self> {
        let flags = Flags::new(context, library)?;
        let recipes = |side: &str, flags: Vec<String>| -> Result<[Recipe; 2]> {
            let recipe = |flags: Vec<String>| -> Result<Recipe> {
                let digest = flags::digest(context, &flags)?;
                Ok(Recipe { side: side.to_owned(), flags, digest, precompiled: Default::default() })
            };
            Ok([recipe(flags.clone())?, recipe([flags, vec!["-fgpu-rdc".into()]].concat())?])
        };
        let targets = library.targets.iter().filter(|_| !sources.is_empty());
        let device = context.jobs.map(&targets.collect::<Vec<_>>(), |target| {
            let defaults = driver::ask(context, &flags.device, target)?.device_libs;
            let pass = [
                format!("--offload-arch={target}"),
                "--cuda-device-only".into(),
                "--no-gpu-bundle-output".into(),
            ];
            recipes(
                target.as_str(),
                [&flags.device, &pass[..], &device_libs::flags(context, target, &defaults)?]
                    .concat(),
            )
        })?;

        let wrapper = wrapper(context)?;
        let has = |prefixes: &[&str]| {
            flags
                .host
                .iter()
                .chain(&flags.device)
                .any(|flag| prefixes.iter().any(|prefix| flag.starts_with(prefix)))
        };
        let precompile = wrapper.is_empty()
            && !has(&["-include", "--include", "-imacros", "-nogpuinc", "--no-offload-inc", "@"]);
        let folders = flags
            .host
            .iter()
            .filter_map(|flag| flag.strip_prefix("-I"))
            .map(PathBuf::from)
            .collect::<Vec<_>>();
        let same_search = !has(&["-iquote"])
            && !folders.contains(&PathBuf::new())
            && context
                .config
                .device_flags
                .iter()
                .chain(&context.config.host_flags)
                .all(|flag| !flag.starts_with("-I"));
        let plain = |rdc| {
            sources
                .iter()
                .filter(|source| source.rdc == rdc && source.flags.is_empty())
                .map(|source| source.path.clone())
                .collect()
        };
        let passes = Self {
            host: recipes("host", [&flags.host[..], &["--cuda-host-only".into()]].concat())?,
            targets: library.targets.clone(),
            link_flags: LinkFlags::new(&flags.device),
            tracker: Tracker::default(),
            plain_sources: [false, true].map(plain),
            preludes: Default::default(),
            prelude_folders: precompile.then(|| if same_search { folders } else { Vec::new() }),
            context,
            device,
            wrapper,
        };
        // Looking them up keeps them in the store through a build that compiles nothing.
        for recipe in passes.device.iter().flatten().chain(&passes.host) {
            for prelude in Prelude::ALL {
                passes.tracker.lookup(context, &passes.precompile_step(recipe, prelude))?;
            }
        }
        Ok(passes)
    }

    pub fn target_count(&self) -> usize {
        self.targets.len()
    }

    pub fn host(&self, source: &Source, priority: Priority) -> Result<HostObject> {
        let adapt = |object: &Path| host::adapt(self.context, source, object);
        let blobs = match &source.origin {
            Origin::Prebuilt { object, .. } => {
                prebuilt::host_object(self.context, source, *object, adapt)?
            }
            _ => {
                self.compile(source, &self.host[usize::from(source.rdc)], &[], priority, &adapt)?
            }
        };
        Ok(HostObject::new(&blobs))
    }

    /// An ordinary source's linked code for one target.
    pub fn code_object(&self, source: &Source, target: usize) -> Result<Digest> {
        let keep = |file: &Path| Ok(vec![self.context.store.put_file(file)?]);
        Ok(self.compile(source, &self.device[target][0], &[], Priority::Critical, &keep)?[0])
    }

    pub fn relocatable(&self, source: &Source, target: usize) -> Result<Variant> {
        let (context, store) = (self.context, self.context.store);
        let keep = |built_for: &Target, text: &str| {
            let text = ir::without_source_name(text);
            let module = Module::parse(text.to_owned());
            let (ir, summary) =
                (store.put(text)?, store.put(Summary::of(&module).serialize_json())?);
            let (wavefront, code_object_version) =
                (module.wavefront(), module.code_object_version());
            let variant =
                Variant { target: built_for.clone(), ir, summary, wavefront, code_object_version };
            Ok(vec![store.put(variant.serialize_json())?, ir, summary])
        };
        let blobs = match &source.origin {
            Origin::Prebuilt { bitcode, .. } => {
                prebuilt::device_code(context, source, bitcode, &self.targets[target], keep)?
            }
            _ => {
                let read = |file: &Path| {
                    keep(&self.targets[target], &fs::read_to_string(file).cannot("read", file)?)
                };
                // Not `-S`, which sccache would not cache.
                self.compile(
                    source,
                    &self.device[target][1],
                    &["-Xclang", "-emit-llvm"],
                    Priority::Critical,
                    &read,
                )?
            }
        };
        store.read_json(blobs[0])
    }

    /// Gives the blobs that `keep` makes of clang's output.
    fn compile(
        &self,
        source: &Source,
        recipe: &Recipe,
        extra: &[&str],
        priority: Priority,
        keep: &dyn Fn(&Path) -> Result<Vec<Digest>>,
    ) -> Result<Vec<Digest>> {
        let context = self.context;
        let (text, file) = match &source.origin {
            Origin::Unity { text, .. } => (*text, None),
            _ => (context.input(&source.path)?, Some(&source.path)),
        };
        let own_flags = if source.flags.is_empty() {
            Digest::default()
        } else {
            flags::digest(context, &source.flags)?
        };
        let step = (context
            .step(format!("compiled {} for {}", source.shown, recipe.side))
            .shared())
        .input(
            "a flag",
            Digest::of_all([recipe.digest.as_ref(), own_flags.as_ref(), source.symbol.as_bytes()]),
        )
        .input("the source", text);
        let mut blobs = match self.tracker.lookup(context, &step)? {
            Lookup::Fresh(tracked) => tracked.blobs,
            Lookup::Stale(explained) => {
                let scratch = context.store.scratch()?;
                let precompiled = self.precompiled(source, recipe, priority)?;
                let mut command = self
                    .clang(recipe)
                    .args(&source.flags)
                    .arg(format!("-cuid={}", source.id))
                    .arg("-c")
                    .args(extra);
                if let Some(header) = precompiled {
                    command = command
                        .args(["-Xclang", "-include-pch", "-Xclang"])
                        .path(&context.store.path(header.blobs[0]));
                }
                let failure = format!("cannot compile {} for {}", source.shown, recipe.side);
                let run = self.run(&explained, priority, command, &source.path, &scratch, &failure);
                let (mut read, warnings) = run.map_err(|error| advise(error, source))?;
                read.source = file.cloned();
                read.headers.extend(
                    precompiled.iter().flat_map(|header| header.headers.paths.iter().cloned()),
                );
                read.headers.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
                read.headers.dedup_by(|a, b| a.as_os_str() == b.as_os_str());
                let mut blobs = keep(&scratch.join("output"))?;
                blobs.push(context.store.put(context.roots.portable(&warnings))?);
                self.tracker.record(context, &step, read, blobs)?.blobs
            }
        };
        if let Some(warnings) = blobs.pop().filter(|&warnings| warnings != Digest::of("")) {
            context.report.warn(context.roots.local(&context.store.read_text(warnings)?));
        }
        Ok(blobs)
    }

    fn clang(&self, recipe: &Recipe) -> Command {
        let clang = self.context.toolchain.clang();
        let command = match self.wrapper.split_first() {
            Some((wrapper, args)) => Command::new(wrapper).args(args).path(clang),
            None => Command::new(clang),
        };
        command.args(self.context.roots.prefix_maps()).args(&recipe.flags)
    }

    /// Compiles `input` to `output` in `scratch`. Gives the headers that were read, and any warnings.
    fn run(
        &self,
        step: &Step,
        priority: Priority,
        command: Command,
        input: &Path,
        scratch: &Path,
        failure: &str,
    ) -> Result<(Read, String)> {
        let depfile = scratch.join("headers.d");
        let command = command
            .args(["-MD", "-MT", "output", "-MF"])
            .path(&depfile)
            .arg("-o")
            .path(&scratch.join("output"));
        let command = command.args(["-x", "hip"]).path(input);
        let (start, printed) = self.context.perform(step, priority, || {
            Ok((SystemTime::now(), command.run(ErrorKind::Compile, failure)?))
        })?;
        let (package, store) = (self.context.package, paths::text(self.context.store.folder()));
        let files = depfile::parse(&fs::read_to_string(&depfile).cannot("read", &depfile)?);
        let headers = files
            .iter()
            .filter(|file| !file.starts_with(&store))
            .map(|file| package.root.join(file));
        let headers = headers.filter(|file| file.as_os_str() != input.as_os_str()).collect();
        // Without its count, a warning reads the same from every pass and is shown once.
        let warnings =
            printed.stderr.lines().filter(|line| !line.contains(" generated when compiling for "));
        Ok((Read { start, source: None, headers }, warnings.collect::<Vec<_>>().join("\n")))
    }

    /// A precompiled header holds absolute paths, so it is of no use in another place.
    fn precompile_step(&self, recipe: &Recipe, prelude: Prelude) -> Step {
        let place =
            Digest::of_all(recipe.flags.iter().chain([&paths::text(self.context.store.folder())]));
        let step = self.context.step(
            format!("precompiled the {prelude:?} headers for {}", recipe.side).to_lowercase(),
        );
        step.input("a flag", recipe.digest).input("a folder", place)
    }

    fn precompiled<'r>(
        &self,
        source: &Source,
        recipe: &'r Recipe,
        priority: Priority,
    ) -> Result<Option<&'r Tracked>> {
        let (Some(folders), []) = (&self.prelude_folders, &source.flags[..]) else {
            return Ok(None);
        };
        let kind = usize::from(source.rdc);
        let worthwhile = self.preludes[kind].get_or_init(|| {
            let sources = &self.plain_sources[kind];
            let mut counts = [0; 2];
            for path in sources {
                counts[Prelude::of(path, folders) as usize] += 1;
            }
            let runtime = counts[1] >= SOURCES_TO_PRECOMPILE;
            [counts[0] + if runtime { 0 } else { counts[1] } > SOURCES_TO_PRECOMPILE, runtime]
        });
        let usable = [Prelude::of(&source.path, folders), Prelude::Wrapper];
        let Some(prelude) = usable.into_iter().find(|&prelude| worthwhile[prelude as usize]) else {
            return Ok(None);
        };
        let header = recipe.precompiled[prelude as usize]
            .get_or_init(|| self.precompile(recipe, prelude, priority));
        header.as_ref().map(Some).map_err(|error| advise(error.clone(), source))
    }

    fn precompile(&self, recipe: &Recipe, prelude: Prelude, priority: Priority) -> Result<Tracked> {
        let (context, step) = (self.context, self.precompile_step(recipe, prelude));
        let explained = match self.tracker.lookup(context, &step)? {
            Lookup::Fresh(tracked) => return Ok(tracked),
            Lookup::Stale(explained) => explained,
        };
        let (scratch, text) = (context.store.scratch()?, context.store.put(prelude.text())?);
        // We judge the headers by content. clang would also refuse one that was merely touched.
        let command = self.clang(recipe).args([
            "-S",
            "-emit-llvm",
            "-Xclang",
            "-emit-pch",
            "-Xclang",
            "-fno-pch-timestamp",
        ]);
        let failure = format!("cannot compile HIP's headers for {}", recipe.side);
        let (read, _) =
            self.run(&explained, priority, command, &context.store.path(text), &scratch, &failure)?;
        let unique = step.clone().input("the time", Digest::of(format!("{:?}", read.start)));
        let header = context
            .store
            .file(&unique, |path| fs::rename(scratch.join("output"), path).cannot("write", path))?;
        self.tracker.record(context, &step, read, vec![header, text])
    }
}

/// The command that goes before clang, if any.
fn wrapper(context: &Context) -> Result<Vec<String>> {
    let env = context.env;
    if let Some(path) = env.path("HIP_BUILD_WRAPPER") {
        return if path.is_file() {
            Ok(vec![paths::text(&path)])
        } else {
            env.words("HIP_BUILD_WRAPPER")
        };
    }
    let sccache = env
        .unwatched("RUSTC_WRAPPER")
        .filter(|wrapper| paths::file_name(Path::new(wrapper)) == "sccache");
    Ok(sccache.map(str::to_owned).into_iter().collect())
}

/// Adds the fix for failures whose message does not lead to it.
fn advise(error: Error, source: &Source) -> Error {
    let says = |text: &str| error.message().contains(text);
    if ["'cmath' file not found", "'cstdlib' file not found", "standard C++ header"]
        .into_iter()
        .any(says)
    {
        error.help(
            "clang uses the newest GCC in /usr/lib/gcc, whose C++ headers are missing: install \
             libstdc++-<that version>-dev (Debian, Ubuntu) or gcc-c++ (Fedora)",
        )
    } else if says("Producer: 'LLVM") || says("cannot open file") && says(".bc") {
        error.help("the device libraries do not suit this clang: install the rocm-device-libs of the same ROCm, or correct HIP_DEVICE_LIB_PATH")
    } else if matches!(source.origin, Origin::Unity { .. })
        && (says("redefinition of") || says("is ambiguous"))
    {
        error.help("`unity(true)` compiles the sources as one file, so their static names clash: rename one, or turn unity off")
    } else {
        error
    }
}
