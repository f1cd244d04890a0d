//! Other people's packages, whose sources tests build.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::{Outcome, Scratch};

/// Has Cargo download a package, without its dependencies, and returns its folder.
pub fn fetch(name: &str, version: &str) -> PathBuf {
    let default_home = || Path::new(&env::var_os("HOME").unwrap()).join(".cargo");
    let home = env::var_os("CARGO_HOME").map_or_else(default_home, PathBuf::from);
    let unpacked = || {
        let registries = fs::read_dir(home.join("registry/src")).ok()?;
        let mut folders = registries.map(|it| it.unwrap().path().join(format!("{name}-{version}")));
        folders.find(|folder| folder.join(".cargo-ok").exists())
    };
    unpacked().unwrap_or_else(|| {
        let scratch = Scratch::new();
        let mut info = Command::new(env!("CARGO"));
        info.current_dir(scratch.path("")).args(["info", &format!("{name}@{version}")]);
        Outcome::of(&mut info).succeeds();
        unpacked().expect("`cargo info` unpacks the package")
    })
}
