//! Addresses that travel from one kernel to another.

use super::{Feature, Spread, TYING};

pub const ALL: &[Feature] = &[
    Feature {
        name: "casts of function pointers",
        header: "using Disguise = «void*|void (*)()|unsigned long|long (*)(char*, ...)»;
                 __device__ int triple(int);",
        definitions: &[
            "__device__ int triple(int x) { return 3 * x + $N; }",
            "WITH_MAIL(take$I, *(Disguise*)$M = (Disguise)&triple, 0)",
        ],
        users: &["WITH_MAIL(call$I, ((int (*)(int)) * (Disguise*)$M)($N))"],
        ..TYING
    },
    Feature {
        name: "incomplete types",
        header: "struct Parcel; __device__ int weigh(Parcel);
                 #define COMPLETE$I struct Parcel { «int|long|char» grams, more[«1|9»]; };",
        definitions: &[
            "COMPLETE$I __device__ int weigh(Parcel parcel) { return parcel.grams + $N; }",
            "WITH_MAIL(take$I, $M[0] = (void*)&weigh, 0)",
        ],
        users: &["COMPLETE$I
                  WITH_MAIL(call$I, ((int (*)(Parcel))$M[0])({$N, {}}))"],
        spread: Spread::Apart,
        ..TYING
    },
    Feature {
        name: "templates that are not instantiated",
        header: "template <class T> struct Box { T x; }; __device__ int open(Box<int>);",
        definitions: &[
            "__device__ int open(Box<int> box) { return box.x + $N; }",
            "WITH_MAIL(take$I, $M[0] = (void*)&open, 0)",
        ],
        users: &["WITH_MAIL(call$I, ((int (*)(Box<int>))$M[0])({$N}))"],
        ..TYING
    },
    Feature {
        name: "tables of functions",
        header: "using Step = int (*)(int); extern __device__ «const|» Step steps[2];
                 __device__ int negate(int);",
        definitions: &[
            "__device__ int negate(int x) { return -x; }",
            "static __device__ int add(int x) { return x + $N; }
             __device__ decltype(steps) steps = {add, negate};",
        ],
        users: &["ON_GPU(step$I, steps[opaque(0)](steps[opaque(1)]($N)))"],
        ..TYING
    },
    Feature {
        name: "callbacks",
        header: "__device__ int apply(int (*)(int), int);",
        definitions: &[
            "«NOINLINE|» __device__ int apply(int (*f)(int), int x) { return f(f(x)); }",
        ],
        users: &["static __device__ int add(int x) { return x + $N; }
                  ON_GPU(apply$I, apply(opaque(&add), $N))"],
        ..TYING
    },
    Feature {
        name: "lambdas as function pointers",
        header: "using Function = int (*)(int);
                 inline __device__ Function make() { return [](int x) { return x * $N; }; }",
        definitions: &["WITH_MAIL(take$I, $M[0] = (void*)«make()|+[](int x) { return -x; }», 0)"],
        users: &["WITH_MAIL(call$I, ((Function)$M[0])($N))"],
        ..TYING
    },
    Feature {
        name: "functions that return functions",
        header: "using Inner = int (*)(); using Outer = Inner (*)(int); __device__ Inner pick(int);",
        definitions: &[
            "template <int N> __device__ int constant() { static int calls; return N + ++calls; }
             __device__ Inner pick(int n) { return n & 1 ? constant<10> : constant<20>; }",
            "WITH_MAIL(take$I, $M[0] = (void*)&pick, 0)",
        ],
        users: &[
            "WITH_MAIL(pick$I, $M[1] = (void*)((Outer)$M[0])($N), 0)
             WITH_MAIL(call$I, ((Inner)$M[1])())",
            "ON_GPU(direct$I, pick($N)())",
        ],
        ..TYING
    },
    Feature {
        name: "addresses of variables",
        header: "__device__ int* cell();",
        definitions: &[
            "__device__ int* cell() { static int value = $N; return &value; }",
            "WITH_MAIL(take$I, $M[0] = cell(), 0)",
        ],
        users: &[
            "WITH_MAIL(write$I, *(int*)$M[0] += $N)",
            "WITH_MAIL(same$I, $M[0] == cell() ? *cell() : -1)",
        ],
        ..TYING
    },
];
