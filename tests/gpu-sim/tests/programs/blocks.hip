// Grids, shared memory, barriers, divergence and atomics.
#include "check.h"

struct Totals {
    int sum, largest;
    unsigned long long wide;
    float real;
};

__host__ __device__ int collatz_steps(unsigned n) {
    int steps = 0;
    for (; n > 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}

__global__ void steps(unsigned char *out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height) out[y * width + x] = collatz_steps(x + y) + gridDim.y;
}

__global__ void reduce(Totals *totals) {
    __shared__ int partial[256];
    __shared__ int arrivals;
    extern __shared__ short mirrored[];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    if (t == 0) arrivals = 0;
    mirrored[t] = -i;
    __syncthreads();
    partial[t] = -mirrored[255 - t];
    atomicAdd(&arrivals, 1);
    for (int half = 128; half > 0; half /= 2) {
        __syncthreads();
        if (t < half) partial[t] += partial[t + half];
    }
    if (t == 0) atomicAdd(&totals->sum, partial[0] + arrivals);
    atomicMax(&totals->largest, __shfl_xor(i, 1) * (t % 2));
    atomicAdd(&totals->wide, 1ull << 31);
    if (t % 32 == 0) atomicAdd(&totals->real, 0.5f);
}

int main() {
    const int width = 21, height = 13;
    auto *image = device_array<unsigned char>(width * height);
    steps<<<dim3(2, 3), dim3(16, 6)>>>(image, width, height);
    for (int i = 0; i < width * height; i++)
        CHECK(fetch(image + i) == collatz_steps(i % width + i / width) + 3);

    auto *device = device_array<Totals>(1);
    reduce<<<3, 256, 256 * sizeof(short)>>>(device);
    Totals totals = fetch(device);
    CHECK(totals.sum == 767 * 768 / 2 + 768 && totals.largest == 766);
    CHECK(totals.wide == 768ull << 31 && totals.real == 12);

    reduce<<<1, 2048>>>(device);
    CHECK(hipGetLastError() == hipErrorInvalidConfiguration);
    HIP(hipGetLastError());
    puts("ok");
}
