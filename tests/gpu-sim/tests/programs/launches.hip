// Arguments of every small type, passed through hipLaunchKernel on streams that wait for each other.
#include "check.h"

struct Mixed {
    signed char tiny;
    unsigned char byte;
    short half;
    bool flag;
    float real;
    unsigned short word;
    double wide;
    long long big;
};

__host__ __device__ double blend(Mixed mixed, signed char step, float scale, short shift, int i) {
    int whole = mixed.tiny * step + mixed.byte - mixed.half * shift + mixed.word + i;
    return (mixed.flag ? whole : -whole) + mixed.real * scale + mixed.wide / 4 + mixed.big;
}

__global__ void fill(signed char step, Mixed mixed, float scale, short shift, double *out) {
    out[threadIdx.x] = blend(mixed, step, scale, shift, threadIdx.x);
}

__global__ void multiply(double *values, double factor) { values[threadIdx.x] *= factor; }

int main() {
    const int threads = 70;
    double *out = device_array<double>(threads), results[threads], factor = -1.5;
    Mixed mixed = {-7, 200, -3000, true, 1.25f, 60000, 0.5, -(1ll << 40)};
    signed char step = -3;
    float scale = 0.75f;
    short shift = -9;

    hipStream_t first, second;
    hipEvent_t filled;
    HIP(hipStreamCreate(&first));
    HIP(hipStreamCreateWithFlags(&second, hipStreamNonBlocking));
    HIP(hipEventCreate(&filled));
    void *fill_arguments[] = {&step, &mixed, &scale, &shift, &out};
    void *multiply_arguments[] = {&out, &factor};
    HIP(hipLaunchKernel((const void *)fill, 1, threads, fill_arguments, 0, first));
    HIP(hipEventRecord(filled, first));
    HIP(hipStreamWaitEvent(second, filled, 0));
    HIP(hipLaunchKernel((const void *)multiply, 1, threads, multiply_arguments, 0, second));
    HIP(hipMemcpyAsync(results, out, sizeof results, hipMemcpyDeviceToHost, second));
    HIP(hipStreamSynchronize(second));

    for (int i = 0; i < threads; i++) CHECK(results[i] == blend(mixed, step, scale, shift, i) * factor);
    HIP(hipEventDestroy(filled));
    HIP(hipStreamDestroy(first));
    HIP(hipStreamDestroy(second));
    puts("ok");
}
