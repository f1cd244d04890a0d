//! Direct calls: templates, lambdas, weak functions and unusual control flow.

use super::{Feature, STATELESS, Spread, TYING};

pub const ALL: &[Feature] = &[
    Feature {
        name: "structs by value",
        header: "struct Row { int cells[«1|2|5|20»]; }; __device__ Row shift(Row, int);",
        definitions: &["«NOINLINE|» __device__ Row shift(Row row, int by) {
                            row.cells[0] += by;
                            return row;
                        }"],
        users: &["ON_GPU(shift$I, shift({{opaque($N)}}, $N).cells[0])"],
        ..STATELESS
    },
    Feature {
        name: "explicit instantiations",
        header: "template <class T> «NOINLINE|» __device__ T scale(T x) { return x * $N; }
                 extern template __device__ int scale(int);
                 template <> __device__ long scale(long);",
        definitions: &[
            "template __device__ int scale(int);",
            "template <> __device__ long scale(long x) { return x + $N; }",
        ],
        users: &["ON_GPU(scale$I, scale(opaque($N)) + scale(opaque(2L)) + scale(opaque(3u)))"],
        ..STATELESS
    },
    Feature {
        name: "kernel templates",
        header: "template <int N> __global__ void constant(int* out) { *out = N + $N; }",
        users: &[
            "ON_HOST(one$I, result_of(constant<1>))",
            "ON_HOST(two$I, result_of(constant<1>) + result_of(constant<2>))",
        ],
        ..STATELESS
    },
    Feature {
        name: "kernels that another file launches",
        header: "__global__ void answer(int*);",
        definitions: &["__global__ void answer(int* out) { *out = $N; }"],
        users: &["ON_HOST(launch$I, result_of(answer))"],
        ..STATELESS
    },
    Feature {
        name: "lambdas",
        header: "template <class F> «NOINLINE|» __device__ int twice(F f) { return f(f(1)); }
                 inline __device__ auto adder(int n) { return [n](auto x) { return x + n; }; }",
        users: &[
            "ON_GPU(shared$I, twice(adder(opaque($N))))",
            "ON_GPU(own$I, twice([by = opaque($N)](int x) { return x * by; }) + twice(adder(2)))",
        ],
        ..STATELESS
    },
    Feature {
        name: "statics in lambdas",
        header: "inline __device__ int next() { return [] { static int n = $N; return ++n; }(); }",
        users: &["ON_GPU(one$I, next())", "ON_GPU(two$I, next())"],
        ..TYING
    },
    Feature {
        name: "local names that files share",
        header: "__device__ int other();",
        definitions: &["namespace { struct Local { int a = $N; }; }
                        static NOINLINE __device__ int helper(Local it) { return it.a; }
                        __device__ int other() { return helper({opaque(1)}) + Local().a; }"],
        users: &["namespace { struct Local { long a = $N, b = $N; }; }
                  static NOINLINE __device__ int helper(Local it) { return it.a * it.b; }
                  ON_GPU(both$I, helper({opaque(2)}) + other())"],
        spread: Spread::Apart,
        ..STATELESS
    },
    Feature {
        name: "weak functions",
        header: "__device__ int hook(int);",
        definitions: &["WEAK __device__ int hook(int x) { return x + $N; }"],
        users: &["ON_GPU(hook$I, hook($N))", "__device__ int hook(int x) { return -x - $N; }"],
        spread: Spread::Apart,
        ..STATELESS
    },
    Feature {
        name: "two weak definitions",
        header: "__device__ int hook();",
        definitions: &[
            "WEAK __device__ int hook() { return $N; }
             ON_GPU(below$I, hook())",
            "WEAK __device__ int hook() { return -$N; }
             ON_GPU(above$I, hook())",
        ],
        spread: Spread::Stacked,
        ..STATELESS
    },
    Feature {
        name: "calls that the optimiser removes",
        header: "__device__ bool have(); __device__ int undefined();",
        definitions: &["__device__ bool have() { return false; }"],
        users: &["ON_GPU(maybe$I, have() ? undefined() : $N)"],
        needs_optimiser: true,
        ..STATELESS
    },
    Feature {
        name: "switches and recursion",
        header: "__device__ int walk(int);",
        definitions: &["__device__ int walk(int n) {
                            switch (n) {
                                case 0: return $N;
                                case 1: return $N;
                                case 2: return $N;
                                default: return walk(n - 3) ^ n;
                            }
                        }"],
        users: &["ON_GPU(walk$I, walk(opaque($N) & 7))"],
        ..STATELESS
    },
    Feature {
        name: "computed goto",
        header: "__device__ int jump(int);",
        definitions: &["__device__ int jump(int to) {
                        #if __clang_major__ != 21 && __clang_major__ != 22 // They would crash.
                            «static|» void* const labels[] = {&&even, &&odd};
                            goto *labels[to & 1];
                        #endif
                            even: return $N;
                            odd: return -$N;
                        }"],
        // LLVM compiles the jump to wrong code, so it is linked and never run.
        users: &["ON_GPU(jump$I, opaque(true) ? $N : jump(opaque($N)))"],
        may_be_uncut: true,
        ..STATELESS
    },
];
