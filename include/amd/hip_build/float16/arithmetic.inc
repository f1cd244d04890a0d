// Arithmetic. It is done in `float`, which has enough bits that rounding twice changes nothing, and
// clang turns that into the instructions for half precision where there are some.

#define HIP_BUILD_RESULT(x) hip_build::same_bytes<HIP_BUILD_ONE>(HIP_BUILD_FORMAT::result(x))

// Each defines a function on single values, from an expression in the floats `a`, `b` and `c`, and
// its twin on pairs.
#define HIP_BUILD_UNARY(where, one, two, result) \
    where HIP_BUILD_ONE one(HIP_BUILD_ONE x) {   \
        float a = HIP_BUILD_WIDE(x);             \
        return HIP_BUILD_RESULT(result);         \
    }                                            \
    where HIP_BUILD_TWO two(HIP_BUILD_TWO a) { return {one(a.x), one(a.y)}; }
#define HIP_BUILD_BINARY(one, two, result)                               \
    HIP_BUILD_BOTH HIP_BUILD_ONE one(HIP_BUILD_ONE x, HIP_BUILD_ONE y) { \
        float a = HIP_BUILD_WIDE(x), b = HIP_BUILD_WIDE(y);              \
        return HIP_BUILD_RESULT(result);                                 \
    }                                                                    \
    HIP_BUILD_BOTH HIP_BUILD_TWO two(HIP_BUILD_TWO a, HIP_BUILD_TWO b) { \
        return {one(a.x, b.x), one(a.y, b.y)};                           \
    }
#define HIP_BUILD_FUSED(one, two, result)                                                     \
    HIP_BUILD_BOTH HIP_BUILD_ONE one(HIP_BUILD_ONE x, HIP_BUILD_ONE y, HIP_BUILD_ONE z) {     \
        float a =                                                                             \
            HIP_BUILD_FORMAT::fused(HIP_BUILD_WIDE(x), HIP_BUILD_WIDE(y), HIP_BUILD_WIDE(z)); \
        return HIP_BUILD_RESULT(result);                                                      \
    }                                                                                         \
    HIP_BUILD_BOTH HIP_BUILD_TWO two(HIP_BUILD_TWO a, HIP_BUILD_TWO b, HIP_BUILD_TWO c) {     \
        return {one(a.x, b.x, c.x), one(a.y, b.y, c.y)};                                      \
    }

HIP_BUILD_UNARY(HIP_BUILD_BOTH, __hneg, __hneg2, -a)
HIP_BUILD_UNARY(HIP_BUILD_BOTH, __habs, __habs2, __builtin_fabsf(a))
HIP_BUILD_BINARY(__hadd, __hadd2, a + b)
HIP_BUILD_BINARY(__hsub, __hsub2, a - b)
HIP_BUILD_BINARY(__hmul, __hmul2, HIP_BUILD_FORMAT::product(a, b))
HIP_BUILD_BINARY(__hdiv, __h2div, hip_build::kept_as_float(a / b))
HIP_BUILD_BINARY(__hadd_rn, __hadd2_rn, hip_build::kept_as_float(a + b))
HIP_BUILD_BINARY(__hsub_rn, __hsub2_rn, hip_build::kept_as_float(a - b))
HIP_BUILD_BINARY(__hmul_rn, __hmul2_rn, hip_build::kept_as_float(a * b))
HIP_BUILD_BINARY(__hadd_sat, __hadd2_sat, hip_build::from_0_to_1(a + b))
HIP_BUILD_BINARY(__hsub_sat, __hsub2_sat, hip_build::from_0_to_1(a - b))
HIP_BUILD_BINARY(__hmul_sat, __hmul2_sat, hip_build::from_0_to_1(a * b))
HIP_BUILD_BINARY(__hmin, __hmin2, hip_build::lesser(a, b))
HIP_BUILD_BINARY(__hmax, __hmax2, hip_build::greater(a, b))
HIP_BUILD_BINARY(__hmin_nan, __hmin2_nan, a != a || b != b ? a + b : hip_build::lesser(a, b))
HIP_BUILD_BINARY(__hmax_nan, __hmax2_nan, a != a || b != b ? a + b : hip_build::greater(a, b))
HIP_BUILD_FUSED(__hfma, __hfma2, a)
HIP_BUILD_FUSED(__hfma_sat, __hfma2_sat, hip_build::from_0_to_1(a))
HIP_BUILD_FUSED(__hfma_relu, __hfma2_relu, a <= 0 ? 0 : a)

#ifdef __HIP__
#define HIP_BUILD_MATHS(name, result) \
    HIP_BUILD_UNARY(HIP_BUILD_DEVICE, h##name, h2##name, hip_build::kept_as_float(result))
HIP_BUILD_MATHS(ceil, ceilf(a))
HIP_BUILD_MATHS(floor, floorf(a))
HIP_BUILD_MATHS(rint, rintf(a))
HIP_BUILD_MATHS(trunc, truncf(a))
HIP_BUILD_MATHS(rcp, 1 / a)
HIP_BUILD_MATHS(sqrt, sqrtf(a))
HIP_BUILD_MATHS(rsqrt, rsqrtf(a))
HIP_BUILD_MATHS(exp, expf(a))
HIP_BUILD_MATHS(exp2, exp2f(a))
HIP_BUILD_MATHS(exp10, exp10f(a))
HIP_BUILD_MATHS(log, logf(a))
HIP_BUILD_MATHS(log2, log2f(a))
HIP_BUILD_MATHS(log10, log10f(a))
HIP_BUILD_MATHS(sin, sinf(a))
HIP_BUILD_MATHS(cos, cosf(a))
#undef HIP_BUILD_MATHS

HIP_BUILD_SHUFFLES(HIP_BUILD_ONE)
HIP_BUILD_SHUFFLES(HIP_BUILD_TWO)

HIP_BUILD_DEVICE HIP_BUILD_ONE atomicAdd(HIP_BUILD_ONE* address, HIP_BUILD_ONE value) {
    return hip_build::update_atomically(address,
                                        [=](HIP_BUILD_ONE old) { return __hadd(old, value); });
}

HIP_BUILD_DEVICE HIP_BUILD_TWO atomicAdd(HIP_BUILD_TWO* address, HIP_BUILD_TWO value) {
    return hip_build::update_atomically(address,
                                        [=](HIP_BUILD_TWO old) { return __hadd2(old, value); });
}
#endif

#undef HIP_BUILD_FUSED
#undef HIP_BUILD_BINARY
#undef HIP_BUILD_UNARY

// On pairs, a comparison gives ones and zeros, a mask, or whether it holds for both.
#define HIP_BUILD_COMPARISON(name, holds)                                                        \
    HIP_BUILD_BOTH bool __h##name(HIP_BUILD_ONE x, HIP_BUILD_ONE y) {                            \
        float a = HIP_BUILD_WIDE(x), b = HIP_BUILD_WIDE(y);                                      \
        return holds;                                                                            \
    }                                                                                            \
    HIP_BUILD_BOTH HIP_BUILD_TWO __h##name##2(HIP_BUILD_TWO a, HIP_BUILD_TWO b) {                \
        return {HIP_BUILD_NEAREST(__h##name(a.x, b.x)), HIP_BUILD_NEAREST(__h##name(a.y, b.y))}; \
    }                                                                                            \
    HIP_BUILD_BOTH unsigned __h##name##2_mask(HIP_BUILD_TWO a, HIP_BUILD_TWO b) {                \
        return 0xffffu * __h##name(a.x, b.x) | 0xffff0000u * __h##name(a.y, b.y);                \
    }                                                                                            \
    HIP_BUILD_BOTH bool __hb##name##2(HIP_BUILD_TWO a, HIP_BUILD_TWO b) {                        \
        return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                       \
    }
// The second also holds if either is NaN.
#define HIP_BUILD_COMPARISONS(name, holds) \
    HIP_BUILD_COMPARISON(name, holds)      \
    HIP_BUILD_COMPARISON(name##u, (holds) || a != a || b != b)
HIP_BUILD_COMPARISONS(eq, a == b)
HIP_BUILD_COMPARISONS(ne, a < b || a > b)
HIP_BUILD_COMPARISONS(lt, a < b)
HIP_BUILD_COMPARISONS(le, a <= b)
HIP_BUILD_COMPARISONS(gt, a > b)
HIP_BUILD_COMPARISONS(ge, a >= b)
#undef HIP_BUILD_COMPARISONS
#undef HIP_BUILD_COMPARISON

HIP_BUILD_BOTH bool __hisnan(HIP_BUILD_ONE a) { return __hneu(a, a); }
HIP_BUILD_BOTH HIP_BUILD_TWO __hisnan2(HIP_BUILD_TWO a) { return __hneu2(a, a); }
HIP_BUILD_BOTH int __hisinf(HIP_BUILD_ONE a) { return __builtin_isinf_sign(HIP_BUILD_WIDE(a)); }

#define HIP_BUILD_ASSIGNING(T, op, assign, function)                                \
    HIP_BUILD_BOTH T operator op(const T& a, const T& b) { return function(a, b); } \
    HIP_BUILD_BOTH T& operator assign(T& a, const T& b) { return a = function(a, b); }
#define HIP_BUILD_STEP(T, op, by)                             \
    HIP_BUILD_BOTH T& operator op(T& a) { return a += (by); } \
    HIP_BUILD_BOTH T operator op(T& a, int) {                 \
        T old = a;                                            \
        a += (by);                                            \
        return old;                                           \
    }
#define HIP_BUILD_OPERATORS(T, pair, divide, compare, from_float)                               \
    HIP_BUILD_ASSIGNING(T, +, +=, __hadd##pair)                                                 \
    HIP_BUILD_ASSIGNING(T, -, -=, __hsub##pair)                                                 \
    HIP_BUILD_ASSIGNING(T, *, *=, __hmul##pair)                                                 \
    HIP_BUILD_ASSIGNING(T, /, /=, divide)                                                       \
    HIP_BUILD_STEP(T, ++, from_float(1))                                                        \
    HIP_BUILD_STEP(T, --, from_float(-1))                                                       \
    HIP_BUILD_BOTH T operator+(const T& a) { return a; }                                        \
    HIP_BUILD_BOTH T operator-(const T& a) { return __hneg##pair(a); }                          \
    HIP_BUILD_BOTH bool operator==(const T& a, const T& b) { return compare##eq##pair(a, b); }  \
    HIP_BUILD_BOTH bool operator!=(const T& a, const T& b) { return compare##neu##pair(a, b); } \
    HIP_BUILD_BOTH bool operator<(const T& a, const T& b) { return compare##lt##pair(a, b); }   \
    HIP_BUILD_BOTH bool operator<=(const T& a, const T& b) { return compare##le##pair(a, b); }  \
    HIP_BUILD_BOTH bool operator>(const T& a, const T& b) { return compare##gt##pair(a, b); }   \
    HIP_BUILD_BOTH bool operator>=(const T& a, const T& b) { return compare##ge##pair(a, b); }
#ifdef HIP_BUILD_OPERATORS_OF_ONE
HIP_BUILD_OPERATORS(HIP_BUILD_ONE, , __hdiv, __h, HIP_BUILD_NEAREST)
#endif
#ifdef HIP_BUILD_OPERATORS_OF_TWO
HIP_BUILD_OPERATORS(HIP_BUILD_TWO, 2, __h2div, __hb, HIP_BUILD_NAME(__float2, 2_rn))
#endif
#undef HIP_BUILD_OPERATORS
#undef HIP_BUILD_STEP
#undef HIP_BUILD_ASSIGNING
