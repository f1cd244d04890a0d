#include <hip/hip_runtime.h>

// Replaces each number with the steps that it takes to reach 1. `extern "C"` keeps the kernel's
// name as written, for hipModuleGetFunction.
extern "C" __global__ void collatz_steps(unsigned *numbers) {
    unsigned steps = 0;
    for (unsigned n = numbers[threadIdx.x]; n > 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
    numbers[threadIdx.x] = steps;
}
