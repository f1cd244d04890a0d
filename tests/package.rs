//! What users get: the published package, or a clone.

mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use support::crate_files::{copy_lock_file, path_dependency, write_if_changed};
use support::crates::{app, caller, math};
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

fn users_of(hip_build: &Path) -> Workspace {
    let libraries = [math(), caller("blur", "math", "twice.h", "twice(21)")];
    let mut workspace = Workspace::of(libraries.map(|it| it.using_hip_build(hip_build)));
    workspace.add(app(["blur"], ["blur"]));
    workspace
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

/// One test, because both parts need the package compiled.
#[test]
fn crates_and_the_readmes_example_run_with_the_packages() {
    let folder = TempDir::new().unwrap();
    let [hip_build, hip_launch] = ["hip-build", "hip-launch"].map(|name| unpacked(&folder, name));
    let workspace = users_of(&hip_build);
    assert_eq!(workspace.run("app").values(), [42]);

    let example = folder.path().join("scale");
    let manifest = format!(
        "[package]\nname = \"scale\"\nedition = \"2024\"\n[dependencies]\n{}\n\
         [build-dependencies]\n{}\n{PROFILE}",
        path_dependency("hip-launch", hip_launch),
        path_dependency("hip-build", hip_build),
    );
    write_if_changed(&example.join("Cargo.toml"), manifest).unwrap();
    copy_lock_file(&example).unwrap();
    write_first_example(&example);

    let mut simulate = Command::new(Path::new(PROJECT).join("scripts/simulate"));
    simulate
        .args([env!("CARGO"), "run", "--offline", "--target-dir"])
        .arg(workspace.path("target"));
    let run = Outcome::of(simulate.current_dir(example).env("HIP_BUILD_ARCH", ARCH)).succeeds();
    assert_eq!(run.stdout, "[15, 125, 35]\n");
}

#[test]
fn crates_build_and_run_with_a_git_url() {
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

    let mut workspace = users_of(&repository);
    let url = format!("git = \"file://{}\"", repository.display());
    for manifest in ["math/Cargo.toml", "blur/Cargo.toml"] {
        workspace.edit(manifest, &format!("path = {repository:?}"), &url);
    }
    workspace.env("CARGO_HOME", home).env("CARGO_NET_OFFLINE", "false");
    assert_mentions(workspace.build("app").stderr, [&*format!("hip-build v{VERSION} (file://")]);
    assert_eq!(workspace.run_built("app").values(), [42]);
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
