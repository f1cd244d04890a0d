#include <random.h>

__global__ void throw_darts(unsigned count, unsigned *hits) {
    unsigned dart = blockIdx.x * blockDim.x + threadIdx.x;
    if (dart >= count) return;
    unsigned bits = random_at(dart), x = bits >> 17, y = bits & 0x7fff;
    if (x * x + y * y < 1u << 30) atomicAdd(hits, 1);
}
