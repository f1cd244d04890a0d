//! Compilers that die, and compilers whose build dies.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::standalone::{Project, script};
use crate::support::{Outcome, assert_mentions, toolchain};

#[track_caller]
fn assert_shows_the_command(error: &str) {
    let command = error.lines().find(|line| line.contains("command: ")).expect(error);
    assert_mentions(command, [toolchain().clang().to_str().unwrap(), "value.hip"]);
}

#[test]
fn crash_of_clang_is_reported_with_its_command() {
    let mut project = Project::new();
    project.rdc("value.hip", "#pragma clang __debug crash\nON_GPU(value, 1)");
    let error = project.call("flag", "-fno-crash-diagnostics").error();
    assert_shows_the_command(&error);
    assert_mentions(error, ["crash"]);
    project.edit("value.hip", "#pragma", "//");
    assert_eq!(project.value(), 1);
}

#[test]
fn compiler_that_dies_after_writing_half_its_output_is_reported_and_not_trusted() {
    let mut project = Project::of("1");
    for (signal, advice) in [("KILL", "memory"), ("SEGV", "crashed")] {
        let body = format!(
            r#""$@"; while [[ $1 != -o ]]; do shift; done
               truncate --size=100 "$2"; ulimit -c 0; kill -{signal} $$"#
        );
        let wrapper = script(&project.scratch, "dying", &body);
        let error = project.env("HIP_BUILD_WRAPPER", wrapper).clean().error();
        assert_shows_the_command(&error);
        assert_mentions(error, [&*format!("SIG{signal}"), advice]);
        assert_eq!(project.env("HIP_BUILD_WRAPPER", "").value(), 1);
    }
}

/// A wrapper's server, such as sccache's, finishes its compiles after their build is killed.
#[test]
fn late_output_of_an_earlier_build_does_not_reach_the_next() {
    let mut project = Project::of("1");
    let body = r#""$@" || exit; while [[ $1 != -o ]]; do shift; done
                  if [[ ! -e broken ]]; then
                      while read -r late; do (echo late >"$late") 2>/dev/null; done <outputs
                      exit 0
                  fi
                  echo "$2" >>outputs; exit 1"#;
    let wrapper = script(&project.scratch, "server", body);
    let broken = project.scratch.write("broken", "");
    project.env("HIP_BUILD_WRAPPER", wrapper).error();
    // Unlike the first, this build and the next start alike, with the toolchain already probed.
    project.error();
    std::fs::remove_file(broken).unwrap();
    assert_eq!(project.value(), 1);
}

/// Asks for up to a minute, which only a failing test takes.
fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    (0..600).find_map(|_| {
        std::thread::sleep(Duration::from_millis(100));
        attempt()
    })
}

/// The compiler waits for a header that is a pipe, which breaks once no process reads it.
fn assert_compiler_dies_with_the_build(mut project: Project, method: &str) {
    let pipe = project.scratch.path("pipe.h");
    Outcome::of(Command::new("mkfifo").arg(&pipe)).succeeds();
    project.scratch.hip("value.hip", "#ifdef __HIP_DEVICE_COMPILE__\n#include \"pipe.h\"\n#endif");
    let mut command = project.call(method, "value.hip").command();
    let mut build = command.stderr(Stdio::null()).spawn().unwrap();
    let open = || File::options().write(true).custom_flags(libc::O_NONBLOCK).open(&pipe).ok();
    let writer = eventually(open);
    build.kill().unwrap();
    build.wait().unwrap();
    let mut writer = writer.expect("no compiler started");
    assert!(eventually(|| writer.write(b"\n").err()).is_some(), "a compiler is still running");
}

#[test]
fn compiler_of_a_relocatable_source_dies_with_the_build() {
    assert_compiler_dies_with_the_build(Project::new(), "rdc_source");
}

#[test]
fn compiler_of_an_ordinary_source_dies_with_the_build() {
    assert_compiler_dies_with_the_build(Project::new(), "source");
}

#[test]
fn child_of_a_wrapper_dies_with_the_build() {
    let mut project = Project::new();
    let wrapper = script(&project.scratch, "wrapper", r#""$@"; exit"#);
    project.env("HIP_BUILD_WRAPPER", wrapper);
    assert_compiler_dies_with_the_build(project, "rdc_source");
}
