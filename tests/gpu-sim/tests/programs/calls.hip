// Calls, stacks and variables across two units.
#include "library.h"

__managed__ int managed = 40;

struct Square : Shape {
    __device__ int area(int scale) const override { return scale * scale; }
};

struct Strip : Shape {
    int width;
    __device__ Strip(int width) : width(width) {}
    __device__ int area(int scale) const override { return width * scale; }
};

__global__ void call(int *out) {
    int i = threadIdx.x;
    Samples samples;
    for (int j = 0; j < 24; j++) samples.values[j] = i + j;
    Square square;
    Strip strip(7);
    const Shape *shapes[] = {&square, &strip};
    out[4 * i] = weighted(i);
    out[4 * i + 1] = pick(samples, 5 * i);
    out[4 * i + 2] = measure(*shapes[i % 2], i);
    out[4 * i + 3] = operation(i)(i);
    if (i == 3) managed += 1;
}

int main() {
    const int threads = 70, factors[4] = {3, -5, 7, 11};
    int *out = device_array<int>(4 * threads);
    HIP(hipMemcpyToSymbol(weights, factors, sizeof factors));
    managed += 1;
    call<<<1, threads>>>(out);
    HIP(hipGetLastError());
    HIP(hipDeviceSynchronize());
    for (int i = 0; i < threads; i++) {
        CHECK(fetch(out + 4 * i) == i * factors[i % 4]);
        CHECK(fetch(out + 4 * i + 1) == i + 5 * i % 24);
        CHECK(fetch(out + 4 * i + 2) == (i % 2 ? 7 * i : i * i));
        CHECK(fetch(out + 4 * i + 3) == (i % 2 ? i * i : 2 * i));
    }
    int count, *address;
    HIP(hipMemcpyFromSymbol(&count, counter, sizeof count));
    HIP(hipGetSymbolAddress((void **)&address, counter));
    CHECK(count == 5 + threads && fetch(address) == count);
    CHECK(managed == 42);
    HIP(hipFree(out));
    puts("ok");
}
