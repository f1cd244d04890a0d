//! Graphs in which some crates use a release and others today's library.

use crate::release::RELEASES;
use crate::support::crates::{adder, app, caller, counter, math};
use crate::support::{Package, Workspace, assert_mentions};

/// The release cannot read a format that came after it, but then it must say so.
#[track_caller]
fn assert_works_or_asks_for_an_upgrade(workspace: &Workspace, reader: &str, expected: &[i32]) {
    let build = workspace.try_build("app");
    if build.success {
        assert_eq!(workspace.run_built("app").values(), expected);
    } else {
        let advice = format!("upgrade hip-build in the build dependencies of `{reader}`");
        assert_mentions(build.fails().script_error(), ["newer hip-build", &advice]);
    }
}

#[test]
fn dependent_shares_a_released_dependencys_variable() {
    for release in &RELEASES {
        let program = app(["user"], ["user", "read_count", "user"]);
        let mut workspace =
            release.workspace([release.builds(counter()), adder("user", 1), program]);
        workspace.under_both_linkers(|it| {
            let run = it.run("app");
            assert_eq!(run.values(), [101, 101, 102]);
            assert_eq!(run.registered_images(), 1);
        });
    }
}

#[test]
fn released_dependent_shares_a_variable_or_asks_for_an_upgrade() {
    for release in &RELEASES {
        let program = app(["user"], ["user", "read_count", "user"]);
        let workspace = release.workspace([counter(), release.builds(adder("user", 1)), program]);
        assert_works_or_asks_for_an_upgrade(&workspace, "user", &[101, 101, 102]);
    }
}

#[test]
fn released_dependencies_are_called_overridden_and_linked_late() {
    for release in &RELEASES {
        let tuned = Package::library("tuned").rdc(
            "tuned.hip",
            "WEAK __device__ int factor() { return 1; }\nON_GPU(tuned, factor())",
        );
        let late = Package::library("late")
            .rdc("late.hip", "__device__ int hook();\nON_GPU(late, hook())")
            .deferred();
        let user =
            caller("user", "math", "twice.h", "twice(21)").depends_on(["tuned", "late"]).rdc(
                "own.hip",
                "__device__ int factor() { return 3; } __device__ int hook() { return 7; }",
            );
        let program = app(["user"], ["user", "tuned", "late"]);
        let workspace = release.workspace([
            release.builds(math()),
            release.builds(tuned),
            release.builds(late),
            user,
            program,
        ]);
        assert_eq!(workspace.run("app").values(), [42, 3, 7]);
    }
}

#[test]
fn siblings_of_both_versions_never_get_two_copies_of_a_variable() {
    for release in &RELEASES {
        let program = || app(["old", "young"], ["old", "young", "read_count"]);
        let siblings = [
            release.builds(counter()),
            release.builds(adder("old", 1)),
            adder("young", 10),
            program(),
        ];
        let mut workspace = release.workspace(siblings);
        workspace.under_both_linkers(|it| {
            let build = it.try_build("app");
            assert!(build.link_was_refused(), "{build}");
        });
        workspace.add(program().compiles());
        workspace.under_both_linkers(|it| assert_eq!(it.run("app").values(), [101, 111, 111]));
    }
}

#[test]
fn sibling_never_keeps_a_weak_function_that_the_other_version_overrides() {
    for release in &RELEASES {
        let hook = Package::library("hook")
            .header("hook.h", "__device__ int hook();")
            .rdc("hook.hip", "WEAK __device__ int hook() { return 1; }");
        let user = caller("user", "hook", "hook.h", "hook()");
        let overrider = Package::library("overrider")
            .depends_on(["hook"])
            .rdc("own.hip", "__device__ int hook() { return 2; }\nON_GPU(overrider, hook())");
        let program = || app(["user", "overrider"], ["user", "overrider"]);
        let mut workspace =
            release.workspace([release.builds(hook), release.builds(user), overrider, program()]);
        let build = workspace.try_build("app");
        assert!(build.link_was_refused(), "{build}");
        assert_eq!(workspace.add(program().compiles()).run("app").values(), [2, 2]);
    }
}
