//! rustc links the program, which must still get the libraries that clang's own link would add.

use std::process::Command;

use crate::standalone::{archive, c_object, llvm};
use crate::support::crates::app;
use crate::support::{Outcome, Package, Workspace, assert_mentions, clang_major, simulated};

/// Two libraries with the same flags, whose runtime must be linked only once. `first` and `second`
/// both evaluate `expression` on the host.
fn two_libraries(calls: &str, code: &str, expression: &str) -> Workspace {
    let library = |name: &str| {
        let code = format!("{code}\nON_HOST({name}, {expression})\nON_GPU({name}_on_gpu, 1)");
        Package::library(name).with(calls).ordinary("code.hip", &code)
    };
    let program = app(["first", "second"], ["first", "second", "first_on_gpu"]);
    Workspace::of([library("first"), library("second"), program])
}

#[test]
fn openmp_runs_threads() {
    let code = "static int threads() {
                    int count = 0;
                    #pragma omp parallel num_threads(3) reduction(+ : count)
                    count++;
                    return count;
                }";
    two_libraries(r#".host_flag("-fopenmp")"#, code, "threads()").under_both_linkers(|workspace| {
        let run = workspace.cargo_simulated(["run", "--package", "app"]).succeeds();
        assert_eq!(run.values(), [3, 3, 1]);
    });
}

#[test]
fn address_sanitizer_finds_a_use_after_free() {
    let code = "static int freed() { int* volatile p = new int(1); delete p; return *p; }";
    let calls = r#".flags(["-Xarch_host", "-fsanitize=address"])"#;
    two_libraries(calls, code, "freed()").under_both_linkers(|workspace| {
        workspace.build("app");
        let mut program = simulated(workspace.output("app"));
        let run = Outcome::of(program.env("ASAN_OPTIONS", "symbolize=0")).fails();
        assert_mentions(run.stderr, ["AddressSanitizer: heap-use-after-free"]);
    });
}

#[test]
fn instrumented_code_writes_its_profile() {
    let calls = r#".host_flag("-fprofile-instr-generate")"#;
    if clang_major() >= 23 {
        // Its host code then registers the device's counters too, and the runtime would abort.
        let error = two_libraries(calls, "", "2").build_error("app");
        return assert_mentions(error, ["the device code for gfx90a lacks `__llvm_prf"]);
    }
    two_libraries(calls, "", "2").under_both_linkers(|workspace| {
        workspace.build("app");
        let profile = workspace.path("app.profraw");
        let mut program = simulated(workspace.output("app"));
        Outcome::of(program.env("LLVM_PROFILE_FILE", &profile)).succeeds();
        let report = llvm("llvm-profdata", &["show", "--all-functions"], &profile);
        assert_mentions(report, ["  first:", "  second:", "Function count: 1"]);
        std::fs::remove_file(profile).unwrap();
    });
}

#[test]
fn library_and_its_folder_are_found_in_each_of_the_linkers_spellings() {
    let code = "extern \"C\" int extra();\nON_HOST(value, extra())";
    let mut workspace = Workspace::of([app([], ["value"]).ordinary("value.hip", code)]);
    c_object(&workspace.scratch, "extra.o", "int extra(void) { return 7; }");
    let library = archive(&workspace.scratch, "qc", "libextra.a", &["extra.o"]);
    let folder = library.parent().unwrap();
    for flags in [
        "-LFOLDER -lextra",
        "-L FOLDER -l extra",
        "-Wl,-LFOLDER,-lextra",
        "-Wl,-L,FOLDER,-l,extra",
        "-Xlinker -L -Xlinker FOLDER -Xlinker -l -Xlinker extra",
    ] {
        workspace.env("HIPFLAGS", flags.replace("FOLDER", folder.to_str().unwrap()));
        assert_eq!(workspace.run("app").values(), [7], "{flags}");
    }
}

#[test]
fn cpp_library_is_the_one_that_flags_methods_or_the_variable_choose() {
    // clang's wrapper of <new> needs the first line, which HIP's headers would bring.
    let code = "extern \"C\" { __device__ void* malloc(size_t); __device__ void free(void*); }
                #ifndef __HIP_DEVICE_COMPILE__
                #include <string>
                ON_HOST(value, std::to_string(12345).append(40, 'x').size())
                #endif";
    let package = |calls: &str| app([], ["value"]).ordinary("value.hip", code).with(calls);
    let mut workspace = Workspace::of([]);
    let mut shared_libraries = |calls: &str, variable: &str| {
        workspace.add(package(calls)).env("CXXSTDLIB", variable);
        assert_eq!(workspace.run("app").values(), [45]);
        let mut readelf = Command::new("readelf");
        let dynamic = Outcome::of(readelf.arg("-d").arg(workspace.output("app"))).succeeds().stdout;
        Vec::from_iter(["libstdc++.so", "libc++.so"].into_iter().filter(|it| dynamic.contains(it)))
    };
    assert_eq!(shared_libraries(r#".flag("--stdlib=libc++")"#, ""), ["libc++.so"]);
    assert_eq!(shared_libraries(".cpp_link_stdlib_static(true)", ""), [""; 0]);
    assert_eq!(shared_libraries(r#".flag("-static-libstdc++")"#, ""), [""; 0]);
    assert_eq!(shared_libraries(r#".cpp_link_stdlib("stdc++")"#, "c++"), ["libstdc++.so"]);

    let mut linked = |calls: &str, variable: &str| {
        workspace.add(package(calls)).env("CXXSTDLIB", variable);
        workspace.cargo(["check"]).succeeds();
        let mut libraries = workspace.directives("app", "rustc-link-lib");
        libraries.retain(|library| library.contains("c++"));
        libraries
    };
    assert_eq!(linked("", "c++"), ["dylib=c++"]);
    assert_eq!(linked(".cpp_link_stdlib(None)", "c++"), [""; 0]);
}
