//! A source's own precompiled header, against builds that have none.

use crate::standalone::{Project, archives, subjects};
use crate::support::{Outcome, assert_mentions};

/// `value.hip` includes `heavy.h`, which is large enough to be precompiled, and returns `expression`.
fn project(header: &str, expression: &str) -> Project {
    let mut project = Project::new();
    let padding = "// padding\n".repeat(2000);
    project.scratch.write("heavy.h", format!("#pragma once\n#include <test.h>\n{padding}{header}"));
    let code = format!(
        "\u{feff}// A comment.\r\n#undef GONE\n#define EARLY 100\n#include \"heavy.h\"\n\
         ON_GPU(value, {expression} + 0)\n"
    );
    project.scratch.write("value.hip", code);
    project.call("flag", "-DGONE").call("flag", "-Wall").call("source", "value.hip");
    project
}

fn preambles_made(build: &Outcome) -> usize {
    subjects(build, "precompiled the preamble of").len()
}

fn diagnostics(build: &Outcome) -> Vec<&str> {
    let mut lines = Vec::from_iter(build.stderr.lines().filter(|it| !it.starts_with("hip-build:")));
    lines.sort_unstable();
    lines
}

/// Builds, edits `file` and builds again. That last build, which this gives, must equal a clean one.
#[track_caller]
fn edited(project: &Project, file: &str) -> Outcome {
    assert_eq!(preambles_made(&project.build()), 0);
    project.edit(file, "+ 0", "+ 1");
    let build = project.build();
    let with_preamble = archives(&build);
    let clean = project.clean().build();
    assert_eq!(diagnostics(&build), diagnostics(&clean));
    crate::assert_same_code(&with_preamble, &archives(&clean));
    assert!(!build.stderr.contains("a precompiled header broke"), "{build}");
    build
}

#[test]
fn code_and_warnings_are_those_of_a_clean_build() {
    let header = "#ifdef GONE\n#error\n#endif\nconstexpr int first = __COUNTER__;
                  template <class T> __device__ int f(T) { T unused; return sizeof __FILE__; }";
    for incremental in ["0", "1"] {
        let mut project = project(header, "f(1) + __LINE__ + __COUNTER__ + EARLY");
        project.env("HIP_BUILD_INCREMENTAL", incremental).call("flag", "-g").call("flag", "-O2");
        let build = edited(&project, "value.hip");
        assert_eq!(preambles_made(&build), 2);
        assert_eq!(subjects(&build, "linked").is_empty(), incremental == "0");
        assert!(!build.stderr.contains("not using") && !build.stderr.contains("uncut"), "{build}");
        assert_mentions(&build.stderr, ["In file included from", "value.hip:4", "unused variable"]);
    }
}

#[test]
fn it_is_made_once_and_follows_its_headers() {
    let project = project("#define NUMBER 10", "NUMBER");
    project.build();
    let observe = |file, old, new| {
        project.edit(file, old, new);
        let build = project.build();
        (preambles_made(&build), project.values(&build, ["value"])[0])
    };
    assert_eq!(observe("value.hip", "+ 0", "+ 1"), (2, 11));
    project.build();
    assert_eq!(observe("value.hip", "+ 1", "+ 2"), (0, 12));
    assert_eq!(observe("heavy.h", "NUMBER 10", "NUMBER 20"), (0, 22));
    assert_eq!(observe("value.hip", "+ 2", "+ 3"), (2, 23));

    project.edit("value.hip", "+ 3", "+ missing");
    assert_mentions(project.error(), ["value.hip:5:", "missing"]);
    assert_eq!(observe("value.hip", "+ missing", "+ 4"), (0, 24));
}

#[test]
fn it_is_not_used_where_clang_would_lose_something() {
    for (header, reason) in [
        ("#warning careful", "gives a warning"),
        ("#pragma GCC visibility push(hidden)", "a pragma"),
        ("#pragma weak elsewhere", "a pragma"),
        ("namespace inner { asm(\".set A, 1\"); }\n__asm__(\".set A, 2\");", "`asm` statements"),
        ("#pragma push_macro(\"EARLY\") // with no pop_macro", "a pragma"),
        (
            "#define D __device__\nstatic D int n; inline void* at() { return &n; }",
            "device variable",
        ),
    ] {
        assert_mentions(edited(&project(header, "1"), "value.hip").stderr, ["not using", reason]);
    }
}

#[test]
fn clang_tells_a_variable_from_a_function_that_reads_alike() {
    let variable = "constexpr int kGain = 3; static __device__ int gain(kGain);
                    inline int read_gain() { return get_symbol(gain); }";
    let with_variable = project(variable, "gain");
    with_variable.edit("value.hip", "ON_GPU", "ON_HOST(host, read_gain())\nON_GPU");
    let build = edited(&with_variable, "value.hip");
    assert_mentions(&build.stderr, ["not using", "device variable"]);
    assert_eq!(with_variable.values(&build, ["value", "host"]), [4, 3]);

    let function = "#include <hip/hip_runtime.h>\n#include <vector>
                    #pragma push_macro(\"EARLY\")\n#pragma pop_macro(\"EARLY\")
                    struct kGain; __device__ int gain(kGain);";
    let mut with_function = Project::with_real_headers();
    with_function.scratch.write("heavy.h", "// padding\n".repeat(2000) + function);
    with_function.scratch.write("value.hip", "#include \"heavy.h\"\nint value = 1 + 0;");
    with_function.call("source", "value.hip").build();
    with_function.edit("value.hip", "+ 0", "+ 1");
    let build = with_function.build();
    assert_eq!(build.stderr.matches("looked for device variables").count(), 2);
    assert!(preambles_made(&build) == 2 && !build.stderr.contains("not using"), "{build}");
}

#[test]
fn small_headers_are_examined_once_and_never_precompiled() {
    let project = project("", "1");
    project.scratch.write("heavy.h", "#define SMALL");
    project.edit("value.hip", "ON_GPU", "int code;\n#include <test.h>\nON_GPU");
    let build = edited(&project, "value.hip");
    assert_eq!((subjects(&build, "examined").len(), preambles_made(&build)), (2, 0));
    assert_mentions(build.stderr, ["its headers are small"]);

    project.edit("value.hip", "+ 1", "+ 2");
    project.build();
    project.edit("value.hip", "+ 2", "+ 3");
    assert_eq!(subjects(&project.build(), "examined").len(), 0);
}

#[test]
fn source_that_only_includes_its_code_gets_that_headers_preamble() {
    let mut project = project("template <class T> __device__ int f(T) { T unused; return 1; }", "");
    project.scratch.write("value.hip", "// A comment.\n#include \"code.h\"\n");
    let code = "#pragma once\n#include \"heavy.h\"\nON_GPU(value, f(1) + 0)";
    project.scratch.write("code.h", code);
    let build = edited(project.call("flag", "-g"), "code.h");
    assert!(preambles_made(&build) == 2 && !build.stderr.contains("not using"), "{build}");

    project.scratch.write("twice.h", "#ifdef ONCE\n#define TWICE\n#endif\n#define ONCE");
    project.scratch.write("code.h", code.replace("once", "once\n#include \"twice.h\""));
    assert_mentions(edited(project.clean(), "code.h").stderr, ["no include guard"]);
}

#[test]
fn it_may_be_the_first_to_use_a_template_of_hips_own() {
    let mut project = Project::with_real_headers();
    let header = "inline __device__ int lane() { return threadIdx.x; }\n";
    project.scratch.write("heavy.h", "// padding\n".repeat(2000) + header);
    let code = "#include <hip/hip_runtime.h>\n#include \"heavy.h\"
                __global__ void store(int* out) { *out = threadIdx.x + lane() + 0; }";
    project.scratch.write("value.hip", code);
    let build = edited(project.call("source", "value.hip"), "value.hip");
    assert!(preambles_made(&build) == 2 && !build.stderr.contains("not using"), "{build}");
}

#[test]
fn template_in_a_users_header_sees_an_overload_that_the_source_declares() {
    let header = "struct Key {};
                  template <class T> __device__ int rank(T) { return 1; }
                  template <class T> __device__ int rank_of(T key) { return rank(key); }
                  inline __device__ int rank_of_key() { return rank_of(Key()); }";
    let project = project(header, "rank_of_key()");
    project.edit("value.hip", "ON_GPU", "__device__ int rank(Key) { return 20; }\nON_GPU");
    assert_eq!(preambles_made(&edited(&project, "value.hip")), 2);
    assert_eq!(project.value(), 21);
}

#[test]
fn with_only_the_toolchains_headers_the_code_is_that_of_a_clean_build() {
    let mut project = Project::with_real_headers();
    let code = "#include <hip/hip_runtime.h>\n#include <string>
                __global__ void store(float2* out) { out[threadIdx.x] += float2(1 + 0, 2); }
                std::string name(int number) { return std::to_string(number); }";
    project.scratch.write("value.hip", code);
    assert_eq!(preambles_made(&edited(project.call("source", "value.hip"), "value.hip")), 2);
}
