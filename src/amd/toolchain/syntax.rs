//! How clang's options are spelt, and which of them take a value.

use crate::settings::flag::{Flag, Syntax};

pub(crate) const CLANG: Syntax = Syntax { spellings: SPELLINGS, separate: SEPARATE };

/// Variables of flags that people set for hipcc and for CMake, in the order that they apply.
pub(crate) const HIPCC_VARIABLES: [&str; 2] = ["HIPFLAGS", "HIPCC_COMPILE_FLAGS_APPEND"];

const SPELLINGS: &[(&str, &str)] = &[
    ("--assemble", "-S"),
    ("--compile", "-c"),
    ("--coverage", "-coverage"),
    ("--debug", "-g"),
    ("--define-macro", "-D"),
    ("--dependencies", "-M"),
    ("--for-linker", "-Xlinker"),
    ("--force-link", "-u"),
    ("--imacros", "-imacros"),
    ("--include", "-include"),
    ("--include-directory", "-I"),
    ("--include-directory-after", "-idirafter"),
    ("--include-prefix", "-iprefix"),
    ("--include-with-prefix", "-iwithprefix"),
    ("--include-with-prefix-after", "-iwithprefix"),
    ("--include-with-prefix-before", "-iwithprefixbefore"),
    ("--language", "-x"),
    ("--library-directory", "-L"),
    ("--optimize", "-O"),
    ("--output", "-o"),
    ("--prefix", "-B"),
    ("--preprocess", "-E"),
    ("--print-missing-file-dependencies", "-MG"),
    ("--rtlib", "-rtlib="),
    ("--save-temps", "-save-temps"),
    ("--std", "-std="),
    ("--stdlib", "-stdlib="),
    ("--target", "-target"),
    ("--undefine-macro", "-U"),
    ("--user-dependencies", "-MM"),
    ("--verbose", "-v"),
    ("--write-dependencies", "-MD"),
    ("--write-user-dependencies", "-MMD"),
    // hipcc's own. clang would read it as the linker's `-u` with the value `se_fast_math`.
    ("-use_fast_math", "-DHIP_FAST_MATH"),
];

const SEPARATE: &[&str] = &[
    "--analyzer-output",
    "--config",
    "--no-system-header-prefix",
    "--offload-arch",
    "--param",
    "--serialize-diagnostics",
    "--sysroot",
    "--system-header-prefix",
    "-A",
    "-B",
    "-F",
    "-G",
    "-MF",
    "-MJ",
    "-MQ",
    "-MT",
    "-T",
    "-ccc-gcc-name",
    "-ccc-install-dir",
    "-cxx-isystem",
    "-dependency-dot",
    "-dumpdir",
    "-e",
    "-fdebug-compilation-dir",
    "-fmodules-user-build-path",
    "-ftrapv-handler",
    "-gen-cdb-fragment-path",
    "-idirafter",
    "-iframework",
    "-imacros",
    "-imultilib",
    "-include",
    "-include-pch",
    "-iprefix",
    "-iquote",
    "-isysroot",
    "-isystem",
    "-isystem-after",
    "-ivfsoverlay",
    "-iwithprefix",
    "-iwithprefixbefore",
    "-iwithsysroot",
    "-meabi",
    "-mllvm",
    "-mmlir",
    "-module-dependency-dir",
    "-mthread-model",
    "-o",
    "-resource-dir",
    "-rpath",
    "-serialize-diagnostics",
    "-stdlib++-isystem",
    "-target",
    "-u",
    "-working-directory",
    "-x",
    "-z",
];

/// The options that name a GPU architecture.
const ARCHITECTURE: [&str; 3] = ["--offload-arch", "--amdgpu-target", "--cuda-gpu-arch"];

/// The architectures that a flag names, if that is what it does.
pub(crate) fn architectures(flag: &Flag) -> Option<&str> {
    flag.value().filter(|_| ARCHITECTURE.contains(&flag.name()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(text: &str) -> Vec<Flag> {
        CLANG.parse(&Vec::from_iter(text.split(' ').map(String::from)))
    }

    #[test]
    fn every_spelling_gives_the_same_flag() {
        for (spellings, expected) in [
            (&["-Ia", "-I a", "--include-directory=a", "--include-directory a"][..], "-Ia"),
            (&["-DA=1", "-D A=1", "--define-macro=A=1", "--define-macro A=1"], "-DA=1"),
            (&["-stdlib=libc++", "--stdlib=libc++", "--stdlib libc++"], "-stdlib=libc++"),
            (&["-include a", "--include=a", "--include a"], "-include a"),
            (&["-O2", "--optimize=2"], "-O2"),
            (&["-Xarch_host --debug", "-Xarch_host -g"], "-Xarch_host -g"),
        ] {
            for text in spellings {
                let [flag] = &flags(text)[..] else { panic!("{text} is one flag") };
                assert_eq!((flag.words.join(" "), &*flag.typed), (expected.to_owned(), *text));
            }
        }
    }

    #[test]
    fn a_value_is_never_taken_for_a_flag() {
        let flags = flags("-Xlinker -S -mllvm -o -Xarch_device -flto=thin -I");
        assert_eq!(
            Vec::from_iter(flags.iter().map(Flag::name)),
            ["-Xlinker", "-mllvm", "-flto", "-I"]
        );
        assert_eq!(
            Vec::from_iter(flags.iter().map(|flag| flag.lacks_value)),
            [false, false, false, true]
        );
    }
}
