//! What has one address or one body in a whole-program link, between crates that do not see each other.

use crate::support::crates::app;
use crate::support::{Package, Workspace, assert_mentions};

const HEADER: &str = r#"
    #include <language.h>
    #undef WITH_MAIL
    using Function = int (*)(int);
    inline constexpr __device__ int table[4] = {10, 20, 30, 40};
    extern __device__ const int primes[4];
    __device__ int square(int);
    __device__ int sum(const int* two);
    __device__ void put(void** slot, const int* address);
    __device__ const int* first();
    __device__ void apply(int* out, int which);
    // Runs a kernel on memory that all crates share, and returns the number at its start.
    extern "C" int with_mail(const void* kernel);
    #define WITH_MAIL(name, ...) \
      __global__ void name##_kernel(void** mail) { *(int*)mail = (__VA_ARGS__); } \
      ON_HOST(name, with_mail((const void*)name##_kernel))
    // As in ROCm before code object version 5, each source has a heap of its own.
    static __device__ char heap[64];
    static __device__ int heap_used;
    extern "C" WEAK inline __device__ void* malloc(size_t n) { return heap + (heap_used += n); }"#;

const BASE: &str = r#"#include <base.h>
    __device__ int square(int x) { return x * x; }
    __device__ const int primes[4] = {2, 3, 5, 7};
    __device__ int sum(const int* two) { return two[0] + two[1]; }
    __device__ void put(void** slot, const int* address) { *slot = (void*)address; }
    static __device__ int negate(int x) { return -x; }
    __device__ const int* first() { return table; }
    __device__ void apply(int* out, int which) { *out = (which ? square : negate)(3); }
    extern "C" int with_mail(const void* kernel) {
      static void* mail;
      if (!mail) must(hipMalloc(&mail, 64));
      void* arguments[] = {&mail};
      must(hipLaunchKernel(kernel, 1, 1, arguments, 0, nullptr));
      return ({ int result; must(hipMemcpy(&result, mail, 4, hipMemcpyDeviceToHost)); result; });
    }"#;

fn program() -> Package {
    app(["left", "right"], ["left", "right"])
}

/// Gives two siblings their code, below a program without a script.
fn siblings<'w>(workspace: &'w mut Workspace, left: &str, right: &str) -> &'w mut Workspace {
    workspace.add(Package::library("base").header("base.h", HEADER).rdc("base.hip", BASE));
    for (name, code) in [("left", left), ("right", right)] {
        let code = format!("#include <base.h>\n{}", code.replace("NAME", name));
        workspace.add(Package::library(name).depends_on(["base"]).rdc("code.hip", &code));
    }
    workspace.add(program())
}

#[test]
fn address_that_the_host_carries_is_refused_until_the_siblings_are_joined() {
    let give = "WITH_MAIL(left, mail[1] = (void*)square, 0)";
    let cases = [
        (give, "WITH_MAIL(right, ((Function)mail[1])(6))", 36),
        (give, "WITH_MAIL(right, mail[1] == (void*)square)", 1),
        (
            "WITH_MAIL(left, mail[1] = (void*)first(), 0)",
            "WITH_MAIL(right, mail[2] = (void*)table, mail[1] == table)",
            1,
        ),
        (
            "WITH_MAIL(left, put(mail + 1, primes), 0)",
            "struct Holder { const int* address; };
             WITH_MAIL(right, ({ Holder own{primes}; ((Holder*)mail)[2] = own; }),
                       load((int*)(mail + 1)) == load((int*)(mail + 2)))",
            1,
        ),
        (
            // Assembly that mentions a directive has the source linked uncut.
            "WITH_MAIL(left, mail[1] = (void*)primes, ({ asm(\"; .text\"); 0; }))",
            "WITH_MAIL(right, mail[1] == primes)",
            1,
        ),
        ("ON_HOST(left, overwrite(primes, 9) - 9)", "ON_GPU(right, primes[opaque(0)])", 9),
        (
            "WITH_MAIL(left, mail[1] = malloc(8), 0)",
            "WITH_MAIL(right, (char*)malloc(8) - (char*)mail[1])",
            8,
        ),
    ];
    let mut workspace = Workspace::of([]);
    workspace.env("HIP_BUILD_FLAGS", "-mcode-object-version=4");
    for (left, right, expected) in cases {
        let build = siblings(&mut workspace, left, right).try_build("app");
        assert!(build.link_was_refused(), "{right}: {build}");
        assert_eq!(workspace.add(program().compiles()).run("app").values(), [0, expected]);
    }
}

#[test]
fn siblings_may_read_a_shared_table_and_call_a_shared_function() {
    let reads = "struct Span {
                   const int* start;
                   __device__ Span(const int* start) : start(start) {}
                   __device__ int at(int i) const { return start[i]; }
                 };
                 __device__ int NAME_calls;
                 __global__ void NAME_kernel(int* out) {
                   apply(out, ++NAME_calls);
                   *out += Span(table).at(*out & 3) + first()[0];
                 }
                 ON_HOST(NAME, result_of(NAME_kernel))";
    // It writes an address, but not the table's.
    let links = "__global__ void NAME_link(void** nodes, int i) { *nodes = nodes + table[i]; }
                 ON_GPU(NAME, table[3] - 1)";
    // Its kernel moves bytes, which could be those of an address.
    let bytes = "__global__ void NAME_kernel(int* out) {
                   *(unsigned char*)out = primes[opaque(0)] + sum(table) + sum(primes) + first()[1] - 18;
                 }
                 ON_HOST(NAME, result_of(NAME_kernel) & 255)";
    let mut workspace = Workspace::of([]);
    for (code, incremental) in
        [(reads, "1"), (reads, "0"), (links, "1"), (bytes, "1"), (bytes, "0")]
    {
        workspace.env("HIP_BUILD_INCREMENTAL", incremental);
        assert_eq!(siblings(&mut workspace, code, code).run("app").values(), [39, 39]);
    }
}

#[test]
fn two_bodies_of_one_name_are_an_error_that_names_both_crates() {
    let stamp = |value| {
        format!(
            "template <class T> __global__ void stamp(T* out) {{ *out = {value}; }}
             ON_HOST(NAME, result_of(stamp<int>))"
        )
    };
    let mut workspace = Workspace::of([]);
    let build = siblings(&mut workspace, &stamp(1), &stamp(2)).try_build("app");
    assert!(build.link_was_refused(), "{build}");
    let error = workspace.add(program().compiles()).build_error("app");
    assert_mentions(error, ["two different bodies", "stamp<int>", "(left)", "(right)"]);

    let helper = |value| format!("inline __device__ int helper() {{ return {value}; }}\n");
    let left = helper(1) + "__device__ int of_left() { return helper(); }";
    let own = helper(2) + "__device__ int of_left();\nON_GPU(value, of_left() + helper())";
    siblings(&mut workspace, &left, "").add(app(["left"], ["value"]).rdc("value.hip", &own));
    assert_mentions(workspace.build_error("app"), ["bodies: helper()", "(left)", "(app)"]);
}

#[test]
fn two_versions_of_a_relocatable_template_kernel_are_refused_in_release_builds_too() {
    let version = |name: &str, value| {
        let code = format!(
            "template <class T> __global__ void stamp(T* out) {{ *out = {value}; }}
             ON_HOST(from_{name}, result_of(stamp<int>))"
        );
        Package::library(name).without_links().compiles_as("gpu").rdc("stamp.hip", &code)
    };
    let program = app(["old"], ["from_old", "from_new"])
        .manifest("[dependencies.new]\npackage = \"old\"\npath = \"../../new\"\n");
    let mut workspace = Workspace::of([version("old", 1), program]);
    workspace.env("HIP_BUILD_INCREMENTAL", "0").write("../scripts-run/new", "");
    // One workspace cannot have two versions as members.
    for (file, text) in version("new", 2).render() {
        workspace.write(&format!("../new/{file}"), text);
    }
    workspace.edit("../new/Cargo.toml", "new\"\nversion = \"0.1.0\"", "old\"\nversion = \"0.2.0\"");
    workspace.edit("../new/Cargo.toml", "[package]", "[workspace]\n[package]");
    workspace.edit("app/src/main.rs", "fn main", "use new as _;\nfn main");
    assert_mentions(workspace.try_build("app").fails().stderr, ["use_one_version_of_old"]);
}
