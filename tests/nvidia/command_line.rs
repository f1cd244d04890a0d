//! `cargo hip` on what nvcc makes.

use std::process::Command;

use serde_json::{Value, json};

use crate::cuda::{SM, builder, cuobjdump, nvcc};
use crate::support::{Outcome, Package, Scratch, Workspace, assert_mentions};

fn cargo_hip() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-hip"));
    command.arg("hip").env("HIP_BUILD_ARCH", SM);
    command
}

fn json_of(command: &mut Command) -> Value {
    serde_json::from_str(&Outcome::of(command.arg("--json")).succeeds().stdout).unwrap()
}

#[test]
fn doctor_examines_the_vendor_that_a_build_would_use() {
    let report = json_of(cargo_hip().arg("doctor"));
    assert_eq!((&report["cuda"]["nvcc"], &report["archs"]), (&json!(nvcc()), &json!([SM])));
    assert_mentions(
        &report["checks"],
        ["linked a program for sm_90, compute_90", "HIP_PLATFORM=amd"],
    );
    let broken = Outcome::of(cargo_hip().arg("doctor").env("NVCC", "/no/nvcc")).fails();
    assert_mentions(broken.stdout, ["NVCC leads to /no/nvcc"]);
}

#[test]
fn inspect_agrees_with_cuobjdump_whoever_compressed_the_code() {
    let scratch = Scratch::new();
    let code = "__constant__ int table[5];
        __global__ void spread(int* x) {
          __shared__ int tile[64]; tile[*x] = table[*x]; __syncthreads();
          volatile int stack[32]; stack[*x] = 1; *x = tile[x[1]] + stack[x[2]];
        }";
    let source = scratch.write("a.cu", code);
    let mut build = builder(&scratch);
    let artifacts = build.rdc_source(&source).compress(true).try_compile("a").unwrap();
    let archive = artifacts.device_archive().unwrap();
    let image = &json_of(cargo_hip().arg("inspect").arg(archive))["images"][0];
    let (cubin, ptx) = (&image["targets"][0], &image["targets"][1]);
    assert_eq!((&cubin["target"], &ptx["target"]), (&json!(SM), &json!("compute_90")));
    assert_eq!(ptx["kernels"][0]["name"], "spread(int*)");
    assert_eq!(
        cubin["variables"],
        json!([{"name": "table", "symbol": "table", "size": 20, "writable": null}])
    );
    let figure = |name: &str| &cubin["kernels"][0][name];
    let usage = format!(
        "REG:{} STACK:{} SHARED:{}",
        figure("vgprs"),
        figure("scratch_bytes"),
        figure("shared_bytes")
    );
    assert_mentions(cuobjdump("--dump-resource-usage", archive), [&*usage]);

    for (output, options, kind) in
        [("a.o", "-dc -compress-mode=speed", "relocatable"), ("a.cubin", "-cubin", "code object")]
    {
        let mut plain = Command::new(nvcc());
        plain.args(options.split(' ')).args(["-arch=sm_80", "-o", output]).arg(&source);
        Outcome::of(plain.current_dir(scratch.path(""))).succeeds();
        let image = &json_of(cargo_hip().arg("inspect").arg(scratch.path(output)))["images"][0];
        assert_eq!(
            (&image["kind"], &image["targets"][0]["target"]),
            (&json!(kind), &json!("sm_80"))
        );
        assert_eq!(image["targets"][0]["kernels"][0]["name"], "spread(int*)");
    }
}

#[test]
fn tree_shows_the_toolchain_and_the_images() {
    let workspace =
        Workspace::of([Package::library("one").real_headers().rdc("one.hip", "ON_GPU(one, 1)")]);
    let cargo = workspace.cargo_command();
    let mut tree = cargo_hip();
    tree.envs(cargo.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let printed =
        workspace.finish(tree.arg("tree").current_dir(workspace.path(""))).succeeds().stdout;
    assert_mentions(printed, [SM, "image ", "hip/one.hip"]);
}
