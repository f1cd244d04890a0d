//! After any edits, the bindings and the code are those of a clean build.

use std::fs;

use fastrand::Rng;
use hip_build::Artifacts;

use crate::support::Scratch;
use crate::vendors::{VENDORS, Vendor, seeds};
use crate::{bind, text_of};

const HEADER: &str = "#pragma once
    #define NEXT __COUNTER__
    #define HERE __LINE__
    template <class T> struct Box { T value; };
    struct Cell { @ };";

const SOURCE: &str = "#include \"cell.h\"
    static __device__ int secret;
    template <class T> __device__ T spare;
    __global__ void first(int* out, Box<int>* box) { @ }
    enum Op { Add = @ };
    struct Row { char cells[@]; };
    @
    __global__ void second(int* out, Op, Row, Cell*) { @ }
    enum Late { Last = @ };
    __device__ Late late;";

const STATEMENTS: &[&str] = &[
    "*out = 1;",
    "*out = 2;",
    "\n*out = 1;",
    "\n\n*out = 3;\n",
    "*out = NEXT;",
    "*out = NEXT + NEXT;",
    "*out = secret++;",
    "*out = spare<int>;",
    "*out = sizeof(Box<int>);",
];
const NUMBERS: &[&str] =
    &["7", "7", "8", "__LINE__", "HERE % 2 + 1", "NEXT + 1", "__builtin_LINE()"];

/// What each `@` may be, first in the source and then in the header.
const CHOICES: [&[&str]; 7] = [
    STATEMENTS,
    NUMBERS,
    NUMBERS,
    &["", "/// Runs second.", "\n", "template <class T> __global__ void idle(T) {}"],
    STATEMENTS,
    NUMBERS,
    &["int a;", "int a; char b;", "\n/// Of a.\nlong a;"],
];

type Chosen = [&'static str; CHOICES.len()];

/// Builds into the folder `out`, with a cache that no other folder shares.
fn build(vendor: Vendor, scratch: &Scratch, chosen: Chosen, out: &str) -> Artifacts {
    let fill = |text: &str, parts: &[&str]| {
        parts.iter().fold(text.to_owned(), |text, it| text.replacen('@', it, 1))
    };
    scratch.write("cell.h", fill(HEADER, &chosen[6..]));
    bind(vendor.source(scratch, &fill(SOURCE, &chosen[..6])).out_dir(scratch.path(out)))
}

#[track_caller]
fn assert_like_clean(vendor: Vendor, sequence: &[Chosen]) {
    let scratch = Scratch::new();
    build(vendor, &scratch, sequence[0], "out");
    for (step, &chosen) in sequence.iter().enumerate().skip(1) {
        let [edited, clean] =
            ["out", &format!("clean{step}")].map(|out| build(vendor, &scratch, chosen, out));
        let story = format!("{vendor:?} after {:?}", &sequence[..=step]);
        assert_eq!(text_of(&edited), text_of(&clean), "{story}");
        let code = |it: &Artifacts| {
            Vec::from_iter(it.archives().iter().map(|file| fs::read(file).unwrap()))
        };
        assert!(code(&edited) == code(&clean), "the code differs: {story}");
    }
}

#[test]
fn line_and_counter_follow_an_edit_within_a_kernel() {
    let with = |statement, number| [statement, number, "7", "", "", "7", "int a;"];
    for vendor in VENDORS {
        assert_like_clean(vendor, &["*out = 1;", "\n*out = 1;"].map(|it| with(it, "HERE % 2")));
        assert_like_clean(
            vendor,
            &["*out = NEXT;", "*out = NEXT + NEXT;"].map(|it| with(it, "NEXT")),
        );
    }
}

#[test]
fn random_edits_leave_nothing_stale() {
    for (vendor, seed) in VENDORS.into_iter().flat_map(|it| seeds(0..1).map(move |seed| (it, seed)))
    {
        let mut random = Rng::with_seed(seed);
        let mut sequence = vec![CHOICES.map(|all| *random.choice(all).unwrap())];
        for _ in 0..if vendor == Vendor::Amd { 12 } else { 3 } {
            // Most edits are within kernels, since those are the ones that skip passes.
            let place =
                if random.u8(..3) > 0 { [0, 4][random.usize(..2)] } else { random.usize(..7) };
            let mut chosen = sequence[sequence.len() - 1];
            chosen[place] = random.choice(CHOICES[place]).unwrap();
            sequence.push(chosen);
        }
        assert_like_clean(vendor, &sequence);
        println!("{vendor:?}, seed {seed}: {} edits", sequence.len() - 1);
    }
}
