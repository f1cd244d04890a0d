//! Learns from `clang -###` how it would link device code, so that our links match its own.

use std::sync::Mutex;

use super::flags;
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::target::Target;
use crate::sys::command::Command;
use crate::toolchain::driver_jobs;

/// The linker's options that take their value as a separate argument.
const WITH_VALUE: [&str; 4] = ["-flavor", "-m", "-mllvm", "-z"];

/// Words in one of the driver's errors, with its kind and fix. The last fits any.
const REFUSALS: [(&str, ErrorKind, &str); 4] = [
    (
        "target ID",
        ErrorKind::Architecture,
        "leave out the features that this processor does not have",
    ),
    (
        "code-object-version",
        ErrorKind::Input,
        "give `code_object_version` one that this clang has, or install a newer ROCm",
    ),
    (
        "ROCm device library",
        ErrorKind::Toolchain,
        "install all of rocm-device-libs, or set HIP_DEVICE_LIB_PATH to their folder",
    ),
    ("", ErrorKind::Input, "correct the flags, giving one argument to each call of `flag`"),
];

pub(super) struct DriverPlan {
    pub link_flags: Vec<String>,
    /// ROCm's bitcode libraries for this target and these flags.
    pub device_libs: Vec<String>,
}

/// Gives `lld`'s arguments for any target, also one that only a dependency was built for.
pub(crate) struct LinkFlags {
    device_flags: Vec<String>,
    known: Mutex<Vec<(Target, Vec<String>)>>,
}

impl LinkFlags {
    pub(super) fn new(device_flags: &[String]) -> Self {
        Self { device_flags: device_flags.to_vec(), known: Mutex::default() }
    }

    pub fn for_target(&self, context: &Context, target: &Target) -> Result<Vec<String>> {
        let mut known = crate::sys::lock(&self.known);
        if let Some((_, flags)) = known.iter().find(|(other, _)| other == target) {
            return Ok(flags.clone());
        }
        let flags = ask(context, &self.device_flags, target)?.link_flags;
        known.push((target.clone(), flags.clone()));
        Ok(flags)
    }
}

/// Also the place where clang refuses a target or a flag, before any source is compiled.
pub(super) fn ask(
    context: &Context,
    device_flags: &[String],
    target: &Target,
) -> Result<DriverPlan> {
    let step = context.step(format!("asked clang about {target}"));
    let step = step.input("a flag", flags::digest(context, device_flags)?);
    let printed = context.store.text(&step, || dry_run(context, device_flags, target))?;
    let job = |marker| driver_jobs(&printed).find(|job| job.iter().any(|arg| arg == marker));
    let (Some(compile), Some(link)) = (job("-cc1"), job("-shared")) else {
        return Err(Error::new(
            ErrorKind::Toolchain,
            format!(
                "{} links device code in a way that hip-build does not recognise",
                context.toolchain.description()
            ),
        )
        .detail(&printed)
        .help("use another ROCm, or a newer hip-build"));
    };

    let is_option =
        |pair: &&[String]| pair[1].starts_with('-') || WITH_VALUE.contains(&pair[0].as_str());
    // Partitions are clang's way to use more cores. Ours is more links.
    let ours = |arg: &String| {
        arg == "-o" || arg.ends_with("-whole-archive") || arg.starts_with("--lto-partitions")
    };
    let mut link_flags: Vec<_> = link
        .windows(2)
        .filter(is_option)
        .map(|pair| pair[1].clone())
        .filter(|arg| !ours(arg))
        .collect();
    if !link_flags.starts_with(&["-flavor".to_owned()]) {
        link_flags.splice(0..0, ["-flavor", "gnu"].map(String::from));
    }
    // clang 15 tells the version to the compiler alone, which under RDC generates no code.
    let version = compile.iter().find(|arg| arg.starts_with("--amdhsa-code-object-version="));
    link_flags.extend(
        version.map(|option| format!("-plugin-opt={option}")).filter(|flag| !link.contains(flag)),
    );
    let device_libs = compile
        .windows(2)
        .filter(|pair| pair[0] == "-mlink-builtin-bitcode")
        .map(|pair| pair[1].clone());
    Ok(DriverPlan { link_flags, device_libs: device_libs.collect() })
}

fn dry_run(context: &Context, device_flags: &[String], target: &Target) -> Result<String> {
    let command = (Command::new(context.toolchain.clang()).args(device_flags))
        .args([&format!("--offload-arch={target}"), "--cuda-device-only", "--no-gpu-bundle-output"])
        .args(["-###", "-c", "-x", "hip", "/dev/null"]);
    let failure = format!("clang refuses to compile for {target} with these flags");
    let result = command.run_text(ErrorKind::Toolchain, &failure).map(|printed| printed.stderr);
    // Older versions succeed under `-###` even after an error.
    let printed = result.clone().unwrap_or_else(|error| error.message());
    let errors: Vec<_> = printed.lines().filter(|line| line.contains(": error: ")).collect();
    let refusal =
        errors.first().and_then(|first| REFUSALS.iter().find(|(sign, ..)| first.contains(sign)));
    match refusal {
        Some(&(_, kind, help)) => Err(Error::new(kind, failure).details(errors).help(help)),
        None => result,
    }
}
