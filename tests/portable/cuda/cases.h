// These sources call every device function that we offer to CUDA sources, and print the results.
// `../expected` holds what a real NVIDIA GPU printed, and `scripts/record-cuda` makes it.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdint.h>
#include <stdio.h>

// The first half of the inputs is every pair of 32 edge values, and the second half is random.
constexpr int INPUTS = 2048;
constexpr int MOST_ROWS = 400;

struct Input {
    float f[3];
    double d[3];
    unsigned u[3];
    unsigned long long l[3];
    unsigned short half[3], brain[3];
};

// One expression, and its value in each thread.
struct Row {
    char name[80];
    char type;  // 'f', 'd', 'h' or 'b' for a floating-point format, and otherwise 'i'.
    int ulps;   // How many steps from one number to the next the GPUs may differ by.
    unsigned long long values[INPUTS];
};

struct Recorder {
    Row* row;
    int thread;

    // The bits of a NaN differ between GPUs, so all count as one.
    __device__ void operator()(const char* name, int ulps, float x) {
        put(name, ulps, 'f', x != x ? 0x7fffffff : __float_as_uint(x));
    }
    __device__ void operator()(const char* name, int ulps, double x) {
        put(name, ulps, 'd', x != x ? 0x7fffffffffffffff : __double_as_longlong(x));
    }
    __device__ void operator()(const char* name, int ulps, __half x) {
        put(name, ulps, 'h', bits(x));
    }
    __device__ void operator()(const char* name, int ulps, __nv_bfloat16 x) {
        put(name, ulps, 'b', bits(x));
    }
    __device__ void operator()(const char* name, int, __half2 a) {
        put(name, 0, 'i', bits(a.x) << 16 | bits(a.y));
    }
    __device__ void operator()(const char* name, int, __nv_bfloat162 a) {
        put(name, 0, 'i', bits(a.x) << 16 | bits(a.y));
    }
    template <class Integer> __device__ void operator()(const char* name, int, Integer x) {
        put(name, 0, 'i', x);
    }

    static __device__ unsigned bits(__half x) {
        unsigned all = __half_as_ushort(x);
        return (all & 0x7fff) > 0x7c00 ? 0x7fff : all;
    }
    static __device__ unsigned bits(__nv_bfloat16 x) {
        unsigned all = __bfloat16_as_ushort(x);
        return (all & 0x7fff) > 0x7f80 ? 0x7fff : all;
    }

    __device__ void put(const char* name, int ulps, char type, unsigned long long value) {
        store(row++, thread, name, ulps, type, value);
    }

    static __device__ __attribute__((noinline)) void store(Row* row, int thread, const char* name,
                                                           int ulps, char type,
                                                           unsigned long long value) {
        row->values[thread] = value;
        if (thread != 0) return;
        for (int i = 0; i < 79 && name[i] != 0; i++) row->name[i] = name[i];
        row->type = type;
        row->ulps = ulps;
    }
};

#define EXACT(...) record(#__VA_ARGS__, 0, (__VA_ARGS__))
#define NEAR(ulps, ...) record(#__VA_ARGS__, ulps, (__VA_ARGS__))

inline unsigned long long mixed(unsigned long long hash, unsigned long long value) {
    return (hash ^ hash >> 29 ^ value) * 0x100000001b3 + 1;
}

using Kernel = void(const Input*, Row*);
void run(const char* group, Kernel* kernel, int blocks = INPUTS / 256, dim3 block = 256);

// Starts a kernel, in which `t` is the thread's number and `in` its input.
#define GROUP(name)                                                                              \
    static __device__ __forceinline__ void name##_body(int t, const Input& in, Recorder record); \
    static __global__ void name(const Input* inputs, Row* rows) {                                \
        int t = (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;              \
        name##_body(t, inputs[t], Recorder{rows, t});                                            \
    }                                                                                            \
    static __device__ __forceinline__ void name##_body(                                          \
        [[maybe_unused]] int t, [[maybe_unused]] const Input& in, Recorder record)
