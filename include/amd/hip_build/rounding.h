// Conversions between numbers, with the rounding and the limits of NVIDIA's GPUs.
#pragma once

#include <cmath>

#include "base.h"

namespace hip_build {

// CUDA's suffixes: to the nearest, towards zero, down and up. The last is ours. It keeps a trace of
// what was dropped in the lowest bit, so that a second rounding to fewer bits is still right.
enum Rounding { rn, rz, rd, ru, to_odd };

HIP_BUILD_BOTH bool rounds_away_from_zero(Rounding rounding, bool is_negative) {
    return rounding == (is_negative ? rd : ru);
}

template <class Integer, class Float>
__host__ __device__ HIP_BUILD_INLINE Integer to_integer(Float x, Rounding rounding) {
    using Limits = std::numeric_limits<Integer>;
    if (x != x)
        return sizeof(Integer) == 8 || sizeof(Float) == 8 ? 1ull << (8 * sizeof(Integer) - 1) : 0;
    Float whole = rounding == rn   ? std::rint(x)
                  : rounding == rz ? std::trunc(x)
                  : rounding == rd ? std::floor(x)
                                   : std::ceil(x);
    if (whole <= static_cast<Float>(Limits::min())) return Limits::min();
    return whole >= static_cast<Float>(Limits::max()) ? Limits::max() : static_cast<Integer>(whole);
}

// `Source` is `double` or an integer.
template <class Float, class Source>
__host__ __device__ HIP_BUILD_INLINE Float to_float(Source x, Rounding rounding) {
    Float nearest = static_cast<Float>(x);
    if (rounding == rn || x != x) return nearest;
    // The largest integers round to a number that their type cannot hold.
    constexpr Source half_of_limit = std::numeric_limits<Source>::max() / 2 + 1;
    bool is_beyond = std::is_integral<Source>::value && nearest >= 2.0 * half_of_limit;
    if (!is_beyond && static_cast<Source>(nearest) == x) return nearest;
    bool is_negative = x < Source(0);
    bool went_away = is_beyond || (static_cast<Source>(nearest) > x) != is_negative;
    auto towards_zero = same_bytes<BitsOf<Float>>(nearest) - went_away;
    return same_bytes<Float>(rounding == to_odd
                                 ? towards_zero | 1
                                 : towards_zero + rounds_away_from_zero(rounding, is_negative));
}

// The bits of `|x|` in a format with fewer than a `float`. The caller deals with NaN, and with a
// result beyond the format's largest.
template <int EXPONENT_BITS, int FRACTION_BITS>
__host__ __device__ HIP_BUILD_INLINE unsigned magnitude_in(float x, Rounding rounding) {
    constexpr int bias = (1 << (EXPONENT_BITS - 1)) - 1;
    unsigned bits = same_bytes<unsigned>(x), stored_exponent = bits >> 23 & 0xff;
    unsigned significand = (bits & 0x7fffff) | (stored_exponent != 0) << 23;
    int above_smallest = static_cast<int>(stored_exponent + (stored_exponent == 0)) - 128 + bias;
    // A number below the smallest exponent gives up more bits.
    int dropped = 23 - FRACTION_BITS - (above_smallest < 0 ? above_smallest : 0);
    dropped = dropped < 31 ? dropped : 31;
    unsigned kept = significand >> dropped, rest = significand - (kept << dropped);
    bool goes_up = rounding == rn ? rest + (kept & 1) > 1u << (dropped - 1)
                                  : rest != 0 && rounds_away_from_zero(rounding, bits >> 31);
    return ((above_smallest > 0 ? above_smallest : 0) << FRACTION_BITS) + kept + goes_up;
}

// The bits of `x` in a format of 16 bits.
template <int EXPONENT_BITS>
__host__ __device__ HIP_BUILD_INLINE unsigned short to_16_bits(float x, Rounding rounding) {
    constexpr unsigned infinity = ((1 << EXPONENT_BITS) - 1) << (15 - EXPONENT_BITS);
    if (x != x) return 0x7fff;
    unsigned sign = same_bytes<unsigned>(x) >> 31;
    unsigned magnitude = magnitude_in<EXPONENT_BITS, 15 - EXPONENT_BITS>(x, rounding);
    bool may_overflow =
        rounding == rn || rounds_away_from_zero(rounding, sign) || __builtin_isinf(x);
    return sign << 15 | (magnitude < infinity ? magnitude : infinity - !may_overflow);
}

HIP_BUILD_BOTH float from_0_to_1(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }

// Keeps clang from fusing the operation that gave `x` with another, and from replacing it with an
// instruction for half precision, some of which are approximate.
HIP_BUILD_BOTH float kept_as_float(float x) {
#ifdef __HIP_DEVICE_COMPILE__
    __asm__("" : "+v"(x));
#endif
    return x;
}

// `a * b + c` for numbers of 16 bits, rounded to odd.
HIP_BUILD_BOTH float fused_to_odd(float a, float b, float c) {
    // The product is exact, and `error` is exactly what the sum has lost.
    double product = static_cast<double>(a) * b, sum = product + c, part = sum - product;
    double error = (product - (sum - part)) + (c - part);
    auto bits = same_bytes<unsigned long long>(sum);
    if (error < 0 || error > 0) bits = (bits - ((error < 0) != (sum < 0))) | 1;
    return to_float<float>(same_bytes<double>(bits), to_odd);
}

}  // namespace hip_build
