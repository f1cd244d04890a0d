//! Generated programs print the same as after clang's own link.
//!
//! `LANGUAGE_SEEDS=0..500 cargo test --test language generated -- --nocapture` runs more seeds.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Mutex;
use std::{env, panic, thread};

use crate::building::FallBack;
use crate::features;
use crate::generate::{Generated, Use, generate};
use crate::program::SourceKind;
use crate::support::{Outcome, Scratch};

const DEFAULT_SEEDS: Range<u64> = 0..12;

enum Verdict {
    Agrees {
        units: usize,
        fall_backs: BTreeSet<FallBack>,
    },
    /// clang alone cannot build the program, or its program crashes. Holds the first error.
    NoReference(String),
}

fn seeds() -> Range<u64> {
    let Ok(text) = env::var("LANGUAGE_SEEDS") else { return DEFAULT_SEEDS };
    let parse = |(start, end): (&str, &str)| Some(start.parse().ok()?..end.parse().ok()?);
    text.split_once("..").and_then(parse).expect("LANGUAGE_SEEDS is a range such as 0..500")
}

fn first_error(outcome: &Outcome) -> String {
    let is_error = |line: &&str| {
        line.to_lowercase().contains("error")
            || line.starts_with("gpu-sim:") && !line.contains("registered")
    };
    outcome.stderr.lines().find(is_error).unwrap_or("no message").to_owned()
}

/// Panics on any difference, which keeps the seed's folder.
fn compare(seed: u64) -> Verdict {
    let (Generated { program, uses }, scratch) = (generate(seed), Scratch::new());
    let reference = program.build_with_clang(&scratch).and_then(|path| program.values(&path));
    let expected = match reference {
        Ok(values) => values,
        Err(outcome) => {
            assert!(!outcome.stderr.contains("not modelled"), "seed {seed}: {outcome}");
            return Verdict::NoReference(first_error(&outcome));
        }
    };

    let names: Vec<_> = uses.iter().map(|it| it.feature.name).collect();
    let fail = |outcome| -> ! { panic!("seed {seed}, with {names:?}: {outcome}") };
    let built = program.build_with_hip_build(&scratch).unwrap_or_else(|it| fail(it));
    let actual = program.values(&built.executable).unwrap_or_else(|it| fail(it));
    for ((call, actual), expected) in program.calls.iter().zip(actual).zip(expected) {
        assert_eq!(actual, expected, "seed {seed}, with {names:?}: {call} differs from clang's");
    }

    let may_be_uncut = uses.iter().any(|it| it.feature.may_be_uncut);
    let fall_backs = BTreeSet::from_iter(built.fall_backs);
    assert!(may_be_uncut || fall_backs.is_empty(), "seed {seed}, with {names:?}: {fall_backs:?}");
    let sources = program.crates.iter().flat_map(|package| &package.sources);
    let units = sources.filter(|source| source.kind == SourceKind::Relocatable).count();
    Verdict::Agrees { units, fall_backs }
}

/// Each seed's verdict, or `None` where it failed.
fn compare_in_parallel(seeds: Range<u64>) -> BTreeMap<u64, Option<Verdict>> {
    let (waiting, verdicts) = (Mutex::new(seeds), Mutex::new(BTreeMap::new()));
    let next = || waiting.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while let Some(seed) = next() {
                    let verdict = panic::catch_unwind(|| compare(seed)).ok();
                    verdicts.lock().unwrap().insert(seed, verdict);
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
            Some(Verdict::Agrees { units, fall_backs }) => {
                agreeing += 1;
                all_units += units;
                uncut_units += BTreeSet::from_iter(fall_backs.iter().map(|it| &it.source)).len();
                fall_backs.iter().for_each(|it| *reasons.entry(&it.reason).or_default() += 1);
            }
            Some(Verdict::NoReference(error)) => {
                without_reference += 1;
                println!("seed {seed} fails with clang alone: {error}");
            }
            None => failing.push(seed),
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
