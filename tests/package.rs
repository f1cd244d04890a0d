//! What users get: the published package, or a clone.

mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use support::crate_files::{copy_lock_file, write_if_changed};

use support::{ARCH, Outcome, PROFILE, PROJECT, Workspace, assert_mentions};
use tempfile::TempDir;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[track_caller]
fn run_in(folder: &Path, program: &str, arguments: &[&str]) -> String {
    let mut command = Command::new(program);
    command.current_dir(folder).args(arguments).env("CARGO_NET_OFFLINE", "true");
    Outcome::of(&mut command).succeeds().stdout
}

/// Unpacks the package outside the checkout, where nothing that it lacks can be found.
fn unpacked(folder: &TempDir, name: &str) -> PathBuf {
    let target = format!("--target-dir={}", folder.path().display());
    let arguments = ["package", "--package", name, "--allow-dirty", "--no-verify", &target];
    run_in(PROJECT.as_ref(), env!("CARGO"), &arguments);
    run_in(folder.path(), "tar", &["xf", &format!("package/{name}-{VERSION}.crate")]);
    folder.path().join(format!("{name}-{VERSION}"))
}

#[test]
fn package_holds_what_users_need_and_nothing_else() {
    let folder = TempDir::new().unwrap();
    let listing =
        run_in(&unpacked(&folder, "hip-build"), "find", &["-type", "f", "-printf", "%P\n"]);
    let needed = ["Cargo.toml", "README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT"];
    let from_cargo = ["Cargo.lock", "Cargo.toml.orig", ".cargo_vcs_info.json"];
    let is_expected = |file: &&str| {
        let in_folder = ["src/", "include/", "docs/"].iter().any(|it| file.starts_with(it));
        in_folder || needed.contains(file) || from_cargo.contains(file)
    };
    assert_eq!(listing.lines().find(|file| !is_expected(file)), None);
    assert_mentions(listing, needed.into_iter().chain(["src/lib.rs", "src/bin/cargo-hip/main.rs"]));
}

/// Writes each block of the README's first example to the file that its first line names.
fn write_first_example(folder: &Path) {
    let readme = fs::read_to_string(Path::new(PROJECT).join("README.md")).unwrap();
    let blocks = readme.split("```").skip(1).step_by(2);
    let codes = blocks.map(|block| block.split_once('\n').unwrap().1);
    for code in codes.take_while(|code| code.starts_with("// ")) {
        let path = code["// ".len()..].split([',', '\n']).next().unwrap();
        write_if_changed(&folder.join(path), code).unwrap();
    }
}

/// Runs the README's program on the simulator, and builds it for NVIDIA, which needs our headers.
/// `source` gives the inside of a dependency's braces.
fn check_readmes_example(workspace: &Workspace, source: impl Fn(&str) -> String) {
    let [hip_build, hip_launch] = ["hip-build", "hip-launch"].map(source);
    let manifest = format!(
        "[package]\nname = \"scale\"\nedition = \"2024\"\n\
         [dependencies]\nhip-launch = {{ {hip_launch} }}\n\
         [build-dependencies]\nhip-build = {{ {hip_build} }}\n[workspace]\n{PROFILE}"
    );
    let example = TempDir::new().unwrap();
    let manifest_path = example.path().join("Cargo.toml");
    write_if_changed(&manifest_path, manifest).unwrap();
    copy_lock_file(example.path()).unwrap();
    write_first_example(example.path());
    let build = |arch: &str| {
        let mut cargo = workspace.cargo_command();
        cargo.args(["build", "--manifest-path"]).arg(&manifest_path).env("HIP_BUILD_ARCH", arch);
        workspace.finish(&mut cargo).succeeds()
    };
    build(ARCH);
    assert_eq!(workspace.run_built("scale").stdout, "[15, 125, 35]\n");
    assert_mentions(build("sm_90").stderr, ["compiled hip/scale.hip for sm_90"]);
}

#[test]
fn readmes_example_builds_for_both_vendors_with_the_packages() {
    let folder = TempDir::new().unwrap();
    check_readmes_example(&Workspace::of([]), |name| {
        format!("path = {:?}", unpacked(&folder, name))
    });
}

#[test]
fn readmes_example_builds_for_both_vendors_with_a_git_url() {
    let folder = TempDir::new().unwrap();
    let [repository, home] = ["repository", "home"].map(|name| folder.path().join(name));
    run_in(folder.path(), "git", &["init", "--quiet", "repository"]);
    let work_tree = format!("--work-tree={PROJECT}");
    run_in(&repository, "git", &[&work_tree, "add", "--all"]);
    let author = ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"];
    run_in(&repository, "git", &[&author[..], &["commit", "--no-verify", "-m", "Test"]].concat());

    // Offline, Cargo refuses even a local URL. With vendored crates it needs no network anyway.
    let vendor = home.join("vendor");
    let arguments = ["vendor", "--locked", "--respect-source-config", vendor.to_str().unwrap()];
    let config = run_in(PROJECT.as_ref(), env!("CARGO"), &arguments);
    assert_mentions(&config, ["replace-with"]);
    fs::write(home.join("config.toml"), config).unwrap();

    let mut workspace = Workspace::of([]);
    workspace.env("CARGO_HOME", home).env("CARGO_NET_OFFLINE", "false");
    check_readmes_example(&workspace, |_| format!("git = \"file://{}\"", repository.display()));
}

#[test]
#[ignore = "compiles the command line and all its dependencies"]
fn command_line_installs_from_the_package() {
    let folder = TempDir::new().unwrap();
    let install = ["install", "--path=.", "--features=cli", "--locked", "--debug", "--root=.."];
    run_in(
        &unpacked(&folder, "hip-build"),
        env!("CARGO"),
        &[&install[..], &["--target-dir=target"]].concat(),
    );
    let program = folder.path().join("bin/cargo-hip");
    let report = Outcome::of(Command::new(program).args(["hip", "doctor"])).succeeds();
    assert_mentions(report.stdout, [support::toolchain().clang_version()]);
}
