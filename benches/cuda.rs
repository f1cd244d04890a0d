//! What `cuda(true)` costs on an AMD GPU, against the same kernels written in HIP.

#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod common;

use std::fs;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use hip_build::{Artifacts, HipBuild, Output};
use pico_args::Arguments;

use common::{Result, Spread, print_table_head, verdict};

const HELP: &str = "\
Usage: cargo bench --bench cuda -- [OPTIONS]

  --runs N       cold builds of each source (default 7)
  --work FOLDER  where to build
";

/// With 64 lanes and with 32.
const ARCHS: [&str; 2] = ["gfx90a", "gfx1030"];
const MOST_TIME: f64 = 1.1;
const HIP_HEADER: &str = "#include <hip/hip_runtime.h>\n";
const PLAIN_KERNEL: &str = "__global__ void twice(float* x) { x[threadIdx.x] *= 2; }\n";

fn reduction(shuffle: &str) -> String {
    format!(
        "__global__ void sum(float* x) {{
             float sum = x[threadIdx.x];
             for (int step = 16; step > 0; step /= 2) sum += {shuffle};
             x[threadIdx.x] = sum;
         }}\n"
    )
}

/// A builder of one source, in an empty folder.
fn builder(work: &Path, is_cuda: bool, code: &str, arch: &str) -> Result<HipBuild> {
    common::remove_folder(work)?;
    let source = work.join("kernel.cu");
    common::write(&source, &[if is_cuda { "" } else { HIP_HEADER }, code].concat())?;
    let mut build = HipBuild::new();
    build.cuda(is_cuda).source(source).arch(arch).out_dir(work.join("out")).cargo_metadata(false);
    Ok(build)
}

fn cold_seconds(work: &Path, is_cuda: bool) -> Result<f64> {
    let (build, start) = (builder(work, is_cuda, PLAIN_KERNEL, ARCHS[0])?, Instant::now());
    build.try_compile("kernel")?;
    Ok(start.elapsed().as_secs_f64())
}

fn instructions(artifacts: &Artifacts, arch: &str) -> Result<usize> {
    let text = fs::read_to_string(artifacts.assembly(arch).ok_or("no assembly was written")?)?;
    let kernel = text.split_once("s_endpgm").ok_or("the assembly has no kernel")?.0;
    let is_instruction =
        |line: &&str| line.strip_prefix('\t').is_some_and(|it| it.starts_with(char::is_alphabetic));
    Ok(kernel.lines().filter(is_instruction).count())
}

fn benchmark(mut arguments: Arguments) -> Result {
    let runs = common::count(&mut arguments, "--runs", 7)?;
    let work = &common::work_folder(&mut arguments, "bench-cuda")?.join("build");
    common::refuse_unknown(arguments)?;
    print_table_head(&["Case", "CUDA against HIP", "Target"]);

    let ratios = (0..runs).map(|_| Ok(cold_seconds(work, true)? / cold_seconds(work, false)?));
    let ratio = Spread::of(ratios.collect::<Result<Vec<_>>>()?).ok_or("nothing was built")?;
    let met = verdict(ratio.median <= MOST_TIME);
    println!("| A cold build of one plain kernel | {ratio} | at most {MOST_TIME}: {met} |");

    for (arch, name) in ARCHS.into_iter().flat_map(|arch| [(arch, "xor"), (arch, "down")]) {
        let count = |is_cuda, shuffle: String| {
            let mut build = builder(work, is_cuda, &reduction(&shuffle), arch)?;
            instructions(&build.emit(Output::Assembly).try_compile("kernel")?, arch)
        };
        let cuda = count(true, format!("__shfl_{name}_sync(~0u, sum, step)"))?;
        let hip = count(false, format!("__shfl_{name}(sum, step, 32)"))?;
        let case = format!("Instructions of a warp's sum by `{name}`, {arch}");
        println!("| {case} | {cuda} against {hip} | no more: {} |", verdict(cuda <= hip));
    }
    Ok(())
}

fn main() -> ExitCode {
    common::start(HELP, benchmark)
}
