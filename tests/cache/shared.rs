//! `HIP_BUILD_CACHE_DIR`, and the reproducible output that it rests on.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::standalone::{Project, archives, subjects};
use crate::support::crates::{adder, app, counter};
use crate::support::{Outcome, Scratch, Workspace, assert_mentions};

/// Has every kind of step, and every way for a folder's name to get into the output.
fn checkout(folder: &str) -> Workspace {
    let generated = r##"#include <test.h>
                        ON_GPU(generated, sizeof __FILE__ > 1)"##;
    let script = format!(
        r#"let source = std::env::var("OUT_DIR").unwrap() + "/generated.hip";
           std::fs::write(&source, {generated:?}).unwrap();
           hip().rdc_source(source).compile("app");"#
    );
    let plain = "#include <file.h>\nON_GPU(plain, file()[0] + __FILE__[0] > 0)";
    let library = counter().header("file.h", "constexpr auto file() { return __FILE__; }");
    let user = adder("user", 1).ordinary("plain.hip", plain).with(".debug(true)");
    let program = app(["user"], ["user", "read_count", "plain", "generated"]).script(&script);
    Workspace::in_folder(folder, [library, user, program])
}

const VALUES: [i32; 4] = [101, 101, 1, 1];

fn work(build: &Outcome) -> Vec<&str> {
    assert_eq!(build.scripts, ["app", "counter", "user"]);
    ["compiled", "linked"].iter().flat_map(|verb| build.steps(verb)).collect()
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn cached_project() -> (Project, PathBuf) {
    let mut project = Project::of("1000");
    let cache = project.scratch.path("cache");
    project.env("HIP_BUILD_CACHE_DIR", &cache);
    (project, cache)
}

#[test]
fn two_checkouts_make_identical_archives_without_a_cache() {
    let [first, second] = ["here", "somewhere/further away"].map(|folder| {
        let workspace = checkout(folder);
        assert_eq!(workspace.run("app").values(), VALUES);
        let outputs = ["counter", "user", "app"].map(|name| files(&workspace.out_dir(name)));
        let archives =
            outputs.concat().into_iter().filter(|it| it.extension() == Some("a".as_ref()));
        let named = |path: PathBuf| (path.file_name().unwrap().to_owned(), fs::read(path).unwrap());
        archives.map(named).collect::<BTreeMap<_, _>>()
    });
    assert!(first.len() >= 4 && first.keys().eq(second.keys()));
    for (name, content) in first {
        assert!(content == second[&name], "{name:?} differs");
    }
}

#[test]
fn cache_serves_clippy_other_profiles_and_other_checkouts() {
    let cache = Scratch::new();
    let (mut first, mut second) = (checkout("here"), checkout("somewhere/further away"));
    assert!(!work(&first.env("HIP_BUILD_CACHE_DIR", cache.path("")).build("app")).is_empty());
    assert_eq!(work(&first.cargo(["clippy"]).succeeds()), [""; 0]);

    let optimised = first.profile("opt-level = 2").build("app");
    assert!(work(&optimised).iter().all(|step| step.contains("for host")), "{optimised}");
    assert_eq!(first.run_built("app").values(), VALUES);

    drop(first);
    assert_eq!(work(&second.env("HIP_BUILD_CACHE_DIR", cache.path("")).build("app")), [""; 0]);
    assert_eq!(second.run_built("app").values(), VALUES);

    // What came from the cache watches this checkout's headers.
    second.edit("counter/include/file.h", "__FILE__", r#""\x80""#);
    assert_eq!(second.run("app").values(), [101, 101, 0, 1]);
}

#[test]
fn checkouts_whose_headers_differ_get_their_own_results_and_warnings() {
    let cache = Scratch::new();
    for (number, passes) in [(1, 2), (2, 2), (1, 0)] {
        let mut project = Project::new();
        project.scratch.write("number.h", format!("#warning careful\n#define NUMBER {number}"));
        project.rdc("value.hip", "#include \"number.h\"\nON_GPU(value, NUMBER)");
        let build = project.env("HIP_BUILD_CACHE_DIR", cache.path("")).build();
        assert_eq!(subjects(&build, "compiled").len(), passes);
        assert_eq!(project.values(&build, ["value"]), [number]);
        let warning = project.scratch.path("number.h:1:2: warning: careful");
        assert_mentions(build.stderr, [warning.to_str().unwrap()]);
    }
}

#[test]
fn damaged_entries_are_rebuilt_and_replaced() {
    let (project, cache) = cached_project();
    let expected = archives(&project.build());
    let damages: [fn(&mut Vec<u8>); 3] = [
        Vec::clear,
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| *bytes.last_mut().unwrap() ^= 1,
    ];
    for damage in damages {
        for file in files(&cache) {
            let mut bytes = fs::read(&file).unwrap();
            damage(&mut bytes);
            fs::write(file, bytes).unwrap();
        }
        for passes in [2, 0] {
            let build = project.clean().build();
            assert_eq!(subjects(&build, "compiled").len(), passes);
            assert!(archives(&build) == expected);
        }
    }
    assert_eq!(project.value(), 1000);
}

#[test]
fn size_limit_evicts_the_oldest_entries_and_no_foreign_file() {
    let (mut project, cache) = cached_project();
    let size = || files(&cache).iter().map(|file| file.metadata().unwrap().len()).sum::<u64>();
    project.build();
    let limit = size() * 5 / 2;
    let foreign = ["cache/notes", "cache/v1/00/notes"].map(|file| project.scratch.write(file, ""));
    project.env("HIP_BUILD_CACHE_SIZE", format!("{}K", limit / 1024));
    for number in 1000..1006 {
        project.edit("value.hip", &number.to_string(), &(number + 1).to_string());
        project.build();
        assert!(size() <= limit, "{} bytes exceed {limit}", size());
    }
    assert!(foreign.iter().all(|file| file.exists()));
    assert_eq!(subjects(&project.clean().build(), "compiled").len(), 0);
    project.edit("value.hip", "1006", "1000");
    assert_eq!(subjects(&project.clean().build(), "compiled").len(), 2);
    assert_eq!(project.env("HIP_BUILD_CACHE_SIZE", "0").clean().value(), 1000);
}

#[test]
fn bad_settings_are_errors_and_an_unwritable_cache_is_a_warning() {
    let (mut project, _) = cached_project();
    let error = project.env("HIP_BUILD_CACHE_SIZE", "plenty").error();
    assert_mentions(error, ["HIP_BUILD_CACHE_SIZE", "plenty", "help:"]);
    let error = project.env("HIP_BUILD_CACHE_SIZE", "").env("HIP_BUILD_CACHE_DIR", "cache").error();
    assert_mentions(error, ["HIP_BUILD_CACHE_DIR", "relative", "help:"]);

    let file = project.scratch.write("file", "");
    let build = project.env("HIP_BUILD_CACHE_DIR", file).build();
    assert_mentions(&build.stderr, ["HIP_BUILD_CACHE_DIR was not updated"]);
    assert_eq!(project.values(&build, ["value"]), [1000]);
}
