//! Learns from `clang -###` how it would link device code, so that our links match its own.

use super::arguments::Arguments;
use super::dry_run;
use super::flags;
use crate::amd::context::Context;
use crate::amd::toolchain::driver_jobs;
use crate::cache::Task;
use crate::error::{CompileCause, Error, Result};
use crate::formats::target::Target;
use crate::sys::once::Once;

/// Has `lld` drop what no kernel uses and nothing marks as used.
pub(crate) const INTERNALISE: &str = "-plugin-opt=-amdgpu-internalize-symbols";

pub(crate) struct DriverPlan {
    pub link_flags: Vec<String>,
    /// ROCm's bitcode libraries for this target and these flags.
    pub device_libs: Vec<String>,
}

/// Gives `lld`'s arguments for any target, also one that only a dependency was built for.
pub(crate) struct LinkFlags {
    pub device_flags: Arguments,
    pub known: Once<Target, Result<Vec<String>>>,
}

impl LinkFlags {
    pub fn for_target(&self, context: &Context, target: &Target) -> Result<Vec<String>> {
        self.known.get(target.clone(), || {
            let own = flags::for_target(context, &self.device_flags, target)?;
            Ok(ask(context, &own, target)?.link_flags)
        })
    }
}

/// The flag that has `lld` run the passes which clang left out, in place of its own.
pub(crate) fn optimising_flag(link_flags: &[String]) -> String {
    let level = link_flags.iter().rev().find_map(|flag| flag.strip_prefix("-plugin-opt=O"));
    // A crate at -O0 may link a dependency's unoptimised code, which still needs its passes. The
    // crate's own functions are marked `optnone`, so the passes leave them alone.
    format!("--lto-newpm-passes=default<O{}>", level.filter(|level| *level != "0").unwrap_or("2"))
}

/// Asks clang how it would compile and link for `target`. This is also where clang refuses a target
/// or a flag, before any source is compiled.
pub(crate) fn ask(
    context: &Context,
    device_flags: &Arguments,
    target: &Target,
) -> Result<DriverPlan> {
    let step = context.step(Task::AskAboutTarget, &[&target]);
    let step = step.input("a flag", flags::digest(context, device_flags)?);
    let arch = &format!("--offload-arch={target}");
    let task =
        [arch, "--cuda-device-only", "--no-gpu-bundle-output", "-c", "-x", "hip", "/dev/null"];
    let printed =
        dry_run::run(context.store, &context.toolchain, &step, &device_flags.to_run(), &task)?;
    let job = |marker| driver_jobs(&printed).find(|job| job.iter().any(|arg| arg == marker));
    let (Some(compile), Some(link)) = (job("-cc1"), job("-shared")) else {
        let toolchain = context.tools.name.clone();
        return Err(Error::of(CompileCause::UnknownDeviceLink { toolchain, printed }));
    };

    // Drop only the files that clang's own jobs make. Any other word may be the value of an option.
    let output_of = |job: Vec<String>| job.into_iter().skip_while(|arg| arg != "-o").nth(1);
    let files = Vec::from_iter(driver_jobs(&printed).filter_map(output_of));
    // `--lto-partitions` spreads one link over several cores. We run several links at once instead.
    let ours = |arg: &String| {
        arg == "-o" || arg.ends_with("-whole-archive") || arg.starts_with("--lto-partitions")
    };
    let kept = link[1..].iter().filter(|arg| !ours(arg) && !files.contains(arg));
    let mut link_flags = Vec::from_iter(kept.cloned());
    if !link_flags.starts_with(&["-flavor".to_owned()]) {
        link_flags.splice(0..0, ["-flavor", "gnu"].map(String::from));
    }
    // clang 15 gives the code object version only to the compiler. With `-fgpu-rdc` the linker
    // generates the code, so it must be told too.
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

/// The flags with which a device pass over an ordinary source gives the same machine code as a
/// plain call of clang, which compiles for the host too. `flags` are those of the device pass.
///
/// clang's new offload driver optimises such code a second time as it links it, but not when it is
/// asked for device code alone.
pub(crate) fn like_a_plain_call(
    context: &Context,
    flags: &Arguments,
) -> Result<&'static [&'static str]> {
    const WITH_HOST: [&str; 5] = ["--cuda-compile-host-device", "-c", "-x", "hip", "/dev/null"];
    let flags = flags.to_run();
    let step = context.step(Task::AskAboutPlainCall, &[]);
    let step = step.input("a flag", flags::digest(context, &Arguments::of(&flags))?);
    let printed = dry_run::run(context.store, &context.toolchain, &step, &flags, &WITH_HOST)?;
    let optimises_in_link = |job: Vec<String>| {
        job[0].ends_with("clang-linker-wrapper")
            && job.iter().any(|arg| arg.ends_with("-flto=full"))
    };
    Ok(match driver_jobs(&printed).any(optimises_in_link) {
        true => &["-foffload-lto", "-Xoffload-linker", "-plugin-opt=-amdgpu-internalize-symbols=0"],
        false => &[],
    })
}
