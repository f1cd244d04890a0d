#include <hip/hip_runtime.h>

#ifndef TILE
#define TILE 8
#endif

// Each block turns one tile of a square matrix, whose side is a multiple of TILE.
__global__ void transpose(const int *in, int *out, unsigned side) {
    __shared__ int tile[TILE][TILE];
    unsigned x = threadIdx.x, y = threadIdx.y;
    unsigned left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    tile[y][x] = in[(top + y) * side + left + x];
    __syncthreads();
    out[(left + y) * side + top + x] = tile[x][y];
}
