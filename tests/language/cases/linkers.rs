//! A host linker that ignores duplicate symbols, as wild does inside COMDAT groups, must not let a
//! program through with two copies of a variable.

use crate::support::crates::{adder, app, caller, counter};
use crate::support::{Package, Workspace};

/// The program is refused as it is, and gives `expected` once it calls `compile`.
#[track_caller]
fn assert_needs_joining<const N: usize>(
    libraries: [Package; N],
    program: Package,
    expected: &[i32],
) {
    let mut workspace = Workspace::of(libraries);
    workspace.add(program.clone()).rustc_flags(["-Clink-arg=-Wl,--allow-multiple-definition"]);
    workspace.under_both_linkers(|it| {
        let build = it.try_build("app");
        assert!(build.link_was_refused(), "{build}");
    });
    workspace.add(program.compiles());
    workspace.under_both_linkers(|it| assert_eq!(it.run("app").values(), expected));
}

#[test]
fn diamond_over_a_variable_is_refused() {
    let program = app(["left", "right"], ["left", "right", "read_count"]);
    let libraries = [counter(), adder("left", 1), adder("right", 10)];
    assert_needs_joining(libraries, program, &[101, 111, 111]);
}

#[test]
fn diamond_over_a_static_in_an_inline_function_is_refused() {
    let tickets = Package::library("tickets")
        .header("tickets.h", "inline __device__ int next() { static int last; return ++last; }");
    let [left, right] =
        ["left", "right"].map(|name| caller(name, "tickets", "tickets.h", "next()"));
    assert_needs_joining(
        [tickets, left, right],
        app(["left", "right"], ["left", "right"]),
        &[1, 2],
    );
}

#[test]
fn diamond_over_a_deferred_librarys_kernel_and_variable_is_refused() {
    let program = app(["left", "right"], ["left", "right", "read_count"]);
    let libraries = [counter().deferred(), adder("left", 1), adder("right", 10)];
    assert_needs_joining(libraries, program, &[101, 111, 111]);
}
