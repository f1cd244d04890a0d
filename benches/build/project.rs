//! One contender's own copy of a workload, and the timed cases that every contender shares.

use std::fs;
use std::path::{Path, PathBuf};

use crate::common::{Finished, Result, write};
use crate::edit::Edit;
use crate::library::Library;
use crate::options::{Contender, Workload};
use crate::results::Row;

pub trait BuildSystem {
    fn source_folder(&self, library: &str) -> PathBuf;

    fn program(&self) -> PathBuf;

    /// Forgets all that was built from the workload, but not a cache's copies.
    fn clean(&self) -> Result;

    /// Empties every cache.
    fn forget(&self) -> Result {
        Ok(())
    }

    /// Does, untimed, all that an edit would not redo.
    fn settle(&self) -> Result;

    fn build(&self) -> Result<Finished>;

    /// What a reader must know about how this contender was run.
    fn note(&self) -> String;
}

pub struct Project<'a> {
    pub workload: Workload,
    pub contender: Contender,
    pub folder: PathBuf,
    pub libraries: &'a [Library],
    pub system: Box<dyn BuildSystem>,
}

/// The copy of the program that the last cold build made, before any edit.
pub fn cold_program(project_folder: &Path) -> PathBuf {
    project_folder.join("cold-program")
}

impl Project<'_> {
    pub fn row<'m>(&self, measure: &'m str) -> Row<'m> {
        [self.workload.name(), measure, self.contender.name()]
    }

    pub fn cold(&self) -> Result<Finished> {
        let copy = cold_program(&self.folder);
        if copy.exists() {
            fs::remove_file(&copy)?;
        }
        self.system.forget()?;
        let build = self.rebuild()?;
        fs::copy(self.system.program(), copy)?;
        Ok(build)
    }

    /// A clean build of the unedited sources.
    pub fn rebuild(&self) -> Result<Finished> {
        for library in self.libraries {
            for (name, text) in &library.files {
                write(&self.system.source_folder(library.name).join(name), text)?;
            }
        }
        self.system.clean()?;
        self.system.build()
    }

    pub fn edit(&self, edit: &Edit) -> Result<Finished> {
        self.system.settle()?;
        let before = fs::read(self.system.program()).ok();
        let path = self.system.source_folder(edit.library).join(edit.file);
        let edited = edit.apply(&fs::read_to_string(&path)?, self.next_serial()?);
        write(&path, &edited.ok_or_else(|| format!("{path:?} lacks the constant to edit"))?)?;
        let build = self.system.build()?;
        if before == Some(fs::read(self.system.program())?) {
            return Err(format!("an edit to {path:?} did not change the program").into());
        }
        Ok(build)
    }

    fn next_serial(&self) -> Result<u32> {
        let counter = self.folder.join("edits");
        let serial = fs::read_to_string(&counter).map_or(Ok(0), |text| text.parse())? + 1;
        write(&counter, &serial.to_string())?;
        Ok(serial)
    }
}

/// Keeps an edited source as it is, since the last build is the base for the next edit.
pub fn write_missing_sources(library: &Library, folder: &Path) -> Result {
    let mut missing = library.files.iter().filter(|(name, _)| !folder.join(name).exists());
    missing.try_for_each(|(name, text)| write(&folder.join(name), text))
}
