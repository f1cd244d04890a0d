//! An edit redoes no more of the bindings than it must.

use std::fs;

use crate::support::{Outcome, Scratch, Workspace, assert_mentions};
use crate::vendors::VENDORS;
use crate::{bind, bound_program, text_of};

fn passes_for_bindings(build: &Outcome) -> usize {
    build.steps("compiled").iter().filter(|step| step.contains("(for its bindings)")).count()
}

#[test]
fn only_an_edit_outside_kernels_describes_the_source_again() {
    let main = r#"
        let mut out = Buffer::zeroed(1)?;
        gpu::put(Launch::new(1, 1), gpu::Pair { a: 1, b: 2 }, &mut out)?;
        println!("out = {}", out.to_vec()?[0]);"#;
    let code = "#include <pair.h>
                __global__ void put(Pair pair, int* out) { *out = 10 * pair.a + pair.b; }";
    let app = bound_program(main)
        .file("include/pair.h", "struct Pair { int a; int b; };")
        .with(r#".include("include").bind_type("Missing", "u8")"#);
    let workspace = Workspace::of([app.ordinary("put.hip", code)]);
    let build = workspace.build("app");
    assert_mentions(build.warnings().join("\n"), ["`bind_type` names `Missing`"]);
    assert_eq!((passes_for_bindings(&build), workspace.run_built("app").values()), (2, vec![12]));
    let bindings = workspace.out_dir("app").join("gpu.rs");
    let written = || fs::metadata(&bindings).unwrap().modified().unwrap();
    let first = written();

    workspace.edit("app/hip/put.hip", "10 *", "30 *");
    let build = workspace.build("app");
    assert_eq!((passes_for_bindings(&build), workspace.run_built("app").values()), (0, vec![32]));

    // The first edit that adds a line has the compiler show that no type depends on `__LINE__`.
    workspace.edit("app/hip/put.hip", "30 *", "\n40 *");
    assert_eq!(passes_for_bindings(&workspace.build("app")), 2);
    workspace.edit("app/hip/put.hip", "40 *", "\n20 *");
    let build = workspace.build("app");
    assert_eq!((passes_for_bindings(&build), workspace.run_built("app").values()), (0, vec![22]));

    workspace.edit("app/hip/put.hip", "__global__", "// A comment.\n__global__");
    assert_eq!((passes_for_bindings(&workspace.build("app")), written()), (2, first));

    workspace.edit("app/include/pair.h", "int a; int b;", "char b; long a;");
    assert_eq!(workspace.run("app").values(), [22]);
    assert_mentions(fs::read_to_string(&bindings).unwrap(), ["pub a: i64"]);
}

#[test]
fn template_that_is_only_pointed_to_has_its_members_if_it_can() {
    let code = "template <class T> struct Box { T value; Box<T*>* next; };
                template <class T> struct Secret;
                __global__ void put(Box<int>*, Secret<int>*) {}";
    for vendor in VENDORS {
        let scratch = Scratch::new();
        let text = text_of(&bind(&mut vendor.source(&scratch, code)));
        assert_mentions(text, ["pub value: i32", "`Secret<int>`, which is only declared"]);
    }
}

/// The second folder's name takes another way to clang.
#[test]
fn passes_for_bindings_use_precompiled_headers_and_still_compare_both_sides() {
    for folder in ["plain", "semi;colon"] {
        let header =
            format!("#pragma once\n{}struct Cell {{ int a; }};", "// padding\n".repeat(2000));
        let code =
            "#include \"cell.h\"\n__global__ void put(Cell cell, int* out) { *out = cell.a; }";
        let app = bound_program("")
            .file(&format!("{folder}/cell.h"), &header)
            .file(&format!("{folder}/put.hip"), &format!("#include <test.h>\n{code}"))
            .with(&format!(".source(\"{folder}/put.hip\")"));
        let (workspace, source) = (Workspace::of([app]), &format!("app/{folder}/put.hip"));
        workspace.build("app");

        workspace.edit(source, "Cell cell", "Cell cell, char added");
        let build = workspace.build("app");
        assert_eq!(passes_for_bindings(&build), 2);
        assert_mentions(&build.stderr, ["precompiled the preamble of"]);
        assert!(!build.stderr.contains("a precompiled header broke"), "{build}");
        let bindings = fs::read_to_string(workspace.out_dir("app").join("gpu.rs")).unwrap();
        assert_mentions(bindings, ["pub a: i32", "added: i8"]);

        let differs =
            "struct Odd {\n#ifdef __HIP_DEVICE_COMPILE__\nlong\n#else\nint\n#endif\n b; };";
        workspace.edit(
            source,
            "__global__ void put(",
            &format!("{differs}\n__global__ void put(Odd, "),
        );
        assert_mentions(workspace.build_error("app"), ["`Odd::b`", "8 bytes", "4 bytes"]);
    }
}
