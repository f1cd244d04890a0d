//! Siblings work alone where they can, and are joined or refused where they cannot.

use crate::support::crates::{adder, app, caller, counter};
use crate::support::{Package, Workspace};

#[track_caller]
fn assert_refused(workspace: &mut Workspace) {
    workspace.under_both_linkers(|workspace| {
        let build = workspace.try_build("app");
        assert!(build.link_was_refused(), "{build}");
    });
}

const CALLS: [&str; 3] = ["left", "right", "read_count"];

#[track_caller]
fn assert_joined(workspace: &mut Workspace) {
    workspace.under_both_linkers(|workspace| {
        let run = workspace.run("app");
        assert_eq!((run.values(), run.registered_images()), (vec![101, 111, 111], 1));
    });
}

fn siblings_over(base: Package) -> Workspace {
    Workspace::of([base, adder("left", 1), adder("right", 10), app(["left", "right"], CALLS)])
}

#[test]
fn siblings_that_share_state_are_refused_until_the_program_compiles() {
    for base in [counter(), counter().deferred()] {
        let mut workspace = siblings_over(base);
        assert_refused(&mut workspace);
        assert_joined(workspace.add(app(["left", "right"], CALLS).compiles()));
    }
}

#[test]
fn library_joins_siblings_for_a_program_without_a_script() {
    let mut workspace = siblings_over(counter());
    workspace.add(Package::library("join").depends_on(["left", "right"]));
    assert_joined(workspace.add(app(["left", "join", "right"], CALLS)));
}

#[test]
fn two_libraries_may_each_join_the_same_siblings() {
    let mut workspace = siblings_over(counter());
    for name in ["first", "second"] {
        workspace.add(Package::library(name).depends_on(["left", "right"]));
    }
    assert_joined(workspace.add(app(["first", "second"], CALLS)));
}

#[test]
fn one_sibling_may_share_state_while_the_other_does_not() {
    let mut workspace = siblings_over(counter());
    workspace.add(caller("right", "counter", "counter.h", "-1"));
    workspace.under_both_linkers(|it| assert_eq!(it.run("app").values(), [101, -1, 101]));
}

#[test]
fn siblings_that_share_only_a_headers_static_are_refused_until_joined() {
    let header = "inline __device__ int next() { static int n; return ++n; }";
    let program = || app(["left", "right"], ["left", "right", "left"]);
    let mut workspace = Workspace::of([
        Package::library("ids").header("next.h", header),
        caller("left", "ids", "next.h", "next()"),
        caller("right", "ids", "next.h", "next()"),
        program(),
    ]);
    assert_refused(&mut workspace);
    assert_eq!(workspace.add(program().compiles()).run("app").values(), [1, 2, 3]);
}

#[test]
fn deferred_code_that_nobody_links_is_refused() {
    let program = || app(["counter"], ["read_count"]);
    let mut workspace = Workspace::of([counter().deferred(), program()]);
    assert_refused(&mut workspace);
    assert_eq!(workspace.add(program().compiles()).run("app").values(), [100]);
}

/// Two crates that know nothing of each other, with `NAME` in `code` replaced by their names.
fn unrelated(code: &str, finish: fn(Package) -> Package) -> Workspace {
    let library =
        |name| finish(Package::library(name).rdc("code.hip", &code.replace("NAME", name)));
    Workspace::of([library("left"), library("right"), app(["left", "right"], ["left", "right"])])
}

#[track_caller]
fn assert_apart(mut workspace: Workspace, value: i32) {
    workspace.under_both_linkers(|workspace| {
        let run = workspace.run("app");
        assert_eq!((run.values(), run.registered_images()), (vec![value; 2], 2));
    });
}

#[test]
fn unrelated_crates_may_each_use_the_same_shared_memory_template() {
    let code = "template <int N> NOINLINE __device__ int staged(int x) {
                  static volatile __shared__ int tile[N];
                  tile[x] = 3 * x;
                  return tile[x];
                }
                extern __shared__ int dynamic[];
                __global__ void NAME_dynamic(int* out) { *out = dynamic[0]; }
                ON_GPU(NAME, staged<4>(2))";
    assert_apart(unrelated(code, |package| package), 6);
}

#[test]
fn unrelated_crates_may_each_make_virtual_calls_on_the_same_classes() {
    let code = "struct Shape { virtual __device__ int sides() const = 0; };
                struct Square : Shape { __device__ int sides() const override { return 4; } };
                inline NOINLINE __device__ int count(const Shape& it) { return it.sides(); }
                ON_GPU(NAME, count(Square()))";
    assert_apart(unrelated(code, |package| package), 4);
}

#[test]
fn unrelated_crates_may_each_use_rocprim() {
    let code = r#"#include <rocprim/block/block_scan.hpp>
                  template <int N> __global__ void scan(int* out) {
                    using Scan = rocprim::block_scan<int, N, rocprim::block_scan_algorithm::reduce_then_scan>;
                    __shared__ typename Scan::storage_type storage;
                    Scan().inclusive_scan(int(threadIdx.x), out[threadIdx.x], storage);
                  }
                  void NAME_scan(int* out) { scan<64><<<1, 64>>>(out); }
                  ON_GPU(NAME, 5 + threadIdx.x)"#;
    assert_apart(unrelated(code, Package::real_headers), 5);
}
