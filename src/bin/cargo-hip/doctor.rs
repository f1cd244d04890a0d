//! `cargo hip doctor`.

use std::ffi::OsString;
use std::fmt::Display;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use hip_build::internal::{Cache, Cuda, Environment, Progress, Target};
use hip_build::{HipBuild, Platform, Toolchain};
use serde::Serialize;
use serde_json::{Value, json};

use crate::failure::Result;
use crate::terminal::{self, BAD, GOOD, HEADING, PLAIN, Page, WARNING};
use crate::{environment, inspect};

const TRIAL_FUNCTION: &str = "__device__ float twice(float x) { return 2 * x; }";
const TRIAL_KERNEL: &str = r#"__device__ float twice(float);
extern "C" __global__ void trial(float* x) { x[threadIdx.x] = twice(sinf(*x)); }
int main() { trial<<<1, 1>>>(nullptr); }"#;

/// Show the toolchain that a build would pick, what is missing, and whether a build works
#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Report {
    /// That of AMD, or else that of NVIDIA: whichever a build would use.
    toolchain: Option<Value>,
    cuda: Option<Value>,
    gpus: Vec<String>,
    /// Those of a crate that names none.
    archs: Vec<String>,
    checks: Vec<Check>,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    status: Status,
    message: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    Warning,
    Error,
}

pub fn run(args: &Args) -> Result<()> {
    let environment = environment::of_build_scripts()?;
    let mut report = Report::default();
    match environment.platform() {
        Ok(Platform::Nvidia) => report.examine_nvidia(environment),
        Ok(_) => report.examine_amd(environment),
        Err(error) => report.add("vendor", Status::Error, error),
    }
    terminal::report(&report, args.json, write)?;
    match report.checks.iter().filter(|check| check.status == Status::Error).count() {
        0 => Ok(()),
        failed => Err(format!("{} failed", terminal::count(failed, "check")).into()),
    }
}

impl Report {
    fn add(&mut self, name: &'static str, status: Status, message: impl Display) {
        self.checks.push(Check { name, status, message: message.to_string() });
    }

    fn examine_amd(&mut self, environment: Environment) {
        let toolchain = environment.toolchain();
        match &toolchain {
            Ok(toolchain) => self.describe(toolchain),
            Err(error) => self.add("toolchain", Status::Error, error),
        }
        if let Ok(cuda) = environment.cuda() {
            self.mention_other(format!("nvcc {}", cuda.version), "nvidia");
        }
        self.gpus = environment.amd_gpus();
        // SAFETY: the path is a C string.
        let usable = unsafe { libc::access(c"/dev/kfd".as_ptr(), libc::R_OK | libc::W_OK) == 0 };
        self.check_gpus(usable);
        self.check_settings(&environment);
        if let Ok(toolchain) = toolchain {
            self.check_archs(&environment, environment.default_amd_targets(&toolchain));
            let runtime = toolchain.library_dir().join("libamdhip64.so");
            self.try_building(environment, toolchain.supported_archs(), &runtime);
        }
    }

    fn examine_nvidia(&mut self, environment: Environment) {
        let cuda = match environment.cuda() {
            Ok(cuda) => cuda,
            Err(error) => return self.add("toolchain", Status::Error, error),
        };
        self.describe_cuda(&cuda);
        if let Ok(toolchain) = environment.toolchain() {
            self.mention_other(format!("HIP {}", toolchain.hip_version()), "amd");
        }
        // The driver names only the GPUs that this user may use.
        self.gpus = environment.nvidia_gpus(&cuda);
        self.check_gpus(true);
        self.check_settings(&environment);
        self.check_archs(&environment, environment.default_nvidia_targets(&cuda));
        self.try_building(environment, &cuda.archs, &cuda.library_dir.join("libcudart_static.a"));
    }

    fn mention_other(&mut self, toolchain: String, platform: &str) {
        let text = format!("{toolchain} is installed too; HIP_PLATFORM={platform} examines it");
        self.add("other vendor", Status::Ok, text);
    }

    fn describe_cuda(&mut self, cuda: &Cuda) {
        let paths = [
            ("nvcc", "compiler", &*cuda.nvcc),
            ("host_compiler", "host compiler", &cuda.host_compiler),
            ("include_dir", "headers", &cuda.include_dir),
            ("library_dir", "runtime", &cuda.library_dir),
        ];
        let name = format!("CUDA with nvcc {}", cuda.version);
        let found = self.add_toolchain(name, &cuda.origin, &paths, &cuda.archs);
        self.cuda.insert(found)["version"] = json!(cuda.version);
    }

    fn describe(&mut self, hip: &Toolchain) {
        let paths = [
            ("clang", "compiler", hip.clang()),
            ("llvm_bin_dir", "LLVM tools", hip.llvm_bin_dir()),
            ("include_dir", "headers", hip.include_dir()),
            ("library_dir", "runtime", hip.library_dir()),
            ("device_library_dir", "device libraries", hip.device_library_dir()),
        ];
        let name = format!("HIP {} with clang {}", hip.hip_version(), hip.clang_version());
        let mut found = self.add_toolchain(name, hip.origin(), &paths, hip.supported_archs());
        found["clang_version"] = json!(hip.clang_version());
        found["hip_version"] = json!(hip.hip_version());
        self.toolchain = Some(found);
        if !hip.llvm_bin_dir().join("clang-offload-bundler").exists() {
            let help = "help: install this clang's clang-tools package, or rocm-llvm";
            self.add(
                "tools",
                Status::Warning,
                format!("no clang-offload-bundler, for `compress`\n{help}"),
            );
        }
    }

    /// Each of `paths` comes with its key in the JSON that this gives, and its name for a person.
    fn add_toolchain(
        &mut self,
        name: String,
        why: &str,
        paths: &[(&str, &str, &Path)],
        archs: &[String],
    ) -> Value {
        let mut found = json!({ "why": why, "supported_archs": archs });
        let mut text = format!("{name}\nchosen because {why}");
        for (key, what, path) in paths {
            found[key] = json!(path.to_string_lossy());
            text += &format!("\n{what}: {}", path.display());
        }
        self.add("toolchain", Status::Ok, format!("{text}\nsupports: {}", archs.join(" ")));
        found
    }

    fn check_gpus(&mut self, usable: bool) {
        let names = self.gpus.join(", ");
        if self.gpus.is_empty() {
            self.add("GPUs", Status::Warning, "none: programs build here, but cannot run kernels");
        } else if usable {
            self.add("GPUs", Status::Ok, names);
        } else {
            let help = "help: join the group `render`, or give the container /dev/kfd and /dev/dri";
            self.add(
                "GPUs",
                Status::Warning,
                format!("{names}, but no access to /dev/kfd\n{help}"),
            );
        }
    }

    fn check_settings(&mut self, environment: &Environment) {
        match Cache::from_env(environment).and_then(|_| environment.switch("HIP_BUILD_SKIP")) {
            Err(error) => self.add("settings", Status::Error, error),
            Ok(skips) if skips == Some(true) || environment.get("DOCS_RS").is_some() => self.add(
                "settings",
                Status::Warning,
                "HIP_BUILD_SKIP or DOCS_RS is set, so no kernel is compiled and no program links",
            ),
            Ok(_) => {}
        }
    }

    fn check_archs(
        &mut self,
        environment: &Environment,
        targets: std::result::Result<Vec<Target>, hip_build::Error>,
    ) {
        match targets {
            Ok(targets) => {
                self.archs = targets.iter().map(ToString::to_string).collect();
                self.add("targets", Status::Ok, self.archs.join(", "));
            }
            Err(error) => {
                // A build script may name its own, but it cannot override this variable.
                let binding = environment.get("HIP_BUILD_ARCH").is_some();
                self.add("targets", if binding { Status::Error } else { Status::Warning }, error);
            }
        }
    }

    fn try_building(&mut self, environment: Environment, known: &[String], runtime: &Path) {
        let environment = &environment::outside_cargo(environment);
        let common =
            known.iter().find(|arch| ["gfx90a", "sm_90"].contains(&arch.as_str())).or(known.last());
        let archs: Vec<_> = match &self.archs[..] {
            [] => common.into_iter().cloned().collect(),
            chosen => chosen.to_vec(),
        };
        match terminal::with_progress("Trying a build", |it| {
            trial(environment, runtime, &archs, it)
        }) {
            Ok(built) => {
                self.add("trial build", Status::Ok, format!("linked a program for {built}"))
            }
            Err(error) => self.add("trial build", Status::Error, error),
        }
    }
}

/// Builds a program whose kernel calls into another file, and gives the targets found in it.
fn trial(
    environment: &Environment,
    runtime: &Path,
    archs: &[String],
    progress: &Arc<Progress>,
) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let mut build = HipBuild::new();
    build.archs(archs).out_dir(folder.path().join("out")).cargo_metadata(false);
    for (name, code) in [("function.hip", TRIAL_FUNCTION), ("kernel.hip", TRIAL_KERNEL)] {
        let source = folder.path().join(name);
        fs::write(&source, format!("#include <hip/hip_runtime.h>\n{code}\n"))?;
        build.rdc_source(source);
    }
    let artifacts = environment.compile(&build, "trial", progress)?;

    let program = folder.path().join("program");
    let mut args: Vec<OsString> = vec!["-o".into(), program.clone().into()];
    args.extend(artifacts.archives().iter().map(Into::into));
    args.push(runtime.into());
    args.extend(["-lstdc++", "-ldl", "-lrt", "-pthread"].map(Into::into));
    environment.run(Path::new("cc"), &args, "link a program with `cc`, as Rust would").map_err(
        |error| format!("{error}\nhelp: install g++, and the toolchain's runtime library"),
    )?;
    match &inspect::read(&program, u64::MAX)?.targets_with("trial")[..] {
        [] => Err("the program linked, but its kernel is not in it".into()),
        targets => Ok(targets.join(", ")),
    }
}

fn write(report: &Report, page: &mut Page) {
    for check in &report.checks {
        let (style, label) = match check.status {
            Status::Ok => (GOOD, "ok"),
            Status::Warning => (WARNING, "warning"),
            Status::Error => (BAD, "error"),
        };
        let mut lines = check.message.lines();
        page.add(style, format_args!("{label:<8}")).add(HEADING, check.name).add(PLAIN, ": ");
        page.line(PLAIN, lines.next().unwrap_or_default());
        lines.for_each(|line| page.line(PLAIN, format_args!("          {line}")));
    }
}
