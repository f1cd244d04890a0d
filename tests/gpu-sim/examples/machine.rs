//! Prints what the scripts need to know about this machine, as `key=value` lines.

use std::process::ExitCode;

fn main() -> ExitCode {
    let toolchain = match hip_build::Toolchain::find() {
        Ok(toolchain) => toolchain,
        Err(error) => {
            eprintln!("{error}");
            return ExitCode::FAILURE;
        }
    };
    let program = std::env::current_exe().expect("the program has a path");
    println!("toolchain=HIP {}, clang {}", toolchain.hip_version(), toolchain.clang_version());
    println!("clang_version={}", toolchain.clang_version());
    toolchain.clang_flags().iter().for_each(|flag| println!("clang_flag={flag}"));
    println!("llvm_bin_dir={}", toolchain.llvm_bin_dir().display());
    println!("library_dir={}", toolchain.library_dir().display());
    println!("include_dir={}", toolchain.include_dir().display());
    println!("gpus={}", hip_build::local_gpus().join(", "));
    println!("simulator_dir={}", program.with_file_name("../deps").display());
    ExitCode::SUCCESS
}
