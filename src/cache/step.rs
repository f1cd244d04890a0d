//! Describes a piece of work, so that its result can be found again.

use std::fmt::{Display, Write};

use super::task::Task;
use crate::formats::digest::Digest;

/// Part of every key. Raise the number when a step gives another result for the same inputs.
const EDITION: &str = concat!(env!("CARGO_PKG_VERSION"), "/8");

/// One piece of work, described by everything that its result depends on.
#[derive(Clone)]
pub(crate) struct Step {
    task: Task,
    /// The task's name, then each of its subjects after a NUL. This stays the same when inputs
    /// change, so it finds the step's last run.
    pub(super) identity: String,
    pub(super) inputs: Vec<(Input, Digest)>,
    pub(super) reach: Reach,
}

/// Who else may use a step's result.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Library,
    TargetFolder,
    Anywhere,
}

/// Something that a step's result depends on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Input {
    Source,
    Headers,
    /// Any other input. Its name is only for the log, where it completes the sentence "… changed".
    Other(&'static str),
}

impl Input {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Source => "the source",
            Self::Headers => "a header",
            Self::Other(name) => name,
        }
    }
}

impl From<&'static str> for Input {
    fn from(name: &'static str) -> Self {
        Self::Other(name)
    }
}

impl Step {
    /// `subjects` say what the task works on, such as a source and a target.
    pub fn new(task: Task, subjects: &[&dyn Display]) -> Self {
        let mut identity = format!("{task:?}");
        for subject in subjects {
            _ = write!(identity, "\0{subject}");
        }
        Self { task, identity, inputs: Vec::new(), reach: Reach::Library }
    }

    pub fn input(mut self, input: impl Into<Input>, digest: Digest) -> Self {
        self.inputs.push((input.into(), digest));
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

    /// A second step with the same inputs, which remembers the headers that this one read.
    pub fn listing_headers(&self) -> Self {
        Self { identity: format!("{}\0headers", self.identity), ..self.clone() }
    }

    /// The step in words: "compiled a.hip for host".
    pub fn label(&self) -> String {
        let mut subjects = self.identity.split('\0').skip(1);
        let mut words = self.task.words().split("{}");
        let start = words.next().unwrap_or_default().to_owned();
        words.fold(start, |label, after| label + subjects.next().unwrap_or_default() + after)
    }

    /// A hash of the task, its subjects and all inputs.
    pub fn key(&self) -> Digest {
        let fixed = [EDITION.as_bytes(), self.identity.as_bytes()];
        Digest::of_all(fixed.into_iter().chain(self.inputs.iter().map(|(_, it)| it.as_ref())))
    }
}
