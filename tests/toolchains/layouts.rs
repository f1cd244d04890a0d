//! Each vendor's layout, as links to the real tools, found as its users would set it up.

use std::fs;
use std::path::{Path, PathBuf};

use crate::standalone::rocm::{AMD, Layout, path_with};
use crate::standalone::{Project, printed, script};
use crate::support::{assert_mentions, toolchain};

const NESTED_LLVM: Layout = Layout { llvm: "lib/llvm/bin", ..AMD };

fn installed(mut project: Project, layout: Layout, folder: &str) -> (Project, PathBuf) {
    project.rdc("value.hip", "#include <hip/marker.h>\nON_GPU(value, MARKER)");
    let root = layout.install(&project.scratch, folder);
    project.env("PRINT_TOOLCHAIN", "1");
    (project, root)
}

#[track_caller]
fn assert_builds_with(project: &Project, layout: Layout, root: &Path) {
    let build = project.clean().build();
    let found = |key| PathBuf::from(printed(&build, key)[0]);
    assert_eq!(found("clang"), root.join(layout.llvm).join("clang++"));
    assert_eq!(found("library_dir"), root.join(layout.libraries));
    // Those that lie inside the real clang's own folder belong to it wherever it is linked from.
    let with_clang = |folder: &Path| folder.iter().any(|part| part == "clang");
    let bitcode = found("device_library_dir");
    assert!(bitcode == root.join(layout.bitcode) || with_clang(&bitcode), "{bitcode:?}");
    assert_eq!(project.values(&build, ["value"]), [7]);
}

#[test]
fn amds_packages() {
    let (mut project, root) = installed(Project::with_real_headers(), AMD, "opt/rocm-6.1.0");
    let link = project.scratch.path("opt/rocm");
    std::os::unix::fs::symlink(root, &link).unwrap();
    assert_builds_with(project.env("ROCM_PATH", &link), AMD, &link);
}

#[test]
fn amds_packages_with_a_core_folder_for_each_version() {
    let layout = Layout { bitcode: "lib/llvm/amdgcn/bitcode", ..NESTED_LLVM };
    let (mut project, newest) = installed(Project::new(), layout, "opt/rocm/core-7.10");
    layout.install(&project.scratch, "opt/rocm/core-7.9");
    assert_builds_with(project.env("ROCM_PATH", newest.parent().unwrap()), layout, &newest);
}

fn assert_found_through_hipcc(layout: Layout, folder: &str) {
    let (mut project, root) = installed(Project::new(), layout, folder);
    script(&project.scratch, root.join("bin/hipcc"), "exit 1");
    assert_builds_with(project.env("PATH", path_with([root.join("bin")])), layout, &root);
}

#[test]
fn fedora() {
    let (llvm, bitcode) = ("lib64/rocm/llvm/bin", "lib64/amdgcn/bitcode");
    assert_found_through_hipcc(Layout { llvm, bitcode, libraries: "lib64", ..AMD }, "usr");
}

#[test]
fn arch_linux() {
    assert_found_through_hipcc(NESTED_LLVM, "opt/rocm");
}

/// Every part is a package of its own.
const SEPARATE: Layout = Layout {
    llvm: "llvm-amdgpu/bin",
    include: "hip/include",
    libraries: "hip/lib",
    bitcode: "device-libs/amdgcn/bitcode",
};

fn name_the_parts(project: &mut Project, root: &Path) {
    project.env("HIP_PATH", root.join("hip")).env("HIP_CLANG_PATH", root.join(SEPARATE.llvm));
    project.env("HIP_DEVICE_LIB_PATH", root.join(SEPARATE.bitcode));
}

#[test]
fn nix_whose_clang_is_a_script_without_tools_beside_it() {
    let (mut project, root) = installed(Project::new(), SEPARATE, "nix/store");
    fs::remove_dir_all(root.join(SEPARATE.llvm)).unwrap();
    let body = format!(r#"exec {:?} "$@""#, toolchain().clang());
    script(&project.scratch, root.join(SEPARATE.llvm).join("clang++"), &body);
    name_the_parts(&mut project, &root);
    assert_builds_with(&project, SEPARATE, &root);
}

#[test]
fn spack_whose_rocm_path_is_not_hips() {
    let (mut project, root) = installed(Project::with_real_headers(), SEPARATE, "spack");
    name_the_parts(&mut project, &root);
    assert_builds_with(project.env("ROCM_PATH", root.join("llvm-amdgpu")), SEPARATE, &root);
}

#[test]
fn python_wheels() {
    let layout = Layout { bitcode: "lib/llvm/amdgcn/bitcode", ..NESTED_LLVM };
    let (mut project, root) = installed(Project::new(), layout, "venv/lib/_rocm_sdk_devel");
    let answer = format!(r#"[[ $* == "path --root" ]] && echo {root:?}"#);
    script(&project.scratch, "venv/bin/rocm-sdk", &answer);
    script(&project.scratch, "venv/bin/hipcc", "exit 1");
    let path = path_with([project.scratch.path("venv/bin")]);
    assert_builds_with(project.env("PATH", path), layout, &root);
}

#[test]
fn rocm_path_may_be_quoted_or_end_in_a_slash() {
    let (mut project, root) = installed(Project::new(), AMD, "rocm");
    for typed in [format!("{}/", root.display()), format!("\"{}\"", root.display())] {
        assert_builds_with(project.env("ROCM_PATH", typed), AMD, &root);
    }
}

#[test]
fn plain_clang_earlier_on_path_is_passed_over() {
    let (mut project, root) = installed(Project::new(), AMD, "rocm");
    for tool in ["clang", "clang++", "lld", "ld.lld", "llvm-link", "clang-offload-bundler"] {
        script(&project.scratch, format!("plain/bin/{tool}"), "exit 1");
    }
    script(&project.scratch, "rocm/bin/hipcc", "exit 1");
    let path = path_with([project.scratch.path("plain/bin"), root.join("bin")]);
    project.ordinary("plain.hip", "ON_GPU(plain, 1)");
    assert_builds_with(project.env("PATH", path), AMD, &root);
}

#[test]
fn variable_that_names_the_wrong_place_is_reported() {
    for variable in ["HIP_PATH", "HIP_CLANG_PATH", "HIP_DEVICE_LIB_PATH"] {
        let (mut project, root) = installed(Project::new(), AMD, "rocm");
        let wrong = project.scratch.write("elsewhere/file", "").with_file_name("");
        let error = project.env("ROCM_PATH", root).env(variable, wrong).error();
        assert_mentions(error, [variable, "elsewhere", "help:"]);
    }
}

#[test]
fn compiler_that_is_not_clang_is_reported() {
    let mut project = Project::of("1");
    let hipcc = script(&project.scratch, "hipcc", "exit 1");
    assert_mentions(project.env("HIP_BUILD_CLANG", hipcc).error(), ["HIP_BUILD_CLANG", "hipcc"]);
    assert_mentions(project.env("HIP_BUILD_CLANG", "g++").error(), ["HIP_BUILD_CLANG", "g++"]);
}

#[test]
fn incomplete_installation_lists_the_places_tried() {
    let (mut project, root) = installed(Project::new(), AMD, "rocm");
    project.env("ROCM_PATH", &root);
    fs::remove_dir_all(root.join("lib")).unwrap();
    assert_mentions(project.error(), ["libamdhip64.so", "rocm/lib64", "libamdhip64-dev"]);
    fs::remove_dir_all(root.join("llvm")).unwrap();
    assert_mentions(project.error(), ["ROCM_PATH", "rocm/llvm/bin", "rocm/lib/llvm/bin"]);
}
