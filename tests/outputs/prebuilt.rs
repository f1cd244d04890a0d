//! Objects and archives that another build system compiled. Plain clang gets `HIP_BUILD_FLAGS`
//! here too, so with `--offload-new-driver` there, all these objects are of that kind.

use std::fs;
use std::path::PathBuf;

use hip_build::ErrorKind;

use crate::standalone::{archive, c_object, llvm, refusal};
use crate::support::crates::{app, caller};
use crate::support::{ARCH, OTHER_ARCH, Package, Scratch, Workspace, assert_mentions, kernels};
use crate::{CALLS_TWICE, TWICE, compile_with_clang};

fn rdc_object(scratch: &Scratch, file: &str, code: &str) -> PathBuf {
    compile_with_clang(scratch, file, code, &["-fgpu-rdc"])
}

/// An archive of one member, whose name no archiver would have to accept.
fn handmade_archive(member: &str, content: &[u8]) -> Vec<u8> {
    let header = |name: &str, size: usize| {
        format!("{name:16}{:<12}{:<6}{:<6}{:<8}{size:<10}`\n", 0, 0, 0, 644)
    };
    let names = format!("{:\n<256}", format!("{member}/"));
    let start = format!("!<arch>\n{}{names}", header("//", names.len()));
    [start.as_bytes(), header("/0", content.len()).as_bytes(), content].concat()
}

#[test]
fn object_of_either_offload_driver_calls_and_is_called_by_a_source() {
    let scratch = Scratch::new();
    let code = format!("{TWICE}\nextern __device__ int total;\nON_GPU(theirs, total += 1)");
    let object = rdc_object(&scratch, "theirs.o", &code);
    if std::env::var("HIP_BUILD_FLAGS").is_ok_and(|flags| flags.contains("--offload-new-driver")) {
        assert_mentions(llvm("llvm-readelf", &["-SW"], &object), [".llvm.offloading"]);
    }
    let ours = "__device__ int twice(int);\n__device__ int total = 20;\nON_GPU(ours, twice(total))";
    let mut build = scratch.builder();
    build.rdc_object(object).rdc_source(scratch.hip("ours.hip", ours));
    let artifacts = build.try_compile("mixed").unwrap();
    assert_eq!(scratch.run(&artifacts, ["theirs", "ours"]).values(), [21, 42]);
    let sections = llvm("llvm-readelf", &["-SW"], &scratch.path("program"));
    assert!(!sections.contains("OFFLOAD_BUNDLE") && !sections.contains(".llvm.offloading"));
}

#[test]
fn archive_may_mix_rdc_ordinary_and_c_objects() {
    let scratch = Scratch::new();
    rdc_object(&scratch, "twice.o", TWICE);
    rdc_object(&scratch, "value.o", CALLS_TWICE);
    compile_with_clang(&scratch, "plain.o", "ON_GPU(plain, 2)", &[]);
    c_object(&scratch, "host.o", "int host(void) { return 3; }");
    let members = ["value.o", "plain.o", "host.o", "twice.o"];
    for (mode, name) in [("qc", "libfull.a"), ("qcT", "libthin.a")] {
        let file = archive(&scratch, mode, name, &members);
        let artifacts = scratch.builder().rdc_archive(file).try_compile("mixed").unwrap();
        assert_eq!(scratch.run(&artifacts, ["value", "plain", "host"]).values(), [42, 2, 3]);
    }
}

#[test]
fn dependents_call_into_a_thin_archive_and_follow_its_members() {
    let library = Package::library("math")
        .header("twice.h", "__device__ int twice(int);")
        .with(r#".rdc_archive("libtwice.a")"#);
    let user = caller("blur", "math", "twice.h", "twice(21)");
    let workspace = Workspace::of([library, user, app(["blur"], ["blur"])]);
    let (scratch, member) = (&workspace.scratch, "crates/math/objects/twice.o");
    rdc_object(scratch, member, TWICE);
    archive(scratch, "qcT", "crates/math/libtwice.a", &[member]);
    assert_eq!(workspace.run("app").values(), [42]);
    rdc_object(scratch, member, &TWICE.replace('2', "3"));
    assert_eq!(workspace.run("app").values(), [63]);
}

#[test]
fn members_of_one_name_stay_apart_and_exact_duplicates_are_dropped() {
    let scratch = Scratch::new();
    for (name, start) in [("a", 10), ("b", 20), ("c", 30)] {
        let code = format!(
            "static __device__ int own;
             ON_HOST(set_{name}, set_symbol(own, {start}))\nON_GPU({name}, ++own)"
        );
        rdc_object(&scratch, &format!("{name}/kernel.o"), &code);
    }
    c_object(&scratch, "host.o", "int host(void) { return 3; }");
    let first = archive(&scratch, "qc", "first.a", &["a/kernel.o", "b/kernel.o", "host.o"]);
    let second = archive(&scratch, "qc", "second.a", &["c/kernel.o", "a/kernel.o", "host.o"]);
    let mut build = scratch.builder();
    build.rdc_archive(&first).rdc_archive(second).rdc_archive(&first);
    let artifacts = build.rdc_object(scratch.path("b/kernel.o")).try_compile("same").unwrap();
    let run = scratch.run(&artifacts, ["set_a", "set_b", "set_c", "a", "b", "c", "host"]);
    assert_eq!(run.values(), [10, 20, 30, 11, 21, 31, 3]);
    assert_eq!(kernels(scratch.path("program"), ARCH), ["a_kernel", "b_kernel", "c_kernel"]);
}

#[test]
fn archive_order_decides_between_weak_definitions() {
    let scratch = Scratch::new();
    for (name, number) in [("one", 1), ("two", 2)] {
        let device = format!("WEAK __device__ int pick() {{ return {number}; }}");
        rdc_object(&scratch, &format!("{name}.o"), &device);
        let host = format!("__attribute__((weak)) int host(void) {{ return {number}; }}");
        c_object(&scratch, &format!("{name}-host.o"), &host);
    }
    let user = scratch.hip("user.hip", "__device__ int pick();\nON_GPU(device, pick())");
    for (members, winner) in [
        (["one.o", "two.o", "one-host.o", "two-host.o"], 1),
        (["two.o", "one.o", "two-host.o", "one-host.o"], 2),
    ] {
        let file = archive(&scratch, "qc", &format!("order{winner}.a"), &members);
        let artifacts = scratch.builder().rdc_source(&user).rdc_archive(file).compile("order");
        assert_eq!(scratch.run(&artifacts, ["device", "host"]).values(), [winner; 2]);
    }
}

#[test]
fn member_without_the_architecture_is_named() {
    let scratch = Scratch::new();
    rdc_object(&scratch, "twice.o", TWICE);
    let file = archive(&scratch, "qc", "libtwice.a", &["twice.o"]);
    let mut build = scratch.builder();
    let error = refusal(ErrorKind::Architecture, build.arch(OTHER_ARCH).rdc_archive(file));
    assert_mentions(error, ["libtwice.a(twice.o)", OTHER_ARCH, ARCH, "help:"]);
}

#[test]
fn bad_input_is_named_and_leaves_the_earlier_output() {
    let scratch = Scratch::new();
    let object = fs::read(rdc_object(&scratch, "value.o", "ON_GPU(value, 42)")).unwrap();
    let whole = handmade_archive("member.o", &object);
    let mut build = scratch.builder();
    let artifacts = build.rdc_archive(scratch.write("input", &whole)).compile("kernels");

    let mut spoiled = object.clone();
    let bitcode = object.windows(4).position(|bytes| bytes == b"BC\xc0\xde").unwrap();
    spoiled[bitcode + 4..][..64].fill(0xff);
    let mut oversized = whole.clone();
    let size_field = whole.len() - object.len() - 12;
    oversized[size_field..][..10].fill(b'9');
    fs::copy(scratch.path("value.o"), scratch.path("gone.o")).unwrap();
    let thin = fs::read(archive(&scratch, "qcT", "thin.a", &["gone.o"])).unwrap();
    fs::remove_file(scratch.path("gone.o")).unwrap();
    let outside = scratch.path("escaped.o");
    let outside = outside.to_str().unwrap();

    for (case, content, member) in [
        ("empty", Vec::new(), ""),
        ("text", b"int main() {}\n".to_vec(), ""),
        ("a program", fs::read("/bin/sh").unwrap(), ""),
        ("a cut object", object[..object.len() / 2].to_vec(), ""),
        ("a cut header", whole[..30].to_vec(), ""),
        ("a cut member", whole[..whole.len() - 100].to_vec(), "member.o"),
        ("a size beyond the file", oversized, "member.o"),
        ("an empty member", handmade_archive("member.o", b""), "member.o"),
        ("a foreign member", handmade_archive("notes.txt", b"text"), "notes.txt"),
        ("damaged bitcode", handmade_archive("member.o", &spoiled), "member.o"),
        ("a missing thin member", thin, "gone.o"),
        ("a parent's name", handmade_archive("../escaped.o", &object), "../escaped.o"),
        ("an absolute name", handmade_archive(outside, &object), outside),
    ] {
        eprintln!("case: {case}");
        scratch.write("input", content);
        let named = if member.is_empty() { "input".into() } else { format!("input({member})") };
        assert_mentions(refusal(ErrorKind::Input, &mut build), [&*named, "help:"]);
    }
    assert!(!fs::exists(outside).unwrap());
    assert_eq!(scratch.run(&artifacts, ["value"]).values(), [42]);
}
