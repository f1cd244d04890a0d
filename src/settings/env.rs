//! The only reader of environment variables. It remembers what Cargo should watch.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::error::{Error, Result, SettingCause};
use crate::sys::{lock, paths};

pub struct Env {
    variables: BTreeMap<String, String>,
    added: Vec<(String, String)>,
    watched: Mutex<BTreeSet<String>>,
}

impl Env {
    #[expect(clippy::disallowed_methods, reason = "this is the one reader")]
    pub fn snapshot() -> Self {
        Self::new(std::env::vars_os().map(|(name, value)| {
            (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned())
        }))
    }

    pub fn new(
        variables: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        Self { variables: variables.collect(), added: Vec::new(), watched: Mutex::default() }
    }

    /// A variable whose change should rerun the script. A blank one counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        lock(&self.watched).insert(name.to_owned());
        self.unwatched(name)
    }

    /// A variable that Cargo sets, or one that differs between shells without changing the result.
    pub fn unwatched(&self, name: &str) -> Option<&str> {
        let value = self.variables.get(name)?.trim_start_matches('\u{feff}').trim();
        (!value.is_empty()).then_some(value)
    }

    /// A variable in the forms that `cc` knows, such as `CC_x86_64_unknown_linux_gnu` and `HOST_CC`.
    /// The most specific one wins, and all are watched.
    pub fn for_target(&self, name: &str) -> Option<&str> {
        let target = self.unwatched("TARGET").unwrap_or("x86_64-unknown-linux-gnu");
        let kind = if self.unwatched("HOST").is_none_or(|host| host == target) {
            "HOST"
        } else {
            "TARGET"
        };
        let forms = [
            format!("{name}_{target}"),
            format!("{name}_{}", target.replace(['-', '.'], "_")),
            format!("{kind}_{name}"),
            name.to_owned(),
        ];
        forms.map(|form| self.get(&form)).into_iter().flatten().next()
    }

    /// A path, without the quotes or trailing slash that people type around one.
    pub fn path(&self, name: &str) -> Option<PathBuf> {
        let value = self.get(name)?;
        let unquoted = ['"', '\''].iter().find_map(|&q| value.strip_prefix(q)?.strip_suffix(q));
        Some(PathBuf::from(unquoted.unwrap_or(value)).components().collect())
    }

    pub fn switch(&self, name: &str) -> Result<Option<bool>> {
        let Some(value) = self.get(name) else { return Ok(None) };
        match value.trim_matches(['"', '\'']).to_ascii_lowercase().as_str() {
            "1" | "true" | "yes" | "on" => Ok(Some(true)),
            "0" | "false" | "no" | "off" => Ok(Some(false)),
            _ => {
                Err(Error::of(SettingCause::NotASwitch { name: name.into(), value: value.into() }))
            }
        }
    }

    /// Words as a shell would split them, though no shell ever runs.
    pub fn words(&self, name: &str) -> Result<Vec<String>> {
        let value = self.get(name).unwrap_or_default();
        shlex::split(&value.replace("\r\n", "\n")).ok_or_else(|| {
            Error::of(SettingCause::UnclosedQuote { name: name.into(), value: value.into() })
        })
    }

    /// The executable file of this name on `PATH`. Relative folders there are passed over, since
    /// they would mean something else in each package.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        let mut found = which::which_in_all(name, Some(self.unwatched("PATH")?), ".").ok()?;
        found.find(|path| path.is_absolute())
    }

    /// The program that a user means by `path`: a name on `PATH`, a file, or a folder that holds
    /// one of `names`.
    pub fn named_program(&self, path: &Path, names: &[&str]) -> Result<Option<PathBuf>> {
        let on_path = path.to_str().filter(|it| !it.contains('/')).and_then(|it| self.program(it));
        let mut files = names.iter().map(|name| path.join(name)).chain([path.to_owned()]);
        on_path.or_else(|| files.find(|it| it.is_file())).map(|it| paths::absolute(&it)).transpose()
    }

    /// Sets a variable for this build and for the tools that it starts.
    #[cfg(feature = "cli")]
    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.insert(name.to_owned(), value.to_owned());
        self.added.push((name.to_owned(), value.to_owned()));
    }

    /// Hides variables from this build.
    #[cfg(feature = "cli")]
    pub fn hide(&mut self, is_hidden: impl Fn(&str) -> bool) {
        self.variables.retain(|name, _| !is_hidden(name));
    }

    /// Whether the variable exists, even if it is blank.
    #[cfg(feature = "cli")]
    pub fn has(&self, name: &str) -> bool {
        self.variables.contains_key(name)
    }

    /// The variables that a tool needs to be given, because it would not inherit them.
    pub fn added(&self) -> &[(String, String)] {
        &self.added
    }

    /// The values of `DEP_<LINKS>_<key>` for all direct dependencies.
    pub fn dependency_metadata(&self, key: &str) -> impl Iterator<Item = &str> {
        let names = self.variables.iter();
        names
            .filter(move |(name, _)| name.starts_with("DEP_") && name.ends_with(key))
            .map(|(_, value)| value.as_str())
    }

    pub fn watched(&self) -> BTreeSet<String> {
        lock(&self.watched).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_people_type_them() {
        let env = Env::new([
            ("BLANK", " \r"),
            ("ROOT", "\"/opt/my rocm/\"\r\n"),
            ("ON", " TRUE"),
            ("ODD", "maybe"),
            ("FLAGS", "-DA='b c'\r\n-O2"),
        ]);
        assert_eq!(env.get("BLANK"), None);
        assert_eq!(env.path("ROOT").unwrap().to_str(), Some("/opt/my rocm"));
        assert_eq!(env.switch("ON").unwrap(), Some(true));
        assert!(env.switch("ODD").unwrap_err().to_string().contains("set ODD to 1 or 0"));
        assert_eq!(env.words("FLAGS").unwrap(), ["-DA=b c", "-O2"]);
        assert_eq!(env.watched().len(), 5);
    }

    #[cfg(unix)]
    #[test]
    fn a_file_that_is_not_executable_is_no_program() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("sh"), "").unwrap();
        let env = Env::new([("PATH", format!("{}:/bin", folder.path().display()))]);
        assert_eq!(env.program("sh"), Some("/bin/sh".into()));
        assert_eq!(Env::new([("PATH", "scripts")]).program("test"), None);
    }
}
