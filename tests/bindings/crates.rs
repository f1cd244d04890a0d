//! A library's bindings reach its kernels and variables wherever they are linked.

use crate::support::{Package, Workspace};
use crate::{bound_library, bound_program, with_bindings};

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

/// `geo` has no kernel. `app` reaches it only through `shade`, and so cannot name it.
#[test]
fn dependents_use_the_rust_types_of_a_library_that_exports_its_bindings() {
    let header = "enum Kind { Thin, Thick };
                  struct Ray { int length; Kind kind; bool is_lit; };
                  __device__ int weight(Ray);";
    let weight =
        "#include <geo.h>\n__device__ int weight(Ray ray) { return ray.length * ray.kind; }";
    let geo = Package::library("geo").header("geo.h", header).rdc("geo.hip", weight);
    let kernel = |name: &str| {
        format!(
            "#include <geo.h>\n__global__ void {name}(const Ray* ray, int* out) {{ *out += weight(*ray); }}"
        )
    };
    let shade = Package::library("shade").depends_on(["geo"]).rdc("shade.hip", &kernel("shade"));
    let shade = with_bindings(shade.with(r#".export_bindings("shade::gpu")"#)).file(
        "src/lib.rs",
        "pub mod gpu { hip_launch::bindings!(\"shade\"); }
         pub fn ray() -> geo::Ray { geo::Ray { length: 21, kind: geo::Kind::Thick, is_lit: true.into() } }",
    );
    let main = r#"
        let (rays, mut out) = (Buffer::from_slice(&[shade::ray()])?, Buffer::zeroed(1)?);
        shade::gpu::shade(Launch::new(1, 1), &rays, &mut out)?;
        gpu::again(Launch::new(1, 1), &rays, &mut out)?;
        println!("weight = {}", out.to_vec()?[0]);"#;
    let app = bound_program(main).depends_on(["shade"]).rdc("again.hip", &kernel("again"));
    let geo = bound_library(geo.with(r#".bind("Ray").export_bindings("geo")"#));
    assert_eq!(Workspace::of([geo, shade, app]).run("app").values(), [42]);
}

/// Each library has a plain kernel that another of its sources launches, a template's instance,
/// and a variable, all under the same names.
#[test]
fn two_versions_of_a_crate_and_a_namesake_each_reach_their_own_kernels() {
    let library = |folder: &str, mark: i32| {
        let code = format!(
            "__device__ int mark = {mark};
             __global__ void plain(int* out) {{ *out = mark + 1; }}
             template <class T> __global__ void stamp(T* out) {{ *out = {mark} + 2; }}
             template __global__ void stamp(int*);"
        );
        let caller = format!(
            "__global__ void plain(int*);
             template <class T> __global__ void stamp(T*);
             ON_HOST(from_{folder}, result_of(plain) + result_of(stamp<int>))"
        );
        let package = Package::library(folder).without_links().compiles_as("gpu");
        let package = package.ordinary("stamp.hip", &code).ordinary("caller.hip", &caller);
        with_bindings(package).file("src/lib.rs", "hip_launch::bindings!(\"gpu\");")
    };
    let calls = ["old", "new", "other"].map(|name| {
        format!(
            r#"{name}::plain(Launch::over(1), &mut out)?;
               println!("plain = {{}}", out.to_vec()?[0]);
               {name}::stamp_int(Launch::over(1), &mut out)?;
               println!("stamp = {{}}", out.to_vec()?[0]);
               println!("mark = {{}}\nhost = {{}}", {name}::mark.read()?, {name}::from_{name}());"#
        )
    });
    let main = format!("let mut out = Buffer::zeroed(1)?; {}", calls.concat());
    let app = bound_program(&main).ordinary("none.hip", "").depends_on(["old", "other"]);
    let app = app.manifest("[dependencies.new]\npackage = \"old\"\npath = \"../../new\"\n");
    let mut workspace = Workspace::of([library("old", 10), library("other", 30), app]);
    workspace.write("../scripts-run/new", "");
    // One workspace cannot have two versions as members.
    for (file, text) in library("new", 20).render() {
        workspace.write(&format!("../new/{file}"), text);
    }
    workspace.edit("../new/Cargo.toml", "new\"\nversion = \"0.1.0\"", "old\"\nversion = \"0.2.0\"");
    workspace.edit("../new/Cargo.toml", "[package]", "[workspace]\n[package]");
    workspace.under_both_linkers(|workspace| {
        assert_eq!(workspace.run("app").values(), [11, 12, 10, 23, 21, 22, 20, 43, 31, 32, 30, 63]);
    });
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
    let app = app.with(r#".modules(["hip/extra.hip"]).copy_variables(true)"#);
    let workspace = Workspace::of([bound_library(counter()), app]);
    assert_eq!(workspace.run("app").values(), [120, 101]);
}
