//! Groups a compiler's arguments into flags, and gives each flag one spelling.
//!
//! A compiler takes `-Idir`, `-I dir`, `--include-directory=dir` and `--include-directory dir` alike.
//! We need to recognise only a few flags, and pass all others on as they are.

use std::path::Path;

use super::language::Language;
use crate::error::{Error, FlagCause, Instead, Result};

/// Which of the compiler's passes a flag is meant for.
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
    /// What the compiler is given.
    pub words: Vec<String>,
    pub side: Side,
    /// As the user wrote it, for messages.
    pub typed: String,
    /// The option needs a value and has none, so the compiler would take our next argument for it.
    pub lacks_value: bool,
}

/// The flags that the build script and the environment add to ours, for all sources.
pub(crate) struct UserFlags {
    pub common: Vec<Flag>,
    pub host: Vec<Flag>,
    pub device: Vec<Flag>,
    pub environment: Vec<Flag>,
}

impl UserFlags {
    /// In the order that the compiler gets them. Of two flags that disagree, it obeys the later.
    pub fn for_host(&self) -> impl Iterator<Item = &Flag> + Clone {
        self.common.iter().chain(&self.host).chain(&self.environment)
    }

    pub fn for_device(&self) -> impl Iterator<Item = &Flag> + Clone {
        self.common.iter().chain(&self.device).chain(&self.environment)
    }
}

/// How one compiler's options take their values.
pub(crate) struct Syntax {
    /// Other spellings, each with the short one that we use. A short one that ends in `=` or is in
    /// [`JOINED`] has its value in the same word.
    pub spellings: &'static [(&'static str, &'static str)],
    /// Options whose value is the next word, beside those that begin with `-X`.
    pub separate: &'static [&'static str],
}

/// Options whose value may be joined to them or be the next word. We join it.
const JOINED: [&str; 5] = ["-D", "-I", "-L", "-U", "-l"];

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

    /// Refuses it if it cannot be passed on. `reserved` is what to do in place of a flag that would
    /// undo how we drive this compiler, and `origin` names the method or variable that gave it.
    pub fn check(&self, reserved: Option<Instead>, origin: &str) -> Result<()> {
        let (flag, origin) = (self.typed.clone(), origin.to_owned());
        match self.replacement().or(reserved) {
            Some(instead) => Err(Error::of(FlagCause::Reserved { flag, origin, instead })),
            None if self.lacks_value => Err(Error::of(FlagCause::NoValue { flag, origin })),
            None => Ok(()),
        }
    }

    /// What to do instead, if no compiler can be given this.
    fn replacement(&self) -> Option<Instead> {
        if self.words.iter().any(|word| word.contains('\0')) {
            return Some(Instead::NoNul);
        }
        let file = Some(Path::new(&self.bare()[0])).filter(|_| self.is_input())?;
        match file.extension()?.to_ascii_lowercase().to_str()? {
            "o" => Some(Instead::Object),
            "hip" | "cu" => Some(Instead::Source),
            // Any other may be a library, which is linked.
            _ => Language::of(file).map(|_| Instead::Source),
        }
    }

    /// Whether it is no option but the name of a file, which would be taken as one more input.
    pub fn is_input(&self) -> bool {
        !self.bare()[0].starts_with('-')
    }
}

impl Syntax {
    fn takes_value(&self, option: &str) -> bool {
        JOINED.contains(&option)
            || self.separate.contains(&option)
            || option.starts_with("-X") && option != "-X"
            || option.ends_with('=') && self.spellings.iter().any(|(_, short)| *short == option)
    }

    /// The flags in `words`, whose response files have been read already.
    pub fn parse(&self, words: &[String]) -> Vec<Flag> {
        let (mut flags, mut rest) = (Vec::new(), words);
        while !rest.is_empty() {
            let before = rest;
            let (words, side) = match rest {
                [prefix, inner, after @ ..] if prefix.starts_with("-Xarch_") => {
                    rest = after;
                    let side = if prefix == "-Xarch_host" { Side::Host } else { Side::Device };
                    // Only one word can follow, so a spelling of two words is of no use here.
                    let respelt =
                        <[_; 1]>::try_from(self.take_flag(&mut std::slice::from_ref(inner)));
                    let [inner] = respelt.unwrap_or_else(|_| [inner.clone()]);
                    (vec![prefix.clone(), inner], side)
                }
                _ => (self.take_flag(&mut rest), Side::Both),
            };
            let bare = &words[usize::from(side != Side::Both)..];
            let lacks_value = matches!(bare, [option] if self.takes_value(option));
            let typed = before[..before.len() - rest.len()].join(" ");
            flags.push(Flag { words, side, typed, lacks_value });
        }
        flags
    }

    /// Takes one option and its value off `rest`, and gives them in our spelling.
    fn take_flag(&self, rest: &mut &[String]) -> Vec<String> {
        let word = rest[0].as_str();
        *rest = &rest[1..];
        let (name, joined) = word.split_once('=').map_or((word, None), |(a, b)| (a, Some(b)));
        let (option, mut value) = match self.spellings.iter().find(|(long, _)| *long == name) {
            Some((_, short)) => (*short, joined),
            None => (word, None),
        };
        // `-stdlib=` with nothing after it is complete, though `--stdlib` is not.
        if value.is_none() && self.takes_value(option) && !word.ends_with('=') && !rest.is_empty() {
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
                if JOINED.contains(&option)
                    || !self.takes_value(option)
                    || option.ends_with('=') =>
            {
                vec![format!("{option}{value}")]
            }
            (_, Some(value)) => vec![option.to_owned(), value.to_owned()],
        }
    }
}
