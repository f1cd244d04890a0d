//! A deep graph of crates whose units are tiny, so that planning is what is left to measure.
//!
//! Each crate depends on the one before it and on the one at half its number, so crate `n` sees
//! exactly the first `n`. Every kernel calls into both. The first crate of each four defines a
//! variable that one unit in each of the four uses, so images are also taken over and replaced.

use crate::common::cargo::{KernelCrate, Workspace};
use crate::common::{Result, write};

const CRATES_PER_VARIABLE: usize = 4;

/// All that a kernel and its launch need, in place of the HIP headers.
pub const PRELUDE: &str = r#"#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, struct ihipStream_t*);
"#;

pub const PROGRAM: &str = "program";

pub fn crate_name(number: usize) -> String {
    format!("layer_{number}")
}

pub fn generate(workspace: &Workspace, crates: usize, units: usize) -> Result {
    workspace.create()?;
    for number in 1..=crates {
        let name = crate_name(number);
        let mut callees = vec![number - 1, number / 2];
        callees.dedup();
        callees.retain(|&callee| callee > 0);
        let sources: Vec<_> = (0..units).map(|unit| format!("hip/unit_{unit}.hip")).collect();
        for (unit, path) in sources.iter().enumerate() {
            write(&workspace.folder(&name).join(path), &source(number, unit, &callees))?;
        }
        workspace.add_kernel_crate(&KernelCrate {
            name: &name,
            dependencies: &callees.into_iter().map(crate_name).collect::<Vec<_>>(),
            sources: &sources,
            settings: r#".arch("gfx90a").flag("-nogpuinc")"#,
            rust: "",
        })?;
    }
    workspace.add_program(PROGRAM, &[crate_name(crates)], "fn main() {}\n")
}

fn source(number: usize, unit: usize, callees: &[usize]) -> String {
    let mut text = String::from(PRELUDE);
    let mut body = format!("  *out = mix_{number}_{unit}(*out);\n");
    for callee in callees {
        text += &format!("__device__ int mix_{callee}_{unit}(int);\n");
        body += &format!("  *out = mix_{callee}_{unit}(*out);\n");
    }
    if unit == 0 {
        let (group, place) =
            ((number - 1) / CRATES_PER_VARIABLE, (number - 1) % CRATES_PER_VARIABLE);
        let storage = if place == 0 { "" } else { "extern " };
        text += &format!("{storage}__device__ int total_{group};\n");
        body += &format!("  total_{group} += *out;\n");
    }
    text +=
        &format!("__device__ int mix_{number}_{unit}(int x) {{ return x * {number} + {unit}; }}\n");
    text + &format!("__global__ void kernel_{number}_{unit}(int* out) {{\n{body}}}\n")
}
