//! Device code across crates: each kernel and variable is registered once, in an image that has it.

use crate::cuda::{SM, cuobjdump, recorder, registered};
use crate::support::{Package, Workspace, assert_mentions};

fn library(name: &str) -> Package {
    Package::library(name).real_headers()
}

/// A program that ends as soon as its images are registered.
fn app(dependencies: &[&str]) -> Package {
    let link_arguments =
        format!(r#"{:?}.map(|it| println!("cargo::rustc-link-arg={{it}}"));"#, recorder());
    let uses: String = dependencies.iter().map(|name| format!("use {name} as _;\n")).collect();
    (Package::program("app").real_headers().depends_on(dependencies.iter().copied()))
        .file("src/main.rs", &(uses + "fn main() {}"))
        .compiles()
        .then(&link_arguments)
}

fn workspace(packages: impl IntoIterator<Item = Package>) -> Workspace {
    let mut workspace = Workspace::of(packages);
    workspace.env("HIP_BUILD_ARCH", SM);
    workspace
}

fn images(workspace: &Workspace) -> Vec<Vec<String>> {
    workspace.build("app");
    registered(&workspace.output("app"))
}

#[test]
fn diamond_shares_one_variable_and_copies_what_nobody_can_change() {
    let base = library("base")
        .header("base.h", "__device__ int bump(), prime(int), apply(int (*)(int), int);")
        .rdc("count.hip", "__managed__ int count; __device__ int bump() { return ++count; }")
        .rdc(
            "pure.hip",
            "extern const __device__ int primes[] = {2, 3, 5};
             __device__ int prime(int i) { return primes[i]; }
             __device__ int apply(int (*f)(int), int x) { return f(x); }",
        );
    let side = |name: &str| {
        (library(name).depends_on(["base"]))
            .rdc("a.hip", &format!("#include <base.h>\nON_GPU({name}_bump, bump())"))
            .rdc("b.hip", &format!("#include <base.h>\nON_GPU({name}_read, prime(*out))"))
    };
    let left = side("left").ordinary("c.hip", "__device__ int own; ON_GPU(alone, ++own)");
    let mut workspace = workspace([base, left, side("right"), app(&["left", "right"])]);
    workspace.under_both_linkers(|workspace| {
        let expected = [
            &["alone_kernel", "own"][..],
            &["count", "left_bump_kernel", "right_bump_kernel"],
            &["left_read_kernel"],
            &["primes"],
            &["right_read_kernel"],
        ];
        assert_eq!(images(workspace), expected);
    });

    // An edit costs its source and its image.
    workspace.edit("right/hip/b.hip", "prime(*out)", "prime(*out) + 1");
    let build = workspace.build("app");
    let [compiled] = build.steps("compiled")[..] else { panic!("{:?}", build.steps("compiled")) };
    assert_mentions(compiled, ["hip/b.hip"]);
    let links = build.steps("linked");
    assert!(links.len() == 2 && links.iter().all(|it| it.contains("hip/b.hip")), "{links:?}");

    // The address of a function is valid only in its own image.
    let takes_address =
        "static __device__ int same(int x) { return x; }\nON_GPU(right_read, apply(same, 1)";
    workspace.edit("right/hip/b.hip", "ON_GPU(right_read, prime(*out)", takes_address);
    workspace.edit("left/hip/b.hip", "prime(*out)", "apply(*(int (**)(int))out, 1)");
    assert!(
        images(&workspace)
            .contains(&["left_read_kernel", "right_read_kernel"].map(String::from).into())
    );

    // Nothing joins the two sides now.
    workspace.edit("app/build.rs", ".compile(\"app\")", "");
    assert!(workspace.try_build("app").fails().link_was_refused());
}

#[test]
fn siblings_are_refused_only_if_the_host_could_carry_an_address_between_them() {
    let base = library("base").header("base.h", "extern const __device__ int primes[3];
             __device__ const int* first();
             __device__ int sum(const int* two);
             __device__ void put(long* slot, const int* address), apply(int* out);")
.rdc("base.hip", "#include <base.h>
             const __device__ int primes[] = {2, 3, 5};
             __device__ const int* first() { return primes; }
             __device__ int sum(const int* two) { return two[0] + two[1]; }
             __device__ void put(long* slot, const int* address) { *slot = (long)address; }
             __device__ int same(int x) { return x; }
             __device__ int twice(int x) { return 2 * x; }
             __device__ void apply(int* out) { int (*volatile f)(int) = *out ? same : twice; *out = f(1); }");
    let mut workspace = workspace([base]);
    for (kernel, is_refused) in [
        ("(long* out) { *out = primes[*out] + first()[1] + sum(primes); }", false),
        ("(int* out) { apply(out); }", false),
        ("(long* out) { *out = (long)first(); }", true),
        ("(long* out) { put(out, primes); }", true),
        ("(const int* given, int* out) { *out = given == primes; }", true),
    ] {
        for name in ["left", "right"] {
            let code = format!("#include <base.h>\n__global__ void {name}{kernel}");
            workspace.add(library(name).depends_on(["base"]).rdc("code.hip", &code));
        }
        workspace.add(app(&["left", "right"])).edit("app/build.rs", ".compile(\"app\")", "");
        let build = workspace.try_build("app");
        if is_refused {
            assert!(build.link_was_refused(), "{kernel}: {build}");
        } else {
            build.succeeds();
        }
    }
    // Joined, they share one copy.
    assert_eq!(
        images(workspace.add(app(&["left", "right"]))),
        [["_Z4leftPKiPi", "_Z5rightPKiPi", "primes"]]
    );
}

#[test]
fn dependent_links_deferred_code_and_a_crate_that_rust_never_names_may_be_absent() {
    let base = library("base").deferred().rdc(
        "base.hip",
        "__device__ int chosen(); __device__ int state; ON_GPU(base, state + chosen())",
    );
    let top = library("top").depends_on(["base"]).file("src/lib.rs", "").rdc(
        "top.hip",
        "extern __device__ int state; __device__ int chosen() { return 1; } ON_GPU(top, state)",
    );
    let mut workspace = workspace([base, top, app(&["top"])]);
    workspace.env("HIP_BUILD_INCREMENTAL", "0");
    assert_eq!(images(&workspace), [["top_kernel"]]);
    workspace.write("top/src/lib.rs", "use base as _;");
    assert_eq!(images(&workspace), [["base_kernel", "state", "top_kernel"]]);

    workspace.edit("top/hip/top.hip", "int chosen()", "int other()");
    assert_mentions(
        workspace.build_error("app"),
        [
            "nothing defines: chosen()",
            "used in hip/base.hip",
            "searched: top (1 unit), base (1 unit)",
        ],
    );
}

#[test]
fn dependent_replaces_a_weak_function_in_its_dependencys_image() {
    let base = library("base")
        .rdc("base.hip", "WEAK __device__ int hook() { return 1; } ON_GPU(base, hook())");
    let top = library("top")
        .depends_on(["base"])
        .rdc("top.hip", "__device__ int hook() { return 7654; }");
    let workspace = workspace([base, top]);
    workspace.build("top");
    let archive = workspace.out_dir("top").join("libtop-0.1.0-top_earlyrdc_device.a");
    assert_mentions(cuobjdump("--dump-ptx", &archive), [".entry base_kernel", "7654"]);
}

#[test]
fn crates_of_two_vendors_are_refused_by_name() {
    let red = Package::library("red").rdc("red.hip", "ON_GPU(red, 1)").with(".arch(\"gfx90a\")");
    let green = library("green").ordinary("green.hip", "ON_GPU(green, 2)").with(".arch(\"sm_90\")");
    let workspace = Workspace::of([red, green, app(&["red", "green"])]);
    assert_mentions(
        workspace.build_error("app"),
        ["`red`", "AMD", "`green`", "NVIDIA", "one vendor"],
    );

    // Where no script sees both, the program's linker refuses.
    workspace.edit("app/build.rs", ".compile(\"app\")", "");
    assert_mentions(
        workspace.try_build("app").fails().stderr,
        ["both_AMD_and_NVIDIA", "libred", "libgreen"],
    );
}
