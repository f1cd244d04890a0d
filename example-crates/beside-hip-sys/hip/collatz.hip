#include <hip/hip_runtime.h>

// Counts the steps that each of the numbers from 1 takes to reach 1.
__global__ void collatz_steps(unsigned *counts) {
    unsigned steps = 0;
    for (unsigned n = threadIdx.x + 1; n > 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
    counts[threadIdx.x] = steps;
}
