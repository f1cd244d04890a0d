use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::few_tools::clang_with_two_tools;
use crate::support::assert_mentions;
use crate::*;

#[test]
fn terminal_shows_the_steps_done_and_left_and_what_is_running() {
    let scratch = Scratch::new();
    archive(&scratch, "answer", "", "ON_GPU(answer, 42)");
    let (clang, log) = (clang_with_two_tools(&scratch), scratch.path("log"));
    // This `lld` goes on only once the terminal has shown that it is running.
    let lld = clang.with_file_name("lld");
    let waiting = r#"#!/bin/sh
        timeout 60 sh -c 'until grep -q "left: linking" "$LOG"; do sleep 0.1; done' && exec "$LLD" "$@""#;
    fs::remove_file(&lld).unwrap();
    fs::write(&lld, waiting).unwrap();
    fs::set_permissions(&lld, fs::Permissions::from_mode(0o755)).unwrap();

    let mut script = Command::new("script");
    script
        .current_dir(scratch.path(""))
        .args(["-qefc", r#""$PROGRAM" link libanswer.a"#])
        .arg(&log);
    script.envs([("PROGRAM", PROGRAM), ("TERM", "xterm"), ("SHELL", "/bin/sh")]);
    script.env("LOG", log).env("LLD", toolchain().llvm_bin_dir().join("lld"));
    let shown = Outcome::of(script.env("HIP_BUILD_CLANG", clang)).succeeds().stdout;
    assert_mentions(shown, [" done, ", " left: linking ", "kernels.o"]);
}
