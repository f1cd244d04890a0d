//! Generated Cargo workspaces whose build scripts call this checkout of hip-build.

use std::path::PathBuf;
use std::process::Command;

use super::crate_files::{CrateFiles, copy_lock_file, workspace_manifest};
use super::{Finished, Result, command, write};

pub const HIP_BUILD: &str = concat!("hip-build = { path = '", env!("CARGO_MANIFEST_DIR"), "' }");

pub const PARALLEL_CC: &str = "cc = { version = '1', features = ['parallel'] }";

/// Ends every generated script. `VmHWM` is the process's own peak of memory and `clock` its own
/// microseconds of CPU time, both without its children.
const SCRIPT_REPORT: &str = r#"
    let seconds = start.elapsed().as_secs_f64();
    unsafe extern "C" { safe fn clock() -> std::ffi::c_long; }
    println!("cargo::warning=script CPU seconds: {}", clock() as f64 / 1e6);
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    let manifest = std::fs::metadata(artifacts.manifest()).unwrap().len();
    println!("cargo::warning=script seconds: {seconds}");
    println!("cargo::warning=script peak: {}", peak.trim());
    println!("cargo::warning=manifest bytes: {manifest}");
"#;

pub struct Workspace {
    pub root: PathBuf,
    pub target: PathBuf,
    pub jobs: usize,
    /// The scripts' line of `[build-dependencies]`, such as [`HIP_BUILD`].
    pub build_dependency: String,
}

impl Workspace {
    /// Makes every folder in `crates` a member, with the dependency versions of this checkout.
    pub fn create(&self) -> Result {
        write(&self.root.join("Cargo.toml"), &workspace_manifest(&["crates/*"]))?;
        Ok(copy_lock_file(&self.root)?)
    }

    pub fn folder(&self, package: &str) -> PathBuf {
        self.root.join("crates").join(package)
    }

    /// A library whose script compiles `sources`, and exports its `hip` folder as headers.
    pub fn add_kernel_crate(&self, spec: &KernelCrate) -> Result {
        let KernelCrate { name, dependencies, sources, settings, rust } = spec;
        let script = format!(
            "fn main() {{
    let start = std::time::Instant::now();
    let sources: &[&str] = &{sources:?};
    let artifacts = hip_build::HipBuild::new()
        .rdc_sources(sources)
        .export_include(\"hip\")
        {settings}
        .compile({name:?});{SCRIPT_REPORT}}}\n"
        );
        self.add(CrateFiles {
            name: name.to_string(),
            links: true,
            dependencies: dependencies.to_vec(),
            build_dependencies: vec![self.build_dependency.clone()],
            script: Some(script),
            rust: rust.to_string(),
            ..CrateFiles::default()
        })
    }

    /// A library whose script is one chain of calls on a `cc::Build`. It is linked whole, as ours are,
    /// so that both programs have the same kernels.
    pub fn add_cc_crate(&self, name: &str, calls: &str, rust: &str) -> Result {
        let script = format!(
            "fn main() {{
    println!(\"cargo::rerun-if-changed=hip\");
    cc::Build::new(){calls}.link_lib_modifier(\"+whole-archive\").compile({name:?});
}}\n"
        );
        self.add(CrateFiles {
            name: name.to_owned(),
            build_dependencies: vec![self.build_dependency.clone()],
            script: Some(script),
            rust: rust.to_owned(),
            ..CrateFiles::default()
        })
    }

    pub fn add_program(&self, name: &str, dependencies: &[String], main: &str) -> Result {
        self.add(CrateFiles {
            name: name.to_owned(),
            is_program: true,
            dependencies: dependencies.to_vec(),
            rust: main.to_owned(),
            ..CrateFiles::default()
        })
    }

    /// A library whose build compiles the build dependency and next to nothing else.
    pub fn add_empty_user(&self, name: &str) -> Result {
        self.add(CrateFiles {
            name: name.to_owned(),
            build_dependencies: vec![self.build_dependency.clone()],
            script: Some("fn main() {}\n".to_owned()),
            ..CrateFiles::default()
        })
    }

    fn add(&self, files: CrateFiles) -> Result {
        let folder = self.folder(&files.name);
        files.write_to(&folder).map_err(|error| format!("cannot write {folder:?}: {error}").into())
    }

    pub fn output_folder(&self, profile: &str) -> PathBuf {
        self.target.join(if profile == "dev" { "debug" } else { profile })
    }

    pub fn cargo(&self, subcommand: &str) -> Command {
        let mut cargo = command(env!("CARGO"));
        cargo.current_dir(&self.root).args([subcommand, "--color=never"]);
        cargo.env("CARGO_TARGET_DIR", &self.target).env("HIP_BUILD_VERBOSE", "1");
        cargo
    }

    pub fn build_command(&self, profile: &str, package: &str) -> Command {
        let mut cargo = self.cargo("build");
        cargo.args(["--profile", profile, "--jobs", &self.jobs.to_string(), "--package", package]);
        cargo
    }
}

pub struct KernelCrate<'a> {
    pub name: &'a str,
    pub dependencies: &'a [String],
    pub sources: &'a [String],
    /// Further builder calls, such as `.arch("gfx90a")`.
    pub settings: &'a str,
    pub rust: &'a str,
}

/// The number after `label` in the last of `package`'s warnings that has the label.
pub fn reported(build: &Finished, package: &str, label: &str) -> Result<f64> {
    let prefix = format!("warning: {package}@");
    let warnings = build.output.lines().filter(|line| line.starts_with(&prefix));
    let rest = warnings.filter_map(|line| Some(line.split_once(label)?.1)).next_back();
    let number = rest.and_then(|rest| rest.split_whitespace().next()?.parse().ok());
    number.ok_or_else(|| format!("{package} did not report `{label}`:\n{}", build.output).into())
}
