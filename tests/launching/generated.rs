//! Generic functions, kernels by name, comparisons and host functions, where C++ makes them hard.

use std::fs;

use crate::program::{compile_error, run};
use crate::support::{PROJECT, Package, Scratch, Workspace, assert_mentions};
use crate::with_bindings;

#[test]
fn generated_names_give_way_and_a_missing_instance_lists_the_others() {
    let scratch = Scratch::new();
    let code = "struct T1 { int value; alignas(16) int far; };
        __device__ float big[1 << 22];
        __global__ void kernel(int* out, T1 it) { *out += it.value; }
        template <class T, int N> __global__ void add(T* out, T N2) { *out += N + N2; }
        template __global__ void add<int, -20>(int*, int);
        template __global__ void add<float, 3>(float*, float);
        template <class T> __global__ void wide(T) {}
        template __global__ void wide(long);
        template __global__ void wide(long long);";
    let twin = |name: &str| scratch.hip(name, "__global__ void twin() {}");
    let mut build = scratch.builder();
    build.source(scratch.hip("gpu.hip", code)).modules([twin("left.hip"), twin("right.hip")]);
    let artifacts = with_bindings(&mut build);
    let main = r#"
        unsafe fn add_twice<T: Copy, const N: i128>(out: &mut Buffer<T>, value: T) where (): gpu::add<T, N> {
            for _ in 0..2 {
                unsafe { gpu::add::<T, N>(Launch::new(1, 1), &mut *out, value).unwrap() };
            }
        }
        let (mut out, plain) = (Buffer::zeroed(1)?, gpu::T1 { value: 500, ..Default::default() });
        add_twice::<i32, -20>(&mut out, 1);
        gpu::kernel(Launch::new(1, 1), &mut out, plain)?;
        println!("{:?} {}", out.to_vec()?, plain == gpu::T1 { _padding1: [9; 12], ..plain });
        println!("{}", gpu::kernel_by_name("twin").unwrap_err());
        println!("{:?} {:?}", gpu::left::kernel("twin")?, gpu::kernel_by_name(" right::twin ")?);
        gpu::big.write_at((1 << 22) - 1, &[2.5])?;
        println!("{:?}", gpu::big.read()?.last());"#;
    assert_eq!(
        run(&scratch, &artifacts, main),
        [
            "[462] true",
            "several kernels are called `twin`; name one of `left::twin`, `right::twin`",
            "left::twin right::twin",
            "Some(2.5)",
        ]
    );

    let missing = "gpu::add::<f64, 3>(Launch::over(1), std::ptr::null_mut(), 1.0)?;";
    let instances = "its instances are `add::<f32, 3>`, `add::<i32, -20>`";
    assert_mentions(compile_error(&scratch, &artifacts, missing), ["no such instance", instances]);
    let text = fs::read_to_string(artifacts.bindings().unwrap()).unwrap();
    assert_mentions(text, ["Left out: `wide<...>`, because Rust would give two instances"]);
}

#[test]
fn dependent_of_a_dylib_calls_its_host_functions_and_kernels() {
    let code = r#"#include <stdarg.h>
        __device__ int seen;
        __global__ void see(int value) { seen = value; }
        extern "C" int twice(int value) { return 2 * value; }
        extern "C" int second(int first, ...) {
          va_list rest;
          va_start(rest, first);
          return va_arg(rest, int);
        }"#;
    let manifest = format!(
        "[dependencies.hip-launch]\npath = \"{PROJECT}/hip-launch\"\n[lib]\ncrate-type = [\"dylib\"]\n"
    );
    let library = Package::library("shared").ordinary("shared.hip", code).manifest(&manifest);
    let exports = "pub use hip_launch::Launch;\nhip_launch::bindings!(\"shared\");";
    let main = r#"fn main() { unsafe {
        shared::see(shared::Launch::new(1, 1), shared::twice(shared::second(1, 21))).unwrap();
        println!("seen = {}", shared::seen.read().unwrap());
    } }"#;
    let workspace = Workspace::of([
        library.with(".emit(Output::Bindings)").file("src/lib.rs", exports),
        Package::program("app").depends_on(["shared"]).file("src/main.rs", main),
    ]);
    assert_eq!(workspace.cargo_simulated(["run", "--package", "app"]).succeeds().values(), [42]);
}
