use crate::support::crates::{adder, app, caller, counter, math};
use crate::support::{Package, Workspace, assert_mentions};
use crate::*;

fn tree(workspace: &Workspace, arguments: &str) -> Outcome {
    let cargo = workspace.cargo_command();
    let mut command = Command::new(PROGRAM);
    command.envs(cargo.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.current_dir(workspace.path("")).arg("tree").args(arguments.split_whitespace());
    workspace.finish(&mut command)
}

fn library<'a>(report: &'a Value, package: &str) -> &'a Value {
    let mut crates = report["crates"].as_array().unwrap().iter();
    &crates.find(|found| found["name"] == package).unwrap()["libraries"][0]
}

#[test]
fn it_shows_the_image_that_the_program_registers_and_why() {
    let workspace = Workspace::of([
        math(),
        counter(),
        adder("bump", 5),
        app(["bump", "math"], ["bump", "read_count"]),
    ]);
    let ran = workspace.run("app");
    assert_eq!((ran.values(), ran.registered_images()), (vec![105, 105], 1));

    let report = json(&tree(&workspace, "--json").succeeds());
    let [merged, replaced] = ["bump", "counter"].map(|name| &library(&report, name)["images"][0]);
    assert_eq!([&merged["live"], &replaced["live"]], [true, false]);
    assert_eq!(merged["replaces"][0], replaced["id"]);
    assert_eq!(library(&report, "counter")["units"][0]["served_by"][0], merged["id"]);
    assert_eq!(report["warnings"], Value::Array(Vec::new()));

    let (id, reason) = (merged["id"].as_str().unwrap(), merged["reasons"][0].as_str().unwrap());
    assert_mentions(reason, ["count"]);
    let served = format!("hip/counter.hip: served by {id}");
    let text = tree(&workspace, "").succeeds().stdout;
    assert_mentions(text, [&served, reason, "hip/twice.hip: needs no image", ", replaced"]);
    let edge = format!("{} -> {}", merged["id"], library(&report, "counter")["units"][0]["id"]);
    assert_mentions(tree(&workspace, "--dot").succeeds().stdout, ["digraph", &edge]);

    let alone = json(&tree(&workspace, "--json -p counter").succeeds());
    assert_eq!(each(&alone["crates"], "name"), ["counter"]);
    assert_eq!(library(&alone, "counter")["images"][0]["live"], true);
}

#[test]
fn it_warns_where_device_code_stops_even_when_that_breaks_the_build() {
    let call = "__device__ int twice(int);\nON_GPU(blur, twice(21))";
    let mut workspace = Workspace::of([
        math(),
        Package::library("middle").without_script().depends_on(["math"]),
        Package::library("blur").depends_on(["middle"]).rdc("blur.hip", call),
        caller("unlinked", "math", "twice.h", "twice(1)").without_links(),
        Package::library("harmless").without_script().depends_on(["math"]),
        app(["harmless"], []),
    ]);
    let broken = tree(&workspace, "--json").fails();
    assert_eq!(each(&json(&broken)["warnings"], "package"), ["middle", "unlinked"]);
    assert_mentions(
        broken.stderr,
        [
            "`middle` hides the device code of `math` from `blur`",
            "add `links = \"middle\"`",
            "compile(\"middle\")",
            "`unlinked` has relocatable device code but no `links` key",
        ],
    );

    workspace.add(Package::library("middle").depends_on(["math"]));
    let mended = json(&tree(&workspace, "--json").succeeds());
    assert_eq!(each(&mended["warnings"], "kind"), ["missing-links"]);
}
