#include "gpu.h"

__device__ int horner(const int *coefficients, int terms, int x);

__global__ void evaluate(const int *coefficients, int terms, int *points, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) points[i] = horner(coefficients, terms, points[i]);
}

extern "C" int polynomial_evaluate(const int *coefficients, int terms, int *points, int count) {
    evaluate<<<count / 256 + 1, 256>>>(coefficients, terms, points, count);
    return last_error();
}
