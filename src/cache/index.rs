//! The store's list of finished steps: one line each, appended as they finish.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use super::step::{Input, Step};
use crate::error::{IoContext, Result};
use crate::formats::checksum;
use crate::formats::digest::Digest;
use crate::sys::draft;

/// What a step gave: the names of stored files, or a hash that is itself the result.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Outcome {
    pub digests: Vec<Digest>,
    pub are_blobs: bool,
}

impl Outcome {
    pub fn blobs(&self) -> &[Digest] {
        if self.are_blobs { &self.digests } else { &[] }
    }

    pub fn to_line(&self) -> String {
        format!("{} {}", if self.are_blobs { "blobs" } else { "value" }, join(&self.digests))
    }

    pub fn parse(line: &str) -> Option<Self> {
        let (kind, digests) = line.split_once(' ')?;
        let digests = digests.split_whitespace().map(Digest::parse).collect::<Option<_>>()?;
        Some(Self { digests, are_blobs: kind == "blobs" })
    }
}

fn join(digests: &[Digest]) -> String {
    digests.iter().map(Digest::to_string).collect::<Vec<_>>().join(" ")
}

struct Entry {
    /// `key|outcome|identity|inputs|checksum`, parsed and checked when it is asked for.
    line: String,
    used: bool,
}

pub(super) struct Index {
    path: PathBuf,
    journal: File,
    entries: HashMap<Digest, Entry>,
    /// The inputs of each step in earlier builds, by the hash of its identity.
    earlier_inputs: Option<HashMap<String, String>>,
    earlier_text: String,
}

impl Index {
    pub fn open(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).unwrap_or_default();
        let entry = |line: &str| {
            let key = Digest::parse(line.get(..Digest::TEXT_LENGTH)?)?;
            Some((key, Entry { line: line.to_owned(), used: false }))
        };
        Ok(Self {
            path: path.to_owned(),
            journal: File::options().append(true).create(true).open(path).cannot("open", path)?,
            entries: text.lines().filter_map(entry).collect(),
            earlier_inputs: None,
            earlier_text: text,
        })
    }

    pub fn get(&mut self, key: Digest) -> Option<Outcome> {
        let entry = self.entries.get_mut(&key)?;
        let (fields, sum) = entry.line.rsplit_once('|')?;
        entry.used = sum.parse() == Ok(checksum::of(fields.as_bytes()));
        Outcome::parse(fields.split('|').nth(1).filter(|_| entry.used)?)
    }

    pub fn insert(&mut self, step: &Step, outcome: Outcome) -> Result<()> {
        let inputs: Vec<_> = step.inputs.iter().map(|&(_, digest)| digest).collect();
        let (key, identity) = (step.key(), Digest::of(&step.identity));
        let fields = format!("{key}|{}|{identity}|{}", outcome.to_line(), join(&inputs));
        let line = format!("{fields}|{}", checksum::of(fields.as_bytes()));
        // The line break comes first, to end a line that a full disk cut short.
        self.journal.write_all(format!("\n{line}").as_bytes()).cannot("write", &self.path)?;
        self.entries.insert(key, Entry { line, used: true });
        Ok(())
    }

    /// The first input that differs from the last run of the same step.
    pub fn changed_input(&mut self, step: &Step) -> Option<Input> {
        let earlier = self.earlier_inputs.get_or_insert_with(|| {
            let fields = |line: &str| {
                let mut fields = line.split('|').skip(2).map(str::to_owned);
                Some((fields.next()?, fields.next()?))
            };
            self.earlier_text.lines().filter_map(fields).collect()
        });
        let before = earlier.get(&Digest::of(&step.identity).to_string())?.split(' ');
        let mut pairs = step.inputs.iter().zip(before);
        pairs
            .find(|((_, now), before)| Digest::parse(before) != Some(*now))
            .map(|((input, _), _)| *input)
    }

    /// Rewrites the file with only the steps that this build used.
    pub fn compact(&self, scratch: &Path) -> Result<()> {
        let used = self.entries.values().filter(|entry| entry.used);
        let text = used.map(|entry| entry.line.as_str()).collect::<Vec<_>>().join("\n");
        let write = || draft::finish(draft::file_in(scratch, "")?, text.as_bytes(), &self.path);
        write().cannot("write", &self.path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cache::Task;

    #[test]
    fn a_step_that_gave_nothing_is_remembered() {
        let outcome = Outcome { digests: Vec::new(), are_blobs: true };
        assert_eq!(Outcome::parse(&outcome.to_line()), Some(outcome));
    }

    #[test]
    fn a_line_cut_or_damaged_anywhere_is_forgotten_and_spoils_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("steps");
        let step =
            |name: &str| Step::new(Task::HashFile, &[&name]).input(Input::Source, Digest::of(name));
        let outcome = Outcome { digests: vec![Digest::of("1"), Digest::of("2")], are_blobs: true };
        Index::open(&path).unwrap().insert(&step("a"), outcome.clone()).unwrap();
        let whole = fs::read(&path).unwrap();
        let flipped = |at: usize| [&whole[..at], &[whole[at] ^ 1], &whole[at + 1..]].concat();
        for damaged in (0..whole.len()).flat_map(|at| [whole[..at].to_vec(), flipped(at)]) {
            fs::write(&path, damaged).unwrap();
            Index::open(&path).unwrap().insert(&step("b"), outcome.clone()).unwrap();
            let mut index = Index::open(&path).unwrap();
            assert_eq!(index.get(step("a").key()), None);
            assert_eq!(index.get(step("b").key()), Some(outcome.clone()));
        }
    }
}
