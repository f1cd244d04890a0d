//! How nvcc's options are spelt, and which of them take a value.

use crate::settings::flag::Syntax;

pub(crate) const NVCC: Syntax = Syntax { spellings: SPELLINGS, separate: SEPARATE };

/// Variables of flags that people set for nvcc and for CMake, in the order that they apply.
pub(crate) const FLAG_VARIABLES: [&str; 3] =
    ["NVCC_PREPEND_FLAGS", "CUDAFLAGS", "NVCC_APPEND_FLAGS"];

/// The options that name a GPU architecture.
pub(crate) const ARCHITECTURE: [&str; 4] = ["-arch", "-code", "-gencode", "--offload-arch"];

/// The options that we need to recognise. nvcc has a long and a short name for each.
const SPELLINGS: &[(&str, &str)] = &[
    ("--compile", "-c"),
    ("--compiler-bindir", "-ccbin"),
    ("--compiler-options", "-Xcompiler"),
    ("--debug", "-g"),
    ("--define-macro", "-D"),
    ("--device-c", "-dc"),
    ("--device-debug", "-G"),
    ("--device-link", "-dlink"),
    ("--device-w", "-dw"),
    ("--disable-warnings", "-w"),
    ("--dlink-time-opt", "-dlto"),
    ("--generate-code", "-gencode"),
    ("--gpu-architecture", "-arch"),
    ("--gpu-code", "-code"),
    ("--include-path", "-I"),
    ("--library", "-l"),
    ("--library-path", "-L"),
    ("--linker-options", "-Xlinker"),
    ("--nvlink-options", "-Xnvlink"),
    ("--optimize", "-O"),
    ("--options-file", "-optf"),
    ("--output-directory", "-odir"),
    ("--output-file", "-o"),
    ("--pre-include", "-include"),
    ("--preprocess", "-E"),
    ("--ptxas-options", "-Xptxas"),
    ("--relocatable-device-code", "-rdc"),
    ("--std", "-std="),
    ("--system-include", "-isystem"),
    ("--undefine-macro", "-U"),
    ("-Xcompiler", "-Xcompiler"),
    ("-Xnvlink", "-Xnvlink"),
    ("-Xptxas", "-Xptxas"),
    ("-std", "-std="),
];

const SEPARATE: &[&str] = &[
    "--Werror",
    "--default-stream",
    "--diag-error",
    "--diag-suppress",
    "--diag-warn",
    "--dopt",
    "--fmad",
    "--ftz",
    "--maxrregcount",
    "--param",
    "--prec-div",
    "--prec-sqrt",
    "--split-compile",
    "--threads",
    "-arch",
    "-ccbin",
    "-code",
    "-default-stream",
    "-diag-error",
    "-diag-suppress",
    "-diag-warn",
    "-dopt",
    "-fmad",
    "-ftz",
    "-gencode",
    "-idirafter",
    "-include",
    "-iquote",
    "-isystem",
    "-maxrregcount",
    "-mllvm",
    "-o",
    "-odir",
    "-optf",
    "-prec-div",
    "-prec-sqrt",
    "-rdc",
    "-split-compile",
    "-t",
    "-x",
];
