//! The one way in for a user's flags, whether from the builder, a variable or a file.

use crate::amd::cuda::nvcc_flags;
use crate::amd::toolchain::syntax::{CLANG, architectures};
use crate::call::Call;
use crate::error::{Instead, Result};
use crate::settings::flag::Flag;
use crate::sources::flag_files::without_response_files;

/// Flags that would undo how we split and link the work, each with what to do instead.
const RESERVED: [(&[&str], Instead); 9] = [
    (&["-fgpu-rdc", "-fno-gpu-rdc", "-fcuda-rdc", "-fno-cuda-rdc"], Instead::Relocatable),
    (
        &[
            "--offload-arch",
            "--no-offload-arch",
            "--amdgpu-target",
            "--cuda-gpu-arch",
            "--no-cuda-gpu-arch",
            "--offload",
            "-mcpu",
        ],
        Instead::Architecture,
    ),
    (&["-flto", "-foffload-lto"], Instead::WholeProgram),
    (&["--cuda-device-only", "--offload-device-only", "--genco"], Instead::DeviceOnly),
    (&["--offload-compress"], Instead::Compress),
    (&["-emit-llvm", "-emit-llvm-bc"], Instead::Bitcode),
    (&["-S"], Instead::Assembly),
    (&["--cuda-host-only", "--offload-host-only"], Instead::HostSource),
    (
        &[
            "-c",
            "-E",
            "-M",
            "-MM",
            "-MD",
            "-MMD",
            "-MG",
            "-###",
            "-fsyntax-only",
            "-cuid",
            "-fuse-cuid",
            "-dependency-file",
            "--gpu-bundle-output",
            "--hip-link",
        ],
        Instead::Nothing,
    ),
];

/// More reserved flags. These may have their value in the same word, as in `-ofile`.
const RESERVED_PREFIXES: [&str; 7] = ["-o", "-MF", "-MT", "-MQ", "-MJ", "-Wp,-MD", "-Wp,-MMD"];

/// These hand their value to a part of clang that knows the same flags as the driver.
const FORWARDING: [&str; 2] = ["-Xclang", "-Xpreprocessor"];

/// The flags in `words`. `origin` names the method or variable that they came from.
pub(crate) fn read(call: Call, words: &[String], origin: &str) -> Result<Vec<Flag>> {
    let words = without_response_files(call, words)?;
    let flags =
        CLANG.parse(&if call.request.options.cuda { nvcc_flags::for_clang(&words) } else { words });
    check(&flags, origin)?;
    Ok(flags)
}

/// Like [`read`], for a variable such as `HIPFLAGS`, whose `--offload-arch` flags have already
/// chosen the targets and are dropped here. The choice of targets opens no response file, so an
/// architecture in such a file is still refused.
pub(crate) fn read_but_architectures(
    call: Call,
    words: &[String],
    origin: &str,
) -> Result<Vec<Flag>> {
    let seen = CLANG.parse(words);
    let mut flags = CLANG.parse(&without_response_files(call, words)?);
    flags.retain(|flag| architectures(flag).is_none() || !seen.contains(flag));
    check(&flags, origin)?;
    Ok(flags)
}

/// Refuses the flags that we cannot pass on.
pub(crate) fn check(flags: &[Flag], origin: &str) -> Result<()> {
    flags.iter().try_for_each(|flag| flag.check(replacement(flag), origin))
}

fn replacement(flag: &Flag) -> Option<Instead> {
    let name = match flag.value().filter(|_| FORWARDING.contains(&flag.name())) {
        Some(forwarded) => forwarded.split('=').next().unwrap_or_default(),
        None => flag.name(),
    };
    // `-o` takes a joined value, but these are options of their own.
    let only_looks_so = ["-obj", "-opt", "-opaque"].iter().any(|start| name.starts_with(start));
    if RESERVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) && !only_looks_so {
        return Some(Instead::Nothing);
    }
    RESERVED.iter().find(|(names, _)| names.contains(&name)).map(|&(_, instead)| instead)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn checked(text: &str) -> Result<()> {
        check(&CLANG.parse(&Vec::from_iter(text.split(' ').map(String::from))), "`flag`")
    }

    #[test]
    fn only_whole_flags_are_reserved() {
        assert!(checked("--offload-arch=gfx90a").unwrap_err().to_string().contains("`arch`"));
        for text in ["-flto=thin", "-Xarch_device -flto", "--output x", "-ox", "-Xclang -emit-llvm"]
        {
            assert!(checked(text).is_err(), "{text}");
        }
        for text in ["-cl-fast-relaxed-math", "-Xlinker -S", "-D -c", "-Xclang -opaque-pointers"] {
            assert!(checked(text).is_ok(), "{text}");
        }
    }
}
