// CUDA's vector types, in place of HIP's. Those have other alignments, operators that clash with a
// project's own, and a constructor by which `float4{1}` fills all four elements.
#pragma once

#ifdef __HIP__
#define HIP_BUILD_C_FUNCTION static inline __attribute__((host, device, always_inline, unused))
#else
#define HIP_BUILD_C_FUNCTION static inline __attribute__((unused))
#endif

#define HIP_BUILD_VECTORS(name, T)                                                        \
    typedef struct name##1 { T x; }                                                       \
    name##1;                                                                              \
    typedef struct __attribute__((aligned(2 * sizeof(T)))) name##2 { T x, y; }            \
    name##2;                                                                              \
    typedef struct name##3 { T x, y, z; }                                                 \
    name##3;                                                                              \
    typedef struct __attribute__((aligned(sizeof(T) < 4 ? 4 * sizeof(T) : 16))) name##4 { \
        T x, y, z, w;                                                                     \
    }                                                                                     \
    name##4;                                                                              \
    HIP_BUILD_C_FUNCTION name##1 make_##name##1(T x) {                                    \
        name##1 made = {x};                                                               \
        return made;                                                                      \
    }                                                                                     \
    HIP_BUILD_C_FUNCTION name##2 make_##name##2(T x, T y) {                               \
        name##2 made = {x, y};                                                            \
        return made;                                                                      \
    }                                                                                     \
    HIP_BUILD_C_FUNCTION name##3 make_##name##3(T x, T y, T z) {                          \
        name##3 made = {x, y, z};                                                         \
        return made;                                                                      \
    }                                                                                     \
    HIP_BUILD_C_FUNCTION name##4 make_##name##4(T x, T y, T z, T w) {                     \
        name##4 made = {x, y, z, w};                                                      \
        return made;                                                                      \
    }
HIP_BUILD_VECTORS(char, signed char)
HIP_BUILD_VECTORS(uchar, unsigned char)
HIP_BUILD_VECTORS(short, short)
HIP_BUILD_VECTORS(ushort, unsigned short)
HIP_BUILD_VECTORS(int, int)
HIP_BUILD_VECTORS(uint, unsigned)
HIP_BUILD_VECTORS(long, long)
HIP_BUILD_VECTORS(ulong, unsigned long)
HIP_BUILD_VECTORS(longlong, long long)
HIP_BUILD_VECTORS(ulonglong, unsigned long long)
HIP_BUILD_VECTORS(float, float)
HIP_BUILD_VECTORS(double, double)
#undef HIP_BUILD_VECTORS
