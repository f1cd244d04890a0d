// Floating-point formats of 16 and 8 bits.
#include <cuda_fp8.h>

#include "cases.h"

GROUP(halves) {
#define ONE half
#define TWO half2
#define NAME(before, after) before##half##after
#define BITS in.half
#define TWICE __half2half2
#include "float16.inc"
}

GROUP(brains) {
#define ONE nv_bfloat16
#define TWO nv_bfloat162
#define NAME(before, after) before##bfloat16##after
#define BITS in.brain
#define TWICE __bfloat162bfloat162
#include "float16.inc"
}

template <class One, class Two, __nv_fp8_interpretation_t FORMAT>
static __device__ __forceinline__ void eight_bits(int t, const Input& in, Recorder record) {
    float f = in.f[0];
    float2 pair = {f, in.f[1]};
    __half h = __ushort_as_half(in.half[0]);
    __nv_bfloat16 b = __ushort_as_bfloat16(in.brain[0]);
#define FROM(name, ...)                                  \
    EXACT(__nv_cvt_##name(__VA_ARGS__, __NV_NOSAT, FORMAT)), \
        EXACT(__nv_cvt_##name(__VA_ARGS__, __NV_SATFINITE, FORMAT))
    FROM(float_to_fp8, f); FROM(double_to_fp8, in.d[0]);
    FROM(halfraw_to_fp8, h); FROM(bfloat16raw_to_fp8, b);
    FROM(float2_to_fp8x2, pair); FROM(double2_to_fp8x2, make_double2(in.d[0], in.d[1]));
    FROM(halfraw2_to_fp8x2, __half2(h, -h)); FROM(bfloat16raw2_to_fp8x2, __nv_bfloat162(b, -b));
    EXACT(One(f).__x); EXACT(One(in.d[0]).__x); EXACT(One(h).__x); EXACT(One(b).__x);
    EXACT(One(t - 700).__x); EXACT(One(in.l[0]).__x);
    EXACT(Two(pair).__x); EXACT(Two(__half2(h, -h)).__x); EXACT(Two(__nv_bfloat162(b, -b)).__x);

    One one;
    Two two;
    one.__x = t;
    two.__x = t * 257 + t / 256;
    EXACT(float(one)); EXACT(double(one)); EXACT(__half(one)); EXACT(__nv_bfloat16(one));
    EXACT(bool(one)); EXACT(int(one)); EXACT(uint8_t(one)); EXACT(short(one)); EXACT(long(one));
    EXACT(__half2(two)); EXACT(float2(two).y);
}

GROUP(e4m3) { eight_bits<__nv_fp8_e4m3, __nv_fp8x2_e4m3, __NV_E4M3>(t, in, record); }
GROUP(e5m2) { eight_bits<__nv_fp8_e5m2, __nv_fp8x2_e5m2, __NV_E5M2>(t, in, record); }

// Host code has conversions of its own. `value` is given every pattern of 16 bits.
template <class Value> static void on_host(const char* name, Value value) {
    unsigned long long hash = 0;
    for (unsigned bits = 0; bits <= 0xffff; bits++) hash = mixed(hash, value(bits));
    printf("host: %s\ti\t0\t%llx\n", name, hash);
}

static void host_cases() {
#define ON_HOST(...)                                                       \
    on_host(#__VA_ARGS__, [](unsigned bits) -> unsigned long long {        \
        __half h = __ushort_as_half(bits % 0x7c01 | (bits & 0x8000));      \
        __nv_bfloat16 b = __ushort_as_bfloat16(bits % 0x7f81);             \
        double between = float(h) * (1 + bits % 5 * 0x1p-12);              \
        return (void)b, (void)between, (__VA_ARGS__);                      \
    })
    ON_HOST(static_cast<long long>(fminf(fmaxf(h, -1e5f), 1e5f) * 0x1p24));
    ON_HOST(__half_as_ushort(between)); ON_HOST(__half_as_ushort(__float2half_rd(between)));
    ON_HOST(__half_as_ushort(float(b))); ON_HOST(__half_as_ushort(h * __half(3)));
    ON_HOST(__bfloat16_as_ushort(between)); ON_HOST(__bfloat16_as_ushort(b + b));
    ON_HOST(__nv_fp8_e4m3(between).__x); ON_HOST(__nv_fp8_e5m2(b).__x);
    ON_HOST(4 * min(0.25f * bits, 100.5f)); ON_HOST(max(1ull << 40, 1ull * bits << 30));
}

extern "C" int run_small_floats() {
    host_cases();
    run("half", halves);
    run("bfloat16", brains);
    run("e4m3", e4m3);
    run("e5m2", e5m2);
    return 0;
}
