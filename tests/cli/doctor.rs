use crate::support::{OTHER_ARCH, assert_mentions};
use crate::*;

fn check<'a>(report: &'a Value, name: &str) -> [&'a str; 2] {
    let found = report["checks"].as_array().unwrap().iter().find(|check| check["name"] == name);
    ["status", "message"].map(|field| found.unwrap()[field].as_str().unwrap())
}

#[test]
fn it_builds_with_the_toolchain_and_the_architecture_of_cargos_configuration() {
    let scratch = Scratch::new();
    scratch.write(".cargo/config.toml", format!("[env]\nHIP_BUILD_ARCH = \"{OTHER_ARCH}\""));
    let report = json(&hip(&scratch, "doctor --json").succeeds());
    assert_eq!(report["toolchain"]["clang"], toolchain().clang().to_str().unwrap());
    assert_eq!(report["gpus"], Value::from(hip_build::local_gpus()));
    assert_mentions(check(&report, "toolchain")[1], [toolchain().origin()]);
    assert_eq!(check(&report, "trial build"), ["ok", "linked a program for gfx908"]);
}

#[test]
fn it_says_what_is_missing_and_how_to_get_it() {
    let scratch = Scratch::new();
    let shown = Outcome::of(cargo_hip(&scratch, "doctor").env("ROCM_PATH", scratch.path("")));
    let expected = ["error   toolchain: ROCM_PATH is", "hip_runtime.h", "help: set ROCM_PATH"];
    assert_mentions(shown.fails().stdout, expected);
}

#[test]
fn each_wrong_setting_fails_its_own_check() {
    let scratch = Scratch::new();
    let mut doctor = cargo_hip(&scratch, "doctor --json");
    doctor.env("HIP_BUILD_ARCH", "gfx9a").env("HIP_BUILD_FLAGS", "-include absent.h");
    let report = json(&Outcome::of(doctor.env("HIP_BUILD_SKIP", "1")).fails());
    for (name, status, expected) in [
        ("targets", "error", "did you mean `gfx90a`"),
        ("settings", "warning", "HIP_BUILD_SKIP"),
        ("trial build", "error", "absent.h"),
    ] {
        assert_eq!(check(&report, name)[0], status);
        assert_mentions(check(&report, name)[1], [expected]);
    }
}
