//! CUDA's own tools, and what they say of a program's images.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use hip_build::{Artifacts, HipBuild};

use crate::standalone::Project;
use crate::support::{Outcome, PROJECT, Scratch};

pub const SM: &str = "sm_90";

/// The nvcc that `scripts/test` has installed, or found.
pub fn nvcc() -> PathBuf {
    std::env::var_os("NVCC").expect("NVCC names nvcc; scripts/test sets it").into()
}

pub fn cuobjdump(option: &str, file: &Path) -> String {
    let mut command = Command::new(nvcc().with_file_name("cuobjdump"));
    Outcome::of(command.arg(option).arg(file)).succeeds().stdout
}

/// The kinds of code in a file, as `sm_90` and `compute_90`, each once.
pub fn code_in(file: &Path) -> Vec<String> {
    let mut kinds = BTreeSet::new();
    for (option, prefix) in [("--list-elf", "sm"), ("--list-ptx", "compute")] {
        let listing = cuobjdump(option, file);
        let gpus = listing.lines().filter_map(|line| line.rsplit_once(".sm_")?.1.split('.').next());
        kinds.extend(gpus.map(|gpu| format!("{prefix}_{gpu}")));
    }
    kinds.into_iter().collect()
}

/// The kernels, functions and variables that each cubin of a file defines.
pub fn definitions(file: &Path) -> Vec<BTreeSet<String>> {
    let defined = |table: &str| {
        let lines = table.lines().filter(|it| it.starts_with("STT_") && !it.contains(" U "));
        lines.filter_map(|line| line.split_whitespace().last()).map(str::to_owned).collect()
    };
    cuobjdump("--dump-elf-symbols", file).split("symbols:").skip(1).map(defined).collect()
}

/// A builder that works outside Cargo, for [`SM`].
pub fn builder(scratch: &Scratch) -> HipBuild {
    let mut build = scratch.bare_builder();
    build.arch(SM);
    build
}

/// A build in a process of its own, for [`SM`].
pub fn project() -> Project {
    let mut project = Project::with_real_headers();
    project.env("HIP_BUILD_ARCH", SM);
    project
}

/// The arguments with which a link adds `record.c` to a program.
pub fn recorder() -> Vec<String> {
    let wrapped = ["FatBinary", "Function", "Var", "ManagedVar"];
    let wraps = wrapped.map(|name| format!("-Wl,--wrap=__cudaRegister{name}"));
    let source = format!("{PROJECT}/tests/nvidia/record.c");
    [&wraps[..], &["-Wl,--wrap=main".to_owned(), source, "-lc".to_owned()]].concat()
}

/// The names that a program with the [`recorder`] registers in each of its images, after checking
/// that the image has them for every GPU.
#[track_caller]
pub fn registered(program: &Path) -> Vec<Vec<String>> {
    let folder = Scratch::new();
    let printed = Outcome::of(Command::new(program).current_dir(folder.path(""))).succeeds().stdout;
    let mut by_image = BTreeMap::<_, Vec<_>>::new();
    for (image, name) in printed.lines().filter_map(|line| line.split_once(' ')) {
        by_image.entry(image).or_default().push(name.to_owned());
    }
    for (image, names) in &mut by_image {
        let cubins = definitions(&folder.path(image));
        assert!(!cubins.is_empty(), "the image of {names:?} has no machine code");
        for cubin in cubins {
            assert!(names.iter().all(|it| cubin.contains(it)), "{names:?} are not in {cubin:?}");
        }
        names.sort();
    }
    let mut images: Vec<_> = by_image.into_values().collect();
    images.sort();
    images
}

/// Links the archives into a C++ program, and gives what [`registered`] does.
#[track_caller]
pub fn registered_by(scratch: &Scratch, artifacts: &Artifacts) -> Vec<Vec<String>> {
    let program = scratch.path("program");
    let runtime = std::fs::read_dir(scratch.path("out/hip-build")).unwrap().flatten();
    let mut runtime = runtime.map(|it| it.path()).filter(|it| it.extension() == Some("a".as_ref()));
    let mut link = Command::new("cc");
    link.args(recorder()).arg("-Wl,--whole-archive").args(artifacts.archives());
    link.arg("-Wl,--no-whole-archive").arg(runtime.next().unwrap()).arg("-lstdc++");
    Outcome::of(link.arg("-o").arg(&program)).succeeds();
    registered(&program)
}
