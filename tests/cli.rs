//! `cargo hip`, run as a user would run it.

#![cfg(feature = "cli")]
#![allow(clippy::disallowed_methods, reason = "tests start processes")]

mod support;

mod cli {
    mod bad_input;
    mod cache;
    mod doctor;
    mod few_tools;
    mod figures;
    mod inspect;
    mod link;
    mod progress;
    mod tree;
    mod usage;
}

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use support::{ARCH, Outcome, Scratch, clang, toolchain};

const PROGRAM: &str = env!("CARGO_BIN_EXE_cargo-hip");

/// `cargo hip` in the scratch folder, with arguments that hold no spaces.
fn cargo_hip(scratch: &Scratch, arguments: &str) -> Command {
    let mut command = Command::new(PROGRAM);
    command.arg("hip").args(arguments.split_whitespace());
    command.current_dir(scratch.path("")).env_remove("ARCH_FLAGS");
    command.env("CARGO_HOME", scratch.path("cargo-home"));
    command
}

fn hip(scratch: &Scratch, arguments: &str) -> Outcome {
    Outcome::of(&mut cargo_hip(scratch, arguments))
}

#[track_caller]
fn json(outcome: &Outcome) -> Value {
    serde_json::from_str(&outcome.stdout).unwrap_or_else(|error| panic!("{error}: {outcome}"))
}

/// One text field of each item of a list, sorted.
#[track_caller]
fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    let items = list.as_array().unwrap().iter();
    let mut values: Vec<_> = items.map(|item| item[field].as_str().unwrap()).collect();
    values.sort_unstable();
    values
}

/// Runs a program in the scratch folder, and gives what it printed.
#[track_caller]
fn run(scratch: &Scratch, program: impl AsRef<Path>, arguments: &str) -> String {
    let mut command = Command::new(program.as_ref());
    command.current_dir(scratch.path("")).args(arguments.split_whitespace());
    Outcome::of(&mut command).succeeds().stdout
}

#[track_caller]
fn llvm(scratch: &Scratch, tool: &str, arguments: &str) -> String {
    run(scratch, toolchain().llvm_bin_dir().join(tool), arguments)
}

/// Compiles `code` to `output` with plain clang, for [`ARCH`] and any in `flags`.
#[track_caller]
fn compile(scratch: &Scratch, output: &str, flags: &str, code: &str) {
    let source = scratch.hip(format!("{output}.hip"), code);
    let mut command = clang();
    command.args(["-c", "-O2", "-fPIC", "-nogpuinc"]).arg(format!("--offload-arch={ARCH}"));
    command.args(flags.split_whitespace()).arg(source).arg("-o").arg(scratch.path(output));
    Outcome::of(&mut command).succeeds();
}

/// Makes `lib<name>.a` of one relocatable object, which is `kernels.o` in every archive.
#[track_caller]
fn archive(scratch: &Scratch, name: &str, flags: &str, code: &str) {
    compile(scratch, &format!("{name}/kernels.o"), &format!("-fgpu-rdc {flags}"), code);
    run(scratch, "ar", &format!("rcs lib{name}.a {name}/kernels.o"));
}

/// Links `inputs` into `program` with g++. It prints what each `int function()` returns.
fn link_program(scratch: &Scratch, inputs: &str, functions: &[&str]) -> Outcome {
    let call = |name: &&str| format!("int {name}(); printf(\"{name} = %d\\n\", {name}());\n");
    let calls: String = functions.iter().map(call).collect();
    scratch.write("main.c", format!("#include <stdio.h>\nint main() {{\n{calls}}}\n"));
    let mut command = Command::new("g++");
    command.current_dir(scratch.path("")).args(["-o", "program", "-xc", "main.c", "-xnone"]);
    command.args(inputs.split_whitespace()).arg("-Wl,--fatal-warnings");
    Outcome::of(command.arg("-L").arg(toolchain().library_dir()).arg("-lamdhip64"))
}

/// The names in a folder, sorted.
fn listing(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> = entries.map(|name| name.into_string().unwrap()).collect();
    names.sort();
    names
}
