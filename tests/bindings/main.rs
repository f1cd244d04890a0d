//! Rust calls kernels through generated bindings, on the simulator.

mod calls;
mod checked_in;
mod crates;
mod echo;
mod edit_sequences;
mod edits;
mod failures;
mod golden;
mod modules;
mod named;
mod nvidia;
mod program;
mod refusals;
mod stated;
#[path = "../support/mod.rs"]
mod support;
mod vendors;

use std::fs;

use hip_build::{Artifacts, HipBuild, Output};

use support::{PROJECT, Package, Scratch};

/// Builds the library `gpu` with bindings.
#[track_caller]
fn bind(build: &mut HipBuild) -> Artifacts {
    build.emit(Output::Bindings).try_compile("gpu").unwrap_or_else(|error| panic!("{error}"))
}

/// The same, from one ordinary source.
#[track_caller]
fn bind_source(scratch: &Scratch, code: &str) -> Artifacts {
    bind(scratch.builder().source(scratch.hip("gpu.hip", code)))
}

fn text_of(artifacts: &Artifacts) -> String {
    fs::read_to_string(artifacts.bindings().unwrap()).unwrap()
}

/// Has a crate emit bindings and depend on hip-launch.
fn with_bindings(package: Package) -> Package {
    let dependency = format!("[dependencies.hip-launch]\npath = \"{PROJECT}/hip-launch\"\n");
    package.with(".emit(Output::Bindings)").manifest(&dependency)
}

/// A library crate that exports its bindings, and nothing else.
fn bound_library(package: Package) -> Package {
    let code = format!("hip_launch::bindings!({:?});\n", package.name);
    with_bindings(package).file("src/lib.rs", &code)
}

/// The program `app`, whose `main` is made by [`program::main_source`].
fn bound_program(statements: &str) -> Package {
    with_bindings(Package::program("app").compiles_as("gpu"))
        .file("src/main.rs", &program::main_source(statements))
}
