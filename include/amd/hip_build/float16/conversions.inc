// Conversions, and the ways to make and split a pair.

#define HIP_BUILD_WIDE(x) HIP_BUILD_FORMAT::widen(hip_build::same_bytes<unsigned short>(x))
#define HIP_BUILD_NARROW(x, rounding) \
    hip_build::same_bytes<HIP_BUILD_ONE>(HIP_BUILD_FORMAT::narrow(x, hip_build::rounding))
#define HIP_BUILD_NEAREST(x) HIP_BUILD_NARROW(x, rn)

HIP_BUILD_BOTH float HIP_BUILD_NAME(__, 2float)(HIP_BUILD_ONE x) { return HIP_BUILD_WIDE(x); }
HIP_BUILD_BOTH HIP_BUILD_ONE HIP_BUILD_NAME(__float2, )(float x) { return HIP_BUILD_NEAREST(x); }

HIP_BUILD_BOTH HIP_BUILD_ONE HIP_BUILD_NAME(__double2, )(double x) {
    return HIP_BUILD_NEAREST(hip_build::to_float<float>(x, hip_build::to_odd));
}

#define HIP_BUILD_INTEGER(name, T, rounding)                                                 \
    HIP_BUILD_BOTH T HIP_BUILD_NAME(__, 2##name##_##rounding)(HIP_BUILD_ONE x) {             \
        return hip_build::to_integer<T>(HIP_BUILD_WIDE(x), hip_build::rounding);             \
    }                                                                                        \
    HIP_BUILD_BOTH HIP_BUILD_ONE HIP_BUILD_NAME(__##name##2, _##rounding)(T x) {             \
        return HIP_BUILD_NARROW(hip_build::to_float<float>(x, hip_build::to_odd), rounding); \
    }
#define HIP_BUILD_ROUNDED(rounding)                                               \
    HIP_BUILD_BOTH HIP_BUILD_ONE HIP_BUILD_NAME(__float2, _##rounding)(float x) { \
        return HIP_BUILD_NARROW(x, rounding);                                     \
    }                                                                             \
    HIP_BUILD_INTEGER(short, short, rounding)                                     \
    HIP_BUILD_INTEGER(ushort, unsigned short, rounding)                           \
    HIP_BUILD_INTEGER(int, int, rounding)                                         \
    HIP_BUILD_INTEGER(uint, unsigned, rounding)                                   \
    HIP_BUILD_INTEGER(ll, long long, rounding)                                    \
    HIP_BUILD_INTEGER(ull, unsigned long long, rounding)
HIP_BUILD_ROUNDED(rn)
HIP_BUILD_ROUNDED(rz)
HIP_BUILD_ROUNDED(rd)
HIP_BUILD_ROUNDED(ru)
#undef HIP_BUILD_ROUNDED
#undef HIP_BUILD_INTEGER

#define HIP_BUILD_BITS(name, T)                                          \
    HIP_BUILD_BOTH T HIP_BUILD_NAME(__, _as_##name)(HIP_BUILD_ONE x) {   \
        return hip_build::same_bytes<T>(x);                              \
    }                                                                    \
    HIP_BUILD_BOTH HIP_BUILD_ONE HIP_BUILD_NAME(__##name##_as_, )(T x) { \
        return hip_build::same_bytes<HIP_BUILD_ONE>(x);                  \
    }
HIP_BUILD_BITS(short, short)
HIP_BUILD_BITS(ushort, unsigned short)
#undef HIP_BUILD_BITS

#define HIP_BUILD_PAIR(before, after) HIP_BUILD_BOTH HIP_BUILD_TWO HIP_BUILD_NAME(before, after)
HIP_BUILD_PAIR(make_, 2)(HIP_BUILD_ONE x, HIP_BUILD_ONE y) { return {x, y}; }
HIP_BUILD_PAIR(__halves2, 2)(HIP_BUILD_ONE x, HIP_BUILD_ONE y) { return {x, y}; }
HIP_BUILD_PAIR(__floats2, 2_rn)(float x, float y) {
    return {HIP_BUILD_NEAREST(x), HIP_BUILD_NEAREST(y)};
}
HIP_BUILD_PAIR(__float2, 2_rn)(float x) { return {HIP_BUILD_NEAREST(x), HIP_BUILD_NEAREST(x)}; }
HIP_BUILD_PAIR(__float22, 2_rn)(float2 a) {
    return {HIP_BUILD_NEAREST(a.x), HIP_BUILD_NEAREST(a.y)};
}
HIP_BUILD_PAIR(__low2, 2)(HIP_BUILD_TWO a) { return {a.x, a.x}; }
HIP_BUILD_PAIR(__high2, 2)(HIP_BUILD_TWO a) { return {a.y, a.y}; }
HIP_BUILD_PAIR(__lows2, 2)(HIP_BUILD_TWO a, HIP_BUILD_TWO b) { return {a.x, b.x}; }
HIP_BUILD_PAIR(__highs2, 2)(HIP_BUILD_TWO a, HIP_BUILD_TWO b) { return {a.y, b.y}; }
#undef HIP_BUILD_PAIR

HIP_BUILD_BOTH HIP_BUILD_TWO __lowhigh2highlow(HIP_BUILD_TWO a) { return {a.y, a.x}; }
HIP_BUILD_BOTH HIP_BUILD_ONE HIP_BUILD_NAME(__low2, )(HIP_BUILD_TWO a) { return a.x; }
HIP_BUILD_BOTH HIP_BUILD_ONE HIP_BUILD_NAME(__high2, )(HIP_BUILD_TWO a) { return a.y; }
HIP_BUILD_BOTH float __low2float(HIP_BUILD_TWO a) { return HIP_BUILD_WIDE(a.x); }
HIP_BUILD_BOTH float __high2float(HIP_BUILD_TWO a) { return HIP_BUILD_WIDE(a.y); }

HIP_BUILD_BOTH float2 HIP_BUILD_NAME(__, 22float2)(HIP_BUILD_TWO a) {
    return {__low2float(a), __high2float(a)};
}
