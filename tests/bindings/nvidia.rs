//! nvcc gives the Rust code that clang gives. `tests/on-gpu/only-rust` runs such code on a GPU.

use std::process::Command;

use hip_build::HipBuild;

use crate::program::{compile, main_source};
use crate::stated::left_out;
use crate::support::{ARCH, Outcome, Scratch, assert_mentions};
use crate::vendors::Vendor;
use crate::{bind, text_of};

const OF_EVERY_KIND: &str = r#"
    #include <hip/hip_runtime.h>
    #include <hip/hip_fp16.h>
    enum class Mode : unsigned char { Wrap, Clamp = 200 };
    enum Sign { Minus = -1 };
    enum class Id : short;
    union Word { float real; unsigned char bytes[4]; };
    struct Node { Node* next; bool is_leaf; alignas(16) Word words[2][3]; size_t count; };
    struct __attribute__((packed)) Header { char type; int length; };
    typedef struct { double x, y; } Point;
    struct Flags { unsigned low : 3, high : 5; };
    struct Shape { __device__ virtual float area() const { return 0; } };
    struct Owner { long id; __host__ __device__ ~Owner() {} };
    struct Empty {};
    struct Handle;
    template <class T, unsigned N> struct Grid { T cells[N]; };
    namespace dsp {
    inline namespace v1 { struct Line { int gain; short bias; }; }
    struct Window : Line, Empty {
        Mode mode;
        union { int whole; float real; };
        struct { Id id; } inner;
        __half2 pair;
    };
    __device__ Line last;
    __global__ void scale(const int* __restrict__ in, int* out, Window window, Sign) {
        __shared__ int tile[4];
        tile[*in] = window.gain;
        *out = tile[0];
    }
    }
    __constant__ int table[2];
    __managed__ size_t total;
    static __device__ int secret;
    __device__ int helper() { return secret++; }
    extern "C" __global__ __launch_bounds__(64) void walk(Node*, Header, Point, Flags, Handle*) { helper(); }
    __global__ void mix(float2 a, uchar4* b, __half c, bool d, const Shape* e, Owner* f, int& g) {}
    template <class T, unsigned N> __global__ void sum(Grid<T, N> grid, T* out) {}
    template __global__ void sum(Grid<unsigned long, 4>, unsigned long*);
    template __global__ void sum(Grid<float4, 2>, float4*);
    template __global__ void sum(Grid<const short*, 1>, const short**);
    __global__ void clear(float* values) {}
    __global__ void clear(void* bytes, long long type) {}
    __global__ void consume(Owner) {}
    static __global__ void hidden() {}
    namespace { __global__ void unnamed() {} }
    extern "C" int start(const char* name, void (*done)(int), dsp::Line line, ...) {
        hidden<<<1, 1>>>();
        unnamed<<<1, 1>>>();
        return 0;
    }"#;

#[test]
fn both_vendors_give_the_same_text_in_every_mode() {
    let scratch = Scratch::new();
    let source = scratch.write("gpu.hip", OF_EVERY_KIND);
    let build = |arch: &str| scratch.bare_builder().arch(arch).source(&source).clone();
    let expected = scratch.write("expected.rs", text_of(&bind(&mut build(ARCH))));
    // An optimiser changes how the host object registers its kernels.
    let modes: [fn(&mut HipBuild) -> &mut HipBuild; 2] = [|it| it.opt_level(3), |it| it.rdc(true)];
    for mode in modes {
        let artifacts = bind(mode(&mut build("sm_90")));
        Outcome::of(
            Command::new("diff").arg("-u").arg(&expected).arg(artifacts.bindings().unwrap()),
        )
        .succeeds();
        // This links only if the archives define every symbol in the bindings' tables.
        let main = main_source(
            "gpu::sum::<u64, 4>(Launch::over(1), Default::default(), std::ptr::null_mut())?;",
        );
        compile(&scratch, &artifacts, &main).succeeds();
    }
}

#[test]
fn module_whose_host_code_does_not_compile_keeps_the_kernels_that_take_numbers() {
    let scratch = Scratch::new();
    let code = "#ifdef __CUDA_ARCH__\n__device__ float gain;\n#endif
                struct Cell { int a; };
                __global__ __launch_bounds__(32) void plain(const float* in, size_t n) {}
                __global__ void typed(Cell) {}";
    let mut build = Vendor::Nvidia.builder(&scratch);
    let text = text_of(&bind(build.modules([scratch.hip("extra.hip", code)])));
    assert_mentions(&text, ["fn plain(", "n: usize", "Variable<f32>", "`nvcc -c`"]);
    assert_eq!(left_out(&text), ["typed"]);
}

#[test]
fn module_for_both_vendors_has_each_type_and_kernel_once() {
    let scratch = Scratch::new();
    let code = "#include <hip/hip_runtime.h>
                struct In { float4 value; };
                struct Out { In in; Out* next; };
                template <unsigned N> __global__ void put(Out out, float2 more) {}
                template __global__ void put<2>(Out, float2);";
    let mut build = scratch.bare_builder();
    build.archs([ARCH, "sm_90"]).modules([scratch.write("extra.hip", code)]);
    let text = text_of(&bind(&mut build));
    let counts = ["pub struct ", "fn put_2"].map(|it| text.matches(it).count());
    assert_eq!(counts, [4, 1], "{text}");
}
