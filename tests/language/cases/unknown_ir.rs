//! IR that today's clang does not write for HIP, as a future one might. It costs only speed.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use super::Case;
use crate::building::Built;
use crate::support::{Scratch, toolchain};

/// The wrapper adds to the device IR of the sources that have this line.
const MARK: &str = r#"extern "C" __attribute__((used)) __device__ void has_more_ir() {}"#;

/// Runs clang, and appends `more.ll` to its output if that is device IR with the mark.
const WRAPPER: &str = r#"#!/bin/bash
set -e
"$@"
while (($#)) && [[ $1 != -o ]]; do shift; done
[[ -f ${2-} ]] && text=$("$LLVM_LINK" -S "$2" 2>/dev/null) || exit 0
[[ $text == *'target triple = "amd'* && $text == *'@has_more_ir('* ]] || exit 0
format=()
[[ $(head -c 2 "$2") == BC ]] || format=(-S)
cat - "${0%/*}/more.ll" <<<"$text" | "$LLVM_LINK" "${format[@]}" - -o "$2"
touch "${0%/*}/appended"
"#;

#[track_caller]
fn check<const N: usize>(mut case: Case, more_ir: &str, values: [i32; N], inspect: fn(&Built)) {
    let scratch = Scratch::new();
    scratch.write("more.ll", more_ir);
    let wrapper = scratch.write("wrapper", WRAPPER);
    fs::set_permissions(&wrapper, Permissions::from_mode(0o755)).unwrap();
    let llvm_link = toolchain().llvm_bin_dir().join("llvm-link");
    case.variables.push(("HIP_BUILD_WRAPPER", format!("'{}'", wrapper.display())));
    case.variables.push(("LLVM_LINK", llvm_link.display().to_string()));
    case.may_be_uncut().check_each_layout(values, |built| {
        fs::remove_file(scratch.path("appended")).expect("the wrapper found no marked IR");
        inspect(built);
    });
}

fn assert_fell_back(built: &Built) {
    assert!(!built.fall_backs.is_empty(), "the log names no uncut unit");
}

/// The marked file is in the middle: it uses a variable and a function from below, is called from
/// above, has a weak function overridden from above, and hands out a function pointer.
fn tied_in_every_way() -> Case {
    Case::new("extern __device__ int count; __device__ int add(int), step(), hook();")
        .file(
            "__device__ int count = 10; __device__ int add(int x) { return count += x; }
             ON_GPU(below, add(1))",
        )
        .file(&format!(
            "{MARK}
             WEAK __device__ int hook() {{ return 1; }}
             __device__ int step() {{ static int steps; return ++steps; }}
             static __device__ int seven() {{ return 7; }}
             WITH_MAIL(middle, mail[0] = (void*)seven, add(hook()) + step())"
        ))
        .file("WITH_MAIL(indirect, ((int (*)())mail[0])())")
        .file(
            "__device__ int hook() { return 100; }
             ON_GPU(above, count + step())",
        )
}

const TIED_VALUES: [i32; 4] = [11, 112, 7, 113];

#[test]
fn unknown_named_metadata() {
    let more = "!future.table = !{!99999}\n!99999 = !{ptr @has_more_ir, i32 1}\n";
    check(tied_in_every_way(), more, TIED_VALUES, assert_fell_back);
}

#[test]
fn ifunc() {
    let more = "@chosen = hidden ifunc void (), ptr @choose\n\
                define hidden ptr @choose() { ret ptr @has_more_ir }\n";
    check(tied_in_every_way(), more, TIED_VALUES, assert_fell_back);
}

#[test]
fn module_assembly() {
    check(tied_in_every_way(), "module asm \"; a comment\"\n", TIED_VALUES, assert_fell_back);
}

#[test]
fn variable_that_module_assembly_defines_has_one_copy() {
    let lines = [".pushsection .data", ".globl count", ".hidden count", ".p2align 2", "count:"];
    let lines = lines.iter().chain(&[".long 40", ".popsection"]);
    let more: String = lines.map(|line| format!("module asm \"{line}\"\n")).collect();
    let case = Case::new(r#"extern __device__ __attribute__((visibility("hidden"))) int count;"#)
        .file(&format!("{MARK}\nON_GPU(here, ++count)"))
        .file("ON_GPU(there, ++count)");
    check(case, &more, [41, 42], assert_fell_back);
}

#[test]
fn variable_behind_an_alias_of_its_second_half_has_one_copy() {
    let more = "@pair = internal addrspace(1) global [2 x i32] [i32 0, i32 40]\n\
                @second = hidden alias i32, getelementptr (i32, ptr addrspace(1) @pair, i64 1)\n";
    let case = Case::new(r#"extern __device__ __attribute__((visibility("hidden"))) int second;"#)
        .file(MARK)
        .file("ON_GPU(here, ++second)")
        .file("ON_GPU(there, ++second)");
    check(case, more, [41, 42], |_| {});
}
