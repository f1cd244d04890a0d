//! The compiler's arguments, and the flags that a user may not pass.

use std::path::{Path, PathBuf};

use crate::context::{Call, Context};
use crate::error::{CompileCause, Error, Result};
use crate::formats::digest::Digest;
use crate::settings::request::Define;
use crate::sys::paths;

/// Variables through which clang's behaviour changes behind its command line.
const COMPILER_VARIABLES: [&str; 5] =
    ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "CCC_OVERRIDE_OPTIONS", "SOURCE_DATE_EPOCH"];

/// Flags that would undo how we split and link the work, each with what to do instead.
const RESERVED: [(&[&str], &str); 7] = [
    (&["-fgpu-rdc", "-fno-gpu-rdc", "-fcuda-rdc"], "use `rdc_sources` or `rdc(true)`"),
    (
        &["--offload-arch", "--no-offload-arch", "--amdgpu-target", "--cuda-gpu-arch", "-mcpu"],
        "use `arch`, or set HIP_BUILD_ARCH",
    ),
    (
        &["-flto", "-foffload-lto"],
        "device code is optimised across files already; `whole_program(true)` links it all as one",
    ),
    (
        &["--cuda-device-only", "--offload-device-only", "--genco"],
        "use `device_only(true)` and `emit`",
    ),
    (&["--offload-compress"], "use `compress(true)`"),
    (&["-emit-llvm"], "use `emit(Output::Bitcode)`"),
    (
        &[
            "-o",
            "-c",
            "-S",
            "-E",
            "-M",
            "-MM",
            "-MD",
            "-MMD",
            "-MF",
            "-MT",
            "-fsyntax-only",
            "-cuid",
            "-fuse-cuid",
            "--cuda-host-only",
            "--offload-host-only",
            "--gpu-bundle-output",
            "--hip-link",
        ],
        "remove it: hip-build chooses each pass and its outputs",
    ),
];

/// The arguments of the host pass and of the device passes, without target or files.
pub(super) struct Flags {
    pub host: Vec<String>,
    pub device: Vec<String>,
}

impl Flags {
    pub fn new(context: &Context) -> Result<Self> {
        let (request, env) = (context.request, context.env);
        let from_env = env.words("HIP_BUILD_FLAGS")?;
        for (flags, origin) in [
            (&request.flags, "`flag`"),
            (&request.host_flags, "`host_flag`"),
            (&request.device_flags, "`device_flag`"),
            (&from_env, "HIP_BUILD_FLAGS"),
        ] {
            flags.iter().try_for_each(|flag| check(flag, origin))?;
        }

        let mut common = context.toolchain.clang_flags().to_vec();
        let standard = request.standard.as_deref().unwrap_or("gnu++17").trim().to_ascii_lowercase();
        common.push(format!("-std={}", standard.trim_start_matches("-std=")));
        // Each pass gets flags that only the other has a use for.
        common.extend(["-fPIC", "-Wno-unused-command-line-argument"].map(String::from));
        common.extend(
            include_dirs(**context)?.iter().map(|folder| format!("-I{}", folder.display())),
        );
        let exported = context
            .received
            .iter()
            .rev()
            .map(|library| &library.identity)
            .chain([context.library])
            .flat_map(|library| library.defines.iter().cloned());
        let own = request.defines.iter().map(definition).collect::<Result<Vec<_>>>()?;
        common.extend(exported.chain(own).map(|definition| format!("-D{definition}")));

        let profile = |name| env.unwatched(name).filter(|_| context.package.in_build_script());
        let level = |default: &str| {
            format!(
                "-O{}",
                request.opt_level.map_or(default.to_owned(), |level| level.min(3).to_string())
            )
        };
        let debug = |default: bool| request.debug.unwrap_or(default).then(|| "-g".to_owned());
        let mut host =
            vec![level(profile("OPT_LEVEL").unwrap_or("3")), "-ffunction-sections".into()];
        host.extend(debug(profile("DEBUG").is_some_and(|debug| debug != "false")));
        let mut device = vec![level("3")];
        device.extend(debug(false));
        device.extend(request.no_default_device_libs.then(|| "-nogpulib".to_owned()));
        device.extend(request.code_object_version.map(code_object_flag).transpose()?);

        let side = |defaults: &[String], own: &[String]| {
            [&common, defaults, &request.flags, own, &from_env].concat()
        };
        Ok(Self {
            host: side(&host, &request.host_flags),
            device: side(&device, &request.device_flags),
        })
    }
}

fn code_object_flag(version: u32) -> Result<String> {
    if version >= 4 {
        return Ok(format!("-mcode-object-version={version}"));
    }
    Err(Error::of(CompileCause::OldCodeObjectVersion(version)))
}

pub(super) fn check(flag: &str, origin: &str) -> Result<()> {
    let name = flag.trim().split(['=', ' ']).next().unwrap_or_default();
    let advice =
        RESERVED.iter().find(|(names, _)| names.contains(&name)).map(|(_, advice)| *advice);
    match advice.or(flag.contains('\0').then_some("remove the NUL character")) {
        Some(instead) => Err(Error::of(CompileCause::ReservedFlag {
            flag: flag.into(),
            origin: origin.into(),
            instead,
        })),
        None => Ok(()),
    }
}

/// A hash of `flags` and all that lies behind them, the same in every checkout.
pub(super) fn digest(context: &Context, flags: &[String]) -> Result<Digest> {
    // A folder that is only searched may move. One in a macro's value ends up in the program.
    let portable = |flag: &String| match flag.starts_with("-I")
        || flag.starts_with("-i")
        || flag.starts_with('/')
    {
        true => context.roots.portable(flag),
        false => flag.clone(),
    };
    let mut parts: Vec<_> = flags.iter().map(portable).collect();
    parts.extend(context.roots.names().into_iter().map(str::to_owned));
    parts.extend(
        COMPILER_VARIABLES.map(|name| context.env.get(name).unwrap_or_default().to_owned()),
    );
    // No depfile lists a response file, a bitcode library or a profile.
    let named = flags
        .iter()
        .filter_map(|flag| flag.rsplit(['=', '@']).next())
        .chain(flags.iter().map(String::as_str));
    for file in named.map(Path::new).filter(|file| file.is_file()) {
        parts.push(context.input(&paths::absolute(file)?)?.to_string());
    }
    Ok(Digest::of_all(parts))
}

/// The folders searched for headers, nearest first and each once.
pub(crate) fn include_dirs(call: Call) -> Result<Vec<PathBuf>> {
    let own = call.request.includes.iter().map(|folder| paths::absolute(folder));
    let received = call.received.iter().map(|library| &library.identity);
    let exported = [call.library].into_iter().chain(received).flat_map(|library| &library.includes);
    let mut folders = Vec::new();
    for folder in own.chain(exported.map(|folder| Ok(folder.into()))) {
        let folder = folder?;
        folders.extend((!folders.contains(&folder)).then_some(folder));
    }
    Ok(folders)
}

/// `NAME` or `NAME=value`. clang would cut the value at a line break, so one becomes an
/// escape inside a string literal and a space elsewhere.
pub(crate) fn definition(Define { name, value }: &Define) -> Result<String> {
    let name = name.trim();
    if !name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        || name.contains(['\n', '\r', '\0'])
    {
        return Err(Error::of(CompileCause::BadMacroName(name.to_owned())));
    }
    let Some(value) = value else { return Ok(name.to_owned()) };
    let (mut text, mut quote, mut escaped) = (format!("{name}="), None, false);
    for c in value.replace("\r\n", "\n").chars() {
        match c {
            '\n' | '\r' | '\0' if quote.is_none() => text.push(' '),
            '\n' | '\r' | '\0' => text.push_str(&format!("\\{:03o}", c as u8)),
            _ => text.push(c),
        }
        if !escaped && matches!(c, '"' | '\'') {
            quote = if quote == Some(c) { None } else { quote.or(Some(c)) };
        }
        escaped = !escaped && c == '\\';
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_break_in_a_value_keeps_its_meaning() {
        let define = |value: &str| definition(&Define::new("A", Some(value))).unwrap();
        assert_eq!(define("1 +\r\n2"), "A=1 + 2");
        assert_eq!(define("\"it's\\\"\n\"\n'\"'"), "A=\"it's\\\"\\012\" '\"'");
    }

    #[test]
    fn only_whole_flags_are_reserved() {
        assert!(
            check("--offload-arch=gfx90a", "`flag`").unwrap_err().to_string().contains("`arch`")
        );
        assert!(check("-flto=thin", "`flag`").is_err());
        assert!(check("-cl-fast-relaxed-math", "`flag`").is_ok());
    }
}
