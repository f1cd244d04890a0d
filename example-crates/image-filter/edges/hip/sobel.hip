#include <color.h>

__global__ void sobel(const Rgb *pixels, unsigned char *edges, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;

    int across = 0, down = 0;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            int value = luminance(pixels[(y + dy) * width + x + dx]); // From the crate `color`.
            across += dx * (2 - abs(dy)) * value;
            down += dy * (2 - abs(dx)) * value;
        }
    }
    edges[y * width + x] = min(abs(across) + abs(down), 255);
}
