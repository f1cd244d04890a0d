// CUDA's functions on the four bytes or the two halves of a word.
#pragma once

#include "base.h"

namespace hip_build {

template <class Part> __device__ HIP_BUILD_INLINE int part(unsigned word, int index) {
    return static_cast<Part>(word >> (8 * sizeof(Part) * index));
}

template <class Part> __device__ HIP_BUILD_INLINE int saturated(int value) {
    constexpr Part least = std::numeric_limits<Part>::min(), most = std::numeric_limits<Part>::max();
    return value < least ? least : value > most ? most : value;
}

// Applies `operation` to each pair of parts, and packs the low bits of the results.
template <class Part, class Operation>
__device__ HIP_BUILD_INLINE unsigned each_part(unsigned a, unsigned b, Operation operation) {
    unsigned packed = 0;
    for (unsigned i = 0; i < 4 / sizeof(Part); i++) {
        std::make_unsigned_t<Part> result = operation(Part(), part<Part>(a, i), part<Part>(b, i));
        packed |= static_cast<unsigned>(result) << (8 * sizeof(Part) * i);
    }
    return packed;
}

// Adds to `sum` the products of the parts of `a` with the bytes of `b` from `first` on.
template <class Part, class Byte>
__device__ HIP_BUILD_INLINE unsigned dot(unsigned a, unsigned b, int first, unsigned sum) {
    for (unsigned i = 0; i < 4 / sizeof(Part); i++)
        sum += part<Part>(a, i) * part<Byte>(b, first + i);
    return sum;
}

}  // namespace hip_build

// Defines `name2` and `name4`. `result` may use the parts `a` and `b`, and `HIP_BUILD_SATURATED`.
#define HIP_BUILD_SATURATED(value) hip_build::saturated<decltype(type)>(value)
#define HIP_BUILD_SIMD_OF(name, Part, result)                                               \
    HIP_BUILD_DEVICE unsigned name(unsigned left, unsigned right) {                         \
        return hip_build::each_part<Part>(left, right, [](auto type, int a, int b) -> int { \
            return static_cast<void>(type), (result);                                       \
        });                                                                                 \
    }
#define HIP_BUILD_SIMD(name, sign, result)         \
    HIP_BUILD_SIMD_OF(name##2, sign short, result) \
    HIP_BUILD_SIMD_OF(name##4, sign char, result)
#define HIP_BUILD_SIMD_EITHER_SIGN(name, result) \
    HIP_BUILD_SIMD(name##s, signed, result)      \
    HIP_BUILD_SIMD(name##u, unsigned, result)

HIP_BUILD_SIMD(__vadd, unsigned, a + b)
HIP_BUILD_SIMD(__vsub, unsigned, a - b)
HIP_BUILD_SIMD(__vaddss, signed, HIP_BUILD_SATURATED(a + b))
HIP_BUILD_SIMD(__vaddus, unsigned, HIP_BUILD_SATURATED(a + b))
HIP_BUILD_SIMD(__vsubss, signed, HIP_BUILD_SATURATED(a - b))
HIP_BUILD_SIMD(__vsubus, unsigned, HIP_BUILD_SATURATED(a - b))
HIP_BUILD_SIMD(__vhaddu, unsigned, (a + b) >> 1)
HIP_BUILD_SIMD(__vcmpeq, unsigned, -(a == b))
HIP_BUILD_SIMD(__vcmpne, unsigned, -(a != b))
HIP_BUILD_SIMD(__vseteq, unsigned, a == b)
HIP_BUILD_SIMD(__vsetne, unsigned, a != b)
HIP_BUILD_SIMD_EITHER_SIGN(__vabsdiff, a > b ? a - b : b - a)
HIP_BUILD_SIMD_EITHER_SIGN(__vavg, (a + b + (a + b >= 0)) >> 1)
HIP_BUILD_SIMD_EITHER_SIGN(__vmax, a > b ? a : b)
HIP_BUILD_SIMD_EITHER_SIGN(__vmin, a < b ? a : b)
HIP_BUILD_SIMD_EITHER_SIGN(__vcmpge, -(a >= b))
HIP_BUILD_SIMD_EITHER_SIGN(__vcmpgt, -(a > b))
HIP_BUILD_SIMD_EITHER_SIGN(__vcmple, -(a <= b))
HIP_BUILD_SIMD_EITHER_SIGN(__vcmplt, -(a < b))
HIP_BUILD_SIMD_EITHER_SIGN(__vsetge, a >= b)
HIP_BUILD_SIMD_EITHER_SIGN(__vsetgt, a > b)
HIP_BUILD_SIMD_EITHER_SIGN(__vsetle, a <= b)
HIP_BUILD_SIMD_EITHER_SIGN(__vsetlt, a < b)

#define HIP_BUILD_SIMD_DERIVED(n, Part)                                                         \
    HIP_BUILD_DEVICE unsigned __vneg##n(unsigned a) { return __vsub##n(0, a); }                 \
    HIP_BUILD_DEVICE unsigned __vnegss##n(unsigned a) { return __vsubss##n(0, a); }             \
    HIP_BUILD_DEVICE unsigned __vabs##n(unsigned a) { return __vabsdiffs##n(a, 0); }            \
    HIP_BUILD_DEVICE unsigned __vabsss##n(unsigned a) { return __vmaxs##n(a, __vnegss##n(a)); } \
    HIP_BUILD_DEVICE unsigned __vsads##n(unsigned a, unsigned b) {                              \
        return hip_build::dot<Part, char>(__vabsdiffs##n(a, b), 0x01010101, 0, 0);              \
    }                                                                                           \
    HIP_BUILD_DEVICE unsigned __vsadu##n(unsigned a, unsigned b) {                              \
        return hip_build::dot<Part, char>(__vabsdiffu##n(a, b), 0x01010101, 0, 0);              \
    }
HIP_BUILD_SIMD_DERIVED(2, unsigned short)
HIP_BUILD_SIMD_DERIVED(4, unsigned char)

#undef HIP_BUILD_SIMD_DERIVED
#undef HIP_BUILD_SIMD_EITHER_SIGN
#undef HIP_BUILD_SIMD
#undef HIP_BUILD_SIMD_OF
#undef HIP_BUILD_SATURATED

// Quantised kernels spend their time here, and clang seldom finds the instruction by itself.
HIP_BUILD_DEVICE int __dp4a(int a, int b, int sum) {
#if defined(__gfx906__) || defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || \
    defined(__gfx1030__)
    return __builtin_amdgcn_sdot4(a, b, sum, false);
#else
    return hip_build::dot<signed char, signed char>(a, b, 0, sum);
#endif
}

HIP_BUILD_DEVICE unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
    return hip_build::dot<unsigned char, unsigned char>(a, b, 0, sum);
}

#define HIP_BUILD_DOTS(sign, Bytes)                                                         \
    HIP_BUILD_DEVICE sign __dp2a_lo(sign a, sign b, sign sum) {                             \
        return hip_build::dot<sign short, sign char>(a, b, 0, sum);                         \
    }                                                                                       \
    HIP_BUILD_DEVICE sign __dp2a_hi(sign a, sign b, sign sum) {                             \
        return hip_build::dot<sign short, sign char>(a, b, 2, sum);                         \
    }                                                                                       \
    HIP_BUILD_DEVICE sign __dp4a(Bytes a, Bytes b, sign sum) {                              \
        return __dp4a(hip_build::same_bytes<sign>(a), hip_build::same_bytes<sign>(b), sum); \
    }
HIP_BUILD_DOTS(signed, char4)
HIP_BUILD_DOTS(unsigned, uchar4)
#undef HIP_BUILD_DOTS
