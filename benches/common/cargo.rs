//! Generated Cargo workspaces whose build scripts call this checkout of hip-build.

use std::path::PathBuf;
use std::process::Command;

use super::{Finished, Result, command, run, write};

pub const HIP_BUILD: &str = concat!("hip-build = { path = '", env!("CARGO_MANIFEST_DIR"), "' }");

/// Ends every generated script. `VmHWM` is the process's own peak, without its children.
const SCRIPT_REPORT: &str = r#"
    let seconds = start.elapsed().as_secs_f64();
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
}

impl Workspace {
    /// Makes every folder in `crates` a member, with the dependency versions of this checkout.
    pub fn create(&self) -> Result {
        let manifest = "[workspace]\nmembers = ['crates/*']\nresolver = '3'\n";
        write(&self.root.join("Cargo.toml"), manifest)?;
        write(&self.root.join("Cargo.lock"), include_str!("../../Cargo.lock"))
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
    let artifacts = hip_build::HipBuild::new()
        .rdc_sources({sources:?})
        .export_include(\"hip\")
        {settings}
        .compile({name:?});{SCRIPT_REPORT}}}\n"
        );
        let keys = format!("links = '{name}'\n\n[build-dependencies]\n{HIP_BUILD}\n");
        write(&self.folder(name).join("build.rs"), &script)?;
        self.add_package(name, &keys, dependencies, "lib.rs", rust)
    }

    pub fn add_program(&self, name: &str, dependencies: &[String], main: &str) -> Result {
        self.add_package(name, "", dependencies, "main.rs", main)
    }

    /// A library whose build compiles `build_dependency` and next to nothing else.
    pub fn add_empty_user(&self, name: &str, build_dependency: &str) -> Result {
        write(&self.folder(name).join("build.rs"), "fn main() {}\n")?;
        let keys = format!("\n[build-dependencies]\n{build_dependency}\n");
        self.add_package(name, &keys, &[], "lib.rs", "")
    }

    fn add_package(
        &self,
        name: &str,
        keys: &str,
        uses: &[String],
        file: &str,
        rust: &str,
    ) -> Result {
        let mut manifest = format!("[package]\nname = '{name}'\nversion = '0.1.0'\n");
        manifest += &format!("edition = '2024'\n{keys}\n[dependencies]\n");
        let mut source = String::new();
        for dependency in uses {
            manifest += &format!("{dependency} = {{ path = '../{dependency}' }}\n");
            source += &format!("use {dependency} as _;\n");
        }
        write(&self.folder(name).join("Cargo.toml"), &manifest)?;
        write(&self.folder(name).join("src").join(file), &(source + rust))
    }

    pub fn cargo(&self, subcommand: &str) -> Command {
        let mut cargo = command(env!("CARGO"));
        cargo.current_dir(&self.root).args([subcommand, "--color=never"]);
        cargo.env("CARGO_TARGET_DIR", &self.target).env("HIP_BUILD_VERBOSE", "1");
        cargo
    }

    pub fn build_command(&self, package: &str) -> Command {
        let mut cargo = self.cargo("build");
        cargo.args(["--release", "--jobs", &self.jobs.to_string(), "--package", package]);
        cargo
    }

    pub fn build(&self, package: &str) -> Result<Finished> {
        run(&mut self.build_command(package))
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
