//! Whatever happens to one build, the next gives the right program.

mod compilers;
mod scale;
#[path = "../standalone/mod.rs"]
mod standalone;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::{Command, Stdio};
use std::time::Instant;

use standalone::{Project, archives, printed, script, subjects};
use support::crates::app;
use support::{Outcome, PROJECT, Scratch, Workspace, assert_mentions};

/// Has every kind of step. `value` gives 1100 more than the number in `number.h`.
fn project(number: i32) -> Project {
    let mut project = Project::new();
    set_number(&project, number);
    let total = "#include \"number.h\"\n__device__ int total = NUMBER;\nON_GPU(add, total += 100)";
    let value = "extern __device__ int total;\nextern \"C\" int add(), plain();
                 ON_GPU(get, total)\nON_HOST(value, (add(), get() + plain()))";
    project.rdc("total.hip", total).rdc("value.hip", value);
    project.ordinary("plain.hip", "ON_GPU(plain, 1000)");
    project
}

fn set_number(project: &Project, number: i32) {
    project.scratch.write("number.h", format!("#define NUMBER {number}\n"));
}

/// The archives of an undisturbed build, which are shown to be right.
fn right_archives(project: &Project, number: i32) -> Vec<Vec<u8>> {
    set_number(project, number);
    let build = project.build();
    assert_eq!(project.values(&build, ["value"]), [1100 + number]);
    archives(&build)
}

#[test]
fn build_killed_at_fifty_moments() {
    let mut project = project(0);
    let cache = project.scratch.path("cache");
    let expected = [0, 1].map(|number| right_archives(&project, number));
    project.env("HIP_BUILD_CACHE_DIR", &cache);
    let (mut random, mut kills, mut round) = (DefaultHasher::new(), 0, 0);
    let mut number = 1;
    while kills < 50 {
        round += 1;
        assert!(round < 500, "builds keep ending before they are killed");
        round.hash(&mut random);
        let choice = random.finish();
        // An edit that is built undisturbed shows how long the one that we kill will take.
        let cold = choice % 5 == 0;
        let mut prepare = || {
            number = 1 - number;
            set_number(&project, number);
            fs::remove_dir_all(&cache).ok();
            if cold { project.clean().command() } else { project.command() }
        };
        let (mut timed, start) = (prepare(), Instant::now());
        Outcome::of(&mut timed).succeeds();
        let moment = start.elapsed().mul_f64((choice >> 32) as f64 / f64::from(u32::MAX));

        let mut build = prepare().stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(moment);
        build.kill().unwrap();
        kills += i32::from(build.wait().unwrap().code().is_none());

        // Sometimes the edit is undone, which must not bring back half of it.
        if choice & 256 != 0 {
            number = 1 - number;
            set_number(&project, number);
        }
        assert!(archives(&project.build()) == expected[number as usize], "round {round}");
    }
}

#[test]
fn disk_full_at_each_stage() {
    let project = project(1);
    let expected = right_archives(&project, 1);
    let (out, failure) = (project.scratch.path("out"), project.scratch.path("failure"));
    fs::create_dir(project.scratch.path("kept")).unwrap();
    let mut unexplained = Vec::new();
    for free in (0..).step_by(20) {
        let mut sandbox = Command::new("bwrap");
        sandbox.args(["--dev-bind", "/", "/", "--size", "4194304", "--tmpfs"]).arg(&out);
        sandbox.arg(format!("{PROJECT}/tests/faults/fill-disk")).arg(free.to_string());
        let second = Outcome::of(&mut project.command_after(sandbox)).succeeds();
        let kept = |path: &&str| fs::read(path.replace("/out/lib", "/kept/lib")).unwrap();
        let made: Vec<_> = printed(&second, "archive").iter().map(kept).collect();
        assert!(made == expected, "with {free} KiB free");

        let Ok(error) = fs::read_to_string(&failure) else {
            assert!(free > 40, "the disk was never full");
            break;
        };
        if !error.contains("No space left") && !error.contains("disk space") {
            unexplained.push(error);
        }
    }
    assert!(unexplained.is_empty(), "{}", unexplained.join("\n"));
}

#[test]
fn tool_that_fails_without_a_word_is_blamed_on_the_disk_only_if_that_is_nearly_full() {
    let mut project = Project::of("1");
    project.env("HIP_BUILD_WRAPPER", script(&project.scratch, "silent", "exit 1"));
    assert!(!project.error().contains("disk space"));
    let mut sandbox = Command::new("bwrap");
    sandbox.args(["--dev-bind", "/", "/", "--size", "4194304", "--tmpfs"]);
    sandbox.arg(project.scratch.path("out"));
    let build = Outcome::of(&mut project.command_after(sandbox));
    assert_mentions(&build.stderr, ["cannot compile value.hip", "KiB of disk space are left"]);
}

/// Starts the builds together, and waits for all to succeed.
fn build_at_once<const N: usize>(projects: [&Project; N]) -> [Outcome; N] {
    std::thread::scope(|scope| {
        projects.map(|project| scope.spawn(|| project.build())).map(|it| it.join().unwrap())
    })
}

#[test]
fn concurrent_builds_on_one_cache_that_may_be_evicting() {
    for size in ["1G", "20K"] {
        let cache = Scratch::new();
        let mut projects = [1, 1, 2, 2].map(project);
        for project in &mut projects {
            project.env("HIP_BUILD_CACHE_DIR", cache.path("")).env("HIP_BUILD_CACHE_SIZE", size);
        }
        for round in ["cold", "warm"] {
            let builds = build_at_once(projects.each_ref().map(Project::clean));
            for ((project, build), value) in projects.iter().zip(builds).zip([1, 1, 2, 2]) {
                assert_eq!(project.values(&build, ["value"]), [1100 + value]);
                assert!(!build.stderr.contains("not updated"), "{build}");
                if (size, round) == ("1G", "warm") {
                    assert_eq!(subjects(&build, "compiled"), [""; 0]);
                }
            }
        }
    }
}

#[test]
fn concurrent_builds_in_one_folder_take_turns() {
    let project = project(1);
    let builds = build_at_once([&project; 2]);
    assert_eq!(builds.iter().map(|it| subjects(it, "compiled").len()).sum::<usize>(), 6);
    assert_eq!(project.values(&builds[0], ["value"]), [1101]);
}

#[test]
fn file_edited_while_it_compiles() {
    let mut workspace = Workspace::of([]);
    let edits = [("value.hip", "10", "20", 21), ("number.h", "1", "2", 12)];
    for (undone, (file, old, new, edited)) in
        [false, true].map(|it| edits.map(|e| (it, e))).concat()
    {
        eprintln!("{file}, undone: {undone}");
        let edit = |from, to| format!("sed -i s/{from}/{to}/ hip/{file}");
        let (before, after) =
            if undone { (edit(old, new), edit(new, old)) } else { (":".into(), edit(old, new)) };
        let body = format!(
            r#"[[ $* == *--cuda-device-only* ]] && rm ../armed 2>/dev/null || exec "$@"
               {before} && "$@" && {after}"#
        );
        let code = "#include \"number.h\"\nON_GPU(value, NUMBER + 10)";
        let program = app([], ["value"]).rdc("value.hip", code);
        workspace.add(program.file("hip/number.h", "#define NUMBER 1"));
        let (wrapper, cache) = (script(&workspace.scratch, "editor", &body), Scratch::new());
        workspace.env("HIP_BUILD_WRAPPER", wrapper).env("HIP_BUILD_CACHE_DIR", cache.path(""));
        workspace.cargo(["clean", "--package", "app"]).succeeds();
        let armed = workspace.write("armed", "");
        workspace.build("app");
        assert!(!armed.exists());
        assert_eq!(workspace.run("app").values(), [if undone { 11 } else { edited }]);
    }
}

#[test]
fn full_cache_disk_is_only_a_warning() {
    let mut project = project(1);
    let cache = project.scratch.write("cache/file", "").with_file_name("");
    let mut sandbox = Command::new("bwrap");
    sandbox.args(["--dev-bind", "/", "/", "--size", "8192", "--tmpfs"]).arg(&cache);
    project.env("HIP_BUILD_CACHE_DIR", cache);
    let build = Outcome::of(&mut project.command_after(sandbox)).succeeds();
    assert_mentions(&build.stderr, ["HIP_BUILD_CACHE_DIR", "No space left"]);
    assert_eq!(project.values(&build, ["value"]), [1101]);
}

#[test]
fn build_leaves_nothing_in_the_systems_temporary_folder() {
    let mut project = Project::of("1");
    let folder = project.scratch.path("temporary");
    fs::create_dir(&folder).unwrap();
    project.ordinary("other.hip", "ON_GPU(other, 2)").env("TMPDIR", &folder).build();
    assert_eq!(fs::read_dir(folder).unwrap().count(), 0);
}
