//! Each thing that is generated does what its C++ does.

use hip_build::HipBuild;

use crate::program::run;
use crate::support::{ARCH, OTHER_ARCH, Scratch, images};
use crate::{bind, bind_source, text_of};

const SCALE: &str = "
    struct Line { int gain; short bias; };
    __constant__ int table[2];
    __device__ unsigned calls;
    namespace dsp {
    __global__ void scale(const int* in, int* out, Line line, unsigned n) {
      for (unsigned i = 0; i < n; i++) out[i] = in[i] * line.gain + line.bias + table[i % 2];
      calls += 1;
    }
    }";

/// The ways to build one source.
const MODES: [fn(&mut HipBuild) -> &mut HipBuild; 4] = [
    |build| build,
    |build| build.rdc(true),
    |build| build.rdc(true).unity(true),
    |build| build.device_only(true),
];

#[test]
fn kernel_and_variables_work_in_every_mode() {
    for mode in MODES {
        let scratch = Scratch::new();
        let other = scratch.hip("other.hip", "__global__ void idle() {}");
        let sources = [scratch.hip("scale.hip", SCALE), other];
        let artifacts = bind(mode(scratch.builder().sources(sources)));
        let main = r#"
            let x = Buffer::from_slice(&[1, 2, 3])?;
            let mut y = Buffer::<i32>::zeroed(3)?;
            gpu::table.write(&[0, 100])?;
            gpu::idle(Launch::over(1))?;
            gpu::dsp::scale(Launch::new(1, 1), &x, &mut y, gpu::Line { gain: 10, bias: 5 }, 3)?;
            println!("{:?} {}", y.to_vec()?, gpu::calls.read()?);"#;
        assert_eq!(run(&scratch, &artifacts, main), ["[15, 125, 35] 1"]);
    }
}

#[test]
fn bindings_change_no_machine_code() {
    for mode in &MODES[..3] {
        let [without, with] = [false, true].map(|wanted| {
            let scratch = Scratch::new();
            let mut build = scratch.builder();
            mode(build.arch(OTHER_ARCH).source("tests/bindings/golden/tiles.hip"));
            let artifacts = if wanted { bind(&mut build) } else { build.compile("gpu") };
            let images = artifacts.archives().iter().flat_map(images);
            images.map(|image| image.code_objects).collect::<Vec<_>>()
        });
        assert_eq!(with[0].keys().collect::<Vec<_>>(), [OTHER_ARCH, ARCH]);
        assert!(with == without);
    }
}

#[test]
fn templates_overloads_macros_and_keywords_are_callable() {
    let scratch = Scratch::new();
    let artifacts = bind_source(
        &scratch,
        r#"template <class T, int N> __global__ void add(T* out) { *out += N; }
           template __global__ void add<int, 1>(int*);
           void launcher(int* out) { add<int, -20><<<1, 1>>>(out); }
           __global__ void put(int* out, int value) { *out += value; }
           __global__ void put(int* out, const short* value) { *out += *value; }
           #define KERNEL(name) extern "C" __global__ void name##_made(int* out) { *out += 4000; }
           KERNEL(macro)
           namespace mod { __global__ void type(int* launch, int self, int) { *launch += self; } }"#,
    );
    let main = r#"
        let (one, mut out) = (Launch::new(1, 1), Buffer::<i32>::zeroed(1)?);
        gpu::add_int_1(one, &mut out)?;
        gpu::add_int_neg20(one, &mut out)?;
        gpu::put_int_ptr_int(one, &mut out, 300)?;
        gpu::put_int_ptr_const_short_ptr(one, &mut out, &Buffer::from_slice(&[9i16])?)?;
        gpu::macro_made(one, &mut out)?;
        gpu::r#mod::r#type(one, &mut out, 50000, 0)?;
        println!("{:?}", out.to_vec()?);"#;
    assert_eq!(run(&scratch, &artifacts, main), ["[54290]"]);
}

#[test]
fn pointers_are_buffers_their_parts_or_raw() {
    let scratch = Scratch::new();
    let artifacts = bind_source(
        &scratch,
        "struct View { const int* data; bool doubled; };
         __global__ void copy(const int* in, void* out) { *(int*)out = *in; }
         __global__ void look(const View* view, int* out) { *out = *view->data << view->doubled; }",
    );
    let main = r#"
        let (one, from) = (Launch::new(1, 1), Buffer::from_slice(&[1, 2, 3])?);
        let mut to = Buffer::<i32>::zeroed(4)?;
        gpu::copy(one, &from, &mut to)?;
        gpu::copy(one, from.slice(2..)?, to.slice_mut(1..)?)?;
        gpu::copy(one, from.as_ptr().add(1), to.as_mut_ptr().add(2))?;
        let view = gpu::View { data: from.as_ptr().add(2), doubled: true.into() };
        gpu::look(one, &Buffer::from_slice(&[view])?, to.slice_mut(3..)?)?;
        println!("{:?}", to.to_vec()?);"#;
    assert_eq!(run(&scratch, &artifacts, main), ["[1, 3, 2, 6]"]);
}

#[test]
fn host_functions_take_structs_and_callbacks() {
    let scratch = Scratch::new();
    let artifacts = bind_source(
        &scratch,
        r#"struct Pair { float weight; int count; };
           extern "C" Pair twice(Pair pair) { return {2 * pair.weight, 2 * pair.count}; }
           extern "C" size_t apply(size_t (*function)(bool), const bool* flag) { return function(*flag); }"#,
    );
    let main = r#"
        extern "C" fn choose(flag: bool) -> usize { if flag { 7 } else { 8 } }
        println!("{:?}", gpu::twice(gpu::Pair { weight: 1.5, count: 4 }));
        println!("{}", gpu::apply(Some(choose), &true));"#;
    assert_eq!(run(&scratch, &artifacts, main), ["Pair { weight: 3.0, count: 8 }", "7"]);
}

#[test]
fn managed_and_constant_variables_are_read() {
    for mode in &MODES[..2] {
        let scratch = Scratch::new();
        let code = "__managed__ int total = 5;
                    extern const __constant__ int limit;
                    const __constant__ int limit = 30;
                    __global__ void add() { total += limit; }";
        let artifacts = bind(mode(scratch.builder().source(scratch.hip("gpu.hip", code))));
        let main = r#"
            gpu::total.write(&(gpu::total.read()? + 100))?;
            gpu::add(Launch::new(1, 1))?;
            println!("{} {}", gpu::total.read()?, gpu::limit.read()?);"#;
        assert_eq!(run(&scratch, &artifacts, main), ["135 30"]);
    }
}

#[test]
fn grids_shared_memory_and_vector_types_reach_the_kernel() {
    let scratch = Scratch::new();
    let code = "#include <hip/hip_runtime.h>
        __global__ __launch_bounds__(64) void count(unsigned* out) { atomicAdd(out, blockDim.x); }
        __global__ void reverse(char pad, float2 shift, int3 step, float4* out) {
          extern __shared__ float row[];
          unsigned i = threadIdx.y * blockDim.x + threadIdx.x;
          row[i] = i * step.z + pad;
          __syncthreads();
          out[i] = make_float4(row[3 - i], shift.x, shift.y, step.x);
        }";
    let artifacts = bind(scratch.bare_builder().arch(ARCH).source(scratch.write("gpu.hip", code)));
    let main = r#"
        let (mut sum, mut out) = (Buffer::zeroed(1)?, Buffer::zeroed(4)?);
        gpu::count(Launch::over(65), &mut sum)?;
        let (shift, step) = (gpu::float2 { x: 0.5, y: 1.5 }, gpu::int3 { x: 7, y: 8, z: 10 });
        gpu::reverse(Launch::new(1, (2, 2)).shared_bytes(16), 1, shift, step, &mut out)?;
        println!("{:?} {:?}", sum.to_vec()?, out.to_vec()?[1]);"#;
    let expected = "[8192] float4 { x: 21.0, y: 0.5, z: 1.5, w: 7.0 }";
    assert_eq!(run(&scratch, &artifacts, main), [expected]);
}

#[test]
fn sources_may_each_have_a_type_and_a_variable_of_one_name() {
    let scratch = Scratch::new();
    let sources = [("left", "int"), ("right", "double")].map(|(name, of)| {
        let code = format!(
            "struct Params {{ {of} value; }};
             __device__ int seen;
             __global__ void {name}(Params params) {{ seen = params.value; }}"
        );
        scratch.hip(format!("{name}.hip"), &code)
    });
    let artifacts = bind(scratch.builder().sources(&sources));
    let main = r#"
        gpu::left(Launch::new(1, 1), gpu::Params_left { value: 1 })?;
        gpu::right(Launch::new(1, 1), gpu::Params_right { value: 2.0 })?;
        println!("{} {}", gpu::seen_left.read()?, gpu::seen_right.read()?);"#;
    assert_eq!(run(&scratch, &artifacts, main), ["1 2"]);

    let text = text_of(&artifacts);
    assert_eq!(text_of(&bind(scratch.builder().sources(sources.iter().rev()))), text);
}

#[test]
fn bound_type_takes_the_place_of_a_struct() {
    let scratch = Scratch::new();
    let code = "struct Vec2 { float x, y; };
                struct Ray { Vec2 from; };
                __global__ void flip(Ray ray, Vec2* out) { *out = {ray.from.y, ray.from.x}; }";
    let mut build = scratch.builder();
    let artifacts = bind(build.source(scratch.hip("gpu.hip", code)).bind_type("Vec2", "[f32; 2]"));
    let main = r#"
        let mut out = Buffer::<[f32; 2]>::zeroed(1)?;
        gpu::flip(Launch::new(1, 1), gpu::Ray { from: [1.0, 2.0] }, &mut out)?;
        println!("{:?}", out.to_vec()?);"#;
    assert_eq!(run(&scratch, &artifacts, main), ["[[2.0, 1.0]]"]);
}

#[test]
fn byte_order_mark_and_line_endings_change_nothing() {
    let scratch = Scratch::new();
    let clean = format!("#include <test.h>\n{SCALE}\n");
    let [clean, windows] = [clean.clone(), format!("\u{feff}{}", clean.replace('\n', "\r\n"))]
        .map(|text| text_of(&bind(scratch.builder().source(scratch.write("a b/x.hip", text)))));
    assert_eq!(clean, windows);
    assert!(clean.contains("pub unsafe fn scale("), "{clean}");
}
