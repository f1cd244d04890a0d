#include "library.h"

__device__ int counter = 5;
__constant__ int weights[4];
static __device__ int *counter_address = &counter;

__device__ NOINLINE int weighted(int x) {
    atomicAdd(counter_address, 1);
    return x * weights[x % 4];
}

__device__ NOINLINE int pick(Samples samples, int index) { return samples.values[index % 24]; }
__device__ NOINLINE int measure(const Shape &shape, int scale) { return shape.area(scale); }

static __device__ int twice(int x) { return 2 * x; }
static __device__ int square(int x) { return x * x; }
__device__ Operation operations[] = {twice, square};
__device__ NOINLINE Operation operation(int index) { return operations[index % 2]; }
