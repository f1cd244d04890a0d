//! Any graph of crates behaves like one whole-program link: each variable exists once.

#[path = "shared_state/addresses.rs"]
mod addresses;
#[path = "shared_state/calls.rs"]
mod calls;
#[path = "shared_state/diamonds.rs"]
mod diamonds;
#[path = "shared_state/registered.rs"]
mod registered;
mod support;

use std::fs;

use support::crates::{adder, app, caller, counter, math};
use support::{
    ARCH, OTHER_ARCH, Outcome, Package, Scratch, Workspace, assert_mentions, images, kernels,
    simulated,
};

#[test]
fn variable_is_shared_across_crates() {
    let program = app(["user"], ["read_count", "user", "read_count"]);
    let workspace = Workspace::of([counter(), adder("user", 5), program]);
    assert_eq!(workspace.run("app").values(), [100, 105, 105]);
}

/// `owner` and `user` each have a kernel that increments `place`, an `int` that starts at 10.
fn incrementers(header: &str, definition: &str, place: &str) -> [Package; 3] {
    let code = format!("#include <state.h>\n{definition}\nON_GPU(owner, ++{place})");
    [
        Package::library("owner").header("state.h", header).rdc("owner.hip", &code),
        caller("user", "owner", "state.h", &format!("++{place}")),
        app(["user"], ["owner", "user", "owner", "user"]),
    ]
}

#[track_caller]
fn assert_one_copy(packages: [Package; 3]) {
    Workspace::of(packages).under_both_linkers(|workspace| {
        let run = workspace.run("app");
        assert_eq!(run.values(), [11, 12, 13, 14]);
        assert_eq!(run.registered_images(), 1);
    });
}

#[test]
fn static_is_shared_through_its_crates_function() {
    let definition =
        "static __device__ int hidden = 10;\n__device__ int& state() { return hidden; }";
    assert_one_copy(incrementers("__device__ int& state();", definition, "state()"));
}

#[test]
fn local_static_is_shared_through_its_crates_function() {
    let definition = "__device__ int& state() { static int local = 10; return local; }";
    assert_one_copy(incrementers("__device__ int& state();", definition, "state()"));
}

#[test]
fn static_of_an_inline_function_is_shared() {
    let header = "inline __device__ int& state() { static int local = 10; return local; }";
    assert_one_copy(incrementers(header, "", "state()"));
}

#[test]
fn static_of_a_template_is_shared() {
    let header = "template <class T> __device__ T& state() { static T local = 10; return local; }";
    assert_one_copy(incrementers(header, "", "state<int>()"));
}

#[test]
fn variable_template_is_shared() {
    assert_one_copy(incrementers("template <class T> __device__ T state = 10;", "", "state<int>"));
}

#[test]
fn variable_is_shared_through_another_variables_initialiser() {
    let definition = "static __device__ int target = 10;\n__device__ int* pointer = &target;";
    assert_one_copy(incrementers("extern __device__ int* pointer;", definition, "*pointer"));
}

#[test]
fn variable_is_shared_through_a_read_only_pointer_in_the_dependent() {
    let [owner, _, program] =
        incrementers("extern __device__ int state;", "__device__ int state = 10;", "state");
    let user = Package::library("user")
        .depends_on(["owner"])
        .rdc("table.hip", "#include <state.h>\nextern __device__ int* const table[] = {&state};")
        .rdc("user.hip", "extern __device__ int* const table[];\nON_GPU(user, ++*table[0])");
    assert_one_copy([owner, user, program]);
}

#[test]
fn variable_is_shared_with_the_real_headers() {
    let packages = incrementers(
        "extern __device__ int state[];",
        "__device__ int state[] = {10};",
        "state[threadIdx.x]",
    );
    let [owner, user, program] = packages;
    assert_one_copy([owner.real_headers(), user.real_headers(), program]);
}

#[test]
fn host_code_of_any_crate_reaches_the_copy_that_every_kernel_sees() {
    let header = "extern __device__ int plain;\nextern __constant__ int fixed;";
    let definitions = "__device__ int plain = 1;
                       __constant__ int fixed = 20;
                       ON_GPU(owner, plain + fixed)
                       ON_HOST(owner_sets, set_symbol(plain, 2) + set_symbol(fixed, 30))";
    let host_only = "#include <state.h>
                     ON_HOST(app_sets, set_symbol(plain, 3) + set_symbol(fixed, 40))
                     ON_HOST(app_gets, get_symbol(plain) + get_symbol(fixed))";
    let calls = ["user", "owner_sets", "user", "app_gets", "app_sets", "owner", "user"];
    let mut workspace = Workspace::of([
        Package::library("owner").header("state.h", header).rdc("owner.hip", definitions),
        caller("user", "owner", "state.h", "plain + fixed"),
        app(["user"], calls).rdc("host.hip", host_only),
    ]);
    workspace
        .under_both_linkers(|it| assert_eq!(it.run("app").values(), [21, 32, 32, 32, 43, 43, 43]));
}

#[test]
fn constant_that_only_a_dependents_kernel_reads_follows_the_host() {
    let definition = "__constant__ int fixed = 1;\nON_HOST(set, set_symbol(fixed, 2))";
    let workspace = Workspace::of([
        Package::library("owner")
            .header("state.h", "extern __constant__ int fixed;")
            .rdc("owner.hip", definition),
        caller("user", "owner", "state.h", "fixed"),
        app(["user"], ["user", "set", "user"]),
    ]);
    assert_eq!(workspace.run("app").values(), [1, 2, 2]);
}

#[test]
fn managed_variable_is_shared_by_host_and_device_code_of_both_crates() {
    let definition = "__managed__ int state = 10;\nON_HOST(owner_host, state += 100)";
    let [owner, user, _] = incrementers("extern __managed__ int state;", definition, "state");
    let user = user.rdc("host.hip", "#include <state.h>\nON_HOST(user_host, state += 1000)");
    let program = app(["user"], ["owner", "owner_host", "user", "user_host", "owner"]);
    Workspace::of([owner, user, program])
        .under_both_linkers(|it| assert_eq!(it.run("app").values(), [11, 111, 112, 1112, 1113]));
}

#[test]
fn statics_of_one_name_in_files_of_one_name_stay_apart_in_one_image() {
    let code = |name: &str, value: i32| {
        format!(
            "static __device__ int own;\nextern __device__ int total;
             ON_HOST({name}_set, set_symbol(own, {value}))\nON_GPU({name}, total += own)"
        )
    };
    let scratch = Scratch::new();
    let sources = [
        scratch.hip("total.hip", "__device__ int total;"),
        scratch.hip("a/kernel.hip", &code("a", 1)),
        scratch.hip("b/kernel.hip", &code("b", 20)),
    ];
    let artifacts = scratch.builder().rdc_sources(sources).try_compile("statics").unwrap();
    let run = scratch.run(&artifacts, ["a_set", "b_set", "a", "b"]);
    assert_eq!((run.values(), run.registered_images()), (vec![1, 20, 1, 21], 1));
}

#[test]
fn replaced_images_are_absent_from_the_program() {
    let mut workspace = Workspace::of([
        counter().rdc("apart.hip", "ON_GPU(apart, 7)"),
        adder("middle", 1),
        caller("top", "middle", "counter.h", "add(10)"),
        app(["top"], ["middle", "top", "read_count", "apart"]),
    ]);
    workspace.under_both_linkers(|workspace| {
        assert_eq!(workspace.run("app").values(), [101, 111, 111, 7]);
        assert_eq!(images(workspace.output("app")).len(), 2);
        let each_once = ["apart_kernel", "middle_kernel", "read_count_kernel", "top_kernel"];
        assert_eq!(kernels(workspace.output("app"), ARCH), each_once);
    });
}

#[test]
fn replacing_image_keeps_the_architectures_of_the_replaced() {
    let workspace = Workspace::of([
        counter().with(r#".archs(["gfx908", "gfx90a"])"#),
        adder("user", 1).with(r#".arch("gfx90a")"#),
        app(["user"], ["read_count"]),
    ]);
    workspace.build("app");
    assert_eq!(kernels(workspace.output("app"), ARCH), ["read_count_kernel", "user_kernel"]);
    let run = Outcome::of(simulated(workspace.output("app")).env("GPU_SIM_ARCH", OTHER_ARCH));
    assert_eq!(run.succeeds().values(), [100]);
}

#[test]
fn stateless_function_does_not_tie_its_caller_to_a_variable_in_its_file() {
    let code = "__device__ int state = 5;
                __device__ int twice(int x) { return 2 * x; }
                ON_GPU(owner, ++state)";
    let workspace = Workspace::of([
        Package::library("owner")
            .header("twice.h", "__device__ int twice(int);")
            .rdc("both.hip", code),
        caller("user", "owner", "twice.h", "twice(4)"),
        app(["user"], ["owner", "user"]),
    ]);
    assert!(workspace.build("app").steps("merged").is_empty());
    let run = workspace.run_built("app");
    assert_eq!((run.values(), run.registered_images()), (vec![6, 8], 2));
}

/// Three independent kernels in three crates.
fn independent(program: impl Fn(Package) -> Package) -> Workspace {
    Workspace::of([
        math().rdc("base.hip", "ON_GPU(base, 1)"),
        caller("blur", "math", "twice.h", "twice(1)"),
        program(app(["blur"], ["base", "blur", "own"]).rdc("own.hip", "ON_GPU(own, 3)")),
    ])
}

#[test]
fn whole_program_makes_one_image() {
    independent(|program| program.with(".whole_program(true)")).under_both_linkers(|workspace| {
        let run = workspace.run("app");
        assert_eq!((run.values(), run.registered_images()), (vec![1, 2, 3], 1));
        assert_eq!(images(workspace.output("app")).len(), 1);
    });
}

#[test]
fn whole_program_variable_applies_to_packages_without_links() {
    let mut workspace = independent(|program| program);
    assert_eq!(workspace.run("app").registered_images(), 3);
    let run = workspace.env("HIP_BUILD_WHOLE_PROGRAM", "1").run("app");
    assert_eq!((run.values(), run.registered_images()), (vec![1, 2, 3], 1));
    let library = workspace.out_dir("blur").join("libblur-0.1.0-blur_earlyrdc_device.a");
    assert_eq!(kernels(library, ARCH), ["blur_kernel"]);
}

#[test]
fn whole_program_gives_a_function_one_address() {
    let address = "int(size_t(&twice))";
    let program = app(["left", "right"], ["left", "right"]).with(".whole_program(true)");
    let siblings = ["left", "right"].map(|name| caller(name, "math", "twice.h", address));
    let values = Workspace::of(siblings.into_iter().chain([math(), program])).run("app").values();
    assert_eq!(values[0], values[1]);
}

#[test]
fn merge_has_a_reason_in_the_log_and_the_manifest() {
    let header = "namespace stats { extern __device__ int hits; }";
    let [owner, user, _] = incrementers(header, "__device__ int stats::hits;", "stats::hits");
    let workspace = Workspace::of([owner, user]);
    let build = workspace.build("user");
    let [reason] = build.steps("merged")[..] else { panic!("expected one merge: {build}") };
    assert_mentions(reason, ["stats::hits", "hip/owner.hip", "hip/user.hip"]);

    let path = &workspace.directives("user", "hip_build_manifest")[0];
    assert_mentions(fs::read_to_string(path).unwrap(), [reason]);
}
