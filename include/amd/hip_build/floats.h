// CUDA's intrinsics on `float` and `double`. The maths library itself is clang's and ROCm's.
#pragma once

#include "rounding.h"

#define HIP_BUILD_REINTERPRET(name, From, To) \
    HIP_BUILD_DEVICE To name(From x) { return hip_build::same_bytes<To>(x); }
HIP_BUILD_REINTERPRET(__float_as_int, float, int)
HIP_BUILD_REINTERPRET(__float_as_uint, float, unsigned)
HIP_BUILD_REINTERPRET(__int_as_float, int, float)
HIP_BUILD_REINTERPRET(__uint_as_float, unsigned, float)
HIP_BUILD_REINTERPRET(__double_as_longlong, double, long long)
HIP_BUILD_REINTERPRET(__longlong_as_double, long long, double)
#undef HIP_BUILD_REINTERPRET

HIP_BUILD_DEVICE int __double2loint(double x) { return __double_as_longlong(x); }
HIP_BUILD_DEVICE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }

HIP_BUILD_DEVICE double __hiloint2double(int high, int low) {
    return hip_build::same_bytes<double>(make_int2(low, high));
}

#define HIP_BUILD_CONVERT(name, From, To, how)                                             \
    HIP_BUILD_DEVICE To name##_rn(From x) { return hip_build::how<To>(x, hip_build::rn); } \
    HIP_BUILD_DEVICE To name##_rz(From x) { return hip_build::how<To>(x, hip_build::rz); } \
    HIP_BUILD_DEVICE To name##_rd(From x) { return hip_build::how<To>(x, hip_build::rd); } \
    HIP_BUILD_DEVICE To name##_ru(From x) { return hip_build::how<To>(x, hip_build::ru); }
#define HIP_BUILD_CONVERT_INTEGER(name, Integer)                    \
    HIP_BUILD_CONVERT(__float2##name, float, Integer, to_integer)   \
    HIP_BUILD_CONVERT(__double2##name, double, Integer, to_integer) \
    HIP_BUILD_CONVERT(__##name##2float, Integer, float, to_float)   \
    HIP_BUILD_CONVERT(__##name##2double, Integer, double, to_float)
HIP_BUILD_CONVERT_INTEGER(int, int)
HIP_BUILD_CONVERT_INTEGER(uint, unsigned)
HIP_BUILD_CONVERT_INTEGER(ll, long long)
HIP_BUILD_CONVERT_INTEGER(ull, unsigned long long)
HIP_BUILD_CONVERT(__double2float, double, float, to_float)
#undef HIP_BUILD_CONVERT_INTEGER
#undef HIP_BUILD_CONVERT

#define HIP_BUILD_REPLACE(T, name, ...) \
    static __device__ HIP_BUILD_INLINE T name(__VA_ARGS__) HIP_BUILD_PREFERRED

// Sources call these to keep a product and a sum from being fused.
#define HIP_BUILD_UNFUSED(name, T, op)     \
    HIP_BUILD_REPLACE(T, name, T a, T b) { \
        _Pragma("clang fp contract(off)")  \
        return a op b;                     \
    }
HIP_BUILD_UNFUSED(__fadd_rn, float, +)
HIP_BUILD_UNFUSED(__fsub_rn, float, -)
HIP_BUILD_UNFUSED(__fmul_rn, float, *)
HIP_BUILD_UNFUSED(__dadd_rn, double, +)
HIP_BUILD_UNFUSED(__dsub_rn, double, -)
HIP_BUILD_UNFUSED(__dmul_rn, double, *)
#undef HIP_BUILD_UNFUSED

HIP_BUILD_REPLACE(float, __fsqrt_rn, float x) { return sqrtf(x); }
HIP_BUILD_REPLACE(float, __frsqrt_rn, float x) { return rsqrt(static_cast<double>(x)); }
HIP_BUILD_REPLACE(float, __saturatef, float x) { return hip_build::from_0_to_1(x); }
HIP_BUILD_REPLACE(float, __powf, float x, float y) { return exp2f(y * log2f(x)); }

// CUDA multiplies by the reciprocal, which is zero for the largest divisors.
HIP_BUILD_REPLACE(float, __fdividef, float a, float b) {
    return fabsf(b) > 0x1p126f ? a * copysignf(0, b) : a / b;
}

// AMD's quick logarithms take the smallest numbers for zero.
HIP_BUILD_REPLACE(float, __logf, float x) { return logf(x); }
HIP_BUILD_REPLACE(float, __log2f, float x) { return log2f(x); }
HIP_BUILD_REPLACE(float, __log10f, float x) { return log10f(x); }

// Older clangs lose the sign of a result that is zero.
HIP_BUILD_REPLACE(float, roundf, float x) { return copysignf(__builtin_roundf(x), x); }
HIP_BUILD_REPLACE(float, round, float x) { return roundf(x); }
HIP_BUILD_REPLACE(double, round, double x) { return copysign(__builtin_round(x), x); }

#undef HIP_BUILD_REPLACE
