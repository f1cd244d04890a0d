//! `whole_program(true)` is clang's own link.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use super::{Case, Layout, must};
use crate::program::{Flags, Linking};
use crate::support::{ARCH, Outcome, Scratch, images, toolchain};

/// What the gap after a function reads as. The last two are several words of zeros, and just one.
const PADDING: [&str; 3] = ["s_nop 0", "...", "v_cndmask_b32_e32 v0, s0, v0, vcc"];

/// Each function's instructions, in the image of `library` that has most kernels.
fn machine_code(library: &Path, scratch: &Scratch) -> BTreeMap<String, Vec<String>> {
    let images = images(library);
    let image = images.iter().max_by_key(|image| image.kernels(ARCH).len()).unwrap();
    let mut disassemble = Command::new(toolchain().llvm_bin_dir().join("llvm-objdump"));
    disassemble.arg("-d").arg(scratch.write("code-object", &image.code_objects[ARCH]));
    let listing = Outcome::of(&mut disassemble).succeeds().stdout;

    let mut functions = BTreeMap::new();
    for block in listing.split("\n\n") {
        let Some((label, body)) = block.split_once(">:\n") else { continue };
        let lines = body.lines().map(|line| line.split("//").next().unwrap().trim());
        let mut instructions: Vec<_> = lines.map(str::to_owned).collect();
        forget_distances(&mut instructions);
        while instructions.last().is_some_and(|last| PADDING.contains(&last.as_str())) {
            instructions.pop();
        }
        functions.insert(label.split_once('<').unwrap().1.to_owned(), instructions);
    }
    functions
}

/// The two additions after `s_getpc_b64` hold the distance to a symbol. It depends on the size of
/// the symbol table, where names hold a hash of the source's path.
fn forget_distances(instructions: &mut [String]) {
    let mut additions_left = 0;
    for instruction in instructions {
        if instruction.starts_with("s_getpc_b64") {
            additions_left = 2;
        } else if additions_left > 0 && instruction.starts_with("s_add") {
            instruction.truncate(instruction.rfind(',').unwrap());
            additions_left -= 1;
        }
    }
}

/// Has work for the optimiser that only a view of all files allows, such as propagating the one
/// argument that `scale` ever gets.
fn case(opt_level: u32) -> Case {
    let header = "extern __device__ int count; __device__ int scale(int, int), hook();
                  struct Shape { __device__ virtual int area(); };";
    Case::new(header)
        .file(
            "__device__ int count = 1;
             NOINLINE __device__ int scale(int x, int by) { return x * by + count; }
             WEAK __device__ int hook() { return 1; }
             __device__ int Shape::area() { return hook(); }
             ON_GPU(first, scale(++count, 3))",
        )
        .file(
            "WITH_MAIL(make, new (mail) Shape, scale(opaque(2), 3))
             NOINLINE __device__ int halve(int x) { return x / 2; }
             ON_GPU(apart, halve(opaque(84)))",
        )
        .file(
            "__device__ int hook() { return 5; }
             __device__ int halve(int);
             ON_GPU(also_apart, halve(opaque(4)))
             WITH_MAIL(call, ((Shape*)mail)->area())",
        )
        .flags(Flags { opt_level, ..Flags::default() })
}

#[test]
fn machine_code_is_that_of_clangs_own_link() {
    for (layout, opt_level) in
        [(Layout::OneCrate, 3), (Layout::CrateForEachFile, 3), (Layout::OneCrate, 0)]
    {
        let (mut program, scratch) = (case(opt_level).program(layout), Scratch::new());
        program.crates.last_mut().unwrap().linking = Linking::WholeProgram;
        let reference = must(program.build_with_clang(&scratch), "clang's own link");
        let ours = must(program.build_with_hip_build(&scratch), "hip-build").runnable;
        assert_eq!(must(ours.values(), "the program"), [8, 8, 42, 2, 5]);

        let expected = machine_code(&reference.library, &scratch);
        assert!(expected.len() > program.calls.len(), "{:?}", expected.keys());
        assert_eq!(machine_code(&ours.library, &scratch), expected, "{layout:?} at -O{opt_level}");
    }
}

#[test]
fn code_that_cannot_be_cut_is_linked() {
    // clang 15 cannot parse its own text of these constructors.
    let code = "struct V { __device__ virtual int get() { return 40; } };
                struct L : virtual V { NOINLINE __device__ L() {} };
                struct D : L { NOINLINE __device__ D() {} };
                __device__ int jump(int to) {
                    void* labels[] = {&&one, &&two};
                    goto *labels[to];
                    one: return 1;
                    two: return 2;
                }
                ON_GPU(answer, D().get() + (opaque(true) ? 2 : jump(opaque(1))))";
    let (mut program, scratch) =
        (Case::new("").file(code).program(Layout::OneCrate), Scratch::new());
    program.crates[0].linking = Linking::WholeProgram;
    let built = must(program.build_with_hip_build(&scratch), "hip-build");
    assert_eq!(must(built.runnable.values(), "the program"), [42]);
}
