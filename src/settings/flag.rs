//! Groups clang's arguments into flags, and gives each flag one spelling.
//!
//! clang takes `-Idir`, `-I dir`, `--include-directory=dir` and `--include-directory dir` alike.
//! We need to recognise only a few flags, and pass all others on as they are.

/// Which of clang's passes a flag is meant for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Side {
    Both,
    /// It came after `-Xarch_host`.
    Host,
    /// It came after `-Xarch_device`, or after `-Xarch_` with a processor's name.
    Device,
}

/// One flag with its value.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Flag {
    /// What clang is given.
    pub words: Vec<String>,
    pub side: Side,
    /// As the user wrote it, for messages.
    pub typed: String,
}

/// Other spellings, each with the short one that we use. A short one that ends in `=` or is in
/// [`JOINED`] has its value in the same word.
const SPELLINGS: &[(&str, &str)] = &[
    ("--assemble", "-S"),
    ("--compile", "-c"),
    ("--coverage", "-coverage"),
    ("--debug", "-g"),
    ("--define-macro", "-D"),
    ("--dependencies", "-M"),
    ("--for-linker", "-Xlinker"),
    ("--force-link", "-u"),
    ("--imacros", "-imacros"),
    ("--include", "-include"),
    ("--include-directory", "-I"),
    ("--include-directory-after", "-idirafter"),
    ("--include-prefix", "-iprefix"),
    ("--include-with-prefix", "-iwithprefix"),
    ("--include-with-prefix-after", "-iwithprefix"),
    ("--include-with-prefix-before", "-iwithprefixbefore"),
    ("--language", "-x"),
    ("--library-directory", "-L"),
    ("--optimize", "-O"),
    ("--output", "-o"),
    ("--prefix", "-B"),
    ("--preprocess", "-E"),
    ("--print-missing-file-dependencies", "-MG"),
    ("--rtlib", "-rtlib="),
    ("--save-temps", "-save-temps"),
    ("--std", "-std="),
    ("--stdlib", "-stdlib="),
    ("--target", "-target"),
    ("--undefine-macro", "-U"),
    ("--user-dependencies", "-MM"),
    ("--verbose", "-v"),
    ("--write-dependencies", "-MD"),
    ("--write-user-dependencies", "-MMD"),
    // hipcc's own. clang would read it as the linker's `-u` with the value `se_fast_math`.
    ("-use_fast_math", "-DHIP_FAST_MATH"),
];

/// Options whose value may be joined to them or be the next word. We join it.
const JOINED: [&str; 5] = ["-D", "-I", "-L", "-U", "-l"];

/// Options whose value is the next word, beside those that begin with `-X`.
const SEPARATE: &[&str] = &[
    "--analyzer-output",
    "--config",
    "--no-system-header-prefix",
    "--offload-arch",
    "--param",
    "--serialize-diagnostics",
    "--sysroot",
    "--system-header-prefix",
    "-A",
    "-B",
    "-F",
    "-G",
    "-MF",
    "-MJ",
    "-MQ",
    "-MT",
    "-T",
    "-ccc-gcc-name",
    "-ccc-install-dir",
    "-cxx-isystem",
    "-dependency-dot",
    "-dumpdir",
    "-e",
    "-fdebug-compilation-dir",
    "-fmodules-user-build-path",
    "-ftrapv-handler",
    "-gen-cdb-fragment-path",
    "-idirafter",
    "-iframework",
    "-imacros",
    "-imultilib",
    "-include",
    "-include-pch",
    "-iprefix",
    "-iquote",
    "-isysroot",
    "-isystem",
    "-isystem-after",
    "-ivfsoverlay",
    "-iwithprefix",
    "-iwithprefixbefore",
    "-iwithsysroot",
    "-meabi",
    "-mllvm",
    "-mmlir",
    "-module-dependency-dir",
    "-mthread-model",
    "-o",
    "-resource-dir",
    "-rpath",
    "-serialize-diagnostics",
    "-stdlib++-isystem",
    "-target",
    "-u",
    "-working-directory",
    "-x",
    "-z",
];

/// The options that name a GPU architecture.
const ARCHITECTURE: [&str; 3] = ["--offload-arch", "--amdgpu-target", "--cuda-gpu-arch"];

impl Flag {
    /// The flag without any `-Xarch_…` before it.
    pub fn bare(&self) -> &[String] {
        if self.side == Side::Both { &self.words } else { &self.words[1..] }
    }

    /// The option without its value: `-flto` for `-Xarch_host -flto=thin`.
    pub fn name(&self) -> &str {
        self.bare()[0].trim().split(['=', ' ']).next().unwrap_or_default()
    }

    /// What follows the option's `=`, or else its second word.
    pub fn value(&self) -> Option<&str> {
        let joined = self.bare()[0].split_once('=').map(|(_, value)| value);
        joined.or(self.bare().get(1).map(String::as_str))
    }

    /// The architectures that it names, if that is what it does.
    pub fn architectures(&self) -> Option<&str> {
        self.value().filter(|_| ARCHITECTURE.contains(&self.name()))
    }

    /// Whether it is no option but the name of a file, which clang would take as one more input.
    pub fn is_input(&self) -> bool {
        !self.bare()[0].starts_with('-')
    }

    /// Whether it ends where its value should come, and so would take one of our own arguments.
    pub fn lacks_value(&self) -> bool {
        matches!(self.bare(), [option] if takes_value(option))
    }
}

fn takes_value(option: &str) -> bool {
    JOINED.contains(&option)
        || SEPARATE.contains(&option)
        || option.starts_with("-X") && option != "-X"
        || option.ends_with('=') && SPELLINGS.iter().any(|(_, short)| *short == option)
}

/// The flags in `words`, whose response files have been read already.
pub(crate) fn parse(words: &[String]) -> Vec<Flag> {
    let (mut flags, mut rest) = (Vec::new(), words);
    while !rest.is_empty() {
        let before = rest;
        let (words, side) = match rest {
            [prefix, inner, after @ ..] if prefix.starts_with("-Xarch_") => {
                rest = after;
                let side = if prefix == "-Xarch_host" { Side::Host } else { Side::Device };
                // Only one word can follow, so a spelling of two words is of no use here.
                let respelt = <[_; 1]>::try_from(take_flag(&mut std::slice::from_ref(inner)));
                let [inner] = respelt.unwrap_or_else(|_| [inner.clone()]);
                (vec![prefix.clone(), inner], side)
            }
            _ => (take_flag(&mut rest), Side::Both),
        };
        flags.push(Flag { words, side, typed: before[..before.len() - rest.len()].join(" ") });
    }
    flags
}

/// Takes one option and its value off `rest`, and gives them in our spelling.
fn take_flag(rest: &mut &[String]) -> Vec<String> {
    let word = rest[0].as_str();
    *rest = &rest[1..];
    let (name, joined) = word.split_once('=').map_or((word, None), |(a, b)| (a, Some(b)));
    let (option, mut value) = match SPELLINGS.iter().find(|(long, _)| *long == name) {
        Some((_, short)) => (*short, joined),
        None => (word, None),
    };
    // `-stdlib=` with nothing after it is complete, though `--stdlib` is not.
    if value.is_none() && takes_value(option) && !word.ends_with('=') && !rest.is_empty() {
        value = Some(&rest[0]);
        *rest = &rest[1..];
    }
    match (option, value) {
        (_, None) => vec![option.to_owned()],
        ("-target", Some(value)) => vec![format!("--target={value}")],
        ("-save-temps", Some(value)) => vec![format!("-save-temps={value}")],
        // clang ignores the value of `--debug=…`.
        ("-g", Some(_)) => vec![option.to_owned()],
        (_, Some(value)) if JOINED.contains(&option) && value.is_empty() => {
            vec![option.to_owned(), String::new()]
        }
        (_, Some(value))
            if JOINED.contains(&option) || !takes_value(option) || option.ends_with('=') =>
        {
            vec![format!("{option}{value}")]
        }
        (_, Some(value)) => vec![option.to_owned(), value.to_owned()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(text: &str) -> Vec<Flag> {
        parse(&Vec::from_iter(text.split(' ').map(String::from)))
    }

    #[test]
    fn every_spelling_gives_the_same_flag() {
        for (spellings, expected) in [
            (&["-Ia", "-I a", "--include-directory=a", "--include-directory a"][..], "-Ia"),
            (&["-DA=1", "-D A=1", "--define-macro=A=1", "--define-macro A=1"], "-DA=1"),
            (&["-stdlib=libc++", "--stdlib=libc++", "--stdlib libc++"], "-stdlib=libc++"),
            (&["-include a", "--include=a", "--include a"], "-include a"),
            (&["-O2", "--optimize=2"], "-O2"),
            (&["-Xarch_host --debug", "-Xarch_host -g"], "-Xarch_host -g"),
        ] {
            for text in spellings {
                let [flag] = &flags(text)[..] else { panic!("{text} is one flag") };
                assert_eq!((flag.words.join(" "), &*flag.typed), (expected.to_owned(), *text));
            }
        }
    }

    #[test]
    fn a_value_is_never_taken_for_a_flag() {
        let flags = flags("-Xlinker -S -mllvm -o -Xarch_device -flto=thin -I");
        assert_eq!(
            Vec::from_iter(flags.iter().map(Flag::name)),
            ["-Xlinker", "-mllvm", "-flto", "-I"]
        );
        assert_eq!(
            Vec::from_iter(flags.iter().map(Flag::lacks_value)),
            [false, false, false, true]
        );
    }
}
