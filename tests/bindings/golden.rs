//! The text of the bindings. To accept a change: `UPDATE_GOLDEN=1 cargo test --test bindings golden`.

use std::path::Path;
use std::{env, fs};

use hip_build::{HipBuild, Module};

use crate::program::{compiler, rust_tool};
use crate::support::{ARCH, Outcome, PROJECT, Scratch};
use crate::{bind, text_of};

/// Also has rustfmt, and clippy in both editions, find nothing to say.
#[track_caller]
fn assert_golden(scratch: &Scratch, build: &mut HipBuild, file: &str) {
    let (artifacts, golden) =
        (bind(build), Path::new(PROJECT).join("tests/bindings/golden").join(file));
    if env::var_os("UPDATE_GOLDEN").is_some() {
        fs::write(&golden, text_of(&artifacts)).unwrap();
    }
    let bindings = artifacts.bindings().unwrap();
    Outcome::of(std::process::Command::new("diff").arg("-u").arg(golden).arg(bindings)).succeeds();

    let mut rustfmt = rust_tool("rustfmt");
    rustfmt.args(["--check", "--edition=2024", "--config-path"]);
    Outcome::of(rustfmt.arg(scratch.write("rustfmt.toml", "")).arg(bindings)).succeeds();

    let library = "//! Both ways to include them.
                   /// Exported.
                   pub mod exported { hip_launch::bindings!(\"gpu\"); }
                   mod unused { hip_launch::bindings!(\"gpu\"); }";
    for edition in ["--edition=2021", "--edition=2024"] {
        let mut clippy = compiler("clippy-driver", scratch);
        clippy.args([
            edition,
            "--crate-type=lib",
            "--emit=metadata",
            "-Dwarnings",
            "-Dmissing_docs",
        ]);
        Outcome::of(clippy.arg(scratch.write("library.rs", library))).succeeds();
    }
}

#[test]
fn golden_library() {
    let scratch = Scratch::new();
    let mut build = scratch.bare_builder();
    build.arch(ARCH).source("tests/bindings/golden/library.hip").bind_type("Pixel", "[u8; 4]");
    assert_golden(&scratch, &mut build, "library.rs");
}

#[test]
fn golden_modules() {
    let scratch = Scratch::new();
    let mut build = scratch.builder();
    for tile in ["8", "16"] {
        let module = Module::new(&format!("tile{tile}")).source("tests/bindings/golden/tiles.hip");
        build.module(module.define("TILE", tile));
    }
    assert_golden(&scratch, &mut build, "tiles.rs");
}
