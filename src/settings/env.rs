//! The only reader of environment variables. It remembers what Cargo should watch.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Mutex;

use crate::error::{Error, Result};
use crate::sys::lock;

pub(crate) struct Env {
    variables: BTreeMap<String, String>,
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
        Self { variables: variables.collect(), watched: Mutex::default() }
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
            _ => Err(Error::input(format!("{name} is `{value}`, which is neither on nor off"))
                .help(format!("set {name} to 1 or 0"))),
        }
    }

    /// Words as a shell would split them, though no shell ever runs.
    pub fn words(&self, name: &str) -> Result<Vec<String>> {
        let value = self.get(name).unwrap_or_default();
        shlex::split(&value.replace("\r\n", "\n")).ok_or_else(|| {
            Error::input(format!("{name} has an unclosed quote: {value}"))
                .help("close the quote, or put a backslash before it")
        })
    }

    /// The program of this name on `PATH`.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        let folders = std::env::split_paths(self.unwatched("PATH")?);
        folders.map(|folder| folder.join(name)).find(|path| path.is_absolute() && path.is_file())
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
}
