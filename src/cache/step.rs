//! Describes a piece of work, so that its result can be found again.

use crate::formats::digest::Digest;

/// Part of every key. Raise the number when a step gives another result for the same inputs.
const EDITION: &str = concat!(env!("CARGO_PKG_VERSION"), "/6");

/// One piece of work, described by everything that its result depends on.
#[derive(Clone)]
pub(crate) struct Step {
    /// Stays the same when inputs change, so that a rebuild can be explained.
    label: String,
    pub(super) inputs: Vec<Input>,
    pub(super) reach: Reach,
}

/// Who else may use a step's result.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Library,
    TargetFolder,
    Anywhere,
}

#[derive(Clone)]
pub(super) struct Input {
    pub name: &'static str,
    pub digest: Digest,
}

impl Step {
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), inputs: Vec::new(), reach: Reach::Library }
    }

    /// Adds an input. `name` completes the sentence "… changed".
    pub fn input(mut self, name: &'static str, digest: Digest) -> Self {
        self.inputs.push(Input { name, digest });
        self
    }

    /// Marks a result that is valid in any checkout and worth copying there.
    pub fn shared(mut self) -> Self {
        self.reach = Reach::Anywhere;
        self
    }

    /// Marks a result that holds absolute paths, but that other crates of this build can use.
    pub fn shared_in_target_folder(mut self) -> Self {
        self.reach = Reach::TargetFolder;
        self
    }

    pub fn is_shared(&self) -> bool {
        self.reach == Reach::Anywhere
    }

    /// A second step with the same inputs, to remember something else about the same work.
    pub fn aside(&self, what: &str) -> Self {
        Self { label: format!("{what} of {}", self.label), ..self.clone() }
    }

    pub fn label(&self) -> &str {
        &self.label
    }

    /// A hash of the label and all inputs.
    pub fn key(&self) -> Digest {
        let fixed = [EDITION.as_bytes(), self.label.as_bytes()];
        Digest::of_all(
            fixed.into_iter().chain(self.inputs.iter().map(|input| input.digest.as_ref())),
        )
    }
}
