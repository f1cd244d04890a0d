//! The sources of one library of a workload.

use std::path::PathBuf;

pub struct Library {
    pub name: &'static str,
    /// Names and texts of sources and headers.
    pub files: Vec<(String, String)>,
    /// The library whose headers and device functions this one uses.
    pub calls: Option<&'static str>,
    pub include: Option<PathBuf>,
    /// Its C functions. The program refers to the first.
    pub entry_points: Vec<String>,
}

impl Library {
    pub fn named(name: &'static str) -> Self {
        Self { name, files: Vec::new(), calls: None, include: None, entry_points: Vec::new() }
    }

    pub fn units(&self) -> impl Iterator<Item = &str> {
        let names = self.files.iter().map(|(name, _)| name.as_str());
        names.filter(|name| name.ends_with(".hip") || name.ends_with(".cu"))
    }
}
