//! Reads a user's flags, which may be spelt for nvcc, for GCC or for clang, into values.

use crate::call::Call;
use crate::error::{Error, Instead, NvidiaCause, Result};
use crate::nvidia::toolchain::syntax::{ARCHITECTURE, NVCC};
use crate::settings::flag::{Flag, Side};
use crate::sources::flag_files;

/// Flags that would undo how we split and link the work, each with what to do instead.
const RESERVED: [(&[&str], Instead); 9] = [
    (&["-rdc", "-dc", "-dw", "-fgpu-rdc", "-fno-gpu-rdc"], Instead::Relocatable),
    (&ARCHITECTURE, Instead::Architecture),
    (&["-dlto", "-lto", "--lto", "-flto", "-foffload-lto"], Instead::WholeProgram),
    (&["-cubin", "--cubin", "-fatbin", "--fatbin"], Instead::DeviceOnly),
    (&["-compress-mode", "--compress-mode", "-Xfatbin", "--offload-compress"], Instead::Compress),
    (&["-ltoir", "--ltoir"], Instead::Bitcode),
    (&["-ptx", "--ptx", "-S", "-keep", "--keep", "-save-temps", "--save-temps"], Instead::Assembly),
    (&["-ccbin"], Instead::HostCompiler),
    (
        &[
            "-c",
            "-E",
            "-M",
            "-MM",
            "-MD",
            "-MMD",
            "-MF",
            "-MT",
            "-o",
            "-odir",
            "-x",
            "-dlink",
            "-lib",
            "-run",
            "-optf",
            "-dryrun",
            "--dryrun",
            "-cudart",
            "--cudart",
            "-frandom-seed",
        ],
        Instead::Nothing,
    ),
];

/// The starts of the flags that only clang has, or that only AMD's GPUs have.
const CLANGS_OWN: [&str; 15] = [
    "--amdgpu",
    "--gpu-",
    "--hip-",
    "--offload-",
    "--rocm-",
    "-R",
    "-Xclang",
    "-Xoffload",
    "-fcuda-",
    "-fgpu-",
    "-fhip-",
    "-mcumode",
    "-mllvm",
    "-munsafe-fp-atomics",
    "-mwavefrontsize",
];

/// Flags for device code, in clang's spelling and in nvcc's.
const TRANSLATED: [(&str, &str); 10] = [
    ("-ffast-math", "--use_fast_math"),
    ("-ffp-contract=fast", "--fmad=true"),
    ("-ffp-contract=off", "--fmad=false"),
    ("-ffp-contract=on", "--fmad=true"),
    ("-fgpu-default-stream=legacy", "--default-stream=legacy"),
    ("-fgpu-default-stream=per-thread", "--default-stream=per-thread"),
    ("-fgpu-flush-denormals-to-zero", "--ftz=true"),
    ("-fno-gpu-flush-denormals-to-zero", "--ftz=false"),
    ("-gline-tables-only", "-lineinfo"),
    ("-Werror", "--Werror=all-warnings"),
];

/// The starts of the host compiler's flags. The next list has those of nvcc's own flags that begin
/// alike.
const HOST_COMPILERS: [&str; 11] =
    ["-W", "-f", "-m", "-g", "-p", "-O", "-l", "-L", "-static", "--param", "--coverage"];
const NVCCS_OWN: [&str; 14] = [
    "-Ofc",
    "-Wdefault-stream",
    "-Wext-lambda",
    "-Wmissing-launch",
    "-Wno-deprecated-declarations",
    "-Wno-deprecated-gpu",
    "-fdevice-",
    "-fmad",
    "-forward-",
    "-ftemplate-",
    "-ftz",
    "-lineinfo",
    "-maxrregcount",
    "-prec-",
];
const STUB_OPTION: &str = "-static-global-template-stub";

/// What nvcc's `-Werror` takes as its value. GCC's stands alone, or takes other words.
const WARNING_KINDS: [&str; 7] = [
    "all-warnings",
    "cross-execution-space-call",
    "default-stream-launch",
    "deprecated-declarations",
    "ext-lambda-captures-this",
    "missing-launch-bounds",
    "reorder",
];

/// What a flag asks for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Meaning {
    /// `NAME` or `NAME=value`.
    Define(String),
    Undefine(String),
    /// An option such as `-I`, and its folder.
    Folder(String, String),
    /// A file to read before the source.
    Include(String),
    Standard(String),
    /// One word for the host compiler.
    Host(String),
    /// One word for nvcc itself.
    Nvcc(String),
    /// One word for the device link.
    Linker(String),
}

impl Meaning {
    /// Whether it changes the code that nvcc reads, which is the same for the host and the GPU.
    pub fn changes_text(&self) -> bool {
        !matches!(self, Self::Host(_) | Self::Nvcc(_) | Self::Linker(_))
    }
}

/// The meanings of some flags, by the code that they are for.
#[derive(Clone, Default)]
pub(crate) struct Meanings {
    pub both: Vec<Meaning>,
    pub host: Vec<Meaning>,
    pub device: Vec<Meaning>,
}

impl Meanings {
    /// Adds `words`, which are for `side`. `origin` names the method or variable that gave them.
    pub fn read(&mut self, call: Call, words: &[String], side: Side, origin: &str) -> Result<()> {
        parse(call, words)?.iter().try_for_each(|flag| self.add(flag, side, origin))
    }

    /// Like [`Self::read`], for a variable in which the toolchain has found its own flags already.
    pub fn read_customary(&mut self, call: Call, variable: &str) -> Result<()> {
        let mut flags = parse(call, &call.env.words(variable)?)?;
        flags.retain(|flag| flag.name() != "-ccbin" && !ARCHITECTURE.contains(&flag.name()));
        flags.iter().try_for_each(|flag| self.add(flag, Side::Both, variable))
    }

    fn add(&mut self, flag: &Flag, side: Side, origin: &str) -> Result<()> {
        let reserved = RESERVED.iter().find(|(names, _)| names.contains(&flag.name()));
        flag.check(reserved.map(|&(_, instead)| instead), origin)?;
        let side = if flag.side == Side::Both { side } else { flag.side };
        let meanings = meanings(flag, side).ok_or_else(|| {
            Error::of(NvidiaCause::FlagWithoutMeaning {
                flag: flag.typed.clone(),
                origin: origin.to_owned(),
            })
        })?;
        match side {
            Side::Both => self.both.extend(meanings),
            Side::Host => self.host.extend(meanings),
            Side::Device => self.device.extend(meanings),
        }
        Ok(())
    }
}

fn parse(call: Call, words: &[String]) -> Result<Vec<Flag>> {
    let mut words = flag_files::without_response_files(call, words)?;
    let is_kinds = |value: &str| value.split(',').all(|kind| WARNING_KINDS.contains(&kind));
    for at in 0..words.len() {
        let next = words.get(at + 1).filter(|_| words[at] == "-Werror").map(String::as_str);
        if words[at].strip_prefix("-Werror=").or(next).is_some_and(is_kinds) {
            words[at].insert(0, '-');
        }
    }
    Ok(NVCC.parse(&words))
}

/// `None` if nvcc has nothing like this flag for `side`.
fn meanings(flag: &Flag, side: Side) -> Option<Vec<Meaning>> {
    let is_for_one_processor = flag.side == Side::Device && flag.words[0] != "-Xarch_device";
    let (first, name) = (flag.bare()[0].as_str(), flag.name());
    let value = || flag.value().unwrap_or_default().to_owned();
    let begins = |starts: &[&str]| starts.iter().any(|start| first.starts_with(start));
    let listed =
        || Vec::from_iter(value().split([',', ' ']).filter(|it| !it.is_empty()).map(str::to_owned));
    let for_host = || flag.bare().iter().cloned().map(Meaning::Host);
    let translated =
        TRANSLATED.iter().find(|(clangs, _)| *clangs == first).filter(|_| side != Side::Host);
    Some(match name {
        _ if is_for_one_processor => return None,
        _ if first.starts_with("-D") => vec![Meaning::Define(first[2..].into())],
        _ if first.starts_with("-U") => vec![Meaning::Undefine(first[2..].into())],
        _ if first.starts_with("-I") => vec![Meaning::Folder("-I".into(), first[2..].into())],
        "-isystem" | "-iquote" | "-idirafter" => vec![Meaning::Folder(name.into(), value())],
        _ if first.starts_with("-isystem") => {
            vec![Meaning::Folder("-isystem".into(), first["-isystem".len()..].into())]
        }
        "-include" => vec![Meaning::Include(value())],
        "-std" => vec![Meaning::Standard(value())],
        "-Xcompiler" => listed().into_iter().map(Meaning::Host).collect(),
        "-Xlinker" => listed().iter().map(|word| Meaning::Host(format!("-Wl,{word}"))).collect(),
        "-Xnvlink" => listed().into_iter().map(Meaning::Linker).collect(),
        _ if translated.is_some() => {
            let is_hosts_too = side == Side::Both && begins(&["-ff"]);
            let own = Meaning::Nvcc(translated?.1.into());
            for_host().filter(|_| is_hosts_too).chain([own]).collect()
        }
        _ if begins(&CLANGS_OWN) => return None,
        "-O0" | "-O1" | "-O2" | "-O3" if side != Side::Host => {
            let own = Meaning::Nvcc(format!("-Xptxas={first}"));
            for_host().filter(|_| side == Side::Both).chain([own]).collect()
        }
        "-g" if side == Side::Device => vec![Meaning::Nvcc("-G".into())],
        _ if flag.is_input()
            || begins(&HOST_COMPILERS) && !begins(&NVCCS_OWN) && name != STUB_OPTION =>
        {
            (side != Side::Device).then(|| for_host().collect())?
        }
        // nvcc names an option that it does not know.
        _ => vec![Meaning::Nvcc(flag.bare().join("="))],
    })
}
