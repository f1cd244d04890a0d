//! Function pointers, virtual calls, weak functions and template kernels between crates.

use crate::support::crates::{app, caller};
use crate::support::{Package, Workspace, assert_mentions};

#[track_caller]
fn assert_prints<const N: usize>(packages: impl IntoIterator<Item = Package>, expected: [i32; N]) {
    Workspace::of(packages).under_both_linkers(|it| assert_eq!(it.run("app").values(), expected));
}

#[test]
fn dependency_calls_a_function_pointer_that_its_dependent_stored() {
    let owner = "__device__ int identity(int x) { return x; }
                 __device__ int (*handler)(int) = identity;
                 ON_GPU(dispatch, handler(7))";
    let user = "extern __device__ int (*handler)(int);
                __device__ int square(int x) { return x * x; }
                ON_GPU(install, (handler = square, 0))";
    let packages = [
        Package::library("owner").rdc("owner.hip", owner),
        app(["owner"], ["dispatch", "install", "dispatch"]).rdc("user.hip", user),
    ];
    assert_prints(packages, [7, 0, 49]);
}

#[test]
fn function_pointer_carried_by_the_host_ties_the_kernels_at_both_ends() {
    let caller = r#"using Function = int (*)(int);
                    __global__ void call(Function* slot, int* out) { *out = (*slot)(6); }
                    extern "C" int call_through(Function* slot) {
                      int *out, result;
                      must(hipMalloc((void**)&out, sizeof result));
                      call<<<1, 1>>>(slot, out);
                      must(hipMemcpy(&result, out, sizeof result, hipMemcpyDeviceToHost));
                      return result;
                    }"#;
    let taker = r#"using Function = int (*)(int);
                   extern "C" int call_through(Function*);
                   __device__ int square(int x) { return x * x; }
                   __global__ void take(Function* slot) { *slot = square; }
                   extern "C" int carried() {
                     Function* slot;
                     must(hipMalloc((void**)&slot, sizeof *slot));
                     take<<<1, 1>>>(slot);
                     return call_through(slot);
                   }"#;
    let workspace = Workspace::of([
        Package::library("base").rdc("caller.hip", caller),
        app(["base"], ["carried"]).rdc("taker.hip", taker),
    ]);
    let reasons = workspace.build("app").steps("merged").join("\n");
    assert_mentions(reasons, ["function pointer", "take(", "caller.hip", "taker.hip"]);
    let run = workspace.run_built("app");
    assert_eq!((run.values(), run.registered_images()), (vec![36], 1));
}

#[test]
fn dependency_makes_a_virtual_call_on_its_dependents_object() {
    let header = "struct Shape {
                    virtual __device__ int area() const = 0;
                    static __device__ void* operator new(size_t, void* place) { return place; }
                  };
                  extern __device__ Shape* current;
                  __device__ int doubled(const Shape&);";
    let shapes = "#include <shape.h>
                  __device__ Shape* current;
                  __device__ int doubled(const Shape& shape) { return 2 * shape.area(); }
                  ON_GPU(measure, current->area())";
    let square = "#include <shape.h>
                  struct Square : Shape {
                    int side = 5;
                    __device__ int area() const override { return side * side; }
                  };
                  __device__ long storage[2];
                  ON_GPU(create, doubled(*(current = new (storage) Square)))";
    let packages = [
        Package::library("shapes").header("shape.h", header).rdc("shapes.hip", shapes),
        app(["shapes"], ["create", "measure"]).rdc("square.hip", square),
    ];
    assert_prints(packages, [50, 25]);
}

/// Its kernel and its function `styled` call the weak `style`, which returns 1.
fn theme() -> Package {
    let code = "WEAK __device__ int style() { return 1; }
                __device__ int styled() { return 100 + style(); }
                ON_GPU(theme, style())";
    Package::library("theme").header("theme.h", "__device__ int styled();").rdc("theme.hip", code)
}

fn styled(name: &str) -> Package {
    caller(name, "theme", "theme.h", "styled()")
}

const STRONG: &str = "__device__ int style() { return 2; }";
const WEAK: &str = "WEAK __device__ int style() { return 2; }";

#[test]
fn dependent_overrides_a_weak_function_for_its_dependencys_kernels_too() {
    for definition in [STRONG, WEAK] {
        let user = styled("user").rdc("style.hip", definition);
        assert_prints([theme(), user, app(["user"], ["theme", "user"])], [2, 102]);
    }
}

#[test]
fn weak_function_that_nobody_overrides_ties_nothing() {
    let program = app(["left", "right"], ["theme", "left", "right"]);
    assert_prints([theme(), styled("left"), styled("right"), program], [1, 101, 101]);
}

#[test]
fn override_in_one_sibling_is_refused_until_a_dependent_joins_them() {
    let program = || app(["left", "right"], ["theme", "left", "right"]);
    let mut workspace = Workspace::of([theme(), styled("right")]);
    for definition in [STRONG, WEAK] {
        workspace.add(styled("left").rdc("style.hip", definition)).add(program());
        workspace.under_both_linkers(|workspace| {
            let build = workspace.try_build("app");
            assert!(build.link_was_refused(), "{build}");
        });
        workspace.add(program().compiles());
        workspace.under_both_linkers(|it| assert_eq!(it.run("app").values(), [2, 102, 102]));
    }
}

#[test]
fn override_that_its_own_crate_never_calls_is_not_lost() {
    let weak = "WEAK __device__ int style() { return 1; }\nON_GPU(theme, style())";
    let program = || app(["theme", "skin"], ["theme"]);
    let mut workspace = Workspace::of([
        Package::library("theme").rdc("theme.hip", weak),
        Package::library("skin").rdc("style.hip", STRONG),
        program(),
    ]);
    let build = workspace.try_build("app");
    assert!(build.link_was_refused(), "{build}");
    assert_eq!(workspace.add(program().compiles()).run("app").values(), [2]);
}

#[test]
fn deferred_library_calls_a_function_that_its_dependent_defines() {
    let engine = "__device__ int step(int);\nON_GPU(engine, step(step(3)))";
    let step = "__device__ int steps;\n__device__ int step(int x) { return x * x + steps++; }";
    let packages = [
        Package::library("engine").rdc("engine.hip", engine).deferred(),
        Package::library("game").depends_on(["engine"]).rdc("step.hip", step),
        app(["game"], ["engine", "engine"]),
    ];
    assert_prints(packages, [82, 124]);
}

/// A library whose function of the same name launches `fill<7>`.
fn filler(name: &str, dependency: &str) -> Package {
    let code = format!("#include <fill.h>\nON_HOST({name}, result_of(fill<7>))");
    Package::library(name).depends_on([dependency]).rdc("fill.hip", &code)
}

#[test]
fn stateless_template_kernel_is_instantiated_in_a_chain_and_in_siblings() {
    let header = "template <int N> __global__ void fill(int* out) { *out = N; }";
    let base = Package::library("base")
        .header("fill.h", header)
        .rdc("base.hip", "#include <fill.h>\nON_HOST(base, result_of(fill<7>))");
    let program = app(["left", "right"], ["base", "left", "right"]);
    assert_prints([base, filler("left", "base"), filler("right", "base"), program], [7, 7, 7]);
}

#[test]
fn template_kernel_with_state_has_one_copy_in_several_crates() {
    let header = "template <int N> __global__ void fill(int* out) { static int n; *out = n += N; }";
    let packages = [
        Package::library("base").header("fill.h", header),
        filler("middle", "base"),
        filler("top", "middle"),
        app(["top"], ["middle", "top", "middle"]),
    ];
    assert_prints(packages, [7, 14, 21]);
}
