//! The script that installs other toolchains for the matrix.

use std::process::Command;

use crate::support::{Outcome, PROJECT, assert_mentions};

fn check_pin(pin: &str) -> Outcome {
    let script = r#"source scripts/common.sh; source scripts/roots.sh
                    printf '%s\n' 'clang-25 1:25.1.0-1' 'clang-26 1:26~1' | check_pins "$0""#;
    Outcome::of(Command::new("bash").current_dir(PROJECT).args(["-c", script, pin]))
}

#[test]
fn package_that_has_left_debian_is_reported_with_what_is_there() {
    check_pin("clang-25=25").succeeds();
    let parts = ["clang-23 23 has left", "clang-25 25.1.0-1", "clang-26 26~1", "describe_root"];
    assert_mentions(check_pin("clang-23=23").fails().stderr, parts);
}
