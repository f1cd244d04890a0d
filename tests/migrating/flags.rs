//! Where flags come from, and flags that cannot be used.

use std::process::Command;

use hip_build::ErrorKind;

use crate::standalone::{Project, printed, refusal, subjects};
use crate::support::{OTHER_ARCH, Outcome, Scratch, assert_mentions};

#[test]
fn edit_of_a_nested_response_file_is_noticed_in_any_encoding() {
    let mut project = Project::of("NUMBER");
    project.scratch.write("outer.rsp", "\u{feff}'@my flags/inner.rsp'\r\n");
    project.scratch.write("my flags/inner.rsp", "\"-DNUMBER=1 + 2\"");
    assert_eq!(project.call("flag", "@outer.rsp").value(), 3);

    let utf16 = "\u{feff}-DNUMBER=7\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    project.scratch.write("my flags/inner.rsp", Vec::from_iter(utf16));
    assert_eq!(project.value(), 7);

    project.scratch.write("my flags/inner.rsp", "@outer.rsp");
    assert_mentions(project.error(), ["outer.rsp includes itself"]);
}

#[test]
fn flag_without_its_value_never_takes_one_of_our_arguments() {
    let scratch = Scratch::new();
    let source = scratch.hip("value.hip", "ON_GPU(value, 1)");
    for flag in ["-I", "-include", "-Xclang", "-Xarch_device", "--std", "-iprefix", "-meabi"] {
        let mut builds = [(); 3].map(|()| scratch.builder());
        builds[0].host_flag(flag);
        builds[1].device_flag(flag);
        builds[2].file_flag(&source, flag);
        for mut build in builds {
            let error = refusal(ErrorKind::Input, build.source(&source));
            assert_mentions(error, [flag, "has no value"]);
        }
    }
}

#[test]
fn hipccs_variables_may_name_the_architectures() {
    for variable in ["HIPFLAGS", "HIPCC_COMPILE_FLAGS_APPEND"] {
        let mut project = Project::of("NUMBER");
        let flags = format!("-DNUMBER=1 --offload-arch={OTHER_ARCH}");
        let build = project.env("GPU_TARGETS", "").env(variable, flags).build();
        assert_eq!(printed(&build, "arch"), [OTHER_ARCH]);
    }
}

#[test]
fn flag_for_the_linker_gives_a_warning_that_says_how_to_pass_it() {
    let mut project = Project::of("1");
    let build = project.env("HIPFLAGS", "-Wl,-rpath,/opt/x -z now -u absent -Wl,-lm -lm").build();
    let warnings = Vec::from_iter(build.stderr.lines().filter(|it| it.contains("rustc-link-arg")));
    assert_eq!(warnings.len(), 3, "{build}");
    assert_mentions(warnings.concat(), ["`-Wl,-rpath,/opt/x`", "`-z now`", "`-u absent`"]);
}

#[test]
fn hipccs_own_flag_for_fast_math_defines_its_macro() {
    let mut project = Project::of("HIP_FAST_MATH");
    assert_eq!(project.call("flag", "-use_fast_math").value(), 1);
}

#[test]
fn c_file_as_a_hip_source_is_warned_of() {
    let mut project = Project::new();
    let build = project.ordinary("value.c", "ON_GPU(value, 5)").build();
    assert_mentions(&build.stderr, ["value.c is compiled as HIP", "`host_source`"]);
    assert_eq!(project.values(&build, ["value"]), [5]);
}

#[test]
fn platform_of_the_other_vendor_is_refused() {
    let mut project = Project::of("5");
    project.env("HIP_BUILD_ARCH", "gfx90a").env("HIP_PLATFORM", "nvidia");
    assert_mentions(project.error(), ["HIP_PLATFORM chooses NVIDIA", "gfx90a"]);
    assert_eq!(project.env("HIP_PLATFORM", "amd").value(), 5);
}

#[test]
fn file_on_path_that_is_not_executable_is_passed_over() {
    let mut project = Project::of("1");
    for tool in ["hipcc", "rocm-sdk", "cc", "env"] {
        project.scratch.write(format!("notes/{tool}"), "not a program");
    }
    project.scratch.write("plain.c", "int plain(void) { return 2; }");
    let path = format!("{}:{}", project.scratch.path("notes").display(), env!("PATH"));
    project.call("host_source", "plain.c").env("HIP_BUILD_WRAPPER", "env").env("PATH", path);
    assert_eq!(project.values(&project.build(), ["value", "plain"]), [1, 2]);
}

#[test]
fn ccache_serves_every_pass_after_a_clean_and_follows_a_header() {
    let mut project = Project::new();
    project.scratch.write("device.h", "#define NUMBER 1");
    let code = |name| {
        format!(
            "#ifdef __HIP_DEVICE_COMPILE__\n#include \"device.h\"\n#else\n#define NUMBER 0\n#endif
             ON_GPU({name}, NUMBER)"
        )
    };
    project.rdc("a.hip", &code("a")).ordinary("b.hip", &code("b"));
    let cache = project.scratch.path("ccache");
    project.env("HIP_BUILD_WRAPPER", "ccache").env("CCACHE_DIR", &cache);
    let hits_and_misses = || {
        let mut ccache = Command::new("ccache");
        let report = Outcome::of(ccache.env("CCACHE_DIR", &cache).arg("--print-stats")).succeeds();
        let count = |name: &str| -> u32 {
            let number = |line: &str| line.strip_prefix(name)?.trim().parse().ok();
            report.stdout.lines().find_map(number).unwrap()
        };
        [count("direct_cache_hit") + count("preprocessed_cache_hit"), count("cache_miss")]
    };
    assert_eq!(subjects(&project.build(), "compiled").len(), 4);
    assert_eq!(hits_and_misses(), [0, 4]);
    assert_eq!(project.values(&project.clean().build(), ["a", "b"]), [1, 1]);
    assert_eq!(hits_and_misses(), [4, 4]);

    // A hit must still tell which headers were read.
    project.edit("device.h", "1", "2");
    assert_eq!(project.values(&project.build(), ["a", "b"]), [2, 2]);
    assert_eq!(project.values(&project.clean().build(), ["a", "b"]), [2, 2]);
}
