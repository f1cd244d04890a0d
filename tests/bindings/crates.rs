//! A library's bindings reach its kernels and variables wherever they are linked.

use crate::support::{Package, Workspace};
use crate::{bound_library, bound_program};

const COUNTER: &str = "#include <counter.h>
    __device__ int count = 100;
    __device__ int add(Step step) { return count += step.amount; }
    __global__ void bump(Step step) { add(step); }";

fn counter() -> Package {
    let header = "struct Step { int amount; };\n__device__ int add(Step);";
    Package::library("counter").header("counter.h", header).rdc("counter.hip", COUNTER)
}

/// The program's kernel uses the library's variable, so the program links both kernels into one
/// image. If the library has linked early, that image replaces its own.
#[test]
fn kernel_and_variable_follow_their_image_into_a_dependent() {
    let main = r#"
        counter::count.write(&200)?;
        counter::bump(Launch::new(1, 1), counter::Step { amount: 1 })?;
        gpu::twice(Launch::new(1, 1), counter::Step { amount: 10 })?;
        println!("count = {}", counter::count.read()?);"#;
    let code = "#include <counter.h>\n__global__ void twice(Step step) { add(step); add(step); }";
    let app = bound_program(main).depends_on(["counter"]).rdc("twice.hip", code);
    let mut workspace = Workspace::of([app.with(r#".bind_type("Step", "counter::Step")"#)]);
    for library in [counter(), counter().deferred()] {
        workspace.add(bound_library(library)).under_both_linkers(|workspace| {
            let run = workspace.run("app");
            assert_eq!((run.values(), run.registered_images()), (vec![221], 1));
        });
    }
}

#[test]
fn module_calls_a_dependency_and_has_its_own_copy_of_the_variables() {
    let main = r#"
        let mut out = Buffer::zeroed(1)?;
        counter::bump(Launch::new(1, 1), counter::Step { amount: 1 })?;
        gpu::extra::bump(Launch::new(1, 1), &mut out)?;
        println!("module = {}\nlinked = {}", out.to_vec()?[0], counter::count.read()?);"#;
    let code = "#include <counter.h>\n__global__ void bump(int* out) { *out = add({20}); }";
    let app = bound_program(main).depends_on(["counter"]).unlisted("extra.hip", code);
    let app = app.with(r#".modules(["hip/extra.hip"])"#);
    let workspace = Workspace::of([bound_library(counter()), app]);
    assert_eq!(workspace.run("app").values(), [120, 101]);
}
