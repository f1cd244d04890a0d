//! What only a linker sees: names, aliases, sections, `used` and assembly.

use super::{Feature, STATELESS, TYING};

pub const ALL: &[Feature] = &[
    Feature {
        name: "unusual names of functions",
        header: r#"__device__ int maß$(int);
                   __device__ int named(int) asm("«a.b|0|define|x-y|\"q\" |日本|%!#»$I");"#,
        definitions: &[
            "«NOINLINE|» __device__ int maß$(int x) { return x + $N; }",
            "__attribute__((always_inline)) __device__ int named(int x) { return x * $N; }",
        ],
        users: &["ON_GPU(call$I, maß$(named(opaque($N))))"],
        ..STATELESS
    },
    Feature {
        name: "unusual names of variables",
        header: r#"#define PLACE$I «__constant__|__device__» «const|»
                   extern PLACE$I int größe «|asm("cfg.scale$I")|asm("1 \"a\\b\";$I")»;"#,
        definitions: &["PLACE$I int größe = $N;
                        ON_HOST(write$I, overwrite(&größe, 100 + $N))"],
        users: &["ON_GPU(read$I, load(&größe))"],
        ..TYING
    },
    // The host pass would look for an alias's target among the host's symbols.
    Feature {
        name: "aliases of functions",
        header: r#"extern "C" __device__ int real$I(int), other$I(int);"#,
        definitions: &[r#"«NOINLINE|» __device__ int real$I(int x) { return x + $N; }
                          #ifdef __HIP_DEVICE_COMPILE__
                          __device__ int other$I(int) __attribute__((alias("real$I")));
                          #endif"#],
        users: &["ON_GPU(by_alias$I, other$I($N))", "ON_GPU(by_name$I, real$I($N))"],
        ..STATELESS
    },
    Feature {
        name: "aliases of variables",
        header: r#"#if __clang_major__ < 17 || __clang_major__ == 21 // Their own links refuse it.
                   #define other$I real$I
                   #endif
                   extern "C" { extern __device__ int real$I, other$I; }"#,
        definitions: &[r#"__device__ int real$I = $N;
                          #if defined(__HIP_DEVICE_COMPILE__) && !defined(other$I)
                          extern __device__ int other$I __attribute__((«weak, |»alias("real$I")));
                          #endif"#],
        users: &["ON_GPU(by_alias$I, other$I += $N)", "ON_GPU(by_name$I, real$I += $N)"],
        ..TYING
    },
    Feature {
        name: "named sections",
        header: "__device__ int bump();",
        definitions: &[r#"__attribute__((section("«.data.mine|mine»"))) __device__ int count = $N;
                          __attribute__((section(".text.mine"))) __device__ int bump() {
                              return ++count;
                          }"#],
        users: &["ON_GPU(one$I, bump())", "ON_GPU(two$I, bump())"],
        ..TYING
    },
    Feature {
        name: "walked sections",
        header: r#"#define LISTED$I __attribute__((used, section("list$I"))) __device__
                   extern "C" { extern __device__ int __start_list$I[] «WEAK|», __stop_list$I[]; }"#,
        definitions: &["«static|» LISTED$I int first = $N;"],
        users: &[
            "__device__ int sum() {
                 int sum = 0;
                 for (int* at = __start_list$I; at != __stop_list$I; ++at) sum += (*at)++;
                 return sum;
             }
             ON_GPU(walk$I, sum())",
            "«static|» LISTED$I int second = 100 + $N;",
        ],
        may_be_uncut: true,
        ..TYING
    },
    Feature {
        name: "used",
        header: "__device__ int tagged(int);",
        definitions: &[r#"static __attribute__((used)) __device__ «const|» char tag[] = "tag $N";
                          static __attribute__((used)) __device__ int spare() { return $N; }
                          __attribute__((used)) __device__ int tagged(int x) { return x + $N; }"#],
        users: &["ON_GPU(tagged$I, tagged($N))"],
        ..STATELESS
    },
    Feature {
        name: "assembly",
        header: "__device__ int add(int, int);",
        definitions: &[r#"__device__ int add(int a, int b) {
                              int sum;
                              asm «volatile|»("v_add_u32 %0, %1, %2 ; @not a \"name\""
                                  : "=v"(sum) : "v"(a), "v"(b));
                              return sum;
                          }"#],
        users: &["ON_GPU(add$I, add(opaque($N), $N))"],
        may_be_uncut: true,
        ..STATELESS
    },
    Feature {
        name: "symbols in assembly",
        header: r#"extern "C" { extern __device__ int hidden$I; }"#,
        definitions: &["__attribute__((used)) __device__ int hidden$I = $N;
                        ON_GPU(by_name$I, hidden$I += $N)"],
        users: &[r#"__device__ int* address() {
                        unsigned low, high;
                        asm volatile("s_getpc_b64 s[20:21]\n"
                                     "s_add_u32 s20, s20, hidden$I@rel32@lo+4\n"
                                     "s_addc_u32 s21, s21, hidden$I@rel32@hi+12\n"
                                     "v_mov_b32 %0, s20\nv_mov_b32 %1, s21"
                                     : "=v"(low), "=v"(high) : : "s20", "s21", "scc");
                        return (int*)((unsigned long)high << 32 | low);
                    }
                    ON_GPU(by_assembly$I, *address() += $N)"#],
        may_be_uncut: true,
        ..TYING
    },
];
