//! nvcc's arguments: our defaults, then the user's flags.

use std::path::Path;

use super::quoting::{self, for_host_compiler};
use super::user_flags::{Meaning, Meanings};
use crate::context::Context;
use crate::error::{Error, NvidiaCause, Result};
use crate::formats::target::Target;
use crate::settings::bindings::ForArch;
use crate::settings::flag::Side;
use crate::sources::options;
use crate::sys::paths;

/// As in HIP, device code may call `constexpr` functions and be a lambda.
const LANGUAGE: [&str; 2] = ["--expt-relaxed-constexpr", "--extended-lambda"];

/// What the builder's methods ask for, other than those that take flags. `headers` are our own.
pub(crate) fn defaults(context: &Context, headers: &Path) -> Result<Meanings> {
    let request = context.request;
    let meaningless = [
        (request.options.code_object_version.is_some(), "`code_object_version`"),
        (request.options.no_default_device_libs, "`default_device_libs(false)`"),
    ];
    if let Some((_, option)) = meaningless.into_iter().find(|(is_set, _)| *is_set) {
        return Err(Error::of(NvidiaCause::NoMeaning { option: option.into() }));
    }
    let (nvcc, host) = (|it: &str| Meaning::Nvcc(it.into()), |it: &str| Meaning::Host(it.into()));
    let folder = |option: &str, folder: &Path| Meaning::Folder(option.into(), paths::text(folder));
    let mut both = vec![Meaning::Standard(context.request.options.standard())];
    both.extend(LANGUAGE.map(nvcc));
    both.extend(options::include_dirs(context.call())?.iter().map(|it| folder("-I", it)));
    if !request.options.cuda {
        both.extend([
            folder("-isystem", headers),
            Meaning::Define("__HIP_PLATFORM_NVIDIA__".into()),
        ]);
    }
    both.extend(options::definitions(context)?.into_iter().map(Meaning::Define));
    both.extend(request.warnings.flags().map(|flag| match flag {
        "-w" => nvcc(flag),
        "-Werror" => nvcc("--Werror=all-warnings"),
        _ => host(flag),
    }));

    let level = format!("-O{}", options::host_opt_level(context));
    both.extend(["-fPIC", "-ffunction-sections", &level].map(host));
    both.extend(options::host_debug(context).then(|| host("-g")));
    let level = context.request.options.level();
    both.extend(match request.options.debug == Some(true) {
        true if level == 0 => vec![nvcc("-G")],
        true => vec![nvcc("-G"), nvcc("--dopt=on")],
        false => {
            Vec::from_iter(request.options.opt_level.map(|_| nvcc(&format!("-Xptxas=-O{level}"))))
        }
    });
    Ok(Meanings { both, ..Meanings::default() })
}

/// What `arch_flag` gives to `target`.
pub(crate) fn of_target(context: &Context, target: &Target) -> Result<Vec<Meaning>> {
    let given = ForArch::matching(&context.request.flags.by_arch, target)?.into_iter().cloned();
    let mut meanings = Meanings::default();
    meanings.read(context.call(), &Vec::from_iter(given), Side::Both, "`arch_flag`")?;
    Ok([meanings.both, meanings.host, meanings.device].concat())
}

/// `meanings` as a plain C++ compiler would spell them. They go into cache keys and to editors.
pub(crate) fn plain(meanings: &[Meaning]) -> Vec<String> {
    let words = meanings.iter().flat_map(|meaning| match meaning {
        Meaning::Define(text) => vec![format!("-D{text}")],
        Meaning::Undefine(name) => vec![format!("-U{name}")],
        Meaning::Folder(option, folder) => vec![format!("{option}{folder}")],
        Meaning::Include(file) => vec!["-include".into(), file.clone()],
        Meaning::Standard(name) => vec![format!("-std={name}")],
        Meaning::Host(word) | Meaning::Nvcc(word) => vec![word.clone()],
        Meaning::Linker(_) => Vec::new(),
    });
    words.collect()
}

/// The arguments of nvcc for `meanings`.
pub(crate) fn worded(meanings: &[Meaning]) -> Result<Vec<String>> {
    let mut words = Vec::new();
    // Given `-std` twice, a compiler obeys the last, but nvcc also warns. So only the last is kept.
    let standard = meanings.iter().rfind(|meaning| matches!(meaning, Meaning::Standard(_)));
    if let Some(Meaning::Standard(name)) = standard {
        words.push(format!("-std={}", quoting::own_option(&name.replace("gnu", "c"))?));
        words.extend(name.starts_with("gnu").then(|| for_host_compiler(&format!("-std={name}"))));
    }
    for (position, meaning) in meanings.iter().enumerate() {
        // nvcc puts every `-U` after every `-D`, whatever their order.
        let is_defined_again = |name: &str| {
            let defines = |it: &Meaning| matches!(it, Meaning::Define(text) if text.split('=').next() == Some(name));
            meanings[position..].iter().any(defines)
        };
        words.extend(match meaning {
            Meaning::Define(text) => Some(quoting::definition(text)),
            Meaning::Undefine(name) if is_defined_again(name) => None,
            Meaning::Undefine(name) => Some(format!("-U{}", quoting::own_option(name)?)),
            Meaning::Folder(option, folder) => {
                Some(for_host_compiler(&format!("{option}{folder}")))
            }
            Meaning::Include(file) => Some(format!("--pre-include={}", quoting::path(file)?)),
            Meaning::Host(word) => Some(for_host_compiler(word)),
            Meaning::Nvcc(word) => Some(quoting::own_option(word)?.to_owned()),
            Meaning::Standard(_) | Meaning::Linker(_) => None,
        });
    }
    Ok(words)
}
