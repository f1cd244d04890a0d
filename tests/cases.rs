//! Kinds of input that have broken other tools for building HIP.

mod standalone;
mod support;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;

use hip_build::ErrorKind;
use standalone::rocm::{AMD, replace_link};
use standalone::{Project, call_functions, llvm, refusal};
use support::crates::{app, caller, math};
use support::{ARCH, Scratch, Workspace, assert_mentions, images, toolchain};

#[test]
fn kernel_and_variable_that_only_the_host_names_survive_gc_sections() {
    let scratch = Scratch::new();
    let code = |name: &str| {
        format!(
            "__device__ int {name}_global = 1;\nstatic __device__ int own = 20;
             static __global__ void hidden(int* out) {{ *out = 300; }}
             ON_HOST({name}, get_symbol({name}_global) + get_symbol(own) + result_of(hidden))"
        )
    };
    let mut build = scratch.builder();
    build.rdc_source(scratch.hip("rdc.hip", &code("rdc"))).flag("-fdata-sections");
    let artifacts = build.source(scratch.hip("plain.hip", &code("plain"))).compile("kernels");
    let lld_folder = format!("-B{}", toolchain().llvm_bin_dir().display());
    let exports = "-Wl,--export-dynamic-symbol=rdc,--export-dynamic-symbol=plain";
    for linker in ["-fuse-ld=bfd", "-fuse-ld=lld"] {
        let flags = [linker, &lld_folder, "-Wl,--gc-sections", exports];
        let values = call_functions(&scratch, artifacts.archives(), &flags, &["rdc", "plain"]);
        assert_eq!(values, [321, 321], "{linker}");
    }
}

#[test]
fn spirv_is_refused_as_unsupported() {
    let error = Project::of("1").env("HIP_BUILD_ARCH", "amdgcnspirv").error();
    assert_mentions(error, ["amdgcnspirv", "not supported", "SPIR-V"]);
}

#[test]
fn flags_that_we_own_name_the_method_to_use() {
    let scratch = Scratch::new();
    let source = scratch.hip("value.hip", "ON_GPU(value, 1)");
    for (flag, method) in [
        ("-flto", "`whole_program(true)`"),
        ("-flto=thin", "`whole_program(true)`"),
        ("-fgpu-rdc", "`rdc_sources`"),
        ("--offload-arch=gfx908", "`arch`"),
    ] {
        let mut builds = [(); 4].map(|()| scratch.builder());
        builds[0].flag(flag);
        builds[1].host_flag(flag);
        builds[2].device_flag(flag);
        builds[3].file_flag(&source, flag);
        for mut build in builds {
            assert_mentions(refusal(ErrorKind::Input, build.source(&source)), [flag, method]);
        }
        let error = Project::of("1").env("HIP_BUILD_FLAGS", flag).error();
        assert_mentions(error, [flag, "HIP_BUILD_FLAGS", method]);
    }
}

#[test]
fn odd_characters_in_every_path_build_and_rerun() {
    const ODD: &str = "a b#c$d'e\"f,gé中";
    let header = format!("{ODD}/scale.h");
    let library = math().header(&header, "#define SCALE 10");
    let code = |name: &str| {
        format!("#include <{header}>\n#include <hip/marker.h>\nON_GPU({name}, SCALE + MARKER)")
    };
    let program = app(["blur"], ["blur", "rdc", "plain"])
        .rdc(&format!("{ODD}.hip"), &code("rdc"))
        .ordinary(&format!("{ODD}/plain.hip"), &code("plain"));
    let user = caller("blur", "math", "twice.h", "twice(21)");
    let mut workspace = Workspace::in_folder(ODD, [library, user, program]);
    let rocm = AMD.install(&workspace.scratch, &format!("rocm {ODD}"));
    workspace.env("ROCM_PATH", &rocm).env("HIP_PATH", "");
    assert_eq!(workspace.run("app").values(), [42, 17, 17]);
    assert_eq!(workspace.build("app").scripts, [""; 0]);

    workspace.edit(&format!("math/include/{header}"), "10", "20");
    assert_eq!(workspace.run("app").values(), [42, 27, 27]);
    workspace.scratch.write(rocm.join("include/hip/marker.h"), "#define MARKER 8\n");
    assert_eq!(workspace.run("app").values(), [42, 28, 28]);
}

#[test]
fn exported_define_with_line_breaks_stays_text() {
    let text = "\"a 'b'\ncargo::rustc-link-lib=x\"";
    let defines = format!(r#".export_define("TEXT", {text:?}).export_define("SUM", "1 +\n2")"#);
    let code = "#warning cargo::rustc-link-lib=x
                ON_GPU(size, sizeof TEXT)\nON_GPU(line_break, TEXT[5])\nON_GPU(sum, SUM)";
    let program = app(["math"], ["size", "line_break", "sum"]).rdc("text.hip", code);
    let workspace = Workspace::of([math().with(&defines), program]);
    assert_eq!(workspace.run("app").values(), [text.len() as i32 - 1, 10, 3]);
}

#[test]
fn crlf_and_a_byte_order_mark_change_nothing_with_or_without_unity() {
    let scratch = Scratch::new();
    let code = |name: &str| {
        format!(
            "#include <test.h>\n#define {name}_sum 1 + \\\n 2\nON_GPU({name}, {name}_sum) // end"
        )
    };
    let sources = [
        scratch.write("both.hip", format!("\u{feff}{}", code("both").replace('\n', "\r\n"))),
        scratch.write("crlf.hip", code("crlf").replace('\n', "\r\n")),
        scratch.write("mark.hip", format!("\u{feff}{}", code("mark"))),
    ];
    for unity in [false, true] {
        let artifacts = scratch.builder().rdc_sources(&sources).unity(unity).compile("kernels");
        assert_eq!(scratch.run(&artifacts, ["both", "crlf", "mark"]).values(), [3; 3]);
    }
}

#[test]
fn rocm_upgraded_in_place_with_old_file_times_rebuilds_everything() {
    let code = "#include <hip/marker.h>\nON_GPU(value, MARKER)";
    let mut workspace = Workspace::of([app([], ["value"]).rdc("value.hip", code)]);
    let rocm = AMD.install(&workspace.scratch, "rocm");
    let bitcode = rocm.join(AMD.bitcode);
    workspace.env("ROCM_PATH", &rocm).env("HIP_PATH", "").env("HIP_DEVICE_LIB_PATH", &bitcode);
    assert_eq!(workspace.run("app").values(), [7]);
    let upgrade = |file: &Path, content: &[u8]| {
        replace_link(file, content);
        let released = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30);
        File::open(file).unwrap().set_modified(released).unwrap();
        workspace.build("app")
    };
    upgrade(&rocm.join("include/hip/marker.h"), b"#define MARKER 8\n");
    assert_eq!(workspace.run_built("app").values(), [8]);

    let other = fs::read(bitcode.join("oclc_daz_opt_on.bc")).unwrap();
    let build = upgrade(&bitcode.join("oclc_daz_opt_off.bc"), &other);
    assert_eq!((build.steps("compiled").len(), build.steps("linked").len()), (2, 1));
}

#[test]
fn device_libraries_that_clang_cannot_read_or_find_name_the_fix() {
    let mut project = Project::of("1");
    let bitcode = AMD.install(&project.scratch, "rocm").join(AMD.bitcode);
    project.env("HIP_DEVICE_LIB_PATH", &bitcode);
    // Like a newer LLVM's, this has a good start and then records that make no sense.
    let mut unreadable = fs::read(bitcode.join("ocml.bc")).unwrap();
    unreadable[64..1024].fill(0xff);
    replace_link(&bitcode.join("ocml.bc"), unreadable);
    assert_mentions(project.error(), ["ocml.bc", "rocm-device-libs", "HIP_DEVICE_LIB_PATH"]);
    for file in ["ockl.bc", "ocml.bc"] {
        fs::remove_file(bitcode.join(file)).unwrap();
        assert_mentions(project.error(), ["help:", "HIP_DEVICE_LIB_PATH"]);
    }
}

#[test]
fn gcc_without_cpp_headers_names_the_package() {
    let mut project = Project::with_real_headers();
    project.scratch.write("gcc/lib/gcc/x86_64-linux-gnu/99/crtbegin.o", "");
    let flag = format!("--gcc-toolchain={}", project.scratch.path("gcc").display());
    let error = project.rdc("value.hip", "ON_GPU(value, 1)").call("flag", &flag).error();
    assert_mentions(error, ["help:", "libstdc++-", "gcc-c++"]);
}

/// The offset and kind of each argument, by kernel.
fn arguments(scratch: &Scratch, program: &Path) -> BTreeMap<String, Vec<String>> {
    let (mut kernels, mut pending) = (BTreeMap::new(), Vec::new());
    for image in images(program) {
        let file = scratch.write("code-object", &image.code_objects[ARCH]);
        for line in llvm("llvm-readelf", &["--notes"], &file).lines() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                [.., ".offset:" | ".value_kind:", value] => pending.push(value.to_owned()),
                [".symbol:", name] => {
                    kernels.insert(name.to_owned(), std::mem::take(&mut pending));
                }
                _ => {}
            }
        }
    }
    kernels
}

#[test]
fn printf_assert_and_malloc_get_the_hidden_arguments_of_clangs_own_link() {
    let scratch = Scratch::new();
    let library = r#"#include <assert.h>
                     __device__ int say(int x) { return printf("%d\n", x); }
                     __device__ int check(int x) { assert(x > 0); return x; }
                     __device__ int reserve(int x) { return (long)malloc(x); }"#;
    let user = "__device__ int say(int), check(int), reserve(int);
                ON_GPU(says, say(*out))\nON_GPU(checks, check(*out))
                ON_GPU(reserves, reserve(*out))\nON_GPU(quiet, 1)";
    let sources = [scratch.hip("library.hip", library), scratch.hip("user.hip", user)];
    let artifacts = scratch.bare_builder().arch(ARCH).rdc_sources(&sources).compile("kernels");
    let ours = arguments(&scratch, &scratch.link(&artifacts, []));
    assert!(ours["says_kernel.kd"].contains(&"hidden_hostcall_buffer".to_owned()), "{ours:?}");
    assert_eq!(ours, arguments(&scratch, &scratch.link_with_clang(&sources, [])));
}
