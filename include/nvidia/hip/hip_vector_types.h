// HIP's operators on `float4` and its kin, which are plain structs in CUDA. They are templates, so
// an operator that a project defines itself is preferred.
#pragma once

#include <cuda_runtime.h>
#include <hip/hip_common.h>
#include <string.h>

#ifdef __cplusplus

namespace hip_build {

// Has members only if `V` is a vector type, which keeps the operators away from all other types.
template <class V> struct Vector {};

template <class V, class T, int N> struct VectorOf {
    using Type = V;
    using Element = T;
    static constexpr int size = N;
};

#define HIP_BUILD_VECTORS(name)                                                          \
    template <> struct Vector<name##1> : VectorOf<name##1, decltype(name##1 ::x), 1> {}; \
    template <> struct Vector<name##2> : VectorOf<name##2, decltype(name##1 ::x), 2> {}; \
    template <> struct Vector<name##3> : VectorOf<name##3, decltype(name##1 ::x), 3> {}; \
    template <> struct Vector<name##4> : VectorOf<name##4, decltype(name##1 ::x), 4> {};
HIP_BUILD_VECTORS(char)
HIP_BUILD_VECTORS(uchar)
HIP_BUILD_VECTORS(short)
HIP_BUILD_VECTORS(ushort)
HIP_BUILD_VECTORS(int)
HIP_BUILD_VECTORS(uint)
HIP_BUILD_VECTORS(long)
HIP_BUILD_VECTORS(ulong)
HIP_BUILD_VECTORS(longlong)
HIP_BUILD_VECTORS(ulonglong)
HIP_BUILD_VECTORS(float)
HIP_BUILD_VECTORS(double)
#undef HIP_BUILD_VECTORS

template <class V> using IfVector = typename Vector<V>::Type;
template <class V> using Element = typename Vector<V>::Element;

template <class V> struct Elements {
    Element<V> at[Vector<V>::size];
};

template <class To, class From> inline __host__ __device__ To with_bytes_of(const From& from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

template <class V> inline __host__ __device__ V filled(Element<V> value) {
    Elements<V> all;
    for (auto& element : all.at) element = value;
    return with_bytes_of<V>(all);
}

}  // namespace hip_build

#define HIP_BUILD_OPERATOR \
    template <class V, class = hip_build::IfVector<V>> inline __host__ __device__

// As in HIP, a number beside a vector is first converted to the type of its elements.
#define HIP_BUILD_ARITHMETIC(op, assign)                                                    \
    HIP_BUILD_OPERATOR V operator op(const V& a, const V& b) {                              \
        auto left = hip_build::with_bytes_of<hip_build::Elements<V>>(a);                    \
        auto right = hip_build::with_bytes_of<hip_build::Elements<V>>(b);                   \
        for (int i = 0; i < hip_build::Vector<V>::size; i++) left.at[i] assign right.at[i]; \
        return hip_build::with_bytes_of<V>(left);                                           \
    }                                                                                       \
    HIP_BUILD_OPERATOR V operator op(const V& a, hip_build::Element<V> b) {                 \
        return a op hip_build::filled<V>(b);                                                \
    }                                                                                       \
    HIP_BUILD_OPERATOR V operator op(hip_build::Element<V> a, const V& b) {                 \
        return hip_build::filled<V>(a) op b;                                                \
    }                                                                                       \
    HIP_BUILD_OPERATOR V& operator assign(V& a, const V& b) { return a = a op b; }          \
    HIP_BUILD_OPERATOR V& operator assign(V& a, hip_build::Element<V> b) { return a = a op b; }
HIP_BUILD_ARITHMETIC(+, +=)
HIP_BUILD_ARITHMETIC(-, -=)
HIP_BUILD_ARITHMETIC(*, *=)
HIP_BUILD_ARITHMETIC(/, /=)
HIP_BUILD_ARITHMETIC(%, %=)
HIP_BUILD_ARITHMETIC(&, &=)
HIP_BUILD_ARITHMETIC(|, |=)
HIP_BUILD_ARITHMETIC(^, ^=)
HIP_BUILD_ARITHMETIC(<<, <<=)
HIP_BUILD_ARITHMETIC(>>, >>=)
#undef HIP_BUILD_ARITHMETIC

HIP_BUILD_OPERATOR V operator-(const V& a) { return a * hip_build::Element<V>(-1); }
HIP_BUILD_OPERATOR V operator~(const V& a) { return a ^ hip_build::Element<V>(-1); }
HIP_BUILD_OPERATOR V& operator++(V& a) { return a += 1; }
HIP_BUILD_OPERATOR V& operator--(V& a) { return a -= 1; }

HIP_BUILD_OPERATOR V operator++(V& a, int) {
    V old = a;
    ++a;
    return old;
}

HIP_BUILD_OPERATOR V operator--(V& a, int) {
    V old = a;
    --a;
    return old;
}

HIP_BUILD_OPERATOR bool operator==(const V& a, const V& b) {
    auto left = hip_build::with_bytes_of<hip_build::Elements<V>>(a);
    auto right = hip_build::with_bytes_of<hip_build::Elements<V>>(b);
    for (int i = 0; i < hip_build::Vector<V>::size; i++) {
        if (left.at[i] != right.at[i]) return false;
    }
    return true;
}

HIP_BUILD_OPERATOR bool operator!=(const V& a, const V& b) { return !(a == b); }

#undef HIP_BUILD_OPERATOR

#endif
