//! Crates on disk, and Cargo.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use super::crate_files::{copy_lock_file, workspace_manifest};
use super::environment::{cargo, outer_flags, simulate};
use super::images::linked_by_lld;
use super::{ARCH, Outcome, PROJECT, Package, Scratch, Template, prebuilt, simulated};

/// Each generated build script leaves a file here when it runs.
const SCRIPTS_RUN: &str = "scripts-run";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Linker {
    /// Rust's default, which is rust-lld from Rust 1.90.
    Default,
    Gnu,
}

/// A Cargo workspace with its own target folder, in which hip-build is already compiled.
///
/// Builds get `GPU_TARGETS=gfx90a`, which every other choice overrides, and `HIP_BUILD_VERBOSE=1`.
/// Paths given to its methods start with the package: `math/hip/lerp.hip`.
pub struct Workspace {
    pub scratch: Scratch,
    root: PathBuf,
    members: BTreeSet<String>,
    rust_sources: BTreeSet<PathBuf>,
    profile: String,
    variables: BTreeMap<String, OsString>,
    rustc_flags: Vec<String>,
    linker: Linker,
}

impl Workspace {
    pub fn of(packages: impl IntoIterator<Item = Package>) -> Self {
        Self::in_folder("crates", packages)
    }

    /// Puts the crates and their target folder in a folder of this name.
    pub fn in_folder(name: &str, packages: impl IntoIterator<Item = Package>) -> Self {
        Self::from_template(Template::usual(), name, packages)
    }

    pub fn from_template(
        template: &Template,
        folder: &str,
        packages: impl IntoIterator<Item = Package>,
    ) -> Self {
        let scratch = Scratch::new();
        let root = scratch.path(folder);
        fs::create_dir_all(&root).unwrap();
        template.copy_to(&root.join("target"));
        copy_lock_file(&root).unwrap();
        let mut workspace = Self {
            scratch,
            root,
            members: BTreeSet::new(),
            rust_sources: BTreeSet::new(),
            profile: String::new(),
            variables: BTreeMap::new(),
            rustc_flags: Vec::new(),
            linker: Linker::Default,
        };
        workspace.env("GPU_TARGETS", ARCH).env("HIP_BUILD_VERBOSE", "1");
        for package in packages {
            workspace.add(package);
        }
        workspace
    }

    /// Adds a package, or rewrites the files that differ if it is already there.
    pub fn add(&mut self, package: Package) -> &mut Self {
        let files = package.render();
        let script = self.path(&package.name).join("build.rs");
        if script.exists() && !files.contains_key("build.rs") {
            fs::remove_file(script).unwrap();
        }
        for (file, content) in files {
            let path = self.write(&format!("{}/{file}", package.name), content);
            if file.ends_with(".rs") && file != "build.rs" {
                self.rust_sources.insert(path);
            }
        }
        self.members.insert(package.name);
        self
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        self.scratch.write(self.path(path), content)
    }

    /// Replaces text that must be in the file.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.path(path)).unwrap();
        assert!(text.contains(old), "{path} does not hold {old:?}");
        self.write(path, text.replace(old, new));
    }

    /// Gives a file a new time and the same content.
    pub fn touch(&self, path: &str) {
        touch(&self.path(path));
    }

    /// Sets a variable for later builds. `HIP_BUILD_FLAGS` adds to those the tests were run with.
    pub fn env(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        let mut whole = value.as_ref().to_owned();
        if name == "HIP_BUILD_FLAGS" {
            whole.push(format!(" {}", outer_flags()));
        }
        self.variables.insert(name.to_owned(), whole);
        self
    }

    pub fn env_remove(&mut self, name: &str) -> &mut Self {
        self.variables.remove(name);
        self
    }

    /// Sets lines of `[profile.dev]`, such as `opt-level = 3`. Unlike `--release`, this does not
    /// compile hip-build again.
    pub fn profile(&mut self, lines: &str) -> &mut Self {
        self.profile = lines.to_owned();
        self
    }

    /// Chooses the linker of later builds. No build script runs again.
    pub fn linker(&mut self, linker: Linker) -> &mut Self {
        if self.linker != linker {
            self.linker = linker;
            self.rust_sources.iter().for_each(|path| touch(path));
        }
        self
    }

    /// Sets flags for the Rust code of later builds. No build script runs again.
    pub fn rustc_flags<'a>(&mut self, flags: impl IntoIterator<Item = &'a str>) -> &mut Self {
        self.rustc_flags = flags.into_iter().map(str::to_owned).collect();
        self.rust_sources.iter().for_each(|path| touch(path));
        self
    }

    /// Repeats the rest of a story under each linker.
    pub fn under_both_linkers(&mut self, mut story: impl FnMut(&Self)) {
        for linker in [Linker::Default, Linker::Gnu] {
            eprintln!("linker: {linker:?}");
            story(self.linker(linker));
        }
        self.linker(Linker::Default);
    }

    /// Runs Cargo, whether or not it succeeds.
    pub fn cargo<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Outcome {
        self.finish(self.cargo_command().args(arguments))
    }

    /// Runs Cargo so that the tests, examples and scripts that it starts use the simulator.
    pub fn cargo_simulated<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Outcome {
        self.finish(simulate(self.cargo_command().args(arguments)))
    }

    pub fn try_build(&self, package: &str) -> Outcome {
        self.cargo(["build", "--package", package])
    }

    #[track_caller]
    pub fn build(&self, package: &str) -> Outcome {
        self.try_build(package).succeeds()
    }

    /// Builds a package whose script, or a dependency's, must fail, and returns the error.
    #[track_caller]
    pub fn build_error(&self, package: &str) -> String {
        self.try_build(package).fails().script_error().to_owned()
    }

    /// Builds a program and runs it on the simulator.
    #[track_caller]
    pub fn run(&self, program: &str) -> Outcome {
        self.build(program);
        self.run_built(program)
    }

    #[track_caller]
    pub fn run_built(&self, program: &str) -> Outcome {
        let outcome = Outcome::of(&mut simulated(self.output(program))).succeeds();
        if self.linker == Linker::Gnu {
            assert!(!linked_by_lld(&self.output(program)), "GNU ld was not used");
        }
        outcome
    }

    /// The path of a program or library that Cargo made: `app`, `libplugin.so`.
    pub fn output(&self, file: &str) -> PathBuf {
        self.path("target/debug").join(file)
    }

    /// The `OUT_DIR` in which a package's script last ran.
    #[track_caller]
    pub fn out_dir(&self, package: &str) -> PathBuf {
        let folders = fs::read_dir(self.output("build")).unwrap().map(|it| it.unwrap().path());
        let is_ours = |folder: &PathBuf| {
            let name = folder.file_name().unwrap().to_string_lossy();
            name.rsplit_once('-').unwrap().0 == package && folder.join("out").exists()
        };
        let ran_at = |folder: &PathBuf| folder.join("invoked.timestamp").metadata()?.modified();
        let newest = folders.filter(is_ours).max_by_key(|folder| ran_at(folder).ok());
        newest.unwrap_or_else(|| panic!("the script of {package} has not run")).join("out")
    }

    /// The values of one directive, such as `rustc-link-lib`, that a package's script last printed.
    pub fn directives(&self, package: &str, key: &str) -> Vec<String> {
        let output = fs::read_to_string(self.out_dir(package).with_file_name("output")).unwrap();
        let directives = output.lines().filter_map(|line| line.strip_prefix("cargo:"));
        let pairs = directives.filter_map(|line| line.trim_start_matches(':').split_once('='));
        pairs.filter(|(name, _)| *name == key).map(|(_, value)| value.to_owned()).collect()
    }

    /// Copies hip-build, under another version, to `hip-build-<version>` where a test may edit it.
    pub fn copy_hip_build(&self, version: &str) -> PathBuf {
        let name = format!("hip-build-{version}");
        let (project, copy) = (Path::new(PROJECT), self.path(&name));
        let manifest = fs::read_to_string(project.join("Cargo.toml")).unwrap();
        let needed = ["[package]", "[dependencies", "[features]"];
        let mut keep = false;
        let mut text = String::new();
        for line in manifest.lines() {
            if line.starts_with('[') {
                keep = needed.iter().any(|table| line.starts_with(table));
            }
            if keep {
                text += &format!("{line}\n");
            }
        }
        let versioned = |version| format!("\nversion = \"{version}\"");
        let text = text.replacen(&versioned(env!("CARGO_PKG_VERSION")), &versioned(version), 1);
        self.write(&format!("{name}/Cargo.toml"), text);
        let mut command = Command::new("cp");
        command.arg("-r").args(["src", "include"].map(|folder| project.join(folder)));
        command.args(Some(project.join("README.md")).filter(|readme| readme.exists()));
        Outcome::of(command.arg(&copy)).succeeds();
        copy
    }

    /// Cargo in this workspace, for what the other methods cannot say. Run it with [`Self::finish`].
    pub fn cargo_command(&self) -> Command {
        let members = Vec::from_iter(&self.members);
        let own = &self.profile;
        let replaced = if own.contains("debug =") { "debug = false\n" } else { "" };
        let shared = prebuilt::PROFILE.replace(replaced, "");
        self.write("Cargo.toml", format!("{}{shared}{own}\n", workspace_manifest(&members)));

        let mut command = cargo();
        command.current_dir(&self.root).env("CARGO_TARGET_DIR", self.path("target"));
        let mut flags = self.rustc_flags.clone();
        if self.linker == Linker::Gnu {
            flags.push("-Clink-arg=-fuse-ld=bfd".to_owned());
        }
        if !flags.is_empty() {
            // RUSTFLAGS would compile hip-build again. Cargo does not track a wrapper.
            command.env("RUSTC_WRAPPER", Path::new(PROJECT).join("tests/support/rustc-with-flags"));
            command.env("EXTRA_RUSTC_FLAGS", flags.join(" ")).env("RUSTDOCFLAGS", flags.join(" "));
        }
        command.envs(&self.variables);
        command
    }

    /// Runs a command and notes which build scripts it ran.
    pub fn finish(&self, command: &mut Command) -> Outcome {
        let notes = self.path(SCRIPTS_RUN);
        fs::create_dir_all(&notes).unwrap();
        let mut outcome = Outcome::of(command);
        for note in fs::read_dir(&notes).unwrap().map(Result::unwrap) {
            outcome.scripts.push(note.file_name().into_string().unwrap());
            fs::remove_file(note.path()).unwrap();
        }
        outcome.scripts.sort();
        outcome
    }
}

fn touch(path: &Path) {
    File::open(path).unwrap().set_modified(SystemTime::now()).unwrap();
}
