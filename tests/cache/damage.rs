//! Whatever is read back from a store is checked, and made again if it is damaged.

use std::fs;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::standalone::{Project, subjects};
use crate::support::crates::{app, caller, math};
use crate::support::{Workspace, assert_mentions};

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

/// Damages a file as a failing disk would, which leaves its time as it was.
fn damage(path: &Path, truncate: bool) {
    let (content, file) = (fs::read(path).unwrap(), fs::File::options().write(true).open(path));
    let (file, middle) = (file.unwrap(), content.len() / 2);
    let time = file.metadata().unwrap().modified().unwrap();
    match content.get(middle) {
        Some(byte) if !truncate => file.write_all_at(&[byte ^ 1], middle as u64).unwrap(),
        _ => file.set_len(middle as u64).unwrap(),
    }
    file.set_modified(time).unwrap();
}

#[test]
fn damaged_files_of_a_library_are_made_again_in_the_same_build() {
    let mut project = Project::new();
    project.rdc("total.hip", "__device__ int total = 1;\nON_GPU(other, ++total)");
    let code = "extern __device__ int total;\nON_GPU(value, total += 10)\nON_HOST(host, 0 + 0)";
    project.rdc("value.hip", code).build();
    let store = project.scratch.path("out/hip-build/store/kernels");
    let is_any: fn(&[u8]) -> bool = |_| true;
    let is_binary: fn(&[u8]) -> bool = |content| content.contains(&0);
    for (round, (chosen, truncate)) in (1..).zip([(is_binary, false), (is_any, true)]) {
        let files = files_below(&store).into_iter();
        files.filter(|it| chosen(&fs::read(it).unwrap())).for_each(|it| damage(&it, truncate));
        project.edit("value.hip", &format!("0 + {}", round - 1), &format!("0 + {round}"));
        assert_eq!(project.values(&project.build(), ["value", "other", "host"]), [11, 12, round]);
    }
}

#[test]
fn damage_in_a_dependency_has_its_script_run_again() {
    let blur = caller("blur", "math", "twice.h", "twice(21)");
    let workspace = Workspace::of([math(), blur, app(["blur"], ["blur"])]);
    assert_eq!(workspace.run("app").values(), [42]);
    assert_eq!(workspace.build("app").scripts, [""; 0]);

    let work_dir = workspace.out_dir("math").join("hip-build");
    let is_ir = |file: &PathBuf| fs::read(file).unwrap().starts_with(b"target ");
    files_below(&work_dir.join("store"))
        .into_iter()
        .filter(is_ir)
        .for_each(|it| damage(&it, false));
    workspace.edit("blur/hip/blur.hip", "21", "22");
    assert_mentions(workspace.build_error("app"), ["`math` was damaged", "build again"]);
    assert_eq!(workspace.run("app").values(), [44]);

    damage(&work_dir.join("manifest.json"), false);
    workspace.edit("blur/hip/blur.hip", "22", "23");
    assert_mentions(workspace.build_error("app"), ["manifest.json is damaged", "build again"]);
    assert_eq!(workspace.run("app").values(), [46]);
    assert_eq!(workspace.build("app").scripts, [""; 0]);
}

#[test]
fn damaged_precompiled_header_is_made_again() {
    let mut project = Project::new();
    project.scratch.write("heavy.h", "// padding\n".repeat(2000) + "#include <test.h>");
    project.scratch.write("value.hip", "#include \"heavy.h\"\nON_GPU(value, 0 + 0)");
    project.call("source", "value.hip").build();
    for round in 1..=2 {
        let files = files_below(&project.scratch.path("out")).into_iter();
        files.filter(|it| it.extension() == Some("pch".as_ref())).for_each(|it| damage(&it, false));
        project.edit("value.hip", &format!("0 + {}", round - 1), &format!("0 + {round}"));
        let build = project.build();
        assert_eq!(subjects(&build, "precompiled the preamble of").len(), 2);
        assert_eq!(project.values(&build, ["value"]), [round]);
    }
}
