use std::fs::File;
use std::time::{Duration, SystemTime};

use crate::support::assert_mentions;
use crate::*;

#[test]
fn pruning_removes_the_oldest_of_a_real_builds_entries_and_no_other_file() {
    let scratch = Scratch::new();
    archive(&scratch, "a", "--offload-arch=gfx906 --offload-arch=gfx908", "ON_GPU(answer, 42)");
    let mut link = cargo_hip(&scratch, "link liba.a");
    Outcome::of(link.env("HIP_BUILD_CACHE_DIR", scratch.path("cache"))).succeeds();
    let setting = "[env]\nHIP_BUILD_CACHE_DIR = { value = \"cache\", relative = true }";
    scratch.write(".cargo/config.toml", setting);
    let cache =
        |arguments: &str| json(&hip(&scratch, &format!("cache {arguments} --json")).succeeds());

    let files = run(&scratch, "find", "cache -mindepth 3 -type f");
    let files: Vec<_> = files.lines().map(|file| scratch.path(file)).collect();
    let bytes: u64 = files.iter().map(|file| file.metadata().unwrap().len()).sum();
    let foreign = scratch.write(files[0].with_file_name("notes.txt"), "mine");
    for (file, days) in files.iter().zip([30, 5]) {
        let then = SystemTime::now() - Duration::from_secs(days * 24 * 60 * 60);
        File::open(file).unwrap().set_modified(then).unwrap();
    }
    let shown = cache("");
    assert_eq!([&shown["entries"], &shown["bytes"]], [files.len() as u64, bytes]);
    assert_mentions(hip(&scratch, "cache show").stdout, ["of 5.0 GiB", "30 days ago"]);

    assert_eq!(cache("prune")["removed_entries"], 0);
    let left = cache("prune --older-than 10")["bytes"].as_u64().unwrap();
    assert_eq!([0, 1, 2].map(|index| files[index].exists()), [false, true, true]);
    assert_eq!(cache(&format!("prune --max-size {}", left - 1))["removed_entries"], 1);
    assert!(!files[1].exists());
    assert_eq!(cache("prune --all")["entries"], 0);
    assert!(foreign.exists() && !files[2].exists());
}

#[test]
fn without_a_cache_it_names_the_variable() {
    let scratch = Scratch::new();
    assert_mentions(hip(&scratch, "cache").succeeds().stdout, ["HIP_BUILD_CACHE_DIR"]);
    assert_mentions(hip(&scratch, "cache prune").fails().stderr, ["HIP_BUILD_CACHE_DIR"]);
}
