//! Rewords nvcc's common flags for clang, so that a script needs only one list of them.

/// What stands for one of nvcc's options.
#[derive(Clone, Copy)]
enum Meaning {
    /// It has no value.
    Flags(&'static [&'static str]),
    /// It has the value `true` or `false`.
    Switch { on: &'static [&'static str], off: &'static [&'static str] },
    /// Its value is a list of flags for the host's compiler, with commas between them.
    HostFlags,
    /// Its value tunes or quietens one of NVIDIA's tools, and changes no result.
    Tuning,
    /// Its value is of no use, but clang's flag leads to the error that names the builder's method.
    Refused(&'static str),
}

use Meaning::{Flags, HostFlags, Refused, Switch, Tuning};

const FLUSH: &[&str] = &["-fgpu-flush-denormals-to-zero"];

/// Each option's names, without the one or two dashes before them.
const OPTIONS: [(&[&str], Meaning); 13] = [
    // Not `-ffast-math`, which also assumes that there is no NaN and no infinity.
    (&["use_fast_math"], Flags(FLUSH)),
    (&["ftz"], Switch { on: FLUSH, off: &["-fno-gpu-flush-denormals-to-zero"] }),
    (&["fmad"], Switch { on: &[], off: &["-Xarch_device", "-ffp-contract=off"] }),
    // An exact result is also a good approximate one.
    (&["prec-div", "prec-sqrt"], Switch { on: &[], off: &[] }),
    // clang always allows these.
    (&["expt-relaxed-constexpr", "expt-extended-lambda", "extended-lambda"], Flags(&[])),
    (&["Wno-deprecated-gpu-targets", "allow-unsupported-compiler"], Flags(&[])),
    (&["lineinfo", "generate-line-info"], Flags(&["-Xarch_device", "-gline-tables-only"])),
    (&["G", "device-debug"], Flags(&["-Xarch_device", "-g"])),
    (&["Xcompiler", "compiler-options"], HostFlags),
    (&["Xptxas", "ptxas-options", "maxrregcount", "Xfatbin", "threads"], Tuning),
    (&["Xcudafe", "diag-suppress"], Tuning),
    (&["arch", "gpu-architecture", "gencode", "generate-code"], Refused("--offload-arch=")),
    (&["rdc", "relocatable-device-code"], Refused("-fgpu-rdc=")),
];

/// `words` with each of nvcc's own flags replaced. All others stay, for clang to judge.
pub(crate) fn for_clang(words: &[String]) -> Vec<String> {
    let (mut reworded, mut rest) = (Vec::new(), words);
    while let [word, after @ ..] = rest {
        let (replacement, taken) = reword(word, after.first()).unwrap_or((vec![word.clone()], 0));
        reworded.extend(replacement);
        rest = &after[taken..];
    }
    reworded
}

/// The replacement for an option, and how many of the words after it were its value.
fn reword(word: &str, next: Option<&String>) -> Option<(Vec<String>, usize)> {
    let option = word.trim().strip_prefix('-')?.trim_start_matches('-');
    let (name, joined) =
        option.split_once(['=', ' ']).map_or((option, None), |(a, b)| (a, Some(b)));
    let (_, meaning) = OPTIONS.iter().find(|(names, _)| names.contains(&name))?;
    let value = || joined.or(next.map(String::as_str)).map(str::trim);
    let owned = |flags: &[&str]| flags.iter().map(|flag| flag.to_string()).collect();
    let replacement = match *meaning {
        Flags(flags) => return joined.is_none().then(|| (owned(flags), 0)),
        Switch { on, off } => owned(if value()?.to_lowercase().parse().ok()? { on } else { off }),
        HostFlags => value()?.split([',', ' ']).flat_map(host_flag).collect(),
        Tuning => value().map(|_| Vec::new())?,
        Refused(flag) => vec![format!("{flag}{}", value()?)],
    };
    Some((replacement, usize::from(joined.is_none())))
}

/// nvcc preprocesses device code with the host's compiler too, so that sees macros and folders.
fn host_flag(flag: &str) -> Vec<String> {
    match flag.get(..2) {
        None => Vec::new(),
        Some("-D" | "-U" | "-I") => vec![flag.to_owned()],
        Some(_) => vec!["-Xarch_host".to_owned(), flag.to_owned()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_gives_the_same_flags() {
        for (spellings, expected) in [
            (&["--use_fast_math", "-use_fast_math", "--ftz=true", "-ftz|TRUE"][..], FLUSH[0]),
            (&["--fmad=false", "-fmad|false"], "-Xarch_device -ffp-contract=off"),
            (
                &["-Xcompiler|-fPIC,-DA", "-Xcompiler=-fPIC,-DA,", "-Xcompiler -fPIC -DA"],
                "-Xarch_host -fPIC -DA",
            ),
            (&["--expt-relaxed-constexpr|-O2", "-Xptxas|-v|-O2", "-O2|--threads=0"], "-O2"),
            (&["-arch=sm_80", "--gpu-architecture|sm_80"], "--offload-arch=sm_80"),
            // What is incomplete or unknown reaches clang, which refuses it.
            (&["-Xcompiler"], "-Xcompiler"),
            (&["--fmad=perhaps"], "--fmad=perhaps"),
        ] {
            for text in spellings {
                let words = Vec::from_iter(text.split('|').map(String::from));
                assert_eq!(for_clang(&words).join(" "), expected, "{text}");
            }
        }
    }
}
