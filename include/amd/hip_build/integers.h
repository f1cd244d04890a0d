// CUDA's functions on integers and their bits.
#pragma once

#include "base.h"

HIP_BUILD_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
HIP_BUILD_DEVICE unsigned long long __brevll(unsigned long long x) {
    return __builtin_bitreverse64(x);
}
HIP_BUILD_DEVICE int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
HIP_BUILD_DEVICE int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
HIP_BUILD_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
HIP_BUILD_DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }
HIP_BUILD_DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
HIP_BUILD_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }

// CUDA has four bits for each byte's choice, of which three count, and AMD's instruction has eight.
HIP_BUILD_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned choices) {
    unsigned spread =
        (choices & 0x7) | (choices & 0x70) << 4 | (choices & 0x700) << 8 | (choices & 0x7000) << 12;
    return __builtin_amdgcn_perm(high, low, spread);
}

HIP_BUILD_DEVICE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned by) {
    return (static_cast<unsigned long long>(high) << 32 | low) >> (by < 32 ? by : 32);
}

HIP_BUILD_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
    return __funnelshift_rc(low, high, by % 32);
}

HIP_BUILD_DEVICE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by) {
    return __funnelshift_rc(low, high, by < 32 ? 32 - by : 0);
}

HIP_BUILD_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
    return __funnelshift_lc(low, high, by % 32);
}

HIP_BUILD_DEVICE int __hadd(int a, int b) { return (0ll + a + b) >> 1; }
HIP_BUILD_DEVICE int __rhadd(int a, int b) { return (1ll + a + b) >> 1; }
HIP_BUILD_DEVICE unsigned __uhadd(unsigned a, unsigned b) { return (0ll + a + b) >> 1; }
HIP_BUILD_DEVICE unsigned __urhadd(unsigned a, unsigned b) { return (1ll + a + b) >> 1; }
HIP_BUILD_DEVICE int __mulhi(int a, int b) { return 1ll * a * b >> 32; }
HIP_BUILD_DEVICE unsigned __umulhi(unsigned a, unsigned b) { return 1ull * a * b >> 32; }
HIP_BUILD_DEVICE unsigned __umul24(unsigned a, unsigned b) {
    return (a & 0xffffff) * (b & 0xffffff);
}

HIP_BUILD_DEVICE int __mul24(int a, int b) {
    return 1u * (static_cast<int>(256u * a) >> 8) * (static_cast<int>(256u * b) >> 8);
}

HIP_BUILD_DEVICE long long __mul64hi(long long a, long long b) {
    return static_cast<__int128>(a) * b >> 64;
}

HIP_BUILD_DEVICE unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return static_cast<unsigned __int128>(a) * b >> 64;
}

HIP_BUILD_DEVICE unsigned __sad(int a, int b, unsigned sum) {
    return a > b ? sum + a - b : sum + b - a;
}

HIP_BUILD_DEVICE unsigned __usad(unsigned a, unsigned b, unsigned sum) {
    return a > b ? sum + a - b : sum + b - a;
}
