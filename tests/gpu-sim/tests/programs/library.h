#pragma once
#include "check.h"

extern __device__ int counter;
extern __constant__ int weights[4];

struct Shape {
    __device__ virtual int area(int scale) const = 0;
};

struct Samples {
    int values[24];
};

using Operation = int (*)(int);

__device__ int weighted(int x);
__device__ int pick(Samples samples, int index);
__device__ int measure(const Shape &shape, int scale);
__device__ Operation operation(int index);
