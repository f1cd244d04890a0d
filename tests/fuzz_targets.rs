//! Runs the fuzzer's targets on seeded inputs, so that they hold between runs of `scripts/fuzz`.

#![cfg(feature = "cli")]

mod support;
#[path = "../fuzz/targets/mod.rs"]
mod targets;

use fastrand::Rng;
use hip_build::fuzzing::cut_to_all_symbols;
use targets::{TARGETS, random_module, same_code};

fn check(target: &str, input: &[u8]) -> bool {
    (TARGETS.iter().find(|it| it.name == target).unwrap().check)(input)
}

fn choices(seed: u64) -> Vec<u8> {
    let mut random = Rng::with_seed(seed);
    (0..600).map(|_| random.u8(..)).collect()
}

/// Checks `input` with a few bytes overwritten, many times over. Gives how often it was accepted.
fn accepted_when_damaged(target: &str, input: &[u8], times: usize) -> usize {
    let mut random = Rng::with_seed(1);
    let is_accepted = |_: &usize| {
        let mut damaged = input.to_vec();
        for _ in 0..random.usize(1..5) {
            let byte = [0xff, random.u8(..), input[random.usize(..input.len())]][random.usize(..3)];
            damaged[random.usize(..input.len())] = byte;
        }
        check(target, &damaged)
    };
    (0..times).filter(is_accepted).count()
}

#[test]
fn cutting_a_module_to_all_its_symbols_gives_its_own_code() {
    assert!((0..500).all(|seed| check("cut", &choices(seed))));
}

#[test]
fn comparison_finds_each_kind_of_wrong_cut() {
    let module = "%A = type { i32 }\n@a = global %A zeroinitializer\n@b = internal global i8 1\n\
                  define linkonce_odr void @f() #1 {\n  store ptr @b, ptr @a, !note !1\n}\n\
                  attributes #1 = { cold }\n!1 = !{i32 7}\n";
    let cut = cut_to_all_symbols(module).unwrap();
    assert_eq!(same_code::compare(module, &cut), Ok(()));
    for (right, wrong) in [
        ("{ i32 }", "{ i64 }"),
        ("i8 1", "i8 2"),
        ("cold", "hot"),
        ("i32 7", "i32 8"),
        ("weak_odr", "weak"),
        ("@\"f\"", "@\"g\""),
        ("store ptr @\"b\"", "store ptr @\"a\""),
        (", !note !0", ""),
    ] {
        assert!(same_code::compare(module, &cut.replace(right, wrong)).is_err(), "{right}");
    }
}

#[test]
fn damaged_ir_is_refused_or_cut() {
    let module = |seed| random_module::generate(&choices(seed));
    let accepted = (0..20).map(|seed| accepted_when_damaged("ir", module(seed).as_bytes(), 100));
    assert!((100..1900).contains(&accepted.sum::<usize>()), "the damage tests too little");
}

#[test]
fn readers_of_text_lose_nothing() {
    for text in [
        "-Xarch_host -O2 --include-directory a\\ b '-DX=\"y\"' # note\n--stdlib=libc++ -I",
        "out: /a\\ b.h \\\n /c$$.h\n",
        "In file included from a.h:1:\nb.h:2:3: warning: unused\n  int x;\n",
        "gfx90a:xnack-:sramecc+",
        "_ZN3app7countedIiEET_S1_.static.1f",
        "1.5 GiB",
    ] {
        assert_eq!(accepted_when_damaged("text", text.as_bytes(), 300), 300);
    }
}

#[test]
fn scanners_of_sources_take_any_text() {
    let source = "#define A \\\n \"é\" /* b */\n#include \"a.h\"\r\n#if __has_include(<b>)\n#endif\n\
                  #pragma GCC visibility push(hidden)\n__attribute__((device)) T<int> f(int);\n\
                  __global__ void k(char* c) { *c = '}' + 1'000; // größe\n}";
    assert!((100..2900).contains(&accepted_when_damaged("source", source.as_bytes(), 3000)));
}

mod with_clang {
    use std::fs;
    use std::process::Command;

    use super::support::{ARCH, Outcome, PROJECT, Scratch, clang, toolchain};
    use super::*;

    fn sample(flags: &str) -> Vec<u8> {
        let scratch = Scratch::new();
        let mut command = clang();
        command.args(["-nogpuinc", "-nogpulib", &format!("--offload-arch={ARCH}")]);
        command.args(flags.split(' ')).arg(format!("{PROJECT}/fuzz/sample.hip"));
        Outcome::of(command.arg("-o").arg(scratch.path("out"))).succeeds();
        fs::read(scratch.path("out")).unwrap()
    }

    #[track_caller]
    fn assert_llvm_accepts(module: &str) {
        let scratch = Scratch::new();
        let mut link = Command::new(toolchain().llvm_bin_dir().join("llvm-link"));
        link.arg(scratch.write("module.ll", module)).arg("-o").arg(scratch.path("module.bc"));
        Outcome::of(&mut link).succeeds();
    }

    #[test]
    fn cutting_clangs_module_to_all_its_symbols_gives_its_own_code() {
        for flags in ["-O0", "-O0 -g", "-O3", "-O2 -g", "-O2 -Xclang -disable-llvm-passes"] {
            let text = sample(&format!("-fgpu-rdc --cuda-device-only -S -emit-llvm {flags}"));
            // Newer clangs append an index for the linker, which `llvm-link` does not print.
            let text = String::from_utf8(text).unwrap();
            let module: String =
                text.split_inclusive('\n').filter(|it| !it.starts_with('^')).collect();
            let cut = cut_to_all_symbols(&module).unwrap();
            assert_eq!(same_code::compare(&module, &cut), Ok(()), "{flags}");
            assert_llvm_accepts(&cut);
        }
    }

    #[test]
    fn llvm_accepts_the_generated_modules_and_their_cuts() {
        for seed in 0..30 {
            let module = random_module::generate(&choices(seed));
            assert_llvm_accepts(&module);
            assert_llvm_accepts(&cut_to_all_symbols(&module).unwrap());
        }
    }

    #[test]
    fn damaged_debug_information_is_refused_or_read() {
        for flags in ["-g -fgpu-rdc --cuda-device-only -S -emit-llvm", "-g -fgpu-rdc -c"] {
            let input = sample(flags);
            assert!(check("debug-info", &input), "{flags}");
            assert!(accepted_when_damaged("debug-info", &input, 150) > 0, "{flags}");
        }
        let cycle = "define amdgpu_kernel void @k() !dbg !0 {\n\
                     !0 = distinct !DISubprogram(name: \"k\", scope: !1)\n\
                     !1 = !DINamespace(name: \"n\", scope: !1)\n";
        assert!(check("debug-info", cycle.replace("\"n\", scope: !1", "\"n\"").as_bytes()));
        assert!(!check("debug-info", cycle.as_bytes()));
    }

    #[test]
    fn damaged_binary_files_are_refused_or_read() {
        let (scratch, host_object) = (Scratch::new(), sample("-c -O1 -g -fgpu-rdc"));
        let (names, content) = (vec!["sample.o".to_owned(); 2], |_| Ok(b"odd".to_vec()));
        hip_build::internal::write_archive(&scratch.path("lib.a"), &names, &content).unwrap();
        let device_only = "-c -O1 -DALONE --cuda-device-only";
        for (target, input) in [
            ("host-object", host_object),
            ("code-object", sample(&format!("{device_only} --no-gpu-bundle-output"))),
            ("bundle", sample(&format!("{device_only} --gpu-bundle-output"))),
            ("archive", fs::read(scratch.path("lib.a")).unwrap()),
        ] {
            assert!(check(target, &input), "{target}");
            assert!(!check(target, &input[..input.len() - 10]), "{target}");
            assert!(accepted_when_damaged(target, &input, 300) > 0, "{target}");
        }
    }
}
