//! Turns a seed into a program: a graph of crates, with features spread over its files.

use std::collections::{BTreeSet, VecDeque};

use crate::features::{self, Feature, Spread};
use crate::program::{Crate, CrateId, Flags, Linking, Program, Source, SourceKind, host_functions};
use crate::random::Random;

/// Every clang that hip-build supports has these, and inline variables need C++17.
const STANDARDS: [&str; 4] = ["gnu++17", "c++17", "c++20", "gnu++2b"];
/// How many features that tie files together a program gets. Few is the harder test.
const TYING_COUNTS: [usize; 8] = [1, 1, 1, 2, 2, 2, 3, 6];
const MAIL_SLOTS_PER_USE: usize = 16;
const PLACEMENT_ATTEMPTS: usize = 200;

pub struct Generated {
    pub program: Program,
    pub uses: Vec<Use>,
}

/// One feature in one program.
pub struct Use {
    pub feature: &'static Feature,
    /// Where each of its parts is.
    pub files: Vec<FileId>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileId {
    pub owner: CrateId,
    source: usize,
}

pub fn generate(seed: u64) -> Generated {
    let mut random = Random::new(seed);
    let mut program = empty_program(&mut random);
    let incremental = if seed % 2 == 1 { "1" } else { "0" };
    program.variables.push(("HIP_BUILD_INCREMENTAL", incremental.to_owned()));

    let (mut uses, mut calls) = (Vec::new(), Vec::new());
    for feature in draw_features(&mut random, &program) {
        if let Some(files) = place(&mut random, &program, feature) {
            let placed = Use { feature, files };
            calls.push(write(&mut random, &mut program, &placed, uses.len()));
            uses.push(placed);
        }
    }
    program.calls = interleave(&mut random, calls);
    let again = program.calls.iter().map(|call| VecDeque::from([call.clone()])).collect();
    program.calls.extend(interleave(&mut random, again));
    Generated { program, uses }
}

/// One to four crates with three or four relocatable files, and sometimes an ordinary one.
fn empty_program(random: &mut Random) -> Program {
    let count = random.pick(&[1, 2, 2, 3, 3, 3, 4, 4]).unwrap();
    let usual_flags = draw_flags(random);
    let has_mixed_flags = random.percent(15);
    let mut program = Program::default();
    for id in 0..count {
        let is_program = id + 1 == count;
        program.crates.push(Crate {
            dependencies: (0..id).filter(|_| is_program || random.percent(65)).collect(),
            linking: if !is_program && random.percent(25) {
                Linking::Deferred
            } else {
                Linking::Early
            },
            flags: if has_mixed_flags { draw_flags(random) } else { usual_flags },
            sources: Vec::new(),
        });
    }
    let mut add = |owner: CrateId, kind| {
        program.crates[owner].sources.push(Source { kind, code: String::new() });
    };
    for file in 0..if random.percent(25) { 4 } else { 3 } {
        // Each library gets a file. The program's own crate may only join the others.
        add(if file + 1 < count { file } else { random.below(count) }, SourceKind::Relocatable);
    }
    if random.percent(20) {
        add(random.below(count), SourceKind::Ordinary);
    }
    program
}

fn draw_flags(random: &mut Random) -> Flags {
    Flags {
        opt_level: random.below(4) as u32,
        debug: random.percent(30),
        standard: random.pick(&STANDARDS).unwrap(),
    }
}

fn draw_features(random: &mut Random, program: &Program) -> Vec<&'static Feature> {
    let is_optimised = program.crates.iter().all(|package| package.flags.opt_level >= 2);
    // One uncut unit can take the whole program with it, which would leave cutting untested.
    let allows_uncut = random.percent(40);
    let (tying, stateless): (Vec<_>, Vec<_>) = features::all()
        .filter(|feature| is_optimised || !feature.needs_optimiser)
        .filter(|feature| allows_uncut || !feature.may_be_uncut)
        .partition(|feature| feature.ties);
    let counts = [(tying, random.pick(&TYING_COUNTS).unwrap()), (stateless, 3 + random.below(4))];
    let mut drawn = Vec::new();
    for (choices, count) in counts {
        drawn.extend((0..count).filter_map(|_| random.pick(&choices)));
    }
    drawn
}

/// Chooses a file for each part, unless this program has no room for the feature.
fn place(random: &mut Random, program: &Program, feature: &Feature) -> Option<Vec<FileId>> {
    let parts = feature.definitions.len() + feature.users.len();
    if feature.spread == Spread::Anywhere && random.percent(25) {
        if let Some(file) = random.pick(&files_of_kind(program, SourceKind::Ordinary)) {
            return Some(vec![file; parts]);
        }
    }
    let choices = files_of_kind(program, SourceKind::Relocatable);
    let wants_distance = feature.spread != Spread::Anywhere || random.percent(70);
    (0..PLACEMENT_ATTEMPTS).find_map(|_| {
        let files: Vec<_> = (0..parts).filter_map(|_| random.pick(&choices)).collect();
        let distinct = BTreeSet::from_iter(&files).len();
        let is_spread = !wants_distance || distinct == parts.min(choices.len());
        (is_spread && can_link(program, feature, &files)).then_some(files)
    })
}

fn files_of_kind(program: &Program, kind: SourceKind) -> Vec<FileId> {
    let mut files = Vec::new();
    for (owner, package) in program.crates.iter().enumerate() {
        let sources = (0..package.sources.len()).filter(|&it| package.sources[it].kind == kind);
        files.extend(sources.map(|source| FileId { owner, source }));
    }
    files
}

/// Whether every crate that links a part also sees the definitions that the part may use.
fn can_link(program: &Program, feature: &Feature, files: &[FileId]) -> bool {
    let must_see_definitions = |id: &CrateId| {
        feature.spread == Spread::Stacked || program.crates[*id].linking != Linking::Deferred
    };
    (0..program.crates.len()).filter(must_see_definitions).all(|viewer| {
        let seen = program.seen_from(viewer);
        let is_seen = |file: &FileId| seen.contains(&file.owner);
        files.iter().enumerate().all(|(part, file)| {
            !is_seen(file) || files[..part.min(feature.definitions.len())].iter().all(is_seen)
        })
    })
}

/// Adds a feature's text to its files, and gives the host functions that it defines.
fn write(
    random: &mut Random,
    program: &mut Program,
    placed: &Use,
    number: usize,
) -> VecDeque<String> {
    let Use { feature, files } = placed;
    let header = expand(random, feature.header, number);
    let mut calls = VecDeque::new();
    for (part, text) in feature.definitions.iter().chain(feature.users).enumerate() {
        let (file, text) = (files[part], expand(random, text, number));
        let header = if files[..part].contains(&file) { "" } else { &header };
        program.crates[file.owner].sources[file.source].code +=
            &format!("namespace use{number} {{ // {}\n{header}\n{text}\n}}\n", feature.name);
        calls.extend(host_functions(&text));
    }
    calls
}

/// Fills in the placeholders that `features` describes.
fn expand(random: &mut Random, text: &str, number: usize) -> String {
    let mut text = text.replace("$I", &format!("_{number}"));
    text = text.replace("$M", &format!("(mail + {})", number * MAIL_SLOTS_PER_USE));
    while let Some((before, rest)) = text.split_once('«') {
        let (alternatives, after) = rest.split_once('»').unwrap();
        let chosen = random.pick(&Vec::from_iter(alternatives.split('|'))).unwrap();
        text = format!("{before}{chosen}{after}");
    }
    while text.contains("$N") {
        text = text.replacen("$N", &(1 + random.below(50)).to_string(), 1);
    }
    text
}

/// Merges the lists at random, and keeps the order within each.
fn interleave(random: &mut Random, mut lists: Vec<VecDeque<String>>) -> Vec<String> {
    let mut merged = Vec::new();
    while !lists.is_empty() {
        let list = random.below(lists.len());
        match lists[list].pop_front() {
            Some(call) => merged.push(call),
            None => drop(lists.swap_remove(list)),
        }
    }
    merged
}
