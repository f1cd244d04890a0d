//! In an incremental build, each large kernel of a source is compiled on its own.

use std::path::Path;

use object::{Object, ObjectSection};

use crate::standalone::{Project, printed, subjects};
use crate::support::crates::app;
use crate::support::{ARCH, Outcome, Workspace, clang, images};
use crate::{MIX, mixed};

const FUNCTIONS: [&str; 3] = ["first", "second", "third"];

/// Three large kernels, of which the last two call `offset`.
fn source() -> String {
    format!(
        "{MIX}
         __device__ int mix(unsigned start) {{ volatile unsigned hidden = start; unsigned x = hidden; MIX return x; }}
         __device__ int offset() {{ return 100; }}
         ON_GPU(first, mix(1))
         ON_GPU(second, mix(2) ^ offset())
         ON_GPU(third, mix(3) ^ offset())
         ON_HOST(on_host, 1000)"
    )
}

/// The source as an ordinary one, and as a relocatable one.
fn projects(code: &str) -> [Project; 2] {
    [Project::ordinary, Project::rdc].map(|add| {
        let mut project = Project::new();
        add(&mut project, "large.hip", code).env("HIP_BUILD_INCREMENTAL", "1");
        project
    })
}

/// The kernels whose slices were compiled.
fn compiled_kernels(build: &Outcome) -> Vec<&str> {
    let kernel = |subject| str::split_once(subject, '(')?.1.split_once("_kernel)").map(|it| it.0);
    subjects(build, "linked").into_iter().map(|it| kernel(it).unwrap_or(it)).collect()
}

#[test]
fn edit_compiles_only_the_kernels_that_it_changes() {
    for project in projects(&source()) {
        let cold = project.build();
        assert_eq!(compiled_kernels(&cold), FUNCTIONS);
        assert_eq!(project.values(&cold, FUNCTIONS), [mixed(1), mixed(2) ^ 100, mixed(3) ^ 100]);

        project.edit("large.hip", "mix(1)", "mix(4)");
        assert_eq!(compiled_kernels(&project.build()), ["first"]);

        project.edit("large.hip", "return 100", "return 7");
        assert_eq!(compiled_kernels(&project.build()), ["second", "third"]);

        // This also moves every kernel down by a line.
        project.edit("large.hip", "1000", "2000");
        project.edit("large.hip", "#define MIX1", "// A comment.\n#define MIX1");
        let build = project.build();
        assert_eq!(compiled_kernels(&build), [""; 0]);
        let values = project.values(&build, ["first", "second", "third", "on_host"]);
        assert_eq!(values, [mixed(4), mixed(2) ^ 7, mixed(3) ^ 7, 2000]);
    }
}

#[test]
fn log_has_the_names_of_kernels_as_the_source_does() {
    let template = "template <int N> __global__ void fill(int* out) { *out = mix(N); }
                    template __global__ void fill<7>(int*);";
    let [project, _] = projects(&format!("{}\n{template}", source()));
    assert!(compiled_kernels(&project.build()).iter().any(|it| it.contains("fill<7>(int*)")));
}

#[test]
fn kernels_that_are_compiled_apart_share_the_sources_variables() {
    let code = format!(
        "{MIX}
         __device__ int total;
         __device__ int count(unsigned x) {{
           static int calls;
           MIX
           total += x != 0;
           return ++calls;
         }}
         ON_GPU(first, count(total))
         ON_GPU(second, count(total))
         ON_HOST(read_total, get_symbol(total))"
    );
    for project in projects(&code) {
        let build = project.build();
        // The third slice holds the variables.
        assert_eq!(compiled_kernels(&build), ["first", "second", "large.hip (total) for gfx90a"]);
        assert_eq!(
            project.values(&build, ["first", "second", "first", "read_total"]),
            [1, 2, 3, 3]
        );
    }
}

/// The host registers it all the same, and a build fails if its image lacks what is registered.
#[test]
fn constant_that_nothing_uses_is_kept_with_or_without_slices() {
    let code = "extern __constant__ const int limit; __constant__ const int limit = 4;
                ON_GPU(value, 5)";
    for incremental in ["0", "1"] {
        let mut project = Project::new();
        project.ordinary("value.hip", code).env("HIP_BUILD_INCREMENTAL", incremental);
        assert_eq!(project.value(), 5);
    }
}

#[test]
fn device_libraries_work_in_slices() {
    let mut project = Project::with_real_headers();
    let code =
        "__device__ float square = 1764;\nON_GPU(value, int(fmaxf(square, 0) / 42) + threadIdx.x)";
    project.ordinary("real.hip", code).env("HIP_BUILD_INCREMENTAL", "1");
    let build = project.build();
    assert_eq!((subjects(&build, "linked").len(), build.stderr.contains("uncut")), (1, false));
    assert_eq!(project.values(&build, ["value"]), [42]);
}

#[test]
fn without_slices_the_machine_code_is_that_of_a_plain_call_of_clang() {
    let code = "#include <hip/hip_runtime.h>
                __global__ void wave(double* out, const double* in, int count) {
                    for (int at = threadIdx.x; at < count; at += blockDim.x)
                        for (int term = 0; term < count; ++term)
                            out[at] += pow(sin(in[at]), term) / atan2(in[term], at);
                }";
    let mut project = Project::with_real_headers();
    let source = project.scratch.write("wave.hip", code);
    let build = project.call("source", "wave.hip").env("HIP_BUILD_INCREMENTAL", "0").build();
    let (mut plain, object) = (clang(), project.scratch.path("plain.o"));
    plain.args(["-O3", "-std=gnu++17", "-fPIC", &format!("--offload-arch={ARCH}"), "-c"]);
    Outcome::of(plain.arg(source).arg("-o").arg(&object)).succeeds();

    let instructions = |file: &Path| {
        let images = images(file);
        let code = object::File::parse(&*images[0].code_objects[ARCH]).unwrap();
        code.section_by_name(".text").unwrap().data().unwrap().to_vec()
    };
    assert!(instructions(printed(&build, "archive")[0].as_ref()) == instructions(&object));
}

#[test]
fn flag_for_the_optimiser_leaves_the_source_to_clang() {
    let [mut project, _] = projects(&source());
    let build = project.call("flag", "-fno-unroll-loops").build();
    assert_eq!(compiled_kernels(&build), [""; 0]);
    assert_eq!(project.values(&build, ["first"]), [mixed(1)]);
}

#[test]
fn setting_follows_the_profile_then_the_builder_then_the_variable() {
    let package = || app([], ["value"]).ordinary("value.hip", "ON_GPU(value, 1)");
    let is_incremental = |workspace: &Workspace, profile: &str| {
        let build = workspace.cargo(["check", "--profile", profile]).succeeds();
        assert_eq!(build.scripts, ["app"]);
        !build.steps("linked").is_empty()
    };
    let mut workspace = Workspace::of([package()]);
    assert!(!is_incremental(&workspace, "release"));
    assert!(is_incremental(&workspace, "dev"));

    workspace.add(package().with(".incremental(false)"));
    assert!(!is_incremental(&workspace, "dev"));
    workspace.env("HIP_BUILD_INCREMENTAL", "1").edit("app/hip/value.hip", "1)", "2)");
    assert!(is_incremental(&workspace, "dev"));
}

#[test]
fn large_table_is_compiled_apart_from_the_kernels_that_use_it() {
    let numbers = Vec::from_iter((1_000_000..1_090_000).map(|it| it.to_string())).join(",");
    let code = format!(
        "__device__ const int fixed[] = {{{numbers}}};
         __device__ int changed[] = {{{numbers}}};
         ON_GPU(first, changed[7] = fixed[changed[0] % 1000 + 5])
         ON_GPU(second, changed[7] + 1)"
    );
    for project in projects(&code) {
        assert_eq!(subjects(&project.build(), "linked").len(), 3);

        project.edit("large.hip", "+ 5]", "+ 6]");
        let build = project.build();
        assert_eq!(compiled_kernels(&build), ["first"]);
        assert_eq!(project.values(&build, ["first", "second"]), [1_000_006, 1_000_007]);

        let start = "fixed[] = {1000000,1000001,1000002,1000003,1000004,1000005,";
        project.edit("large.hip", &format!("{start}1000006"), &format!("{start}42"));
        let build = project.build();
        assert_eq!(compiled_kernels(&build), ["large.hip (fixed) for gfx90a"]);
        assert_eq!(project.values(&build, ["first", "second"]), [42, 43]);
    }
}
