#include <color.h>

__device__ int luminance(Rgb pixel) {
    return (77 * pixel.red + 150 * pixel.green + 29 * pixel.blue) / 256;
}

__global__ void grayscale(const Rgb *pixels, unsigned char *gray, size_t count) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < count) gray[i] = luminance(pixels[i]);
}
