// Two images in one program. The argument names a fault to commit.
#include "images.h"

#include <cstring>

// Clang 15 crashes on the first form of constructor, and clang 21 refuses the second.
#if CONSTRUCTS && __clang_major__ >= 17
struct Start {
    __device__ Start() { total<int> = 100; }
};
__device__ Start start;
#elif CONSTRUCTS
__attribute__((constructor)) __device__ static void start() { total<int> = 100; }
#endif

#ifndef __HIP_DEVICE_COMPILE__
// The host registers these, and the image lacks them.
__global__ void absent_kernel() {}
__device__ int absent_variable;
#endif

__global__ void call(Operation operation, int *out) { *out = operation(1); }
__global__ void store(int *out, int index) { out[index] = 1; }
__global__ void unknown_instruction() { asm volatile("s_icache_inv"); }
__global__ void unknown_modifier() { asm volatile("v_add_f32_e64 v0, v0, v0 mul:2" ::: "v0"); }

int main(int count, char **arguments) {
    auto asked = [&](const char *fault) { return count > 1 && !strcmp(arguments[1], fault); };
    int *out = device_array<int>(1);
    read_total<<<1, 1>>>(out);
    add_in_other_image(7);

    if (asked("foreign-call")) call<<<1, 1>>>(function_of_other_image(), out);
    if (asked("overrun")) store<<<1, 1>>>(out, 1);
    if (asked("instruction")) unknown_instruction<<<1, 1>>>();
    if (asked("modifier")) unknown_modifier<<<1, 1>>>();
#ifndef __HIP_DEVICE_COMPILE__
    if (asked("kernel")) absent_kernel<<<1, 1>>>();
    if (asked("variable")) HIP(hipMemcpyToSymbol(absent_variable, &count, sizeof count));
#endif
    HIP(hipGetLastError());
    HIP(hipDeviceSynchronize());
}
