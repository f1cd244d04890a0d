//! Variables and constants of every kind.

use super::{Feature, STATELESS, Spread, TYING};

pub const ALL: &[Feature] = &[
    Feature {
        name: "plain and volatile variables",
        header: "using Count = «int|volatile int|long|volatile short»;
                 extern __device__ Count count;",
        definitions: &["__device__ Count count« = $N|»;"],
        users: &["ON_GPU(add$I, count = count + $N, count)", "ON_GPU(read$I, count)"],
        ..TYING
    },
    Feature {
        name: "data that the host writes",
        header: "#define PLACE$I «__constant__|__device__» «const|const|»
                 extern PLACE$I int weights[2];",
        definitions: &["PLACE$I int weights[2] = {$N, $N};
                        ON_HOST(write$I, overwrite(weights, 100 + $N))"],
        users: &[
            "ON_GPU(first$I, load(weights))",
            "ON_GPU(sum$I, load(weights) + load(weights + 1))",
        ],
        ..TYING
    },
    Feature {
        name: "static data that the host writes",
        header: "__device__ int gain();",
        definitions: &["static «__constant__|__device__» «const|» int setting[1] = {$N};
                        ON_HOST(write$I, overwrite(setting, 100 + $N))
                        __device__ int gain() { return load(setting); }"],
        users: &["ON_GPU(gain$I, gain())"],
        ..TYING
    },
    Feature {
        name: "managed variables",
        header: "__device__ int advance();",
        definitions: &["__device__ __managed__ int position = $N;
                        ON_HOST(host$I, position += $N)
                        __device__ int advance() { return position += $N; }"],
        users: &["ON_GPU(advance$I, advance())"],
        ..TYING
    },
    Feature {
        name: "const tables",
        header: "extern __device__ const «int|char|volatile int» table[4];",
        definitions: &["__device__ decltype(table) table = {$N, $N, $N, $N};"],
        users: &["ON_GPU(look_up$I, table[opaque($N) & 3])"],
        ..TYING
    },
    Feature {
        name: "constexpr data",
        header: "«inline|static|» constexpr int primes[] = {2, 3, 5, $N};
                 struct Limits { static constexpr int sizes[] = {$N, $N}; };",
        users: &[
            "ON_GPU(prime$I, primes[opaque($N) & 3])",
            "ON_GPU(size$I, Limits::sizes[opaque($N) & 1] + primes[opaque(3)])",
        ],
        ..STATELESS
    },
    Feature {
        name: "strings that look like IR",
        header: "__device__ const char* text();",
        definitions: &[r#"__device__ const char* text() {
                              return "«@main(|; !0 #1 %2|\"\\22\n}\n|define void @f() {|ä\0b»....";
                          }"#],
        users: &["ON_GPU(letters$I, text()[opaque(0)] + 256 * text()[opaque(4)])"],
        ..STATELESS
    },
    Feature {
        name: "inline variables",
        header: "inline __device__ int total = $N;",
        users: &["ON_GPU(add$I, total += $N)", "ON_GPU(double$I, total *= 2)"],
        ..TYING
    },
    Feature {
        name: "variable templates",
        header: "template <class T> __device__ T total = $N;",
        users: &["ON_GPU(add$I, total<int> += $N)", "ON_GPU(mix$I, ++total<int> + ++total<long>)"],
        ..TYING
    },
    Feature {
        name: "static locals",
        header: "«inline|template <int = 0>|static» __device__ int ticket() {
                     static «int|volatile int|__device__ int» last = $N;
                     return last = last + 1, +last;
                 }",
        users: &["ON_GPU(one$I, ticket())", "ON_GPU(two$I, ticket() + 2 * $N)"],
        ..TYING
    },
    Feature {
        name: "static const locals",
        header: "inline __device__ int digit(int at) {
                     static «const|constexpr» int digits[] = {$N, $N, $N, $N};
                     return digits[at & 3];
                 }",
        users: &["ON_GPU(one$I, digit(opaque($N)))", "ON_GPU(two$I, digit(opaque($N)))"],
        ..STATELESS
    },
    Feature {
        name: "weak variables",
        header: "using Level = «int|const int»; extern __device__ Level level;",
        definitions: &["WEAK __device__ Level level = $N;"],
        users: &[
            "ON_GPU(level$I, load(&level))",
            // The runtime aborts if two host objects register one variable.
            "#ifdef __HIP_DEVICE_COMPILE__
             __device__ Level level = 100 + $N;
             #endif",
        ],
        spread: Spread::Apart,
        ..TYING
    },
    Feature {
        name: "weak references",
        header: "using Tuning = «int|const int»[2];",
        users: &[
            "extern __device__ Tuning tuning WEAK;
             ON_GPU(tuned$I, tuning ? load(tuning + 1) : -1)",
            "extern __device__ Tuning tuning; __device__ Tuning tuning = {$N, $N};",
        ],
        spread: Spread::Apart,
        ..TYING
    },
    Feature {
        name: "addresses in initialisers",
        header: "extern __device__ int cells[2];
                 struct Link { int* cell; }; extern __device__ «const|» Link link;",
        definitions: &[
            "__device__ int cells[2] = {$N, $N};
             ON_GPU(direct$I, cells[1] += $N)",
            "__device__ decltype(link) link = {cells + 1};",
        ],
        users: &["ON_GPU(linked$I, *link.cell += $N)"],
        ..TYING
    },
    Feature {
        name: "shared memory",
        header: "__device__ int* scratch();",
        definitions: &["__device__ int* scratch() { __shared__ int cells[4]; return cells; }"],
        users: &["ON_GPU(through$I, *opaque(scratch() + 1) = $N, load(scratch() + 1))"],
        ..STATELESS
    },
];
