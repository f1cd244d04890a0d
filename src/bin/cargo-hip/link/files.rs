//! The two places that a link writes to.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::failure::{Result, WrongUsage};
use crate::terminal;

/// The output, which is replaced in one step or not at all.
pub struct Destination(PathBuf);

impl Destination {
    pub fn new(output: &Path, inputs: &[PathBuf]) -> Result<Self> {
        let path = output.canonicalize().or_else(|_| std::path::absolute(output))?;
        let problem = if path.exists() && !path.is_file() {
            "is not a regular file"
        } else if !path.parent().is_some_and(Path::is_dir) {
            "is in a folder that does not exist"
        } else if inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == path)) {
            "is also an input"
        } else {
            return Ok(Self(path));
        };
        let shown = output.display();
        Err(WrongUsage(format!("the output {shown} {problem}\nhelp: name another with -o")).into())
    }

    pub fn replace_with(&self, file: &Path) -> Result<()> {
        let replace = || -> io::Result<()> {
            let draft = tempfile::NamedTempFile::new_in(self.0.with_file_name(""))?;
            fs::copy(file, &draft)?;
            draft.persist(&self.0)?;
            Ok(())
        };
        Ok(replace().map_err(|cause| format!("cannot write {}: {cause}", self.0.display()))?)
    }
}

/// A new folder, so that removing it removes nothing of the user's.
pub struct WorkFolder {
    folder: TempDir,
    /// Dropped after `folder`.
    _parent: Option<RemoveIfEmpty>,
}

impl WorkFolder {
    pub fn new(parent: Option<&Path>, keep: bool) -> Result<Self> {
        let parent = parent.map_or_else(std::env::temp_dir, Path::to_owned);
        let created = (!parent.exists()).then(|| RemoveIfEmpty(parent.clone()));
        let create = || {
            fs::create_dir_all(&parent)?;
            tempfile::Builder::new().prefix("cargo-hip-").disable_cleanup(keep).tempdir_in(&parent)
        };
        let folder = create().map_err(|cause| {
            format!("cannot work in {}: {cause}\nhelp: name another with -t", parent.display())
        })?;
        if keep {
            terminal::status("Keeping", folder.path().display());
        }
        Ok(Self { folder, _parent: created })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

struct RemoveIfEmpty(PathBuf);

impl Drop for RemoveIfEmpty {
    fn drop(&mut self) {
        fs::remove_dir(&self.0).ok();
    }
}
