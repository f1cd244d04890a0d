//! CUDA sources give on the simulator what they gave on a real NVIDIA GPU.

use std::fs;
use std::path::Path;

use hip_build::Artifacts;

use crate::support::{ARCH, Outcome, Scratch, registry, simulated};
use crate::{NARROW_ARCH, cuda, file};

/// A line that a program printed: an expression, its type, its tolerance, and its values.
fn fields(line: &str) -> [&str; 4] {
    Vec::from_iter(line.split('\t')).try_into().unwrap_or_else(|_| panic!("not a row: {line}"))
}

/// A floating-point number's place among all of its type, so that neighbours differ by one.
fn rank(bits: &str, format: &str) -> i128 {
    let sign = match format {
        "d" => 1 << 63,
        "f" => 1 << 31,
        _ => 1 << 15,
    };
    let bits = i128::from_str_radix(bits, 16).unwrap();
    if bits & sign == 0 { bits } else { sign - bits }
}

fn agree(line: &str, expected: &str) -> bool {
    let ([name, format, ulps, values], wanted) = (fields(line), fields(expected));
    let ulps: i128 = ulps.parse().unwrap();
    if ulps == 0 || [name, format] != wanted[..2] {
        return line == expected;
    }
    let [ours, theirs] = [values, wanted[3]]
        .map(|list| Vec::from_iter(list.split_whitespace().map(|bits| rank(bits, format))));
    ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= ulps)
}

/// Runs `run_<part>`, in the scratch folder, and compares what it prints with `expected/<part>.txt`.
fn assert_as_recorded(scratch: &Scratch, artifacts: &Artifacts, arch: &str, part: &str) {
    let mut program = simulated(scratch.link(artifacts, [&*format!("run_{part}")]));
    program.env("GPU_SIM_ARCH", arch).current_dir(scratch.path(""));
    let printed = Outcome::of(&mut program).succeeds().stdout;
    let rows = Vec::from_iter(printed.lines().filter(|line| line.contains('\t')));
    let expected = fs::read_to_string(file(&format!("expected/{part}.txt"))).unwrap();
    assert_eq!(rows.len(), expected.lines().count(), "after a change, run scripts/record-cuda");
    let wrong = rows.into_iter().zip(expected.lines()).filter(|(row, wanted)| !agree(row, wanted));
    let wrong =
        Vec::from_iter(wrong.map(|(row, wanted)| format!("{arch}: {row}\nNVIDIA: {wanted}")));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn assert_part_as_recorded(part: &str, archs: &[&str]) {
    let scratch = Scratch::new();
    let sources = [file("cuda/runner.cu"), file(&format!("cuda/{part}.cu"))];
    let artifacts = cuda(&scratch).archs(archs).sources(sources).try_compile(part).unwrap();
    archs.iter().for_each(|arch| assert_as_recorded(&scratch, &artifacts, arch, part));
}

#[test]
fn integers_and_floats_agree_with_nvidia() {
    assert_part_as_recorded("numbers", &[ARCH]);
}

#[test]
fn halves_and_smaller_floats_agree_with_nvidia() {
    assert_part_as_recorded("small_floats", &[ARCH]);
}

#[test]
fn warps_and_atomics_agree_with_nvidia_on_waves_of_either_width() {
    assert_part_as_recorded("warps", &[ARCH, NARROW_ARCH]);
}

fn assert_candle_as_recorded(modules: &[&str]) {
    let (scratch, candle) = (Scratch::new(), registry::fetch("candle-kernels", "0.11.1"));
    let source = |name| candle.join(Path::new("src").join(name).with_extension("cu"));
    let mut build = cuda(&scratch);
    build.flags(["--expt-relaxed-constexpr", "-std=c++17", "-O3"]).source(file("candle.cu"));
    let artifacts = build.modules(modules.iter().map(source)).try_compile("candle").unwrap();
    for name in modules {
        fs::copy(artifacts.module(name).unwrap(), scratch.path(name)).unwrap();
    }
    assert_as_recorded(&scratch, &artifacts, ARCH, "candle");
}

#[test]
fn candles_kernels_agree_with_nvidia() {
    assert_candle_as_recorded(&["cast", "quantized", "reduce"]);
}

#[test]
#[ignore = "takes minutes"]
fn all_of_candles_modules_build() {
    let all = "affine binary cast conv fill indexing quantized reduce sort ternary unary";
    assert_candle_as_recorded(&Vec::from_iter(all.split(' ')));
}

#[test]
#[ignore = "needs hipCUB and rocThrust, which Debian 12 lacks"]
fn cub_and_thrust_work_on_warps_of_32() {
    let scratch = Scratch::new();
    let artifacts = cuda(&scratch).source(file("libraries.cu")).try_compile("libraries").unwrap();
    let functions = ["block_sum", "second_warps_sum", "places_of_thread_40", "sum_of_prefix_sums"];
    assert_eq!(scratch.run(&artifacts, functions).values(), [4560, 1520, 9040, 166650]);
}
