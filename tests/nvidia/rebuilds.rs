//! A build compiles again all that has changed, and nothing else.

use std::process::Command;

use crate::cuda::project;
use crate::standalone::{archives, subjects};
use crate::support::Outcome;

#[test]
fn every_header_that_any_side_reads_or_misses_is_an_input() {
    let mut project = project();
    project
        .env("HIP_BUILD_ARCH", "sm_80 sm_90")
        .call("include", "first")
        .call("include", "my second");
    for header in ["host.h", "newest.h", "both.h"] {
        project.scratch.write(format!("my second/{header}"), "");
    }
    project.rdc(
        "a.hip",
        "#include <both.h>
         #if !defined(__CUDA_ARCH__)
         #include <host.h>
         #elif __CUDA_ARCH__ == 900
         #include <newest.h>
         #endif
         #if __has_include(<optional.h>)
         #endif
         ON_GPU(a, 1)",
    );
    project.scratch.write(
        "c/plain.c",
        "#include <hip/hip_runtime_api.h>\nint ok(void) { return hipSuccess; }",
    );
    project.call("host_source", "c/plain.c").build();
    assert_eq!(project.build().steps("compiled"), [""; 0]);
    for header in ["my second/host.h", "my second/newest.h", "first/both.h", "first/optional.h"] {
        project.scratch.write(header, "// changed");
        let build = project.build();
        assert_eq!(
            subjects(&build, "compiled").iter().filter(|it| it.contains("a.hip")).count(),
            1,
            "{header}"
        );
        assert_eq!(build.steps("linked"), [""; 0], "a comment changes no device code");
    }
}

#[test]
fn clean_builds_are_equal_and_a_cache_spares_them_nvcc() {
    let mut project = project();
    project.rdc("a.hip", "static __device__ int n; static __global__ void k(int* x) { *x = ++n; }\n__attribute__((weak)) int run() { return result_of(k); }");
    let first = archives(&project.build());
    project.env("HIP_BUILD_CACHE_DIR", project.scratch.path("cache"));
    assert!(archives(&project.clean().build()) == first);
    let cached = project.clean().build();
    assert_eq!([cached.steps("compiled"), cached.steps("linked")].concat(), [""; 0]);
    assert!(archives(&cached) == first);
}

#[test]
fn sccache_serves_a_second_build() {
    let mut project = project();
    let (cache, socket) = (project.scratch.path("sccache"), tempfile::tempdir().unwrap());
    let socket = socket.path().join("socket");
    let sccache = |argument| {
        let mut command = Command::new("sccache");
        command.arg(argument).env("SCCACHE_DIR", &cache).env("SCCACHE_SERVER_UDS", &socket);
        Outcome::of(command.env("SCCACHE_IDLE_TIMEOUT", "120")).succeeds().stdout
    };
    sccache("--start-server");
    project.env("HIP_BUILD_WRAPPER", "sccache").env("SCCACHE_SERVER_UDS", &socket);
    project.scratch.write("value.h", "#define VALUE 1");
    project.ordinary("a.hip", "#include \"value.h\"\nON_GPU(a, VALUE)");
    // sccache would fail on this one, and so is not asked.
    project.rdc("b.hip", "ON_GPU(b, 1)");
    let first = archives(&project.build());
    let again = archives(&project.clean().build());
    project.scratch.write("value.h", "#define VALUE 2");
    let edited = archives(&project.build());
    let statistics = sccache("--stop-server");
    let hits = statistics.lines().find_map(|line| line.strip_prefix("Cache hits (CUDA) "));
    assert_eq!(hits.map(str::trim), Some("1"), "{statistics}");
    assert!(again == first && edited != first);
}
