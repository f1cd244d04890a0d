//! Which vendor, toolchain and architectures a build takes, and what it says if it cannot.

use hip_build::{ErrorKind, Platform};

use crate::cuda::{SM, builder, code_in, nvcc, project};
use crate::standalone::{Project, printed, refusal, script};
use crate::support::{Outcome, Scratch, assert_mentions};

fn small() -> Project {
    let mut project = project();
    project.ordinary("a.hip", "ON_GPU(a, 1)");
    project
}

#[test]
fn other_tools_variables_name_the_architectures_and_the_newest_gets_ptx() {
    let mut project = small();
    project.env("HIP_BUILD_ARCH", "").env("GPU_TARGETS", "").env("CUDAARCHS", "80-real;90a");
    let build = project.build();
    assert_eq!(printed(&build, "arch"), ["sm_80", "sm_90a"]);
    assert_eq!(code_in(printed(&build, "archive")[0].as_ref()), ["compute_80", "sm_80", "sm_90a"]);

    project.env("CUDAARCHS", "").env("CUDA_COMPUTE_CAP", "8.9\r\n");
    assert_eq!(printed(&project.build(), "arch"), ["sm_89"]);
    project
        .env("CUDA_COMPUTE_CAP", "")
        .env("CUDAFLAGS", "-gencode arch=compute_89,code=compute_89");
    assert_eq!(code_in(printed(&project.build(), "archive")[0].as_ref()), ["compute_89"]);
}

#[test]
fn platform_chooses_among_the_architectures_of_both_vendors() {
    let mut project = small();
    project.env("HIP_BUILD_ARCH", "gfx90a, SM_90");
    assert_mentions(project.error(), ["AMD or for NVIDIA", "HIP_PLATFORM"]);
    assert_eq!(printed(&project.env("HIP_PLATFORM", "\"NVIDIA\"").build(), "arch"), [SM]);
    assert_eq!(printed(&project.env("HIP_PLATFORM", "amd").build(), "arch"), ["gfx90a"]);
    assert_mentions(project.env("HIP_PLATFORM", "intel").error(), ["`intel`", "amd or nvidia"]);

    let scratch = Scratch::new();
    let mut build = builder(&scratch);
    build.source(scratch.hip("a.hip", "")).platform(Platform::Amd);
    assert_mentions(refusal(ErrorKind::Architecture, &mut build), ["`platform` chooses AMD", SM]);
}

#[test]
fn what_is_missing_or_refused_is_named_and_the_last_build_stays() {
    let mut project = small();
    let archive = printed(&project.build(), "archive")[0].to_owned();
    let good = std::fs::read(&archive).unwrap();
    let too_new = script(&project.scratch, "new/g++", "exec g++ -U__GNUC__ -D__GNUC__=99 \"$@\"");
    let own_nvcc = nvcc().display().to_string();
    for (variable, value, usual, words) in [
        ("NVCC", "/no/nvcc", &*own_nvcc, &["NVCC leads to /no/nvcc", "correct NVCC"][..]),
        ("NVCC", "/bin/true", &own_nvcc, &["not an nvcc"]),
        ("NVCC_CCBIN", "g++-99", "", &["NVCC_CCBIN leads to g++-99"]),
        ("NVCC_CCBIN", too_new.to_str().unwrap(), "", &["does not accept", "NVCC_CCBIN=", "g++-"]),
        ("HIP_BUILD_ARCH", "sm_35", SM, &["`sm_35`", "knows: ", "sm_90"]),
        ("HIP_BUILD_ARCH", "sm_80a", SM, &["`sm_80a`", "sm_90a"]),
        ("HIP_BUILD_ARCH", "sm_90 native", SM, &["`native`", "no NVIDIA GPU"]),
    ] {
        // This machine may have a GPU.
        project.env("CUDA_VISIBLE_DEVICES", "none");
        assert_mentions(project.env(variable, value).error(), words.iter().copied());
        project.env(variable, usual);
    }
    assert_eq!(std::fs::read(&archive).unwrap(), good);

    // An empty root hides any nvcc that is installed in the usual places.
    let mut hidden = std::process::Command::new("bwrap");
    hidden.args(["--dev-bind", "/", "/", "--tmpfs", "/usr/local", "--setenv", "PATH", "/none"]);
    for folder in ["/opt/cuda"].into_iter().filter(|it| std::path::Path::new(it).exists()) {
        hidden.args(["--tmpfs", folder]);
    }
    project.env("NVCC", "").env("CUDA_PATH", "").env("CUDA_HOME", "");
    let error = Outcome::of(&mut project.command_after(hidden)).fails().stderr;
    assert_mentions(error, ["no nvcc was found", "CUDA_PATH", "HIP_BUILD_SKIP"]);
}

#[test]
fn option_without_a_meaning_is_an_error_that_names_it() {
    let scratch = Scratch::new();
    let source = scratch.hip("a.hip", "");
    let with = |change: &dyn Fn(&mut hip_build::HipBuild) -> &mut hip_build::HipBuild| {
        refusal(ErrorKind::Input, change(builder(&scratch).source(&source)))
    };
    assert_mentions(with(&|it| it.code_object_version(5)), ["`code_object_version`", "no meaning"]);
    assert_mentions(with(&|it| it.default_device_libs(false)), ["`default_device_libs(false)`"]);
    assert_mentions(with(&|it| it.compiler("hipcc")), ["`compiler(\"hipcc\")`"]);
    assert_mentions(
        with(&|it| it.flag("-munsafe-fp-atomics")),
        ["-munsafe-fp-atomics", "arch_flag"],
    );
    assert_mentions(with(&|it| it.device_flag("-fno-inline")), ["`-fno-inline` in `device_flag`"]);
    assert_mentions(with(&|it| it.flags(["-arch", "sm_80"])), ["`-arch sm_80`", "`arch`"]);
    assert_mentions(with(&|it| it.flag("--relocatable-device-code=true")), ["`rdc_sources`"]);
}
