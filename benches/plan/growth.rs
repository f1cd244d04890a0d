//! Builds one source at a size and at ten times that size, to show that reading, planning and
//! cutting it take linear time.
//!
//! The measure is the CPU time of the build script's own process. That leaves out clang and lld,
//! and takes in all that hip-build does, unoptimised as it is in a user's build.

use std::time::{SystemTime, UNIX_EPOCH};

use crate::common::cargo::{KernelCrate, Workspace, reported};
use crate::common::{Result, Spread, print_table_head, run, verdict, write};
use crate::graph::PRELUDE;

const PACKAGE: &str = "grown";
const SOURCE: &str = "hip/grown.hip";
const FACTOR: usize = 10;

/// Linear growth gives 10, and quadratic growth up to 100. Sorting adds a little to the former.
const GROWTH_LIMIT: f64 = 15.0;

const CONSTANTS_PER_KERNEL: usize = 100;

struct Shape {
    name: &'static str,
    smaller_size: usize,
    /// The code for a size. Every function in it uses the macro `SALT`.
    code: fn(usize) -> String,
}

const SHAPES: [Shape; 3] = [
    Shape { name: "Constants", smaller_size: 1000, code: constants },
    Shape { name: "Kernels", smaller_size: 200, code: kernels },
    Shape { name: "Functions in one chain of calls", smaller_size: 500, code: chain },
];

/// Each kind of constant takes another way through the planner.
fn constants(size: usize) -> String {
    let (mut text, mut body) = (String::new(), String::new());
    for number in 0..size {
        let name = format!("table_{number}");
        text += &match number % 4 {
            0 => format!("__attribute__((constant)) int {name}[2] = {{{number}, 1}};\n"),
            1 => format!("extern __device__ const int {name}[2] = {{{number}, 1}};\n"),
            2 => format!("static __device__ const int {name}[2] = {{{number}, 1}};\n"),
            _ => format!("#define {name} \"text {number}\"\n"),
        };
        body += &format!("  *out ^= {name}[at] + SALT;\n");
        if (number + 1) % CONSTANTS_PER_KERNEL == 0 || number + 1 == size {
            text += &format!("__global__ void read_{number}(int* out, int at) {{\n{body}}}\n");
            body.clear();
        }
    }
    text
}

/// They share a function and a variable, and each has a variable of its own.
fn kernels(size: usize) -> String {
    let shared = "__device__ int total;\n__device__ int add(int x) { return total += x * SALT; }\n";
    let kernel = |number| {
        format!(
            "__device__ int own_{number};\n\
             __global__ void kernel_{number}(int* out) {{ own_{number} = add(*out + SALT); }}\n"
        )
    };
    shared.to_owned() + &String::from_iter((0..size).map(kernel))
}

/// Every other function is static, and the innermost uses a variable.
fn chain(size: usize) -> String {
    let mut text = String::from("__device__ int total;\n#define step_0(x) (total += x)\n");
    for number in 1..=size {
        let (storage, inner) = (if number % 2 == 0 { "static " } else { "" }, number - 1);
        text += &format!(
            "{storage}__attribute__((noinline)) __device__ int step_{number}(int x) \
             {{ return step_{inner}(x) ^ SALT; }}\n"
        );
    }
    text + &format!("__global__ void start(int* out) {{ *out = step_{size}(*out); }}\n")
}

pub fn measure(workspace: &Workspace, runs: usize) -> Result {
    workspace.create()?;
    workspace.add_kernel_crate(&KernelCrate {
        name: PACKAGE,
        dependencies: &[],
        sources: &[SOURCE.to_owned()],
        settings: r#".arch("gfx90a").flag("-nogpuinc").incremental(true)"#,
        rust: "",
    })?;
    // The first build also asks the toolchain about itself.
    cpu_seconds(workspace, &kernels(1))?;

    let columns = ["One source of", "Size", "CPU seconds at 1", "At the size", "At ten times it"];
    print_table_head(&[&columns[..], &["Growth", "Result"]].concat());
    for Shape { name, smaller_size, code } in SHAPES {
        let at = |size: usize| -> Result<Spread> {
            let samples = (0..runs).map(|_| cpu_seconds(workspace, &code(size)));
            Ok(Spread::of(samples.collect::<Result<Vec<_>>>()?).ok_or("there were no runs")?)
        };
        let (fixed, smaller, larger) = (at(1)?, at(smaller_size)?, at(FACTOR * smaller_size)?);
        let growth = (larger.median - fixed.median) / (smaller.median - fixed.median);
        let result = verdict((0.0..=GROWTH_LIMIT).contains(&growth));
        println!(
            "| {name} | {smaller_size} | {fixed} | {smaller} | {larger} | {growth:.1} | {result} |"
        );
    }
    println!("\nGrowth is the last time ÷ the one before, each less the time at size 1.");
    println!("Target: linear, taken as at most {GROWTH_LIMIT}.");
    Ok(())
}

/// Builds `code` with a new value of `SALT`, so that no cache has seen any function of it.
fn cpu_seconds(workspace: &Workspace, code: &str) -> Result<f64> {
    let salt = SystemTime::now().duration_since(UNIX_EPOCH)?.as_millis() % (1 << 30);
    write(
        &workspace.folder(PACKAGE).join(SOURCE),
        &format!("{PRELUDE}#define SALT {salt}\n{code}"),
    )?;
    let build = run(&mut workspace.build_command("release", PACKAGE))?;
    if build.output.contains("hip-build: uncut ") {
        return Err(format!("the source was not cut:\n{}", build.output).into());
    }
    reported(&build, PACKAGE, "script CPU seconds:")
}
