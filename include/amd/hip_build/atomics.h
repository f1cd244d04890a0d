// CUDA's atomics, for a device, and with the suffixes `_block` and `_system`. None orders other
// memory operations.
#pragma once

#include "base.h"

namespace hip_build {

// Replaces a value of two or four bytes with `update` of it, and returns the old one. It works on
// the whole word, because clang 15 can repeat an exchange of two bytes that has already succeeded.
template <int SCOPE = __HIP_MEMORY_SCOPE_AGENT, class T, class Update>
__device__ HIP_BUILD_INLINE T update_atomically(T* address, Update update) {
    unsigned offset = sizeof(T) == 4 ? 0 : reinterpret_cast<size_t>(address) % 4;
    auto* word = reinterpret_cast<unsigned*>(reinterpret_cast<char*>(address) - offset);
    unsigned old = __hip_atomic_load(word, __ATOMIC_RELAXED, SCOPE), updated;
    BitsOf<T> part;
    do {
        part = old >> 8 * offset;
        unsigned changed = part ^ same_bytes<BitsOf<T>>(update(same_bytes<T>(part)));
        updated = old ^ changed << 8 * offset;
    } while (!__hip_atomic_compare_exchange_strong(word, &old, updated, __ATOMIC_RELAXED,
                                                   __ATOMIC_RELAXED, SCOPE));
    return same_bytes<T>(part);
}

HIP_BUILD_DEVICE float flushed(float x) { return __builtin_fabsf(x) < __FLT_MIN__ ? x * 0 : x; }

// clang 15 takes its own built-in function for host code.
__device__ bool is_shared(const void* address) __asm__("llvm.amdgcn.is.shared");

// In global memory, NVIDIA's GPUs take subnormal numbers for zero. That shows only in a tiny
// addend.
template <int SCOPE> __device__ HIP_BUILD_INLINE float add_atomically(float* address, float value) {
    if (__builtin_fabsf(value) < 0x1p-100f && !is_shared(address)) {
        return update_atomically<SCOPE>(
            address, [=](float old) { return flushed(flushed(old) + flushed(value)); });
    }
    return __hip_atomic_fetch_add(address, value, __ATOMIC_RELAXED, SCOPE);
}

}  // namespace hip_build

#define HIP_BUILD_ATOMIC(name, operation, scope, T)                               \
    HIP_BUILD_DEVICE T name(T* address, T value) {                                \
        return __hip_atomic_##operation(address, value, __ATOMIC_RELAXED, scope); \
    }

#define HIP_BUILD_INTEGER_ATOMIC(name, operation, scope)    \
    HIP_BUILD_ATOMIC(name, operation, scope, int)           \
    HIP_BUILD_ATOMIC(name, operation, scope, unsigned)      \
    HIP_BUILD_ATOMIC(name, operation, scope, unsigned long) \
    HIP_BUILD_ATOMIC(name, operation, scope, unsigned long long)

#define HIP_BUILD_CAS(name, scope, T)                                                     \
    HIP_BUILD_DEVICE T name(T* address, T expected, T value) {                            \
        __hip_atomic_compare_exchange_strong(address, &expected, value, __ATOMIC_RELAXED, \
                                             __ATOMIC_RELAXED, scope);                    \
        return expected;                                                                  \
    }

// clang has two ways to name a scope.
#define HIP_BUILD_ATOMICS(suffix, scope, scope_name)                                        \
    HIP_BUILD_INTEGER_ATOMIC(atomicAdd##suffix, fetch_add, scope)                           \
    HIP_BUILD_INTEGER_ATOMIC(atomicExch##suffix, exchange, scope)                           \
    HIP_BUILD_INTEGER_ATOMIC(atomicMin##suffix, fetch_min, scope)                           \
    HIP_BUILD_INTEGER_ATOMIC(atomicMax##suffix, fetch_max, scope)                           \
    HIP_BUILD_INTEGER_ATOMIC(atomicAnd##suffix, fetch_and, scope)                           \
    HIP_BUILD_INTEGER_ATOMIC(atomicOr##suffix, fetch_or, scope)                             \
    HIP_BUILD_INTEGER_ATOMIC(atomicXor##suffix, fetch_xor, scope)                           \
    HIP_BUILD_ATOMIC(atomicAdd##suffix, fetch_add, scope, double)                           \
    HIP_BUILD_ATOMIC(atomicExch##suffix, exchange, scope, float)                            \
    HIP_BUILD_ATOMIC(atomicMin##suffix, fetch_min, scope, long long)                        \
    HIP_BUILD_ATOMIC(atomicMax##suffix, fetch_max, scope, long long)                        \
    HIP_BUILD_CAS(atomicCAS##suffix, scope, int)                                            \
    HIP_BUILD_CAS(atomicCAS##suffix, scope, unsigned)                                       \
    HIP_BUILD_CAS(atomicCAS##suffix, scope, unsigned long)                                  \
    HIP_BUILD_CAS(atomicCAS##suffix, scope, unsigned long long)                             \
    HIP_BUILD_DEVICE float atomicAdd##suffix(float* address, float value) {                 \
        return hip_build::add_atomically<scope>(address, value);                            \
    }                                                                                       \
    HIP_BUILD_DEVICE unsigned atomicSub##suffix(unsigned* address, unsigned value) {        \
        return atomicAdd##suffix(address, 0u - value);                                      \
    }                                                                                       \
    HIP_BUILD_DEVICE int atomicSub##suffix(int* address, int value) {                       \
        return atomicAdd##suffix(address, static_cast<int>(0u - value));                    \
    }                                                                                       \
    HIP_BUILD_DEVICE unsigned atomicInc##suffix(unsigned* address, unsigned limit) {        \
        return __builtin_amdgcn_atomic_inc32(address, limit, __ATOMIC_RELAXED, scope_name); \
    }                                                                                       \
    HIP_BUILD_DEVICE unsigned atomicDec##suffix(unsigned* address, unsigned limit) {        \
        return __builtin_amdgcn_atomic_dec32(address, limit, __ATOMIC_RELAXED, scope_name); \
    }

HIP_BUILD_ATOMICS(, __HIP_MEMORY_SCOPE_AGENT, "agent")
HIP_BUILD_ATOMICS(_block, __HIP_MEMORY_SCOPE_WORKGROUP, "workgroup")
HIP_BUILD_ATOMICS(_system, __HIP_MEMORY_SCOPE_SYSTEM, "")

HIP_BUILD_DEVICE unsigned short atomicCAS(unsigned short* address, unsigned short expected,
                                          unsigned short value) {
    return hip_build::update_atomically(
        address, [=](unsigned short old) { return old == expected ? value : old; });
}

#undef HIP_BUILD_ATOMICS
#undef HIP_BUILD_CAS
#undef HIP_BUILD_INTEGER_ATOMIC
#undef HIP_BUILD_ATOMIC
