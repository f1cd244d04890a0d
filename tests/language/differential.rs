//! Generated programs print the same as after clang's own link.
//!
//! `LANGUAGE_SEEDS=0..500 cargo test --test language generated -- --nocapture` runs more seeds.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Mutex;
use std::{env, thread};

use crate::building::{Built, FallBack, Result};
use crate::features;
use crate::generate::{Generated, Use, generate};
use crate::program::SourceKind;
use crate::running::{Runnable, values_of_each};
use crate::support::{Outcome, Scratch};

const DEFAULT_SEEDS: Range<u64> = 0..12;
/// How many seeds share one start of the HIP runtime.
const BATCH: usize = 6;

enum Verdict {
    Agrees {
        units: usize,
        fall_backs: BTreeSet<FallBack>,
    },
    /// clang alone cannot build the program, or its program crashes. Holds the first error.
    NoReference(String),
    Differs(String),
}

fn seeds() -> Range<u64> {
    let Ok(text) = env::var("LANGUAGE_SEEDS") else { return DEFAULT_SEEDS };
    let parse = |(start, end): (&str, &str)| Some(start.parse().ok()?..end.parse().ok()?);
    text.split_once("..").and_then(parse).expect("LANGUAGE_SEEDS is a range such as 0..500")
}

fn first_error(outcome: &Outcome) -> String {
    let lines = outcome.stderr.lines().filter(|line| !line.contains("registered image"));
    let error = lines.clone().find(|line| line.contains("error")).or(lines.clone().next());
    error.map_or(outcome.to_string(), str::to_owned)
}

/// One seed's program, built in both ways.
struct Trial {
    generated: Generated,
    reference: Result<Runnable>,
    ours: Result<Built>,
    scratch: Scratch,
}

impl Trial {
    fn build(seed: u64) -> Self {
        let (generated, scratch) = (generate(seed), Scratch::new());
        let reference = generated.program.build_with_clang(&scratch);
        let ours = generated.program.build_with_hip_build(&scratch);
        Self { generated, reference, ours, scratch }
    }

    fn runnables(&self) -> impl Iterator<Item = &Runnable> {
        self.reference.iter().chain(self.ours.iter().map(|built| &built.runnable))
    }

    /// Takes one item of `runs` for each of [`Self::runnables`].
    fn verdict(&self, runs: &mut impl Iterator<Item = Result<Vec<i32>>>) -> Verdict {
        let mut values = |failure: Option<&Box<Outcome>>| match failure {
            Some(outcome) => Err(outcome.clone()),
            None => runs.next().unwrap(),
        };
        let expected = values(self.reference.as_ref().err());
        let actual = values(self.ours.as_ref().err());
        let (expected, actual) = match (expected, actual) {
            (Ok(expected), Ok(actual)) => (expected, actual),
            (Err(outcome), _) if !outcome.stderr.contains("not modelled") => {
                return Verdict::NoReference(first_error(&outcome));
            }
            (Err(outcome), _) | (_, Err(outcome)) => return Verdict::Differs(outcome.to_string()),
        };

        let Generated { program, uses } = &self.generated;
        if let Some(at) = (0..expected.len()).find(|&at| actual[at] != expected[at]) {
            let (call, actual, expected) = (&program.calls[at], actual[at], expected[at]);
            return Verdict::Differs(format!("{call} gives {actual}, and with clang {expected}"));
        }
        let fall_backs: BTreeSet<_> =
            self.ours.iter().flat_map(|it| it.fall_backs.clone()).collect();
        if !fall_backs.is_empty() && !uses.iter().any(|it| it.feature.may_be_uncut) {
            return Verdict::Differs(format!("ordinary code is linked uncut: {fall_backs:?}"));
        }
        let sources = program.crates.iter().flat_map(|package| &package.sources);
        let units = sources.filter(|source| source.kind == SourceKind::Relocatable).count();
        Verdict::Agrees { units, fall_backs }
    }
}

fn compare(seeds: &[u64]) -> Vec<Verdict> {
    let trials: Vec<_> = seeds.iter().map(|&seed| Trial::build(seed)).collect();
    let runnables: Vec<_> = trials.iter().flat_map(Trial::runnables).collect();
    let mut runs = values_of_each(&runnables).into_iter();
    let judge = |(seed, trial): (&u64, Trial)| {
        let verdict = trial.verdict(&mut runs);
        let names: Vec<_> = trial.generated.uses.iter().map(|it| it.feature.name).collect();
        match &verdict {
            Verdict::Agrees { .. } => {}
            Verdict::NoReference(error) => {
                println!("seed {seed} fails with clang alone: {error}\n  it has {names:?}")
            }
            Verdict::Differs(how) => {
                let folder = trial.scratch.keep();
                println!(
                    "seed {seed} differs: {how}\n  it has {names:?}\n  kept {}",
                    folder.display()
                );
            }
        }
        verdict
    };
    seeds.iter().zip(trials).map(judge).collect()
}

fn compare_in_parallel(seeds: Range<u64>) -> BTreeMap<u64, Verdict> {
    let (waiting, verdicts) = (Mutex::new(seeds), Mutex::new(BTreeMap::new()));
    let next_batch = || {
        let batch: Vec<_> = waiting.lock().unwrap().by_ref().take(BATCH).collect();
        (!batch.is_empty()).then_some(batch)
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while let Some(batch) = next_batch() {
                    let results = compare(&batch);
                    verdicts.lock().unwrap().extend(batch.into_iter().zip(results));
                }
            });
        }
    });
    verdicts.into_inner().unwrap()
}

#[test]
fn generated_programs_print_the_same_as_after_clangs_own_link() {
    let verdicts = compare_in_parallel(seeds());
    let (mut agreeing, mut without_reference, mut failing) = (0, 0, Vec::new());
    let (mut all_units, mut uncut_units) = (0, 0);
    let mut reasons = BTreeMap::<&str, usize>::new();
    for (seed, verdict) in &verdicts {
        match verdict {
            Verdict::Agrees { units, fall_backs } => {
                agreeing += 1;
                all_units += units;
                uncut_units += BTreeSet::from_iter(fall_backs.iter().map(|it| &it.source)).len();
                fall_backs.iter().for_each(|it| *reasons.entry(&it.reason).or_default() += 1);
            }
            Verdict::NoReference(_) => without_reference += 1,
            Verdict::Differs(_) => failing.push(seed),
        }
    }
    println!(
        "{agreeing} seeds agree, {without_reference} fail with clang alone, {} differ",
        failing.len()
    );
    println!("{uncut_units} of their {all_units} units were linked uncut");
    reasons.iter().for_each(|(reason, count)| println!("{count:5} {reason}"));
    assert!(failing.is_empty(), "these seeds differ or fail: {failing:?}");
    assert!(without_reference * 5 <= verdicts.len(), "too few seeds were compared");
}

#[test]
fn generator_takes_every_feature_across_files_and_crates_with_every_flag() {
    let generated: Vec<_> = (0..500).map(generate).collect();
    for feature in features::all() {
        let uses = generated.iter().flat_map(|it| &it.uses);
        let uses: Vec<_> = uses.filter(|it| it.feature.name == feature.name).collect();
        let crates = |it: &Use| BTreeSet::from_iter(it.files.iter().map(|file| file.owner)).len();
        let files = |it: &Use| BTreeSet::from_iter(&it.files).len();
        let across_crates = uses.iter().filter(|it| crates(it) > 1).count();
        let across_files = uses.iter().filter(|it| crates(it) == 1 && files(it) > 1).count();
        assert!(
            across_crates >= 4 && across_files >= 1,
            "{}: {across_crates}, {across_files}",
            feature.name
        );
    }
    let crates = generated.iter().flat_map(|it| &it.program.crates);
    let flags = crates.map(|it| (it.flags.opt_level, it.flags.debug, it.flags.standard));
    assert_eq!(BTreeSet::from_iter(flags).len(), 4 * 2 * 4);
}
