//! Samples, saved as tab-separated lines as soon as each is taken.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use crate::common::{Result, Spread, write};

/// A workload, a measure and a contender.
pub type Row<'a> = [&'a str; 3];

struct Sample {
    clang: u32,
    row: String,
    value: f64,
    note: String,
}

pub struct Results {
    file: PathBuf,
    samples: Vec<Sample>,
    /// The rows that this process has measured. Their earlier samples are gone.
    renewed: BTreeSet<String>,
}

impl Results {
    pub fn load(file: PathBuf) -> Result<Self> {
        let text = if file.exists() { fs::read_to_string(&file)? } else { String::new() };
        let parse = |line: &str| {
            let [clang, row, value, note] = line.split('\t').collect::<Vec<_>>().try_into().ok()?;
            let (clang, value) = (clang.parse().ok()?, value.parse().ok()?);
            Some(Sample { clang, row: row.into(), value, note: note.into() })
        };
        let samples = text.lines().map(parse).collect::<Option<_>>();
        let samples = samples.ok_or_else(|| format!("{file:?} is damaged; mend or delete it"))?;
        Ok(Self { file, samples, renewed: BTreeSet::new() })
    }

    /// Drops the samples that earlier processes saved for this row.
    pub fn renew(&mut self, clang: u32, row: Row) {
        if self.renewed.insert(row.join("/")) {
            self.forget(clang, row);
        }
    }

    pub fn forget(&mut self, clang: u32, row: Row) {
        let row = row.join("/");
        self.samples.retain(|sample| sample.clang != clang || sample.row != row);
    }

    pub fn add(&mut self, clang: u32, row: Row, value: f64, note: &str) -> Result {
        self.samples.push(Sample { clang, row: row.join("/"), value, note: note.into() });
        let line = |it: &Sample| format!("{}\t{}\t{}\t{}\n", it.clang, it.row, it.value, it.note);
        let next = self.file.with_extension("new");
        write(&next, &self.samples.iter().map(line).collect::<String>())?;
        Ok(fs::rename(next, &self.file)?)
    }

    pub fn by_clang(&self) -> Vec<Series<'_>> {
        let versions: BTreeSet<_> = self.samples.iter().map(|sample| sample.clang).collect();
        versions.into_iter().map(|clang| Series { clang, all: &self.samples }).collect()
    }
}

/// The samples that one compiler gave.
pub struct Series<'a> {
    pub clang: u32,
    all: &'a [Sample],
}

impl Series<'_> {
    fn samples(&self, row: Row) -> impl Iterator<Item = &Sample> {
        let row = row.join("/");
        self.all.iter().filter(move |sample| sample.clang == self.clang && sample.row == row)
    }

    pub fn spread(&self, row: Row) -> Option<Spread> {
        Spread::of(self.samples(row).map(|sample| sample.value))
    }

    pub fn runs(&self, row: Row) -> usize {
        self.samples(row).count()
    }

    pub fn note(&self, row: Row) -> Option<&str> {
        self.samples(row).last().map(|sample| sample.note.as_str())
    }

    /// The ratio of the medians, between the least and the most that any two samples give.
    pub fn ratio(&self, above: Row, below: Row) -> Option<Spread> {
        let (above, below) = (self.spread(above)?, self.spread(below)?);
        Some(Spread {
            least: above.least / below.most,
            median: above.median / below.median,
            most: above.most / below.least,
        })
    }
}
