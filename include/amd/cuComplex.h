// Complex numbers, for C and C++. They have HIP's names, which `names.txt` gives CUDA's. HIP's own
// header adds operators that CUDA sources define themselves.
#pragma once

#include <math.h>

#include "cuda_runtime_api.h"

typedef float2 hipFloatComplex;
typedef float2 hipComplex;
typedef double2 hipDoubleComplex;

#define HIP_BUILD_COMPLEX(Name, T, f)                                                         \
    HIP_BUILD_C_FUNCTION T##2 make_hip##Name##Complex(T x, T y) { return make_##T##2(x, y); } \
    HIP_BUILD_C_FUNCTION T hipCreal##f(T##2 z) { return z.x; }                                \
    HIP_BUILD_C_FUNCTION T hipCimag##f(T##2 z) { return z.y; }                                \
    HIP_BUILD_C_FUNCTION T hipCabs##f(T##2 z) { return hypot##f(z.x, z.y); }                  \
    HIP_BUILD_C_FUNCTION T##2 hipConj##f(T##2 z) { return make_##T##2(z.x, -z.y); }           \
    HIP_BUILD_C_FUNCTION T##2 hipCadd##f(T##2 a, T##2 b) {                                    \
        return make_##T##2(a.x + b.x, a.y + b.y);                                             \
    }                                                                                         \
    HIP_BUILD_C_FUNCTION T##2 hipCsub##f(T##2 a, T##2 b) {                                    \
        return make_##T##2(a.x - b.x, a.y - b.y);                                             \
    }                                                                                         \
    HIP_BUILD_C_FUNCTION T##2 hipCmul##f(T##2 a, T##2 b) {                                    \
        return make_##T##2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                     \
    }                                                                                         \
    HIP_BUILD_C_FUNCTION T##2 hipCfma##f(T##2 a, T##2 b, T##2 c) {                            \
        return hipCadd##f(hipCmul##f(a, b), c);                                               \
    }                                                                                         \
    /* Both are scaled first, so that the square of the divisor stays in range. */            \
    HIP_BUILD_C_FUNCTION T##2 hipCdiv##f(T##2 a, T##2 b) {                                    \
        T size = fabs##f(b.x) + fabs##f(b.y);                                                 \
        T##2 below = make_##T##2(b.x / size, -b.y / size);                                    \
        T##2 above = hipCmul##f(make_##T##2(a.x / size, a.y / size), below);                  \
        T square = below.x * below.x + below.y * below.y;                                     \
        return make_##T##2(above.x / square, above.y / square);                               \
    }
HIP_BUILD_COMPLEX(Float, float, f)
HIP_BUILD_COMPLEX(Double, double, )
#undef HIP_BUILD_COMPLEX

HIP_BUILD_C_FUNCTION float2 make_hipComplex(float x, float y) { return make_float2(x, y); }
HIP_BUILD_C_FUNCTION float2 hipComplexDoubleToFloat(double2 z) {
    return make_float2((float)z.x, (float)z.y);
}
HIP_BUILD_C_FUNCTION double2 hipComplexFloatToDouble(float2 z) { return make_double2(z.x, z.y); }
