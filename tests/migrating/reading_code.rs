//! What kernel authors read: the compiler's intermediate files, its remarks, and source in a debugger.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::standalone::{Project, llvm};
use crate::support::crates::app;
use crate::support::{ARCH, Outcome, Package, Workspace, assert_mentions, images};

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names = Vec::from_iter(entries.map(|name| name.into_string().unwrap()));
    names.sort();
    names
}

fn both_kinds_of_source() -> Project {
    let mut project = Project::new();
    project.rdc("a.hip", "ON_GPU(a, 1)").ordinary("b.hip", "ON_GPU(b, 2)");
    project
}

#[test]
fn save_temps_leaves_its_files_in_the_output_folder_alone() {
    for (flag, incremental) in [("-save-temps", "0"), ("--save-temps=obj", "1")] {
        let mut project = both_kinds_of_source();
        let build = project.call("flag", flag).env("HIP_BUILD_INCREMENTAL", incremental).build();
        assert_eq!(names_in(&project.scratch.path("")), ["a.hip", "b.hip", "out"]);
        for name in ["a", "b"] {
            let folder = project.scratch.path(format!("out/kernels-temps/{name}.hip"));
            let text_of = |ending: &str| {
                let files = names_in(&folder);
                let file = files.iter().find(|file| file.ends_with(ending));
                let file = file.unwrap_or_else(|| panic!("no {ending} in {files:?}"));
                fs::read_to_string(folder.join(file)).unwrap()
            };
            let kernel = format!("{name}_kernel");
            assert_mentions(text_of(&format!("{ARCH}.s")), [&*kernel, "s_endpgm"]);
            assert_mentions(text_of("linux-gnu.s"), [&*kernel, "retq"]);
        }
        assert_eq!(project.values(&build, ["a", "b"]), [1, 2]);
    }
}

#[test]
fn resource_usage_is_reported_for_each_kernel_of_both_kinds_of_source() {
    for incremental in ["0", "1"] {
        let mut project = both_kinds_of_source();
        project.call("flag", "-Rpass-analysis=kernel-resource-usage");
        project.env("HIP_BUILD_INCREMENTAL", incremental);
        // The second build compiles nothing, and must say the same.
        for log in [project.build().stderr, project.build().stderr] {
            assert_mentions(&log, ["Function Name: a_kernel", "Function Name: b_kernel"]);
            assert_eq!(log.matches(" VGPRs: ").count(), 2, "{log}");
            assert!(!log.contains("note: ") && !log.contains("<unknown>"), "{log}");
        }
    }
}

#[test]
fn debugger_and_disassembler_find_the_source_of_a_debug_build() {
    let code = "extern \"C\" __global__ void fill(int* out) {
                    *out = 7; // on the device
                }
                extern \"C\" int run() {
                    return result_of(fill); // on the host
                }";
    let library = |calls| Package::library("img").ordinary("k.hip", code).with(calls);
    let mut workspace = Workspace::of([library(""), app(["img"], ["run"])]);
    workspace.profile("debug = false\n[profile.dev.package.img]\ndebug = true");
    let listing = |workspace: &Workspace| {
        workspace.build("app");
        let mut gdb = Command::new("gdb");
        gdb.current_dir("/")
            .args(["-nx", "-batch", "-ex", "list run"])
            .env_remove("DEBUGINFOD_URLS");
        Outcome::of(gdb.arg(workspace.output("app"))).succeeds()
    };
    assert_mentions(listing(&workspace), ["// on the host"]);

    assert_mentions(listing(workspace.add(library(".debug(true)"))), ["// on the host"]);
    let code_object = &images(workspace.output("app"))[0].code_objects[ARCH];
    let file = workspace.write("code.hsaco", code_object);
    assert_mentions(llvm("llvm-objdump", &["-S"], &file), ["// on the device"]);
}
