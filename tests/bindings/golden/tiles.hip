#include "../../support/include/test.h"

#ifndef TILE
#define TILE 4
#endif

struct Range {
    int start, step;
};

struct Tile {
    int cells[TILE];
};

__device__ int filled;

__global__ void fill(Tile *tile, Range range) {
    for (int i = 0; i < TILE; i++) tile->cells[i] = range.start + i * range.step;
    filled += TILE;
}
