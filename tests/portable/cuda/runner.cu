// Makes the inputs, runs each group, and prints a line for each expression.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cases.h"

namespace {

// Ties, and both sides of the limits of each narrower type.
const float FLOATS[32] = {0.0f,        -0.0f,     1.0f,        -1.0f,           0.5f,
                          -0.5f,       1.5f,      2.5f,        -2.5f,           0.1f,
                          3.14159274f, -100.75f,  448.0f,      464.5f,          61440.0f,
                          65504.0f,    65520.0f,  -0x1p31f,    0x1p31f,         0x1p32f,
                          0x1p63f,     0x1p64f,   0x1.002p0f,  0x1.01p0f,       0x1p-25f,
                          -0x1.8p-10f, 0x1p-149f, 0x1.8p-127f, 0x1.fffffep127f, INFINITY,
                          -INFINITY,   NAN};
const unsigned WORDS[32] = {
    0,          1,          2,          3,          7,          8,          31,         32,
    33,         0x7f,       0x80,       0xff,       0x801,      0x7fff,     0x8000,     0xffff,
    0x7fffff,   0x800000,   0x1000001,  0x1010001,  0x7fffffff, 0x80000000, 0x80000001, 0xffffffff,
    0xfffffffe, 0x7f7f7f7f, 0x80808080, 0x80007fff, 0x00ff7f80, 0x01020304, 0xfedcba98, 0xffffff81};
const unsigned short HALVES[32] = {0,      0x8000, 1,      0x8001, 0x3ff,  0x400,  0x1000, 0x1400,
                                   0x3555, 0x3800, 0xb800, 0x3bff, 0x3c00, 0xbc00, 0x3c01, 0x3e00,
                                   0x4000, 0x4100, 0xc100, 0x4248, 0x4900, 0x57f8, 0x5c00, 0xd810,
                                   0x5f00, 0x7800, 0xf801, 0x7bff, 0xfbff, 0x7c00, 0xfc00, 0x7e00};
const unsigned short BRAINS[32] = {0,      0x8000, 1,      0x8001, 0x7f,   0x80,   0x3b80, 0x3c00,
                                   0x3eab, 0x3f00, 0xbf00, 0x3f7f, 0x3f80, 0xbf80, 0x3f81, 0x3fc0,
                                   0x4000, 0x4020, 0xc020, 0x4049, 0x4120, 0x4300, 0x4700, 0xc701,
                                   0x4f00, 0x5f00, 0xdf80, 0x7f7f, 0xff7f, 0x7f80, 0xff80, 0x7fc0};

unsigned long long random_bits() {
    static unsigned long long state = 0x9e3779b97f4a7c15;
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

Input input(int t) {
    Input in;
    const int edges[3] = {t % 32, t / 32 % 32, (t + 5 * (t / 32) + 3) % 32};
    for (int i = 0; i < 3; i++) {
        unsigned long long bits = random_bits(), more = random_bits();
        if (t < INPUTS / 2) {
            in.f[i] = FLOATS[edges[i]];
            // Just beside a tie, where rounding to `float` first would go wrong.
            in.d[i] = in.f[i] * (1 + (t / 32 % 3 - 1) * 0x1p-40);
            in.u[i] = WORDS[edges[i]];
            in.l[i] = static_cast<unsigned long long>(WORDS[edges[(i + 1) % 3]]) << 32 | in.u[i];
            in.half[i] = HALVES[edges[i]];
            in.brain[i] = BRAINS[edges[i]];
        } else {
            in.d[i] = ldexp(static_cast<long long>(bits),
                            static_cast<int>(more % 6 + (more >> 8) % 40 * (t % 2)) - 65);
            in.f[i] = in.d[i];
            in.u[i] = bits >> 32;
            in.l[i] = static_cast<long long>(bits) >> more % 48;
            in.half[i] = t % 2 ? bits : (bits & 0x8fff) + 0x3800;
            in.brain[i] = t % 2 ? bits : (bits & 0x81ff) + 0x3f00;
        }
    }
    return in;
}

void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    fprintf(stderr, "%s\n", cudaGetErrorString(status));
    exit(1);
}

// An exact row is a hash of all its values, unless `ALL_VALUES` is set to find where it differs. An
// approximate row is every edge value, and some random ones.
void print(const char* group, const Row& row, int threads) {
    printf("%s: %s\t%c\t%d\t", group, row.name, row.type, row.ulps);
    if (getenv("ALL_VALUES") != nullptr) {
        for (int t = 0; t < threads; t++) printf("%llx ", row.values[t]);
    } else if (row.ulps > 0) {
        for (int i = 0; i < 32; i++) printf("%llx ", row.values[32 * (i * 7 % 32) + i]);
        for (int i = 0; i < 32; i += 2) printf("%llx ", row.values[INPUTS / 2 + i]);
    } else {
        unsigned long long hash = 0;
        for (int t = 0; t < threads; t++) hash = mixed(hash, row.values[t]);
        printf("%llx", hash);
    }
    printf("\n");
}

}  // namespace

void run(const char* group, Kernel* kernel, int blocks, dim3 block) {
    static Input* inputs = nullptr;
    static Row* rows = nullptr;
    if (inputs == nullptr) {
        check(cudaMallocHost(&inputs, INPUTS * sizeof(Input)));
        check(cudaMallocHost(&rows, MOST_ROWS * sizeof(Row)));
        for (int t = 0; t < INPUTS; t++) inputs[t] = input(t);
    }
    memset(rows, 0, MOST_ROWS * sizeof(Row));
    void* arguments[] = {&inputs, &rows};
    check(cudaLaunchKernel(kernel, blocks, block, arguments));
    check(cudaDeviceSynchronize());
    for (Row* row = rows; row->type != 0; row++) print(group, *row, blocks * block.x * block.y);
}
